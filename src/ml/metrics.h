#pragma once

#include <cstddef>
#include <span>
#include <string_view>
#include <vector>

#include "ml/target.h"

namespace lakelift {

// Metrics as scikit-learn defines them. Each takes `truth` and a prediction per row, and returns 0
// if there are no rows.

// If `truth` is constant, returns 1 for a perfect prediction and 0 otherwise.
double compute_r2(std::span<const double> truth, std::span<const double> predicted);

// Returns the mean F1 over the classes that occur in `truth` or are predicted. `soft_labels` has
// `class_count` weights per row that sum to 1, which makes the score continuous.
double compute_f1_macro(std::span<const double> truth, std::span<const double> soft_labels,
                        std::size_t class_count);

double compute_mae(std::span<const double> truth, std::span<const double> predicted);
double compute_rmse(std::span<const double> truth, std::span<const double> predicted);

// The following take `class_count` probabilities per row.

// The predicted class is the argmax, with ties going to the first.
double compute_accuracy(std::span<const double> truth, std::span<const double> probabilities,
                        std::size_t class_count);
// Returns the mean one-vs-rest ROC AUC over the classes in `truth`, or 0.5 if there is only one.
double compute_auc(std::span<const double> truth, std::span<const double> probabilities,
                   std::size_t class_count);
double compute_log_loss(std::span<const double> truth, std::span<const double> probabilities,
                        std::size_t class_count);

// Sharpens `probabilities` into soft labels for macro F1. Rare classes are upweighted until their
// predicted frequency is about their frequency in the training `labels`.
//
// Always predicting the most likely class scores below random guessing, so a noise column would
// appear to help just by perturbing the predictions. A soft label is nearly one-hot where the model
// is confident, and equals the class priors where it is not. An uninformative model then scores
// 1 / `class_count`, whatever the class imbalance.
std::vector<double> compute_soft_labels(std::vector<double> probabilities,
                                        std::span<const double> labels, std::size_t class_count);

// A metric normalized to a score where higher is better and 1 is perfect, so that one set of
// thresholds serves all metrics. An error metric becomes 1 - error / (error of the null model). The
// default is R2 for regression and macro F1 for classification.
class ScoringMetric {
 public:
  // Throws InputError if `name` is not a metric for `target`. An empty `name` selects the default.
  static ScoringMetric from_name(std::string_view name, const Target& target);

  std::string_view name(const Target& target) const;
  bool lower_is_better() const { return null_error_ > 0; }

  // Converts a model's predicted values or probabilities to the input of score(). `labels` are the
  // training targets.
  std::vector<double> postprocess(std::vector<double> predicted, std::span<const double> labels,
                                  std::size_t class_count) const;

  double score(const Target& truth, std::span<const double> predictions) const;

  // Convert between scores and the metric's units. An improvement is positive, even for an error.
  double to_metric_value(double score) const;
  double to_score(double value) const;
  double to_metric_gain(double gain) const { return lower_is_better() ? gain * null_error_ : gain; }

  struct Definition;

 private:
  const Definition& get_definition(std::size_t class_count) const;

  const Definition* definition_ = nullptr;
  double null_error_ = 0;  // the null model's error; 0 unless the metric is an error
};

}  // namespace lakelift
