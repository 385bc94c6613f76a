#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "lakelift/hooks.h"

// The objective (goal) that a discovery optimizes, and its results. See docs/guide/goals.md.

namespace lakelift {

struct GoalOptions {
  // Set at most one of `name`, `command` and `function`. The default goal is to predict the target.
  std::string name;     // a built-in goal
  std::string command;  // a shell command that takes the path of a CSV file and prints a score
  GoalFunction function;
  BatchGoalFunction batch_function;  // if set, replaces `function` when `batch` is above 1

  double command_seconds = 600;  // the timeout for one run of `command`
  // The number of column sets scored concurrently: by default 4 for a command, otherwise 1. The
  // result depends on this value, but not on the number of threads.
  std::optional<std::size_t> batch;
  std::optional<double> min_gain;  // the minimum gain per column, for a command or function
};

// Options of the prediction goal.
struct PredictionOptions {
  // r2, mae or rmse; f1_macro, accuracy, auc or log_loss. Empty for r2 or f1_macro, by task.
  std::string metric;
  std::string model = "boosting";  // "boosting" or "forest"
  ModelFunction own_model;         // a custom model; if set, replaces `model`

  std::optional<std::string> sensitive;  // a protected column, whose proxies are never added
  double max_association = 0.2;          // 0 to 1; a column associated more strongly is a proxy
};

// The in-sample scores of a goal that has no held-out rows.
struct Utility {
  double before = 0;
  double after = 0;
};

// Goal-specific output about a whole result or one of its columns.
struct Findings {
  std::vector<std::string> lines;  // human-readable text
  std::string json = "{}";         // an object, merged into the JSON of the result or column
};

}  // namespace lakelift
