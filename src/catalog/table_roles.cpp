#include "catalog/table_roles.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <optional>

#include "catalog/column_names.h"
#include "catalog/corrections.h"
#include "catalog/parameters.h"
#include "catalog/value_histogram.h"
#include "table/column_roles.h"
#include "table/decoded_column.h"
#include "table/parameters.h"

namespace lakelift {
namespace {

constexpr InferredRole kNamedId{ColumnRole::id, "its name indicates an id"};
constexpr InferredRole kTwoValueFlag{ColumnRole::flag, "two values"};
constexpr InferredRole kQuantity{ColumnRole::measurement, "numbers with no pattern of an id"};

// Infers the role of one non-empty column. Reads its dictionary only if ColumnInfo is inconclusive.
class RoleInferrer {
 public:
  RoleInferrer(const TypedTable& table, std::size_t column)
      : table_(table), column_(column), info_(table.info().columns[column]) {}

  InferredRole infer() {
    if (is_row_number_column(info_)) return {ColumnRole::row_number, "numbers the rows"};
    if (detect_time_unit(info_)) return {ColumnRole::time, "dates or years"};
    if (is_coordinate()) return {ColumnRole::coordinate, "degrees, paired with the other axis"};
    const bool is_text = info_.kind == ColumnKind::text;
    if (!is_text && !info_.can_be_key) return {ColumnRole::measurement, "fractional numbers"};
    distinct_count_ = count_distinct(table_, column_);
    return is_text ? infer_text_role() : infer_integer_role();
  }

 private:
  bool is_unique() const { return distinct_count_ == info_.non_null_count; }
  bool is_repeated() const {
    return info_.non_null_count >= kMinRowsPerRepeatedValue * distinct_count_;
  }
  bool is_dense() const { return compute_density(info_, distinct_count_) >= kMinSerialDensity; }
  bool has_fixed_width() const {
    return info_.min_value >= kMinCodeValue &&
           std::floor(std::log10(info_.min_value)) == std::floor(std::log10(info_.max_value));
  }
  ValueHistogram read_histogram() const { return ValueHistogram(table_.column(column_)); }

  bool is_coordinate() const {
    const auto is_paired = [&](Axis axis, Axis other_axis) {
      const auto label = get_coordinate_label(info_, axis);
      return label && std::ranges::any_of(table_.info().columns, [&](const ColumnInfo& other) {
               return get_coordinate_label(other, other_axis) == label;
             });
    };
    return is_paired(Axis::latitude, Axis::longitude) || is_paired(Axis::longitude, Axis::latitude);
  }

  bool is_prose() const {
    const std::vector<std::string_view> texts = get_distinct_texts(table_.column(column_));
    std::size_t space_count = 0;
    for (std::size_t i = 0; i < kSampledTextCount; ++i)
      space_count += std::ranges::count(texts[1 + i * (texts.size() - 1) / kSampledTextCount], ' ');
    return space_count >= kMinProseSpaces * kSampledTextCount;
  }

  InferredRole infer_text_role() const {
    if (get_id_hint(info_.name) == IdHint::strong) return kNamedId;
    if (distinct_count_ == 2 && !is_unique()) return kTwoValueFlag;
    if (distinct_count_ <= kMaxCategories && (!is_unique() || distinct_count_ == 1))
      return {ColumnRole::category, "few distinct labels"};
    if (is_repeated()) return {ColumnRole::id, "many distinct labels, which repeat"};
    if (is_prose()) return {ColumnRole::text, "long phrases"};
    return {ColumnRole::id, "short labels, which rarely repeat"};
  }

