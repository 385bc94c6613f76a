#include "table/key.h"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <optional>
#include <stdexcept>

#include <unicode/normalizer2.h>
#include <unicode/unistr.h>

#include "base/hash.h"
#include "base/text.h"
#include "table/date.h"

namespace lakelift {
namespace {

// Maps letters and punctuation that Unicode does not decompose to ASCII. Empty for other input.
std::u16string_view get_ascii_equivalent(char16_t c) {
  switch (c) {
    case u'ø':
      return u"o";
    case u'ł':
      return u"l";
    case u'đ':
      return u"d";
    case u'ı':
      return u"i";
    case u'æ':
      return u"ae";
    case u'œ':
      return u"oe";
    case u'‘':
    case u'’':
    case u'ʼ':
      return u"'";
    case u'“':
    case u'”':
      return u"\"";
    case u'‐':
    case u'–':
    case u'—':
    case u'−':
      return u"-";
    default:
      return {};
  }
}

std::string fold_unicode(std::string_view text) {
  UErrorCode status = U_ZERO_ERROR;
  // Compatibility normalization and case folding, decomposed so that accents are separate.
  const auto* nfkc = icu::Normalizer2::getInstance(nullptr, "nfkc_cf", UNORM2_DECOMPOSE, status);
  if (U_FAILURE(status)) throw std::runtime_error(u_errorName(status));
  const icu::UnicodeString folded = nfkc->normalize(icu::UnicodeString::fromUTF8(text), status);

  icu::UnicodeString plain;
  for (std::int32_t i = 0; i < folded.length(); ++i) {
    const char16_t c = folded[i];
    // Strip only the accents of European scripts; in others, combining marks distinguish words.
    if (c >= 0x300 && c <= 0x36f) continue;
    const std::u16string_view replacement = get_ascii_equivalent(c);
    if (replacement.empty()) plain.append(c);
    for (const char16_t letter : replacement) plain.append(letter);
  }
  std::string utf8;
  return plain.toUTF8String(utf8);
}

// Hashes an integer of any length, optionally signed or ending in .0, without converting to double.
std::optional<KeyHash> make_digits_key(std::string_view text) {
  const bool negative = consume_prefix(text, "-");
  if (const std::size_t point = text.find('.'); point != std::string_view::npos) {
    // Three zeros may be a thousands group, which depends on the decimal mark.
    const bool may_be_thousands = text.size() == point + 4 && point <= 3;
    if (may_be_thousands || text.find_first_not_of('0', point + 1) < text.size()) return {};
    text = text.substr(0, point);
  }
  if (!is_all_digits(text)) return std::nullopt;
  std::int64_t number = 0;
  if (std::from_chars(text.data(), text.data() + text.size(), number).ec == std::errc())
    return make_integer_key(negative ? -number : number);
  return KeyHash{hash_string(text.substr(text.find_first_not_of('0')), negative)};
}

// Accepts 1,352 or 1e+05. Rejects 12E3, 5% and (7), which as keys are more likely codes.
std::optional<KeyHash> make_formatted_number_key(std::string_view text, DecimalMark mark) {
  if (!is_digit(text.back()) || (!is_digit(text.front()) && text.front() != '-')) return {};
  if (text.find_first_of(",.+") == std::string_view::npos) return {};
  using enum DecimalMark;
  auto number = parse_number(text, mark);
  if (!number) number = parse_number(text, mark == point ? comma : point);
  if (!number || !is_exact_integer(*number)) return {};
  return make_integer_key(static_cast<std::int64_t>(*number));
}

}  // namespace

std::string fold_text(std::string_view text) {
  std::string folded = std::ranges::all_of(text, is_ascii) ? std::string(text) : fold_unicode(text);
  std::size_t size = 0;
  for (const char c : folded) {
    if (!is_space(c)) {
      folded[size++] = to_lower(c);
    } else if (size > 0 && folded[size - 1] != ' ') {
      folded[size++] = ' ';
    }
  }
  folded.resize(size > 0 && folded[size - 1] == ' ' ? size - 1 : size);
  return folded;
}

KeyHash make_integer_key(std::int64_t number) {
  return KeyHash{hash_integer(static_cast<std::uint64_t>(number) + 0x9e3779b97f4a7c15)};
}

KeyHash make_date_key(double seconds) {
  return KeyHash{hash_combine('d', std::llround(seconds * 1e6))};
}

KeyHash make_text_key(std::string_view cell, DecimalMark mark) {
  if (!is_letter(cell.front())) {
    if (const auto key = make_digits_key(cell)) return *key;
    if (const auto key = make_formatted_number_key(cell, mark)) return *key;
  }
  if (const auto timestamp = parse_unambiguous_time(cell)) return make_date_key(timestamp->seconds);
  const auto is_folded = [](char c) { return static_cast<signed char>(c) > ' ' && !is_upper(c); };
  if (std::ranges::all_of(cell, is_folded)) return KeyHash{hash_string(cell)};
  return KeyHash{hash_string(fold_text(cell))};
}

bool looks_like_id(std::string_view cell) {
  return std::ranges::any_of(cell, is_digit) && std::ranges::none_of(cell, is_space) &&
         !parse_unambiguous_time(cell);
}

}  // namespace lakelift
