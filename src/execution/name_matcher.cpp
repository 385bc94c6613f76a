#include "execution/name_matcher.h"

#include <algorithm>
#include <bitset>
#include <limits>

#include "base/hash.h"
#include "execution/parameters.h"

namespace lakelift {
namespace {

constexpr std::uint32_t kNoName = std::numeric_limits<std::uint32_t>::max();

std::uint64_t hash_core_words(NameView name) {
  std::array<char, TokenizedName::kMaxLetters> core;
  std::size_t size = 0;
  for (const NameWord& word : name.words) {
    if (word.is_core()) size += name.text(word).copy(core.data() + size, word.size);
  }
  return hash_string({core.data(), size});
}

// Returns the core word of `name` if it has exactly one, else null. If that word is mistyped or
// abbreviated, no other word can retrieve the name.
const NameWord* find_sole_core_word(NameView name) {
  if (std::ranges::count_if(name.words, &NameWord::is_core) != 1) return nullptr;
  return &*std::ranges::find_if(name.words, &NameWord::is_core);
}

std::uint64_t hash_word_prefix(NameView name, const NameWord& word) {
  return hash_string(name.text(word).substr(0, kNamePrefixLength));
}

// Returns whether two names with the same letters differ only by concatenating words: true for De
// Kalb and DeKalb, false for Greg Golson and Gregg Olson.
bool has_compatible_word_breaks(NameView a, NameView b) {
  if (a.words.size() < b.words.size()) std::swap(a, b);
  return std::ranges::includes(a.words, b.words, {}, &NameWord::begin, &NameWord::begin);
}

// Returns whether `candidate` contains every core word and title of `query`.
bool contains_core_words(NameView candidate, NameView query) {
  return std::ranges::all_of(query.words, [&](const NameWord& word) {
    if (!word.is_core() && word.role != WordRole::title) return true;
    return std::ranges::find(candidate.words, word.hash, &NameWord::hash) != candidate.words.end();
  });
}

}  // namespace

// Tracks the best candidate. An exact match outranks others; any other two make it ambiguous.
class NameMatcher::BestMatch {
 public:
  void add(std::uint32_t id, MatchQuality quality) {
    using enum MatchQuality;
    if (quality == none || (quality_ == exact && quality != exact)) return;
    if (quality_ == none || (quality == exact && quality_ != exact)) {
      id_ = id;
      quality_ = quality;
    } else if (id != id_) {
      id_ = kNoName;
    }
  }
  void add(const BestMatch& other) { add(other.id_, other.quality_); }
  void mark_ambiguous() { id_ = kNoName; }

  bool is_empty() const { return quality_ == MatchQuality::none; }
  bool is_weak() const { return quality_ == MatchQuality::weak && id_ != kNoName; }
  std::uint32_t match_id() const { return quality_ > MatchQuality::competing ? id_ : kNoName; }

