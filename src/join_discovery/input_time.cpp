#include "join_discovery/input_time.h"

#include <algorithm>

#include "catalog/corrections.h"
#include "catalog/event_time.h"
#include "catalog/time_detection.h"
#include "join_discovery/join_candidate.h"
#include "join_discovery/parameters.h"
#include "table/column_roles.h"

namespace lakelift {

std::vector<TimeColumnSpec> detect_input_time_columns(const TypedTable& input) {
  std::vector<TimeColumnSpec> specs = detect_time_columns(input);
  std::erase_if(specs, [&](const TimeColumnSpec& spec) {
    const ColumnInfo& column = get_column_info(input.info(), spec.columns.front());
    const bool is_evident = column.kind == ColumnKind::date || spec.unit == TimeUnit::day;
    return !is_evident && !has_time_name(column);
  });
  return specs;
}

std::optional<TimeColumnSpec> infer_input_time(const TypedTable& input,
                                               const TableCorrection& correction) {
  if (const auto& declared = correction.event_time)
    return declared->empty() ? std::nullopt : make_declared_time_spec(input, *declared);

  std::vector<TimeColumnSpec> specs = detect_input_time_columns(input);
  std::erase_if(specs, [&](const TimeColumnSpec& spec) {
    const ColumnInfo& column = get_column_info(input.info(), spec.columns.front());
    return column.non_null_count < kMinInputTimeCoverage * input.info().row_count ||
           has_time_hint(column.name, TimeNameHint::birth) ||
           has_time_hint(column.name, TimeNameHint::export_time);
  });
  if (specs.empty()) return std::nullopt;
  const auto cutoff = std::ranges::find_if(specs, [](const TimeColumnSpec& spec) {
    return has_time_hint(spec.columns.front(), TimeNameHint::cutoff);
  });
  if (cutoff != specs.end()) return *cutoff;
  if (specs.size() == 1) return specs.front();

  // A constant date beside dates that vary, and none later, is the cutoff of all rows.
  const TableDates dates(input, infer_column_roles(input, correction), correction);
  const bool has_common_cutoff = dates.label && dates.label->spec.unit <= TimeUnit::day &&
                                 (!dates.event || dates.event->max_start <= dates.label->min_start);
  const RowDate* chosen = has_common_cutoff ? dates.label : dates.event;
  return chosen && std::ranges::count(specs, chosen->spec) > 0 ? chosen->spec : specs.front();
}

}  // namespace lakelift
