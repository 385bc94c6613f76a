#include "table/posting_keys.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "base/hash.h"
#include "table/date.h"
#include "table/parameters.h"
#include "table/tokenized_name.h"

namespace lakelift {
namespace {

void emit_value_keys(const Column& part, const KeyCallback& emit) {
  for (std::size_t code = 0; code < part.distinct_count(); ++code) {
    if (const auto key = part.get_key(code)) emit(*key);
    if (part.kind() != ColumnKind::text) continue;
    if (const auto key = make_fuzzy_name_key(part.text(code))) emit(make_fuzzy_name_tag(*key));
  }
}

void emit_year_tags(const Column& part, const KeyCallback& emit) {
  const auto get_year_at_code = [&](std::size_t code) {
    const double value = part.number(code);
    const auto time = part.kind() == ColumnKind::date ? Timestamp{value} : decode_time_code(value);
    return std::clamp(time ? get_year(time->seconds) : 0, kMinNumericYear, kMaxNumericYear);
  };
  const int last_year = get_year_at_code(part.distinct_count() - 1);
  for (int year = get_year_at_code(0); year <= last_year; ++year) emit(make_year_tag(year));
}

void emit_band_tags(const Column& part, Axis axis, const KeyCallback& emit) {
  KeyHash last{};
  for (std::size_t code = 0; code < part.distinct_count(); ++code) {
    const KeyHash band = make_band_tag(axis, part.number(code));
    if (std::exchange(last, band) != band) emit(band);
  }
}

}  // namespace

void for_each_posting_key(const Column& part, const ColumnInfo& info, const KeyCallback& emit) {
  if (part.distinct_count() == 0) return;
  if (info.can_be_key) emit_value_keys(part, emit);
  if (info.can_be_key && has_code_name(info)) emit(make_code_tag());
  if (detect_time_unit(info)) emit_year_tags(part, emit);
  for (const Axis axis : {Axis::latitude, Axis::longitude}) {
    if (get_coordinate_label(info, axis)) emit_band_tags(part, axis, emit);
  }
}

KeyHash make_fuzzy_name_tag(KeyHash name_key) {
  return KeyHash{hash_combine('n', static_cast<std::uint64_t>(name_key))};
}

KeyHash make_year_tag(int year) { return KeyHash{hash_combine('y', year)}; }

KeyHash make_band_tag(Axis axis, double degrees) {
  const std::uint64_t band = std::fmod(degrees + 360, 360) / kCoordinateBandDegrees;
  return KeyHash{hash_combine(axis == Axis::latitude ? 'N' : 'E', band)};
}

KeyHash make_code_tag() { return KeyHash{hash_combine('c', 0)}; }

}  // namespace lakelift