 private:
  std::uint32_t id_ = kNoName;
  MatchQuality quality_ = MatchQuality::none;
};

NameMatcher::NameMatcher(std::span<const std::string_view> names) {
  offsets_.reserve(names.size() + 1);
  words_.reserve(3 * names.size());
  by_letters_.reserve(names.size());
  by_core_.reserve(names.size());
  column_.names_with_word.reserve(names.size());

  std::vector<std::uint32_t> ids(names.size(), kNoName);
  for (std::size_t index = 0; index < names.size(); ++index) {
    const TokenizedName name(names[index]);
    if (!name) continue;
    ids[index] = add_name(name.view());
    if (!name.may_be_inverted()) continue;
    if (const TokenizedName inverted(names[index], TokenizedName::Order::inverted); inverted)
      by_inversion_.add(hash_string(inverted.view().letters), ids[index]);
  }
  group_values_by_name(ids);
}

std::uint32_t NameMatcher::add_name(NameView name) {
  const std::uint64_t hash = hash_string(name.letters);
  std::uint32_t id = kNoName;
  by_letters_.for_each(hash, [&](std::uint32_t existing_id) {
    if (has_compatible_word_breaks(name, get_name(existing_id))) id = existing_id;
  });
  if (id != kNoName) return id;

  id = column_.name_count++;
  by_letters_.add(hash, id);
  words_.insert(words_.end(), name.words.begin(), name.words.end());
  letters_ += name.letters;
  offsets_.push_back(
      {static_cast<std::uint32_t>(words_.size()), static_cast<std::uint32_t>(letters_.size())});
  add_postings(name, id);
  return id;
}

void NameMatcher::add_postings(NameView name, std::uint32_t id) {
  std::bitset<kWordRoleCount> roles;
  for (const NameWord& word : name.words) {
    if (!is_generic(word.role)) column_.names_with_word.add(word.hash, id);
    const auto role = static_cast<std::size_t>(word.role);
    column_.names_with_role[role] += !roles[role];
    roles[role] = true;
  }
  by_core_.add(hash_core_words(name), id);
  const NameWord* const sole_word = find_sole_core_word(name);
  if (sole_word && sole_word->size >= kMinPrefixedWordLength)
    by_prefix_.add(hash_word_prefix(name, *sole_word), id);
}

// Fills `value_indices_` with a counting sort of the raw values by name id.
void NameMatcher::group_values_by_name(std::span<const std::uint32_t> ids) {
  for (const std::uint32_t id : ids) {
    if (id != kNoName) ++offsets_[id].value;
  }
  std::uint32_t end = 0;
  for (NameOffsets& offsets : offsets_) offsets.value = end += offsets.value;
  value_indices_.resize(end);
  for (auto index = static_cast<std::uint32_t>(ids.size()); index-- > 0;) {
    if (ids[index] != kNoName) value_indices_[--offsets_[ids[index]].value] = index;
  }
}

NameView NameMatcher::get_name(std::uint32_t id) const {
  const NameOffsets& begin = offsets_[id];
  const NameOffsets& end = offsets_[id + 1];
  return {{words_.data() + begin.word, words_.data() + end.word},
          {letters_.data() + begin.letter, letters_.data() + end.letter}};
}

std::span<const std::uint32_t> NameMatcher::find(std::string_view name) const {
  const TokenizedName query(name);
  if (!query) return {};
  const TokenizedName inverted(query.may_be_inverted() ? name : "", TokenizedName::Order::inverted);

  BestMatch best = find_exact(query.view());
  if (inverted) best.add(find_exact(inverted.view()));
  if (best.is_empty()) {
    best = find_fuzzy(query.view());
    if (inverted && best.is_empty()) best = find_fuzzy(inverted.view());
  }
  const std::uint32_t id = best.match_id();
  if (id == kNoName) return {};
  return {&value_indices_[offsets_[id].value], offsets_[id + 1].value - offsets_[id].value};
}

NameMatcher::BestMatch NameMatcher::find_exact(NameView query) const {
  BestMatch best;
  const std::uint64_t hash = hash_string(query.letters);
  by_letters_.for_each(hash, [&](std::uint32_t id) {
    if (has_compatible_word_breaks(query, get_name(id))) best.add(id, MatchQuality::exact);
  });
  if (best.is_empty())
    by_inversion_.for_each(hash, [&](std::uint32_t id) { best.add(id, MatchQuality::exact); });
  return best;
}

// Tries the names with the same core words, then those with a word or prefix in common.
NameMatcher::BestMatch NameMatcher::find_fuzzy(NameView query) const {
  BestMatch best;
  compare_candidates(query, by_core_, hash_core_words(query), best);
  if (best.is_empty()) {
    if (const auto word = find_rarest_word(query))
      compare_candidates(query, column_.names_with_word, *word, best);
    const NameWord* const sole_word = find_sole_core_word(query);
    if (sole_word && (sole_word->is_dotted || sole_word->size >= kMinPrefixedWordLength))
      compare_candidates(query, by_prefix_, hash_word_prefix(query, *sole_word), best);
  }
  if (best.is_weak() && has_competing_name(query, best.match_id())) best.mark_ambiguous();
  return best;
}

void NameMatcher::compare_candidates(NameView query, const NamePostings& postings,
                                     std::uint64_t hash, BestMatch& best) const {
  if (postings.count(hash) > kMaxNameCandidates) return;
  postings.for_each(
      hash, [&](std::uint32_t id) { best.add(id, compare_names(query, get_name(id), column_)); });
}

// Returns the hash of the least frequent core word of `query` that occurs in the column.
std::optional<std::uint64_t> NameMatcher::find_rarest_word(NameView query) const {
  std::optional<std::uint64_t> rarest;
  std::uint32_t min_count = kNoName;
  for (const NameWord& word : query.words) {
    const std::uint32_t name_count = word.is_core() ? column_.names_with_word.count(word.hash) : 0;
    if (name_count == 0 || name_count >= min_count) continue;
    rarest = word.hash;
    min_count = name_count;
  }
  return rarest;
}

// Returns whether a name other than `match` contains all the core words of `query`.
bool NameMatcher::has_competing_name(NameView query, std::uint32_t match) const {
  const auto is_unknown = [&](const NameWord& word) {
    return word.is_core() && column_.names_with_word.count(word.hash) == 0;
  };
  const auto word = find_rarest_word(query);
  if (!word || std::ranges::any_of(query.words, is_unknown)) return false;
  if (column_.names_with_word.count(*word) > kMaxNameCandidates) return true;
  bool found = false;
  column_.names_with_word.for_each(*word, [&](std::uint32_t id) {
    found = found || (id != match && contains_core_words(get_name(id), query));
  });
  return found;
}

}  // namespace lakelift
