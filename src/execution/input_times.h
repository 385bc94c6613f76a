#pragma once

#include <string>
#include <vector>

#include "execution/probe_side_cache.h"

// Parses the time columns of the input table.

namespace lakelift {

// A time column parsed with one date order.
struct ParsedTimeColumn {
  TimeColumnSpec spec;
  std::vector<double> times{};  // distinct, ascending
};

// One parse, or two if the column is ambiguous between day-first and month-first.
using TimeColumnParses = std::vector<ParsedTimeColumn>;

// Parses the columns of `spec` with each date order that fits them.
TimeColumnParses parse_time_column(const ProbeSideCache& input, TimeColumnSpec spec);

// Parses the columns `names`, which are declared to hold one time, so they need not suggest it.
// Throws InputError if they hold neither dates nor numbers, or if the date order is ambiguous.
ParsedTimeColumn parse_explicit_time_columns(const ProbeSideCache& input,
                                             const std::vector<std::string>& names);

// Throws InputError if distinct labels, such as 2018-H1 and 2018-H2, were parsed as the same year.
// Later periods of that year would then count as the past.
void check_labels_are_understood(const InputTable& table, const ParsedTimeColumn& parsed);

// Returns each row's time in such columns as seconds since 1970, with NaN for null.
std::vector<double> parse_timestamps(const InputTable& table,
                                     const std::vector<std::string>& names);

}  // namespace lakelift
