#include "table/column_roles.h"

#include <algorithm>
#include <array>
#include <span>

#include "base/text.h"
#include "table/date.h"
#include "table/parameters.h"
#include "table/words.h"

namespace lakelift {
namespace {

template <std::size_t Size>
using Words = std::array<std::string_view, Size>;

// Longer keywords come first.
constexpr Words<3> kLatitudes{"latitude", "latitud", "lat"};
constexpr Words<5> kLongitudes{"longitude", "longitud", "long", "lng", "lon"};

constexpr Words<9> kYearNames{"yr",  "season", "fy",    "vintage", "jahr",
                              "ano", "anno",   "annee", "jaar"};
constexpr Words<13> kDateNames{"date",  "datetime", "timestamp", "dt",     "day",
                               "week",  "month",    "quarter",   "period", "tag",
                               "fecha", "dia",      "zeitpunkt"};
constexpr Words<4> kClockNames{"time", "ts", "epoch", "zeitstempel"};
constexpr Words<9> kIdNames{"id",     "key",   "uuid",      "guid",   "nr",
                            "nummer", "clave", "schlussel", "kennung"};
// These end the name of an id, as in flight_number, but begin that of a count, as in num_flights.
constexpr Words<5> kNumberNames{"no", "num", "number", "numero", "nro"};
constexpr std::size_t kMaxIdNameWords = 4;       // a longer name is a description
constexpr std::size_t kMinIdCompoundLength = 5;  // empid, but not kid or paid
constexpr Words<3> kCodeWords{"code", "codigo", "cod"};
constexpr Words<15> kCodeNames{"cd",  "fip",  "geoid", "zip",  "postcode", "naic", "sic", "nace",
                               "nut", "isic", "tract", "zcta", "insee",    "ags",  "plz"};

bool has_code_word(std::span<const std::string> words) {
  return std::ranges::any_of(words, [](std::string_view word) {
    return contains_word(word, kCodeWords) || contains_word(word, kCodeNames) ||
           word.ends_with("code") || word.ends_with("fip") ||
           (word.ends_with("fp") && word != "fp");
  });
}

bool has_year_word(std::span<const std::string> words) {
  return contains_any_word(words, kYearNames) || std::ranges::any_of(words, [](const auto& word) {
           return (word.starts_with("year") && word != "yearly") || word.ends_with("year");
         });
}

bool has_date_word(std::span<const std::string> words) {
  return contains_any_word(words, kDateNames) || (words.size() > 1 && words.back() == "at") ||
         std::ranges::any_of(words, [](const auto& word) { return word.ends_with("datum"); });
}

// Returns whether the values alone suggest years: they are in range, dense and repeated.
bool looks_like_years(const ColumnInfo& column) {
  return column.min_value >= kMinModernYear && column.max_value <= kMaxModernYear &&
         column.distinct_count >= kMinUnnamedYearCount &&
         kMaxMeanYearSpacing * column.distinct_count >= column.max_value - column.min_value &&
         column.distinct_count < column.non_null_count && !has_id_name(column);
}

}  // namespace

std::optional<std::string> get_coordinate_label(const ColumnInfo& column, Axis axis) {
  const bool is_latitude = axis == Axis::latitude;
  const bool in_range = column.min_value >= (is_latitude ? -90 : -180) &&
                        column.max_value <= (is_latitude ? 90 : 360);
  if (column.kind != ColumnKind::number || !in_range) return std::nullopt;

  std::string name = to_lower(column.name);
  std::erase_if(name, [](char c) { return is_ascii(c) && !is_letter(c) && !is_digit(c); });
  for (const std::string_view word : is_latitude ? Keywords(kLatitudes) : Keywords(kLongitudes)) {
    const std::size_t position = name.rfind(word);
    if (position == std::string::npos) continue;
    name.erase(position, word.size());
    return name.empty() || !column.is_integral ? std::optional(name) : std::nullopt;
  }
  return std::nullopt;
}

bool has_time_name(const ColumnInfo& column) {
  const std::vector<std::string> words = split_name_words(column.name);
  return has_year_word(words) || has_date_word(words) || contains_any_word(words, kClockNames);
}

std::optional<TimeUnit> detect_time_unit(const ColumnInfo& column) {
  if (column.kind == ColumnKind::date) return column.unit;
  if (column.kind != ColumnKind::number || !(column.max_value >= kMinNumericYear)) return {};
  if (column.max_value <= kMaxNumericYear) {
    const bool is_year = column.is_integral &&
                         (has_year_word(split_name_words(column.name)) || looks_like_years(column));
    // These may be fractional years, as in R time series.
    const bool is_named_time = column.min_value >= kMinNamedTimeValue && has_time_name(column);
    return is_year || is_named_time ? std::optional(TimeUnit::year) : std::nullopt;
  }
  // Under a name such as "time", numbers in this range are more likely seconds.
  if (is_serial_date(column.min_value) || is_serial_date(column.max_value)) {
    const bool is_date = is_serial_date(column.min_value) && is_serial_date(column.max_value) &&
                         has_date_word(split_name_words(column.name));
    if (!is_date) return std::nullopt;
    return column.is_integral ? TimeUnit::day : TimeUnit::instant;
  }
  const auto first = decode_time_code(column.min_value);
  const auto last = decode_time_code(column.max_value);
  if (column.min_value <= 9999 || !first || !last || first->unit != last->unit) return std::nullopt;
  if (get_year(last->seconds) > kMaxModernYear || !has_time_name(column)) return std::nullopt;
  return first->unit;
}

bool is_id_word(std::string_view word) {
  return contains_word(word, kIdNames) || contains_word(word, kNumberNames) ||
         contains_word(word, kCodeWords);
}

IdHint get_id_hint(std::string_view name) {
  std::vector<std::string> words = split_name_words(name);
  std::erase_if(words, is_all_digits);
  if (words.empty()) return IdHint::none;
  const std::string& last = words.back();
  const bool has_id_word = contains_any_word(words, kIdNames) || has_code_word(words) ||
                           last.ends_with("nr") || last.ends_with("nummer");
  if (has_id_word) return words.size() <= kMaxIdNameWords ? IdHint::strong : IdHint::weak;
  const bool has_id_suffix = last.size() >= kMinIdCompoundLength && last.ends_with("id");
  return has_id_suffix || contains_word(last, kNumberNames) ? IdHint::weak : IdHint::none;
}

bool has_id_name(const ColumnInfo& column) {
  const std::vector<std::string> words = split_name_words(column.name);
  return get_id_hint(column.name) == IdHint::strong ||
         (!words.empty() && contains_word(words.back(), kNumberNames));
}

bool has_code_name(const ColumnInfo& column) {
  return has_code_word(split_name_words(column.name));
}

}  // namespace lakelift