  InferredRole infer_integer_role() const {
    const IdHint hint = get_id_hint(info_.name);
    const bool is_binary = info_.min_value == 0 && info_.max_value == 1;
    if (hint == IdHint::strong && !is_binary) return kNamedId;
    if (distinct_count_ == 2 && !is_unique()) return kTwoValueFlag;
    if (!info_.is_integral || info_.min_value < 0 || distinct_count_ <= 2) return kQuantity;
    const auto role = is_unique() ? detect_unique_id() : detect_repeated_id(hint);
    if (!role) return kQuantity;
    const bool is_rank =
        info_.min_value < kMinCodeValue && hint == IdHint::none && is_rank_name(info_.name);
    return is_rank ? InferredRole{ColumnRole::measurement, "its name indicates a rank"} : *role;
  }

  std::optional<InferredRole> detect_unique_id() const {
    const bool is_counter = info_.min_value <= 1 && compute_density(info_, distinct_count_) == 1;
    if (is_counter || (is_dense() && distinct_count_ >= kMinSerialCount))
      return InferredRole{ColumnRole::id, "unique, consecutive integers"};
    if (distinct_count_ < kMinCodeCount) return std::nullopt;
    const ValueHistogram histogram = read_histogram();
    if (histogram.estimate_collision_count() >= kMinExpectedCollisions)
      return InferredRole{ColumnRole::id, "unique integers, where a quantity would repeat"};
    return detect_code(histogram);
  }

  std::optional<InferredRole> detect_repeated_id(IdHint hint) const {
    if (distinct_count_ < kMinSerialCount) return std::nullopt;
    if (!is_dense() && info_.min_value < kMinCodeValue) return std::nullopt;
    const ValueHistogram histogram = read_histogram();
    if (hint == IdHint::weak && histogram.is_enumeration()) return kNamedId;
    if (is_dense() && histogram.is_balanced()) {
      const bool is_id = distinct_count_ > kMaxCategories;
      return InferredRole{is_id ? ColumnRole::id : ColumnRole::category,
                          "consecutive integers, each on equally many rows"};
    }
    return detect_code(histogram);
  }

  std::optional<InferredRole> detect_code(const ValueHistogram& histogram) const {
    if (distinct_count_ < kMinCodeCount || info_.min_value < kMinCodeValue) return std::nullopt;
    if (histogram.is_clustered()) return InferredRole{ColumnRole::id, "blocks of large integers"};
    const bool is_range = compute_density(info_, distinct_count_) >= kMinRangeDensity &&
                          info_.min_value > kMaxSmallInteger;
    const bool is_long_code =
        info_.min_value >= kMinLongCodeValue && is_repeated() && !histogram.is_rounded();
    if (!has_fixed_width() || !(is_range || is_long_code)) return std::nullopt;
    return InferredRole{ColumnRole::id, "repeated codes of a fixed width"};
  }

  const TypedTable& table_;
  std::size_t column_;
  const ColumnInfo& info_;
  std::size_t distinct_count_ = 0;
};

InferredRole infer_column_role(const TypedTable& table, std::size_t column,
                               const TableCorrection& correction) {
  const ColumnInfo& info = table.info().columns[column];
  const ColumnCorrection* declared = correction.find_column(info.name);
  if (declared && declared->role) return {*declared->role, kDeclaredEvidence};
  if (info.non_null_count == 0) return {ColumnRole::text, "no values"};

  const InferredRole inferred = RoleInferrer(table, column).infer();
  const bool is_declared_key =
      correction.primary_key && std::ranges::count(*correction.primary_key, info.name) > 0;
  if (is_declared_key && !is_key_role(inferred.role)) return {ColumnRole::id, kDeclaredEvidence};
  return inferred;
}

}  // namespace

std::string_view to_string(ColumnRole role) {
  constexpr std::array kNames{"id",   "category",   "flag", "measurement",
                              "time", "coordinate", "text", "row_number"};
  return kNames.at(static_cast<std::size_t>(role));
}

std::vector<InferredRole> infer_column_roles(const TypedTable& table,
                                             const TableCorrection& correction) {
  std::vector<InferredRole> roles;
  roles.reserve(table.info().columns.size());
  for (std::size_t c = 0; c < table.info().columns.size(); ++c)
    roles.push_back(infer_column_role(table, c, correction));
  return roles;
}

}  // namespace lakelift
