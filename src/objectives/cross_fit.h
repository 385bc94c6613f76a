#pragma once

#include <cstddef>
#include <functional>
#include <vector>

#include "ml/gain_estimate.h"
#include "selection/search.h"

namespace lakelift {

// The result of one search on all labeled rows, and of one on each outer fold's training rows.
struct CrossFitResult {
  SearchResult search;
  RowList searched_rows;  // the rows that `search` ran on
  std::vector<OuterFoldResult> outer_folds;
  std::size_t fold_query_count = 0;
};

// Runs a selector with a scorer that sees only the labels of `train_rows`, which are
// `train_fraction` of all labeled rows. Must be thread-safe.
using FoldSearch =
    std::function<SearchResult(const RowList& train_rows, double train_fraction, Monitor& monitor)>;

// Runs `search` on `labeled_rows` and on the training rows of each of `folds`, in parallel. If
// `monitor` requests a stop, the result still has at least one outer fold, whose selection is used
// if the search on `labeled_rows` did not finish.
CrossFitResult run_cross_fit(const FoldSearch& search, std::vector<Fold> folds,
                             const RowList& labeled_rows, Monitor& monitor);

}  // namespace lakelift
