#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "catalog/time_columns.h"

// Finds a table's times, and infers the period that each value stands for.

namespace lakelift {

// Returns what find_time_columns() finds, plus dates that only their values reveal. Week labels
// get their period, and times with a zone get the offset of their local day.
std::vector<TimeColumnSpec> detect_time_columns(const TypedTable& table);

// Returns the spec of `columns`, which the user declared to hold times, so their names need not
// suggest it. Numbers that are no dates are a step counter. Returns nullopt for other text.
std::optional<TimeColumnSpec> make_declared_time_spec(const TypedTable& table,
                                                      std::span<const std::string> columns);

// Returns whether the text column `column` holds weeks such as 2018-W40.
bool has_week_labels(const TypedTable& table, std::size_t column);

// Returns the usual gap between the ascending, distinct `times`, or the longest if all are similar.
// Returns nullopt if they are irregular.
std::optional<Duration> infer_spacing(std::span<const double> times);

// Returns the latest date in a lake-relative path, such as sales_2017.csv or 2024/01/31/sales.csv.
std::optional<TimeColumnSpec> find_path_time(std::string_view path);

}  // namespace lakelift
