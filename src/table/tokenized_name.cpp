#include "table/tokenized_name.h"

#include <algorithm>
#include <ranges>
#include <string>
#include <utility>

#include <boost/unordered/unordered_flat_map.hpp>

#include "base/hash.h"
#include "base/text.h"
#include "table/parameters.h"

namespace lakelift {
namespace {

struct CommonWord {
  std::string_view canonical_form;  // replaces all variants of the word
  std::uint64_t hash;               // hash_string(canonical_form)
  WordRole role;
};

// Spaces separate words, and "=" separates the variants of one word; the first is canonical. "co"
// may mean county or company, so it is a separate word.
constexpr std::array<std::pair<WordRole, std::string_view>, 10> kCommonWords{{
    {WordRole::distinctive,
     "st=saint=street ste=sainte mount=mt mountain=mtn fort=ft point=pt heights=hts "
     "avenue=ave road=rd boulevard=blvd highway=hwy center=centre=ctr=cntr national=natl "
     "federal=fed department=dept association=assn=assoc brothers=bros manufacturing=mfg "
     "services=svcs management=mgmt government=govt memorial=meml=mem elementary=elem "
     "preparatory=prep technology=tech metropolitan=metro highschool=hs island islands"},
    {WordRole::qualifier,
     "north south east west northern southern eastern western "
     "northeast=ne northwest=nw southeast=se "
     "southwest=sw central upper lower new old former democratic=dem junior=jr senior=sr ii iii iv "
     "not non excluding=excl except total other"},
    {WordRole::stop_word, "the and"},
    {WordRole::preposition, "of at in for"},
    {WordRole::polity,
     "republic=rep kingdom state states commonwealth principality duchy sultanate emirate "
     "federation"},
    {WordRole::division,
     "county=cnty=cty co parish borough=boro township=twp municipality municipio province=prov "
     "prefecture district=dist region oblast governorate census area cdp"},
    {WordRole::company,
     "incorporated=inc corporation=corp company limited=ltd llc llp lp plc gmbh ag nv bv pty "
     "holdings group"},
    {WordRole::town, "city town village"},
    {WordRole::facility,
     "airport=arpt airfield field=fld international=intl regional=rgnl municipal=muni "
     "station=stn"},
    {WordRole::institution,
     "university=univ college=coll institute=inst school=sch academy=acad hospital=hosp"},
}};

using Lexicon = boost::unordered_flat_map<std::uint64_t, CommonWord>;

Lexicon make_lexicon() {
  Lexicon lexicon;
  for (const auto& [role, words] : kCommonWords) {
    for (const auto word : std::views::split(words, ' ')) {
      const std::string_view variants(word.begin(), word.end());
      const std::string_view canonical = variants.substr(0, variants.find('='));
      const CommonWord entry{canonical, hash_string(canonical), role};
      for (const auto variant : std::views::split(variants, '='))
        lexicon[hash_string({variant.begin(), variant.end()})] = entry;
    }
  }
  return lexicon;
}

// Looks up a word by the hash_string() of its lower-case form. Returns null if it is not listed.
const CommonWord* find_common_word(std::uint64_t hash) {
  static const Lexicon lexicon = make_lexicon();
  const auto found = lexicon.find(hash);
  return found == lexicon.end() ? nullptr : &found->second;
}

// Space reserved for a word's canonical form, which may be longer than the token.
constexpr std::size_t kMaxCommonWordBytes = 16;

// Bit flags that classify the bytes of a name. Non-ASCII bytes count as letters.
enum NameByteClass : std::uint8_t {
  punctuation_byte = 0,
  lower_byte = 1,
  upper_byte = 2,
  non_ascii_byte = 4,
  apostrophe_byte = 8,
  digit_byte = 16,
  symbol_byte = 32,  // significant: C++ differs from C#, and <5 from >5
  space_byte = 64,
  clause_byte = 128,  // a comma or an opening bracket
};
constexpr unsigned kLetterBytes = lower_byte | upper_byte | non_ascii_byte;

constexpr auto kNameByteClasses = [] {
  std::array<std::uint8_t, 256> classes{};
  for (std::size_t byte = 0; byte < classes.size(); ++byte) {
    const auto c = static_cast<char>(byte);
    if (is_lower(c)) classes[byte] = lower_byte;
    if (is_upper(c)) classes[byte] = upper_byte;
    if (!is_ascii(c)) classes[byte] = non_ascii_byte;
    if (is_digit(c)) classes[byte] = digit_byte;
    if (is_space(c)) classes[byte] = space_byte;
  }
  for (const unsigned char c : std::string_view("+<>=%$#@")) classes[c] = symbol_byte;
  classes['\''] = classes['`'] = apostrophe_byte;
  classes[','] = classes['('] = clause_byte;
  return classes;
}();

unsigned classify_byte(char c) { return kNameByteClasses[static_cast<unsigned char>(c)]; }

// Returns the union of the byte classes in `text`, or 0 if it cannot be a name.
unsigned classify_name_bytes(std::string_view text) {
  if (text.size() > kMaxTokenizedNameBytes) return 0;
  unsigned classes = 0;
  std::size_t letter_count = 0;
  std::size_t digit_count = 0;
  for (const char c : text) {
    const unsigned byte_class = classify_byte(c);
    classes |= byte_class;
    letter_count += (byte_class & kLetterBytes) != 0;
    digit_count += byte_class == digit_byte;
  }
  const bool is_code = (classes & (digit_byte | symbol_byte)) && !(classes & space_byte);
  if (is_code || letter_count < kMinTokenizedNameLetters || letter_count <= digit_count) return 0;
  return classes;
}

// Returns the length of the leading run of letters or digits in `text`; 1 for any other byte.
std::size_t get_token_length(std::string_view text) {
  const unsigned first = classify_byte(text.front());
  if (!(first & (kLetterBytes | digit_byte))) return 1;
  const unsigned accepted = first == digit_byte ? first : kLetterBytes | apostrophe_byte;
  std::size_t size = 1;
  while (size < text.size() && (classify_byte(text[size]) & accepted)) ++size;
  return size;
}

// Returns whether `tail` ends as in "Korea, Republic of", "Egypt, Arab Rep." or "Gambia (the)".
bool is_inverted_prefix(std::string_view tail) {
  while (!tail.empty() && !is_letter(tail.back())) tail.remove_suffix(1);
  const std::string last = to_lower(tail.substr(tail.find_last_of(" ,(") + 1));
  return last == "of" || last == "the" || last == "rep" || last == "republic";
}

// Matches "Smith, John", but not "Autauga County, Alabama" or "Apple, Inc.".
bool looks_like_surname_first(const TokenizedName& name) {
  const auto words = name.view().words;
  return name.may_be_inverted() && std::ranges::all_of(words, &NameWord::is_core);
}

std::optional<KeyHash> hash_core_words(NameView name, std::string_view cell) {
  std::array<char, TokenizedName::kMaxLetters + TokenizedName::kMaxWords> buffer;
  std::size_t size = 0;
  WordRole previous = WordRole::distinctive;
  for (const NameWord& word : name.words) {
    if (word.after_comma && previous == WordRole::division) break;
    previous = word.role;
    // "Yale University" is shortened to Yale, but "University of Texas" never to Texas.
    const bool is_leading_institution = word.begin == 0 && word.role == WordRole::institution;
    if (!word.is_core() && !is_leading_institution) continue;
    if (size > 0) buffer[size++] = ' ';
    size += name.text(word).copy(buffer.data() + size, word.size);
  }
  const std::string_view core(buffer.data(), size);
  if (core.empty() || std::ranges::equal(core, cell, {}, {}, [](char c) { return to_lower(c); }))
    return std::nullopt;
  const KeyHash key{hash_string(core)};
  // Only with accents or irregular whitespace can the key still equal the cell's exact key.
  const bool is_plain = std::ranges::all_of(cell, [](char c) { return c >= ' ' && is_ascii(c); }) &&
                        cell.find("  ") == std::string_view::npos;
  if (!is_plain && key == make_text_key(cell)) return std::nullopt;
  return key;
}

}  // namespace

TokenizedName::TokenizedName(std::string_view cell, Order order) {
  const unsigned classes = classify_name_bytes(cell);
  if (!classes) return;
  std::string folded;
  if (classes & non_ascii_byte) cell = folded = fold_text(cell);

  bool fits = true;
  if (classes & clause_byte) {
    const std::size_t position = std::min(cell.find_first_of(",("), cell.size());
    const std::string_view tail = cell.substr(std::min(position + 1, cell.size()));
    const bool is_certain = is_inverted_prefix(tail);
    may_be_inverted_ = !is_certain && tail.find_first_of(",(") == std::string_view::npos;
    if (is_certain || order == Order::inverted) {
      fits = tokenize(tail);
      cell = cell.substr(0, position);
      next_word_.after_preposition = is_certain;
    }
  }
  if (!fits || !tokenize(cell)) {
    word_count_ = 0;
    return;
  }
  drop_campus_suffix();
  mark_title();
  resolve_roles();
}

// Appends the words of `text`. Returns false if they exceed kMaxWords or kMaxLetters.
bool TokenizedName::tokenize(std::string_view text) {
  const bool is_capitalized = !text.empty() && is_upper(text.front());
  while (!text.empty()) {
    const std::string_view token = text.substr(0, get_token_length(text));
    text.remove_prefix(token.size());
    if (classify_byte(token.front()) & (kLetterBytes | digit_byte | symbol_byte)) {
      next_word_.is_dotted = text.starts_with('.');
      if (!add_word(token, is_capitalized)) return false;
    } else {
      handle_punctuation(token.front());
    }
  }
  return true;
}

void TokenizedName::handle_punctuation(char mark) {
  if (mark == '(' || mark == '[') next_word_.in_brackets = true;
  if (mark == ')' || mark == ']') next_word_.in_brackets = false;
  if (mark == ',') next_word_.after_comma = true;
  if (mark == ',' || mark == '-' || mark == '/' || mark == ':') next_word_.after_separator = true;
}

bool TokenizedName::add_word(std::string_view token, bool in_capitalized_name) {
  const std::size_t max_size = std::max(token.size(), kMaxCommonWordBytes);
  if (word_count_ == kMaxWords || letter_count_ + max_size >= kMaxLetters) return false;
  char* const letters = letters_.data() + letter_count_;
  std::size_t size = 0;
  NameWord word = next_word_;
  if (classify_byte(token.front()) & kLetterBytes) {
    for (const char c : token) {
      letters[size] = to_lower(c);
      size += classify_byte(c) != apostrophe_byte;
    }
  } else {
    // The "#" distinguishes "1 2" from "12" when words are concatenated.
    token.remove_prefix(std::min(token.find_first_not_of('0'), token.size() - 1));
    size = token.copy(letters, token.size());
    letters[size++] = '#';
    word.role = WordRole::qualifier;
  }
  word.hash = hash_string({letters, size});

  // IN in "Marian College IN" is a state, and AT in AT&T is not a preposition.
  const bool is_initials = token == "IN" || token == "AT";
  if (const CommonWord* common = find_common_word(word.hash)) {
    const bool follows_lowercase = word_count_ == 0 || has_lowercase_;
    if (!(is_initials && follows_lowercase)) word.role = common->role;
    word.hash = common->hash;
    size = common->canonical_form.copy(letters, kMaxCommonWordBytes);
  }
  has_lowercase_ |= is_lower(token.back());
  if (word.role == WordRole::preposition)
    next_word_.after_preposition = next_word_.after_separator = true;
  if (word.role == WordRole::preposition || word.role == WordRole::stop_word) return true;
  // "Baltimore city" is the census label for Baltimore, whereas Kansas City is not Kansas.
  if (word.role == WordRole::town && in_capitalized_name && is_lower(token.front()))
    word.role = WordRole::division;

  word.begin = static_cast<std::uint8_t>(letter_count_);
  word.size = static_cast<std::uint8_t>(size);
  words_[word_count_++] = word;
  letter_count_ += size;
  next_word_.after_separator = next_word_.after_comma = next_word_.after_preposition = false;
  return true;
}

// Reduces "Auburn University-Main Campus" to "Auburn University".
void TokenizedName::drop_campus_suffix() {
  for (const std::string_view last : {"campus", "main"}) {
    if (word_count_ < 3 || view().text(words_[word_count_ - 1]) != last) return;
    letter_count_ = words_[--word_count_].begin;
  }
}

// Assigns WordRole::title to a prefix such as "City of" or "Islamic Republic of".
void TokenizedName::mark_title() {
  const std::span words(words_.data(), word_count_);
  const auto end = std::ranges::find_if(words, [](auto word) { return word.after_preposition; });
  const std::span title(words.begin(), end);
  if (title.empty() || end == words.end()) return;
  const WordRole role = title.back().role;
  const bool is_local = title.size() == 1 && (role == WordRole::town || role == WordRole::division);
  const bool is_polity = title.size() <= 3 && role == WordRole::polity;
  if (!is_local && !is_polity) return;
  for (NameWord& word : title) {
    if (word.role != WordRole::qualifier) word.role = WordRole::title;
  }
}

// Most generic words are generic only at the end of a name or clause: "International" is generic in
// "Laredo International Airport", but not in "Florida International University".
void TokenizedName::resolve_roles() {
  bool is_at_end = true;
  for (std::size_t i = word_count_; i-- > 0;) {
    NameWord& word = words_[i];
    const bool is_institution = word.role == WordRole::institution;
    if (is_generic(word.role) && !is_institution && !is_at_end) word.role = WordRole::distinctive;
    if (is_institution || !is_generic(word.role)) is_at_end = false;
    is_at_end |= word.after_separator || word.in_brackets;
  }
}

std::optional<KeyHash> make_fuzzy_name_key(std::string_view cell) {
  cell = trim(cell);
  const TokenizedName name(cell);
  if (!name) return std::nullopt;
  if (!looks_like_surname_first(name)) return hash_core_words(name.view(), cell);
  return hash_core_words(TokenizedName(cell, TokenizedName::Order::inverted).view(), cell);
}

}  // namespace lakelift
