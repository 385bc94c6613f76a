#include "objectives/prediction/prediction_scorer.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "base/hash.h"
#include "base/parallel.h"
#include "base/random.h"
#include "ml/folds.h"
#include "stats/linear_algebra.h"
#include "stats/quantiles.h"

namespace lakelift {
namespace {

constexpr std::size_t kCachedColumns = 4096;  // one byte per sampled row: 50 MB at most

// Samples the rows that a query uses, round-robin over the groups.
RowList sample_query_rows(const PredictionTask& task, const RowList& rows) {
  const std::size_t class_count = task.target.class_count;
  std::size_t max_rows = class_count == 0
                             ? kMaxRegressionQueryRows
                             : kClassificationQueryBudget / (kQueryRowCostInClasses + class_count);
  std::vector<RowList> groups = group_rows(rows, task.groups);
  max_rows = std::min(max_rows, std::max(kMinQueryRowBudget, kQueryRowsPerGroup * groups.size()));

  Random random(task.seed);
  random.shuffle(groups);
  std::vector<std::pair<std::size_t, std::uint32_t>> ranked;
  for (RowList& group : groups) {
    random.shuffle(group);
    for (std::size_t rank = 0; rank < group.size(); ++rank) ranked.emplace_back(rank, group[rank]);
  }
  std::ranges::stable_sort(ranked, {}, [](const auto& entry) { return entry.first; });
  RowList sample(std::min(max_rows, ranked.size()));
  for (std::size_t i = 0; i < sample.size(); ++i) sample[i] = ranked[i].second;
  std::ranges::sort(sample);
  return sample;
}

struct CvScheme {
  std::size_t fold_count;
  std::size_t repeat_count;
};

CvScheme choose_cv_scheme(std::size_t row_count, std::size_t class_count) {
  if (row_count < kThreeCvRepeatsRowLimit) return {kSmallTableCvFolds, 3};
  if (row_count < kTwoCvRepeatsRowLimit) return {kSmallTableCvFolds, 2};
  const bool is_small = row_count < kSmallTableCvRowLimit && class_count <= kMaxSmallTableCvClasses;
  return {is_small ? kSmallTableCvFolds : kLargeTableCvFolds, 1};
}

// Scales the deviations before squaring them, to avoid overflow.
std::pair<double, double> compute_mean_and_stddev(std::span<const double> values) {
  double mean = 0;
  for (const double value : values) mean += value / values.size();
  double scale = 0;
  for (const double value : values) scale = std::max(scale, std::abs(value - mean));
  if (scale == 0) return {mean, 0};
  double squares = 0;
  for (const double value : values) squares += std::pow((value - mean) / scale, 2);
  return {mean, scale * std::sqrt(squares / values.size())};
}

// Returns Kish's design effect, the factor by which correlation within `groups` reduces the
// effective sample size: the sum of squares of the group totals over that of single rows. Classes
// are one-hot encoded.
double compute_design_effect(const Target& target, std::span<const std::uint32_t> groups) {
  const std::size_t output_count = target.output_count();
  const auto sum_outputs = [&](const RowList& rows) {
    std::vector<double> sums(output_count);
    for (const std::uint32_t row : rows) {
      if (target.class_count == 0)
        sums[0] += target.values[row];
      else
        sums[static_cast<std::size_t>(target.values[row])] += 1;
    }
    return sums;
  };
  const RowList all_rows = make_row_range(0, target.values.size());
  const std::vector<double> totals = sum_outputs(all_rows);
  const auto sum_squares = [&](std::span<const std::uint32_t> ids) {
    double squares = 0;
    for (const RowList& group : group_rows(all_rows, ids)) {
      const std::vector<double> sums = sum_outputs(group);
      for (std::size_t k = 0; k < output_count; ++k)
        squares += std::pow(sums[k] - totals[k] * group.size() / all_rows.size(), 2);
    }
    return squares;
  };
  const double effect = sum_squares(groups) / sum_squares({});
  return effect > 1 ? effect : 1;  // also 1 for a constant target, where `effect` is NaN
}

// Estimates the gain that the best of 50 noise columns adds to the cross-validated `score`. Every
// row of `target` must be labeled. `groups` has one id per row, or is empty.
double estimate_noise_floor(const Target& target, const IdList& groups, double score) {
  const double effect = groups.empty() ? 1 : compute_design_effect(target, groups);
  const double sample_size = std::max(target.values.size() / effect, 1.0);
  const double unexplained = std::clamp(1 - score, kMinUnexplainedScore, 1.0);
  if (target.class_count > 0)
    return kClassificationNoiseScale * std::sqrt(unexplained / sample_size);
  return kRegressionNoiseScale * unexplained / std::pow(sample_size, kRegressionNoiseExponent);
}

}  // namespace

std::shared_ptr<const BinnedColumn> ColumnCache::get(CandidateId id) {
  std::unique_lock lock(mutex_);
  if (const auto found = entries_.find(id); found != entries_.end()) {
    found->second.last_access = ++access_count_;
    return found->second.column;
  }
  lock.unlock();
  auto column = std::make_shared<const BinnedColumn>(loader_(id));
  lock.lock();
  entries_[id] = {column, ++access_count_};
  if (entries_.size() > capacity_) {
    entries_.erase(
        std::ranges::min_element(entries_, {}, [](const auto& e) { return e.second.last_access; }));
  }
  return column;
}

PredictionScorer::PredictionScorer(const PredictionTask& task, const RowList& rows)
    : seed_(task.seed),
      model_(task.model),
      scoring_(task.scoring),
      observations_(make_observations(task, sample_query_rows(task, rows))),
      target_{gather(task.target.values, observations_.rows), task.target.class_count},
      base_columns_(task.base_features.size()),
      candidates_([this, load = task.load_candidate, sample = observations_.rows](
                      CandidateId id) { return model_.prepare_column(load(id), sample); },
                  kCachedColumns) {
  if (target_.class_count == 0) winsorize(target_.values);
  parallel_for(base_columns_.size(), [&](std::size_t i) {
    base_columns_[i] = model_.prepare_column(task.base_features[i], observations_.rows);
  });
  init_folds(task);
  observations_.null_model_residuals = compute_residuals({});
  baseline_ = cross_validate({});
  min_gain_ =
      estimate_noise_floor(target_, gather(task.groups, observations_.rows), baseline_.score);
}

void PredictionScorer::init_folds(const PredictionTask& task) {
  const PredictionTask sample{.target = target_,
                              .groups = gather(task.groups, observations_.rows),
                              .times = gather(task.times, observations_.rows)};
  const RowList rows = make_row_range(0, observations_.rows.size());
  const CvScheme scheme = choose_cv_scheme(rows.size(), target_.class_count);
  for (std::size_t repeat = 0; repeat < scheme.repeat_count; ++repeat) {
    for (Fold& fold : make_cv_folds(sample, rows, scheme.fold_count, hash_combine(seed_, repeat))) {
      folds_.push_back(std::move(fold));
      fold_to_repeat_.push_back(repeat);
    }
  }
}

Evaluation PredictionScorer::evaluate(std::span<const CandidateId> added) const {
  return added.empty() ? baseline_ : cross_validate(added);
}

Evaluation PredictionScorer::cross_validate(std::span<const CandidateId> added) const {
  // A single group leaves no training rows, and so no evidence for any column.
  if (folds_.empty() || folds_.front().train.empty()) return {};
  Predictions repeats = predict_out_of_fold(added);
  Evaluation evaluation{.residuals = compute_residuals(repeats)};
  for (std::vector<double>& predicted : repeats) {
    predicted = scoring_.postprocess(std::move(predicted), target_.values, target_.class_count);
    evaluation.score += scoring_.score(target_, predicted) / repeats.size();
  }
  return evaluation;
}

PredictionScorer::Predictions PredictionScorer::predict_out_of_fold(
    std::span<const CandidateId> added) const {
  std::vector<std::shared_ptr<const BinnedColumn>> cached(added.size());
  std::ranges::transform(added, cached.begin(), [&](auto id) { return candidates_.get(id); });
  std::vector<const BinnedColumn*> columns;
  columns.reserve(base_columns_.size() + cached.size());
  for (const BinnedColumn& column : base_columns_) columns.push_back(&column);
  for (const auto& column : cached) columns.push_back(column.get());
  const TrainingData data{columns, target_.values, target_.class_count, base_columns_.size()};

  const std::size_t output_count = target_.output_count();
  Predictions repeats(fold_to_repeat_.back() + 1,
                      std::vector<double>(target_.values.size() * output_count));
  parallel_for(folds_.size(), [&](std::size_t k) {
    const auto& [train, test] = folds_[k];
    const auto predicted = model_.fit_predict(data, train, test, hash_combine(seed_, k));
    std::vector<double>& repeat = repeats[fold_to_repeat_[k]];
    for (std::size_t i = 0; i < test.size(); ++i)
      std::copy_n(&predicted[i * output_count], output_count, &repeat[test[i] * output_count]);
  });
  return repeats;
}

// Each contrast is scaled by its standard deviation, so a rare class weighs as much as any other.
Residuals PredictionScorer::compute_residuals(const Predictions& repeats) const {
  const std::size_t row_count = target_.values.size();
  Residuals residuals;
  for (const std::vector<double>& weights : make_contrasts(target_)) {
    const std::vector<double> truth = apply_contrast(target_, weights);
    const auto [mean, stddev] = compute_mean_and_stddev(truth);
    std::vector<float>& output = residuals.emplace_back(row_count);
    for (std::size_t row = 0; row < row_count && stddev > 0; ++row) {
      double predicted = 0;
      for (const std::vector<double>& repeat : repeats)
        predicted = std::inner_product(weights.begin(), weights.end(),
                                       &repeat[row * weights.size()], predicted);
      predicted = repeats.empty() ? mean : predicted / repeats.size();
      output[row] = static_cast<float>((truth[row] - predicted) / stddev);
    }
    if (target_.class_count == 0) clip_magnitudes(output, kResidualClipPercentile);
    center(output);
  }
  return residuals;
}

}  // namespace lakelift
