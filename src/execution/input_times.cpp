#include "execution/input_times.h"

#include <algorithm>
#include <cmath>

#include <fmt/format.h>

#include "catalog/time_detection.h"
#include "execution/parameters.h"
#include "lakelift/error.h"
#include "table/typed_input.h"

namespace lakelift {
namespace {

bool depends_on_date_order(const DictionaryColumn& cells) {
  return std::ranges::any_of(std::span(cells.raw_values).subspan(1), [](std::string_view cell) {
    const auto parse_seconds = [&](DateOrder order) {
      return parse_time(cell, order).value_or(Timestamp{}).seconds;
    };
    return parse_seconds(DateOrder::day_first) != parse_seconds(DateOrder::month_first);
  });
}

}  // namespace

TimeColumnParses parse_time_column(const ProbeSideCache& input, TimeColumnSpec spec) {
  const std::size_t column = input.table().require_column(spec.columns.front(), "read");
  const ColumnType& type = input.table().type(column);
  if (type.kind == ColumnKind::date && depends_on_date_order(input.table().cells(column)))
    spec.order = type.order;
  TimeColumnParses parses{{spec}};
  if (type.order_is_ambiguous) parses.emplace_back(parses[0]).spec.order = DateOrder::month_first;
  for (ParsedTimeColumn& parse : parses) {
    for (const Timestamp& time : input.get_timestamps(*input.get_probes({}), parse.spec).times) {
      if (!std::isnan(time.seconds)) parse.times.push_back(time.seconds);
    }
    std::ranges::sort(parse.times);
    parse.times.erase(std::ranges::unique(parse.times).begin(), parse.times.end());
    if (type.order_is_ambiguous) parse.spec.unit = infer_time_unit(parse.times);
  }
  return parses;
}

ParsedTimeColumn parse_explicit_time_columns(const ProbeSideCache& input,
                                             const std::vector<std::string>& names) {
  const InputTable& table = input.table();
  const std::size_t column = table.require_column(names.front(), "order by");
  TableInfo info{.columns = std::vector<ColumnInfo>(table.names().size()),
                 .row_count = table.row_count()};
  const ColumnInfo& column_info = info.columns[column] = table.compute_info(column);
  const std::string& name = column_info.name;
  const auto spec = make_declared_time_spec(TypedInput(table, info), names);
  const ColumnType& type = table.type(column);
  if (!spec || (column_info.kind == ColumnKind::text && !type.unparsable_example.empty())) {
    throw InputError(fmt::format("\"{}\" is not a column of dates or numbers", name),
                     {type.format_warning(),
                      "try: --time with dates in the form 2012-04-03, years or other numbers"});
  }
  if (column_info.order_is_ambiguous) {
    throw InputError(fmt::format("cannot order the rows by \"{}\": nothing says whether the day or "
                                 "the month comes first in {}",
                                 name, table.cells(column).raw_values.back()),
                     {"try: dates in the form 2012-04-03"});
  }
  ParsedTimeColumn parsed = parse_time_column(input, *spec).front();
  check_labels_are_understood(table, parsed);
  return parsed;
}

void check_labels_are_understood(const InputTable& table, const ParsedTimeColumn& parsed) {
  const std::string& name = parsed.spec.columns.front();
  const std::size_t column = table.require_column(name, "read");
  const std::vector<std::string_view>& labels = table.cells(column).raw_values;
  const auto has_year = [](std::string_view label) { return !find_year_range(label).empty(); };
  if (table.type(column).kind != ColumnKind::text ||
      std::ranges::count_if(labels, has_year) <= kMaxLabelsPerTime * parsed.times.size())
    return;
  throw InputError(
      fmt::format(
          R"(cannot order the rows by "{}": of a label like "{}", only the year is understood)",
          name, labels.back()),
      {"try: the first day of each period in the form 2012-04-03, --time with another column, or "
       "--no-time"});
}

std::vector<double> parse_timestamps(const InputTable& table,
                                     const std::vector<std::string>& names) {
  const ProbeSideCache input(table);
  const ProbeTimestamps& timestamps =
      input.get_timestamps(*input.get_probes({}), parse_explicit_time_columns(input, names).spec);
  std::vector<double> times(table.row_count());
  std::ranges::transform(timestamps.grouping->row_groups, times.begin(),
                         [&](std::uint32_t group) { return timestamps.times[group].seconds; });
  return times;
}

}  // namespace lakelift
