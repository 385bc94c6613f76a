#include "ml/metrics.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <utility>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "lakelift/error.h"
#include "ml/parameters.h"

namespace lakelift {

struct ScoringMetric::Definition {
  std::string_view name;
  bool is_classification;
  bool is_error;
  double (*compute)(const Target& truth, std::span<const double> predictions);
};

namespace {

using Numbers = std::span<const double>;

struct ClassCounts {
  double actual = 0;
  double predicted = 0;
  double correct = 0;
};

double compute_mean_f1(std::span<const ClassCounts> counts) {
  double sum = 0;
  double present = 0;
  for (const auto& [actual, predicted, correct] : counts) {
    if (actual > 0) sum += 2 * correct / (actual + predicted);
    present += std::min(actual + predicted, 1.0);  // a fractional prediction counts fractionally
  }
  return present > 0 ? sum / present : 0;
}

// Returns the fraction of (positive, negative) pairs whose positive is higher. A tie counts 0.5.
double compute_concordance(std::vector<double> positives, Numbers negatives) {
  std::ranges::sort(positives);
  double concordant = 0;
  for (const double negative : negatives) {
    const auto tied = std::ranges::equal_range(positives, negative);
    concordant += (positives.end() - tied.end()) + tied.size() / 2.0;
  }
  return concordant / positives.size() / negatives.size();
}

// Returns weights that are equal at `strength` 0, and undo the sharpening of `priors` at 1.
std::vector<double> compute_class_weights(Numbers priors, double strength) {
  std::vector<double> weights(priors.size());
  std::ranges::transform(priors, weights.begin(), [&](double prior) {
    return prior > 0 ? std::pow(prior, -strength * (kSoftLabelExponent - 1)) : 0;
  });
  return weights;
}

// Returns the mean prior of the predicted class. It decreases as rare classes are upweighted.
double compute_expected_prior(Numbers sharpened, Numbers weights, Numbers priors) {
  double sum = 0;
  for (std::size_t offset = 0; offset < sharpened.size(); offset += priors.size()) {
    double total = 0;
    double weighted_prior = 0;
    for (std::size_t k = 0; k < priors.size(); ++k) {
      total += sharpened[offset + k] * weights[k];
      weighted_prior += sharpened[offset + k] * weights[k] * priors[k];
    }
    sum += weighted_prior / total;
  }
  return sum * priors.size() / sharpened.size();
}

// The first metric of each task type is its default.
constexpr std::array<ScoringMetric::Definition, 7> kMetrics{{
    {"r2", false, false, [](const Target& t, Numbers p) { return compute_r2(t.values, p); }},
    {"mae", false, true, [](const Target& t, Numbers p) { return compute_mae(t.values, p); }},
    {"rmse", false, true, [](const Target& t, Numbers p) { return compute_rmse(t.values, p); }},
    {"f1_macro", true, false,
     [](const Target& t, Numbers p) { return compute_f1_macro(t.values, p, t.class_count); }},
    {"accuracy", true, false,
     [](const Target& t, Numbers p) { return compute_accuracy(t.values, p, t.class_count); }},
    {"auc", true, false,
     [](const Target& t, Numbers p) { return compute_auc(t.values, p, t.class_count); }},
    {"log_loss", true, true,
     [](const Target& t, Numbers p) { return compute_log_loss(t.values, p, t.class_count); }},
}};

// Returns the error of always predicting the mean, or the class priors.
double compute_null_model_error(const ScoringMetric::Definition& metric, Target target) {
  std::erase_if(target.values, [](double value) { return std::isnan(value); });
  std::vector<double> row(target.output_count());
  for (const double value : target.values) {
    if (target.class_count == 0)
      row[0] += value / target.values.size();
    else
      row[static_cast<std::size_t>(value)] += 1.0 / target.values.size();
  }
  std::vector<double> predicted(target.values.size() * row.size());
  for (std::size_t i = 0; i < predicted.size(); ++i) predicted[i] = row[i % row.size()];
  const double error = metric.compute(target, predicted);
  return error > 0 ? error : 1;
}

}  // namespace

double compute_r2(Numbers truth, Numbers predicted) {
  if (truth.empty()) return 0;
  const auto [low, high] = std::ranges::minmax(truth);
  if (low == high) return std::ranges::equal(truth, predicted) ? 1 : 0;

  // Dividing by `range` keeps the squares from overflowing or underflowing.
  const double range = high - low;
  double mean = 0;
  for (const double value : truth) mean += (value - low) / range;
  mean /= truth.size();
  double error = 0;
  double total_squares = 0;
  for (std::size_t row = 0; row < truth.size(); ++row) {
    const double residual = std::clamp((truth[row] - predicted[row]) / range, -1e100, 1e100);
    const double deviation = (truth[row] - low) / range - mean;
    error += residual * residual;
    total_squares += deviation * deviation;
  }
  return 1 - error / total_squares;
}

double compute_f1_macro(Numbers truth, Numbers soft_labels, std::size_t class_count) {
  std::vector<ClassCounts> counts(class_count);
  for (std::size_t row = 0; row < truth.size(); ++row) {
    const auto label = static_cast<std::size_t>(truth[row]);
    counts[label].actual += 1;
    counts[label].correct += soft_labels[row * class_count + label];
    for (std::size_t k = 0; k < class_count; ++k)
      counts[k].predicted += soft_labels[row * class_count + k];
  }
  return compute_mean_f1(counts);
}

double compute_mae(Numbers truth, Numbers predicted) {
  double mean = 0;
  for (std::size_t row = 0; row < truth.size(); ++row)
    mean += std::abs(truth[row] - predicted[row]) / truth.size();
  return mean;
}

double compute_rmse(Numbers truth, Numbers predicted) {
  // Dividing by `scale` keeps the squares from overflowing or underflowing.
  const double scale = compute_mae(truth, predicted);
  if (scale == 0) return 0;
  double squares = 0;
  for (std::size_t row = 0; row < truth.size(); ++row)
    squares += std::pow((truth[row] - predicted[row]) / scale, 2);
  return scale * std::sqrt(squares / truth.size());
}

double compute_accuracy(Numbers truth, Numbers probabilities, std::size_t class_count) {
  double correct = 0;
  for (std::size_t row = 0; row < truth.size(); ++row) {
    const auto row_values = probabilities.subspan(row * class_count, class_count);
    correct += std::ranges::max_element(row_values) - row_values.begin() == truth[row];
  }
  return truth.empty() ? 0 : correct / truth.size();
}

double compute_auc(Numbers truth, Numbers probabilities, std::size_t class_count) {
  double sum = 0;
  double scored_classes = 0;
  // With two classes, both have the same AUC.
  for (std::size_t k = class_count == 2 ? 1 : 0; k < class_count; ++k) {
    std::vector<double> positives;
    std::vector<double> negatives;
    for (std::size_t row = 0; row < truth.size(); ++row)
      (truth[row] == k ? positives : negatives).push_back(probabilities[row * class_count + k]);
    if (positives.empty() || negatives.empty()) continue;
    sum += compute_concordance(std::move(positives), negatives);
    ++scored_classes;
  }
  if (truth.empty()) return 0;
  return scored_classes > 0 ? sum / scored_classes : 0.5;
}

double compute_log_loss(Numbers truth, Numbers probabilities, std::size_t class_count) {
  constexpr double kMinProbability = std::numeric_limits<double>::epsilon();
  double mean = 0;
  for (std::size_t row = 0; row < truth.size(); ++row) {
    const double p = probabilities[row * class_count + static_cast<std::size_t>(truth[row])];
    mean -= std::log(std::clamp(p, kMinProbability, 1 - kMinProbability)) / truth.size();
  }
  return mean;
}

std::vector<double> compute_soft_labels(std::vector<double> probabilities, Numbers labels,
                                        std::size_t class_count) {
  if (labels.empty() || probabilities.empty()) return probabilities;
  std::vector<double> priors(class_count);
  for (const double label : labels) priors[static_cast<std::size_t>(label)] += 1.0 / labels.size();
  double target_prior = 0;
  for (const double prior : priors) target_prior += prior * prior;

  std::vector<double> soft_labels = std::move(probabilities);
  static_assert(kSoftLabelExponent == 4);
  for (double& value : soft_labels) value = (value * value) * (value * value);

  double low = 0;
  double high = 1;
  for (int step = 0; step < kSoftLabelBisectionSteps; ++step) {
    const double middle = (low + high) / 2;
    const double prior =
        compute_expected_prior(soft_labels, compute_class_weights(priors, middle), priors);
    (prior > target_prior ? low : high) = middle;
  }

  const std::vector<double> weights = compute_class_weights(priors, high);
  for (std::size_t offset = 0; offset < soft_labels.size(); offset += class_count) {
    double total = 0;
    for (std::size_t k = 0; k < class_count; ++k) total += soft_labels[offset + k] *= weights[k];
    for (std::size_t k = 0; k < class_count; ++k) soft_labels[offset + k] /= total;
  }
  return soft_labels;
}

ScoringMetric ScoringMetric::from_name(std::string_view name, const Target& target) {
  ScoringMetric scoring;
  if (name.empty()) return scoring;
  const bool is_classification = target.class_count > 0;
  std::vector<std::string_view> valid_names;
  for (const Definition& metric : kMetrics) {
    if (metric.is_classification != is_classification) continue;
    valid_names.push_back(metric.name);
    if (metric.name == name) scoring.definition_ = &metric;
  }
  if (!scoring.definition_) {
    const char* other_task = is_classification ? "regression" : "classification";
    const bool exists = std::ranges::count(kMetrics, name, &Definition::name) > 0;
    throw InputError(fmt::format("there is no metric \"{}\" for {}", name,
                                 is_classification ? "classification" : "regression"),
                     {fmt::format("try: --metric {}", fmt::join(valid_names, ", ")),
                      exists ? fmt::format("try: --task {}", other_task) : ""});
  }
  if (scoring.definition_->is_error)
    scoring.null_error_ = compute_null_model_error(*scoring.definition_, target);
  return scoring;
}

const ScoringMetric::Definition& ScoringMetric::get_definition(std::size_t class_count) const {
  if (definition_) return *definition_;
  return *std::ranges::find(kMetrics, class_count > 0, &Definition::is_classification);
}

std::string_view ScoringMetric::name(const Target& target) const {
  return get_definition(target.class_count).name;
}

std::vector<double> ScoringMetric::postprocess(std::vector<double> predicted, Numbers labels,
                                               std::size_t class_count) const {
  if (get_definition(class_count).name != "f1_macro") return predicted;
  return compute_soft_labels(std::move(predicted), labels, class_count);
}

double ScoringMetric::score(const Target& truth, Numbers predictions) const {
  return to_score(get_definition(truth.class_count).compute(truth, predictions));
}

double ScoringMetric::to_metric_value(double score) const {
  return lower_is_better() ? (1 - score) * null_error_ : score;
}

double ScoringMetric::to_score(double value) const {
  return lower_is_better() ? 1 - value / null_error_ : value;
}

}  // namespace lakelift
