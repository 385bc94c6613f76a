#pragma once

#include <string>
#include <string_view>
#include <vector>

#include <fmt/format.h>

#include "lakelift/discovery.h"

// The numbers and sentences that the terminal and HTML reports share. Names are not escaped.

namespace lakelift {

// Returns the display name of `metric`, such as "R²" or "Macro F1".
std::string get_metric_title(std::string_view metric);

// Returns the utility scores if `result` has them, otherwise the holdout scores.
Utility get_headline_scores(const DiscoverResult& result);

// Formats a result's scores with equal decimals: fewer for an error in dollars than for R².
class ScoreFormatter {
 public:
  explicit ScoreFormatter(const DiscoverResult& result);

  std::string format_score(double value) const { return fmt::format("{:.{}f}", value, decimals_); }
  std::string format_gain(double value) const { return fmt::format("{:+.{}f}", value, decimals_); }

 private:
  int decimals_ = 3;
};

// Formats `fraction` as a whole percentage. Only exactly 1 gives 100%, and only exactly 0 gives 0%.
std::string format_percent(double fraction);

// Returns text such as "+0.120, 95% interval +0.080 to +0.160".
std::string format_gain_interval(const DiscoverResult& result, const Holdout& scores);

// States which columns the scores target-encode, and the `unencoded` scores without that encoding.
std::string describe_target_encoding(const DiscoverResult& result, const Holdout& unencoded);

// States how rows were held out.
std::string describe_scoring(const DiscoverResult& result);
// States which input columns bound the lake rows, and for inferred ones how to change that. Starts
// in lower case and has no full stop, like a notice.
std::string describe_time(const PointInTime& time);
// States the size of the search and why it stopped.
std::string describe_search(const DiscoverResult& result);

struct EmptyResultReason {
  std::string cause;
  std::vector<std::string> suggestions{};  // each is printed after "try"
};

// Explains why `result` has no added columns.
EmptyResultReason explain_empty_result(const DiscoverResult& result);

// Returns whether --unions appended any rows.
bool has_added_rows(const DiscoverResult& result);

// Returns text such as "Added 900 rows to learn from", or the reason that no rows were added.
std::string format_unions_headline(const DiscoverResult& result);

// Returns one line for each lake table that is unionable with the input table.
std::vector<std::string> format_union_lines(const Unions& unions);

}  // namespace lakelift
