#include "objectives/prediction/unions/schema_alignment.h"

#include <algorithm>
#include <set>

#include "base/parallel.h"
#include "base/parallel_ranges.h"
#include "base/text.h"
#include "objectives/parameters.h"
#include "stats/quantiles.h"
#include "table/column_roles.h"
#include "table/decoded_column.h"
#include "table/order_index.h"

namespace lakelift {
namespace {

// Characters ignored in names. Symbols such as % and $ are kept, because they distinguish columns.
constexpr std::string_view kNameSeparators = " _-.()[]";

std::string normalize_header(std::string_view name) {
  std::string normalized = fold_text(name);
  std::erase_if(normalized, [](char c) { return kNameSeparators.find(c) != std::string::npos; });
  return normalized;
}

SchemaAligner::Quantiles compute_quantiles(std::vector<double> numbers) {
  const std::vector<double> sorted = sort_non_null(std::move(numbers));
  if (sorted.empty()) return {};
  const auto [low, high] = get_trimmed_range(sorted, sorted.size() / kUnionRangeTailDivisor);
  return {low, sorted[sorted.size() / 2], high};
}

bool has_compatible_range(const SchemaAligner::Quantiles& input_range, const DecodedColumn& lake) {
  const auto lake_range = compute_quantiles(gather(lake.numbers, lake.row_codes));
  const double ratio = input_range.median / lake_range.median;
  return (input_range.low <= lake_range.high && lake_range.low <= input_range.high) ||
         (ratio <= kMaxUnionMedianRatio && ratio >= 1 / kMaxUnionMedianRatio);
}

bool has_common_key(const DictionaryColumn& input, const DecodedColumn& lake) {
  std::set<KeyHash> keys;
  for (std::uint32_t code = 1; code < lake.code_count(); ++code)
    keys.insert(make_text_key(lake.format_value(code)));
  return std::ranges::any_of(std::span(input.raw_values).subspan(1), [&](std::string_view cell) {
    return keys.contains(make_text_key(cell));
  });
}

}  // namespace

std::size_t count_aligned_columns(const ColumnAlignment& alignment) {
  return std::ranges::count_if(alignment, [](const auto& column) { return column.has_value(); });
}

SchemaAligner::SchemaAligner(const InputTable& input) : input_(input) {
  for (const std::string& name : input.names()) names_.push_back(normalize_header(name));
}

ColumnAlignment SchemaAligner::align_by_name(const TableInfo& lake) const {
  ColumnAlignment alignment(names_.size());
  std::vector<std::string> lake_names(lake.columns.size());
  std::ranges::transform(lake.columns, lake_names.begin(), normalize_header, &ColumnInfo::name);
  for (std::size_t c = 0; c < alignment.size(); ++c) {
    const std::string& name = names_[c];
    if (std::ranges::count(lake_names, name) == 1 && std::ranges::count(names_, name) == 1) {
      alignment[c] = std::ranges::find(lake_names, name) - lake_names.begin();
    } else {
      alignment[c] = lake.find_column(input_.names()[c]);  // absent or ambiguous: match exactly
    }
  }
  return alignment;
}

ColumnAlignment SchemaAligner::drop_incompatible(ColumnAlignment alignment,
                                                 const TypedTable& lake) const {
  parallel_for(alignment.size(), [&](std::size_t c) {
    if (alignment[c] && !is_compatible(c, lake, *alignment[c])) alignment[c].reset();
  });
  return alignment;
}

bool SchemaAligner::is_compatible(std::size_t input_column, const TypedTable& lake,
                                  std::size_t column) const {
  const ColumnInfo& info = lake.info().columns[column];
  const ColumnType& type = input_.type(input_column);
  if (info.non_null_count == 0) return false;
  if (type.kind != info.kind) {
    // Codes are text in one file and numbers in another if only one keeps their leading zeros.
    return type.kind == ColumnKind::text &&
           has_common_key(input_.cells(input_column), {lake, column});
  }
  // A date in a coarser unit would appear earlier than it is.
  if (type.kind == ColumnKind::date) return info.unit <= type.unit && !info.order_is_ambiguous;
  if (type.kind == ColumnKind::text || info.is_row_number || has_id_name(info)) return true;
  const auto compute = [&] { return compute_quantiles(input_.make_feature(input_column).values); };
  return has_compatible_range(quantiles_.get(input_column, compute), {lake, column});
}

}  // namespace lakelift
