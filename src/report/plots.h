#pragma once

#include <cstddef>

#include "lakelift/discovery.h"
#include "report/markup.h"
#include "report/trend.h"

// The plots of the HTML report.

namespace lakelift {

// Plots the gain and its confidence interval relative to zero.
Markup plot_gain_interval(const DiscoverResult& result, const Holdout& scores);

// Plots a waterfall from the base features' score to the final score, one step per added column.
Markup plot_contributions(const DiscoverResult& result);

// Plots each query's score and the running best. `result` must have at least two query scores.
Markup plot_search_progress(const DiscoverResult& result);

// Plots the target against result.columns[`column`]. Returns empty markup if no row has both.
Markup plot_trend(const DiscoverResult& result, const TrendAnalyzer& analyzer, std::size_t column);

}  // namespace lakelift
