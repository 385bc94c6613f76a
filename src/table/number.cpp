#include "table/number.h"

#include <algorithm>
#include <array>
#include <memory>
#include <span>

#include <fast_float/fast_float.h>
#include <fmt/compile.h>

#include "base/text.h"
#include "table/parameters.h"

namespace lakelift {
namespace {

using Affixes = std::span<const std::string_view>;

constexpr auto kMinusSigns = std::to_array<std::string_view>({"-", "−", "–", "‐", "‑"});
constexpr auto kCurrencies = std::to_array<std::string_view>(
    {"US$", "R$", "A$", "C$", "$", "€", "£", "¥", "₹", "₩", "₽", "USD ", "EUR ", "GBP ", "CHF "});
constexpr auto kUnits =
    std::to_array<std::string_view>({"%", "$", "€", "£", "₽", " USD", " EUR", " GBP", " CHF"});
// Characters that can only be thousands separators, never decimal marks.
constexpr auto kThousandsSeparators =
    std::to_array<std::string_view>({" ", "\u00a0", "\u202f", "\u2009", "'", "’"});

// Comparing one byte first rejects nearly every affix without a full comparison.
bool consume_any_prefix(std::string_view& text, Affixes prefixes) {
  return !text.empty() && std::ranges::any_of(prefixes, [&](auto prefix) {
    return prefix.front() == text.front() && consume_prefix(text, prefix);
  });
}

bool consume_any_suffix(std::string_view& text, Affixes suffixes) {
  return !text.empty() && std::ranges::any_of(suffixes, [&](auto suffix) {
    return suffix.back() == text.back() && consume_suffix(text, suffix);
  });
}

std::string_view consume_digits(std::string_view& text) {
  const std::string_view digits = get_leading_digits(text);
  text.remove_prefix(digits.size());
  return digits;
}

// `flatten` inlines the parser, which specializes it for these options.
template <char Mark>
[[gnu::flatten]] double parse_double(std::string_view text) {
  constexpr fast_float::parse_options kOptions(
      fast_float::chars_format::general | fast_float::chars_format::no_infnan, Mark);
  double number = 0;
  const char* end = std::to_address(text.end());
  const auto parsed =
      fast_float::from_chars_advanced(std::to_address(text.begin()), end, number, kOptions);
  if (parsed.ec != std::errc() || parsed.ptr != end) return NAN;
  return number;
}

double parse_plain(std::string_view text, DecimalMark mark) {
  return mark == DecimalMark::point ? parse_double<'.'>(text) : parse_double<','>(text);
}

// Parses digit groups of three, or Indian-style groups of two before a final three.
double parse_grouped(std::string_view text, DecimalMark mark) {
  const std::string_view other_mark = mark == DecimalMark::point ? "," : ".";
  std::string digits(consume_digits(text));
  if (digits.empty() || digits.size() > 3 || digits.front() == '0') return NAN;
  std::size_t last_group_size = 0;
  bool allows_pairs = digits.size() <= 2 && mark == DecimalMark::point;
  while (true) {
    const bool spaced = consume_any_prefix(text, kThousandsSeparators);
    if (!spaced && !consume_prefix(text, other_mark)) break;
    allows_pairs = allows_pairs && !spaced && last_group_size != 3;
    const std::string_view group = consume_digits(text);
    if (group.size() != 3 && (group.size() != 2 || !allows_pairs)) return NAN;
    digits += group;
    last_group_size = group.size();
  }
  if (last_group_size != 3) return NAN;
  return parse_plain(digits.append(text), mark);
}

// UTF-8 prefix of U+FF01 to U+FF1F, the East Asian full-width forms of ASCII digits and signs.
constexpr std::string_view kFullWidthLead = "\xEF\xBC";

std::string to_half_width(std::string_view text) {
  std::string half_width;
  while (!text.empty()) {
    const bool is_full_width = text.size() > 2 && consume_prefix(text, kFullWidthLead);
    half_width += is_full_width ? static_cast<char>((text.front() & 0x3F) + ' ') : text.front();
    text.remove_prefix(1);
  }
  return half_width;
}

// Strips a revised, provisional or estimated flag with an optional note number: (p), (r38234).
std::string_view strip_status_flag(std::string_view text) {
  const std::size_t open = text.rfind('(');
  if (open == std::string_view::npos || !text.ends_with(')')) return text;
  std::string_view note = text.substr(open + 1, text.size() - open - 2);
  const bool is_status =
      consume_prefix(note, "r") || consume_prefix(note, "p") || consume_prefix(note, "e");
  return is_status && std::ranges::all_of(note, is_digit) ? trim(text.substr(0, open)) : text;
}

std::string_view strip_footnote(std::string_view text) {
  text = strip_status_flag(text);
  const std::size_t size = text.size();
  if (size > 4 && text.substr(size - 4, 2) == " [" && is_lower(text[size - 2]) &&
      text.back() == ']')
    text.remove_suffix(4);
  while (consume_suffix(text, "*") || consume_suffix(text, "†")) continue;
  return text;
}

// Strips signs, currencies and units from `text`, in their conventional orders. Returns the number
// of minus signs, counting accounting parentheses as one.
int strip_affixes(std::string_view& text) {
  int minus_count = consume_any_prefix(text, kMinusSigns);
  if (minus_count == 0) consume_prefix(text, "+");
  const bool currency = consume_any_prefix(text, kCurrencies);
  const bool unit = consume_any_suffix(text, kUnits);
  text = trim(text);
  if (text.starts_with('(') && text.ends_with(')')) {
    text = trim(text.substr(1, text.size() - 2));
    ++minus_count;
    if (!currency) consume_any_prefix(text, kCurrencies);
    if (!unit) consume_any_suffix(text, kUnits);
  } else if (consume_suffix(text, "-") || (currency && consume_any_prefix(text, kMinusSigns))) {
    ++minus_count;
  }
  text = trim(text);
  return minus_count;
}

double parse_with_affixes(std::string_view cell, DecimalMark mark) {
  std::string half_width;
  if (cell.find(kFullWidthLead) < cell.size()) cell = half_width = to_half_width(cell);
  if (std::ranges::none_of(cell, is_digit)) return NAN;

  cell = strip_footnote(cell);
  const int minus_count = strip_affixes(cell);
  if (minus_count > 1 || cell.starts_with('-')) return NAN;
  double number = parse_plain(cell, mark);
  if (std::isnan(number)) number = parse_grouped(cell, mark);
  return minus_count == 1 ? 0.0 - number : number;
}

}  // namespace

double parse_number_or_nan(std::string_view cell, DecimalMark mark) {
  // Only a currency prefix starts with a letter, and none has a lower-case letter.
  if (cell.empty() || is_lower(cell[0])) return NAN;
  if (cell.size() > 1 && is_upper(cell[0]) && is_lower(cell[1])) return NAN;
  // Adding zero normalizes -0 to 0, so that both sort and print identically.
  if (const double plain = parse_plain(cell, mark); !std::isnan(plain)) return plain + 0.0;
  return cell.size() <= kMaxFormattedNumberBytes ? parse_with_affixes(cell, mark) : NAN;
}

bool is_exact_integer(double number) {
  return std::abs(number) < kMaxExactInteger && number == static_cast<long long>(number);
}

std::string format_number(double number) {
  if (is_exact_integer(number)) return fmt::to_string(static_cast<long long>(number));
  return fmt::format(FMT_COMPILE("{}"), number);
}

}  // namespace lakelift
