#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "lakelift/goal.h"
#include "lakelift/recipe.h"
#include "lakelift/source.h"
#include "lakelift/table.h"
#include "lakelift/unions.h"
#include "lakelift/unsupervised.h"

// The options and the result of Lake::discover().

namespace lakelift {

enum class Task { regression, classification };

struct DiscoverOptions {
  std::string target;               // required for prediction; optional for some other goals
  std::optional<Task> task;         // by default, inferred from the target's values
  std::vector<std::string> key;     // the columns of one join key; empty to try each column
  std::vector<std::string> ignore;  // columns that are neither features nor keys
  std::vector<std::string> allow;   // globs of tables to use even if they contain the target
  std::vector<std::string> joins;   // the join kinds to try; empty for all
  // Rows with the same value in this column are held out together.
  std::optional<std::string> group;
  std::optional<std::string> time;  // only lake rows dated up to this column minus `lag` are used
  std::optional<std::string> lag;   // a duration such as 30d or 1y
  // The rows are no forecast, so a date column does not restrict the lake rows when `time` is
  // unset.
  bool no_time = false;
  std::vector<std::string> reject;  // lake columns to exclude, each as TABLE:COLUMN
  bool unions = false;              // also append lake rows that improve the score

  GoalOptions goal;
  PredictionOptions prediction;
  ClusteringOptions clustering;
  LinkingOptions linking;
  std::vector<ProfileFunction> profiles;  // if not empty, strategy `auto` runs `metam`
  // Enables the semantic profile, with the embedding model in this directory. An empty path selects
  // the default model, which is downloaded if necessary.
  std::optional<std::filesystem::path> semantic;

  std::string strategy = "auto";
  std::size_t max_columns = 10;
  std::size_t max_queries = 1000;
  std::optional<double> max_seconds;
  std::optional<double> until;     // the score to stop at (METAM's theta), in the metric's units
  std::optional<std::size_t> tau;  // METAM's sequential queries per round
  double epsilon = 0.05;           // METAM's radius of a cluster of candidates
  std::uint64_t seed = 0;
};

// Out-of-sample scores, on rows that were not used to select the columns.
struct Holdout {
  double before = 0;
  double after = 0;
  double gain_low = 0;  // the 95% confidence interval of the gain
  double gain_high = 0;
};

// The rows appended from lake tables that have the input table's schema. See docs/guide/unions.md.
struct Unions {
  std::size_t rows = 0;
  std::string column;  // the output column that names each appended row's source table
  // The scores with the added columns only, and with the added rows too. Set if any were selected.
  std::optional<Holdout> holdout;
  std::vector<UnionTable> tables;
};

// A lake column that was not added.
struct LakeColumn {
  std::string table;
  std::string column;
  std::string description;  // a one-line description of the join
};

struct DiscoveredSource : ColumnSource {
  double gain = 0;           // its contribution to the total gain, given the preceding columns
  bool very_strong = false;  // almost determines the target; check it for leakage
  std::vector<LakeColumn> alternatives;  // near-duplicates that would score as well
  std::string reject;                    // the DiscoverOptions::reject value that excludes it
  std::optional<double> semantic;        // the semantic profile's value, if enabled
  Findings findings;
};

// A lake column that was excluded because of suspected target leakage.
struct Suspect : LakeColumn {
  std::string reason;
  bool holds_target = true;  // if false, another column of its table contains the target
};

// One of the candidates closest to significance, reported when no column is added.
struct Miss : LakeColumn {
  double strength = 0;  // a z-score
  double needed = 0;    // the critical z-score after multiple-testing correction
};

// The input column whose time each row's features respect.
struct PointInTime {
  std::vector<std::string> columns;  // one column, or year, month[, day[, hour]]
  bool inferred = false;             // DiscoverOptions::time was not set
};

// How rows were held out.
struct Split {
  enum class Kind { rows, group, time };
  Kind kind = Kind::rows;
  std::string column;     // the group or time column
  bool mirrored = false;  // inferred from how the unlabeled rows differ, not requested
};

struct DiscoverResult {
  std::string goal = "prediction";  // a built-in goal's name, "command" or "function"
  std::string purpose;              // what the columns are for, such as "to predict price"
  std::string target;
  Task task = Task::regression;
  std::string metric;
  bool lower_is_better = false;  // as for an error metric; a gain is then a decrease
  // Set for a goal without held-out rows. It replaces `holdout` and the fields about the split.
  std::optional<Utility> utility;
  Holdout holdout;
  // The high-cardinality input columns that the holdout models target-encode. `without_entities`
  // holds the scores of models without that encoding.
  std::vector<std::string> entities;
  std::optional<Holdout> without_entities;
  Split split;
  std::optional<PointInTime> time;  // unset if lake rows of any time were used
  std::size_t folds = 0;            // outer folds, each with a separate search
  std::size_t searched_rows = 0;    // rows used by the final search
  std::size_t held_out_rows = 0;    // summed over all folds

  std::vector<DiscoveredSource> columns;  // in selection order
  // The scores of the search's selection, if it was discarded because its gain is not significant.
  std::optional<Holdout> unconfirmed;
  std::vector<Miss> misses;
  std::vector<Suspect> suspects;
  std::optional<Unions> unions;  // set if requested; `holdout` includes their gain

  std::size_t joins = 0;
  std::size_t candidates = 0;
  std::size_t uncovering = 0;       // candidates excluded for low coverage of the unlabeled rows
  std::size_t queries = 0;          // by the final search
  std::size_t holdout_queries = 0;  // by the outer folds' searches
  double search_score = 0;          // the final search's score: optimistic, on the scale of `until`
  std::vector<double> query_scores;  // on the same scale, in query order
  // reached_score, no_gain, column_budget, query_budget, time_budget, interrupted or goal_failed
  std::string stopped;
  std::string failure;  // the goal's error, if any; the result is then the best found before it
  Findings findings;

  Table table;
  Recipe recipe;

  // Returns the improvement from `scores.before` to `scores.after`; positive is better.
  double gain_of(const Holdout& scores) const {
    return lower_is_better ? scores.before - scores.after : scores.after - scores.before;
  }
};

}  // namespace lakelift
