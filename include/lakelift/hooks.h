#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "lakelift/table.h"

// User callbacks for a discovery. Each must be deterministic. An exception from a callback aborts
// the discovery and propagates to the caller.

namespace lakelift {

// Returns the score of a table (higher is better) that holds all input rows and columns, followed
// by the candidate columns. Called once for each set of columns, and from one thread at a time
// unless GoalOptions::batch is above 1.
using GoalFunction = std::function<double(const Table&)>;

// Returns the score of each table of a batch, for a caller that parallelizes the scoring itself.
using BatchGoalFunction = std::function<std::vector<double>(const std::vector<Table>&)>;

// The data for one model fit. Matrices are row-major, with NaN for a missing value.
struct ModelJob {
  // One flag for each column; there is at least one column. A category is an integer from 0, and a
  // date is in seconds since 1970.
  std::vector<bool> categorical;
  std::vector<double> train;
  std::vector<double> targets;  // for the rows of `train`; a class is an integer below `classes`
  std::vector<double> test;
  std::size_t classes = 0;  // 0 for regression; a class may have no row in `train`
  std::uint64_t seed = 0;
};

// Fits a new model and returns, for each row of `test`, its prediction or the probability of each
// class. Called concurrently from many threads.
using ModelFunction = std::function<std::vector<double>(const ModelJob&)>;

// A candidate column on a sample of the input rows.
struct SampledColumn {
  std::string table;
  std::string column;
  std::string description;              // a one-line description of the join
  std::vector<std::size_t> rows;        // indexes into the input table; never held-out rows
  std::vector<double> values;           // parallel to `rows`; NaN if missing; dates as in ModelJob
  std::vector<std::string> categories;  // for a text column, `values` are indexes into this
};

// A METAM data profile: returns a cheap estimate of a candidate's usefulness, from 0 to 1. Called
// for every candidate, concurrently from many threads.
using ProfileFunction = std::function<double(const SampledColumn&)>;

}  // namespace lakelift
