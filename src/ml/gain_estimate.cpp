#include "ml/gain_estimate.h"

#include <algorithm>
#include <cmath>
#include <iterator>
#include <numeric>

#include "base/hash.h"
#include "base/parallel.h"
#include "base/random.h"
#include "ml/parameters.h"
#include "stats/quantiles.h"

namespace lakelift {
namespace {

using Values = std::vector<double>;

// `targets` is centered, and has one value per input row.
void encode_test_rows(const IdList& ids, std::span<const double> targets, const Fold& fold,
                      Feature& encoded) {
  std::vector<double> sums(std::ranges::max(ids) + 1);
  std::vector<double> counts(sums.size(), kEncodingPseudoCount);
  for (const std::uint32_t row : fold.train) {
    sums[ids[row]] += targets[row];
    ++counts[ids[row]];
  }
  for (const std::uint32_t row : fold.test) encoded.values[row] = sums[ids[row]] / counts[ids[row]];
}

// Returns cross-fitted target encodings of the `task.target_encoded` columns: the mean target of
// other rows with the same id. Only the rows of `fold` get values, and no value depends on its
// row's target or on any target outside `fold.train`.
std::vector<Feature> compute_target_encoding(const PredictionTask& task, const Fold& fold) {
  if (task.target_encoded.empty()) return {};
  Target train_target{gather(task.target.values, fold.train), task.target.class_count};
  if (train_target.class_count == 0) winsorize(train_target.values);
  std::vector<Fold> folds = make_cv_folds(task, fold.train, kEncodingFoldCount, task.seed);
  folds.push_back(fold);

  std::vector<Feature> features;
  std::vector<double> targets(task.target.values.size());
  for (const std::vector<double>& weights : make_contrasts(train_target)) {
    const std::vector<double> values = apply_contrast(train_target, weights);
    const double mean = std::accumulate(values.begin(), values.end(), 0.0) / values.size();
    for (std::size_t i = 0; i < values.size(); ++i) targets[fold.train[i]] = values[i] - mean;
    for (const IdList& ids : task.target_encoded) {
      Feature& encoded = features.emplace_back(std::vector<double>(targets.size(), NAN));
      for (const Fold& inner_fold : folds) encode_test_rows(ids, targets, inner_fold, encoded);
    }
  }
  return features;
}

HeldOutPredictions predict_before_and_after(const PredictionTask& task,
                                            const OuterFoldResult& outer, TargetEncoding encoding) {
  const auto& [train, test] = outer.fold;
  RowList rows = train;
  rows.insert(rows.end(), test.begin(), test.end());
  std::vector<BinnedColumn> binned;
  binned.reserve(task.base_features.size() + outer.selected.size());
  for (const Feature& feature : task.base_features)
    binned.push_back(task.model.prepare_column(feature, rows));
  if (encoding == TargetEncoding::enabled)
    for (const Feature& encoded : compute_target_encoding(task, outer.fold))
      binned.push_back(task.model.prepare_column(encoded, rows));
  const std::size_t base_count = binned.size();
  for (const CandidateId id : outer.selected)
    binned.push_back(task.model.prepare_column(task.load_candidate(id), rows));
  std::vector<const BinnedColumn*> columns;
  columns.reserve(binned.size());
  for (const BinnedColumn& column : binned) columns.push_back(&column);

  const std::size_t class_count = task.target.class_count;
  Values targets = gather(task.target.values, train);
  if (class_count == 0) winsorize(targets);
  const auto predict = [&](std::size_t column_count) {
    const Values predicted = task.model.fit_predict(
        {std::span(columns).first(column_count), targets, class_count, task.base_features.size()},
        make_row_range(0, train.size()), make_row_range(train.size(), test.size()), task.seed);
    return task.scoring.postprocess(predicted, targets, class_count);
  };
  HeldOutPredictions paired{.rows = test};
  parallel_for(outer.selected.empty() ? 1 : 2, [&](std::size_t k) {
    (k == 0 ? paired.before : paired.after) = predict(k == 0 ? base_count : columns.size());
  });
  if (outer.selected.empty()) paired.after = paired.before;
  return paired;
}

// Returns the gains on paired bootstrap resamples of `blocks`, in ascending order.
Values bootstrap_gains(const PredictionTask& task, const Target& truth,
                       const HeldOutPredictions& predicted, std::span<const RowList> blocks) {
  Values gains(predicted.before.size() <= kMaxSmallBootstrapValues ? kSmallBootstrapResamples
                                                                   : kLargeBootstrapResamples);
  const std::size_t output_count = truth.output_count();
  parallel_for(gains.size(), [&](std::size_t k) {
    Random random(hash_combine(task.seed, k));
    Target sample{.class_count = truth.class_count};
    HeldOutPredictions paired;
    for (std::size_t draw = 0; draw < blocks.size(); ++draw) {
      for (const std::uint32_t row : blocks[random.next_index(blocks.size())]) {
        sample.values.push_back(truth.values[row]);
        for (std::size_t offset = row * output_count; offset < (row + 1) * output_count; ++offset) {
          paired.before.push_back(predicted.before[offset]);
          paired.after.push_back(predicted.after[offset]);
        }
      }
    }
    gains[k] = task.scoring.score(sample, paired.after) - task.scoring.score(sample, paired.before);
  });
  std::ranges::sort(gains);
  return gains;
}

// Returns independent blocks of indices into `rows`.
std::vector<RowList> make_bootstrap_blocks(const PredictionTask& task, const RowList& rows) {
  const RowList indices = make_row_range(0, rows.size());
  const std::vector<RowList> blocks = make_independent_blocks(
      {.groups = gather(task.groups, rows), .times = gather(task.times, rows)}, indices);
  return blocks.size() > 1 ? blocks : group_rows(indices, {});  // one block can't be resampled
}

// Widens the percentile interval of `resampled` to allow for other training rows and another model.
void set_confidence_interval(Holdout& scores, const Values& resampled, double test_blocks,
                             double train_blocks) {
  const double gain = scores.after - scores.before;
  const std::size_t tail = resampled.size() / kIntervalTailDivisor;
  const double training_factor = kIntervalWidthFactor + kIntervalFewBlocksFactor / test_blocks;
  const double model_margin = kIntervalModelMargin * std::abs(gain);
  // The final selection and model use more rows than any fold, which matters on a small table.
  const double sample_size_margin =
      std::min(kIntervalSampleSizeMargin / std::sqrt(train_blocks + 1), std::abs(gain) / 2);

  const double below = std::max(gain - resampled[tail], 0.0);
  const double above = std::max(resampled[resampled.size() - 1 - tail] - gain, 0.0);
  scores.gain_low = gain - training_factor * below - model_margin;
  scores.gain_high = gain + training_factor * above + model_margin + sample_size_margin;
}

}  // namespace

HeldOutPredictions predict_held_out(const PredictionTask& task,
                                    std::span<const OuterFoldResult> folds,
                                    TargetEncoding encoding) {
  std::vector<HeldOutPredictions> per_fold(folds.size());
  parallel_for(folds.size(), [&](std::size_t k) {
    per_fold[k] = predict_before_and_after(task, folds[k], encoding);
  });
  HeldOutPredictions pooled{.train_blocks = group_rows(folds[0].fold.train, task.groups).size()};
  for (const HeldOutPredictions& part : per_fold) {
    std::ranges::copy(part.rows, std::back_inserter(pooled.rows));
    std::ranges::copy(part.before, std::back_inserter(pooled.before));
    std::ranges::copy(part.after, std::back_inserter(pooled.after));
  }
  return pooled;
}

Holdout estimate_gain(const PredictionTask& task, std::span<const OuterFoldResult> folds,
                      TargetEncoding encoding) {
  return score_held_out(task, predict_held_out(task, folds, encoding));
}

Holdout score_held_out(const PredictionTask& task, const HeldOutPredictions& paired) {
  const RowList& rows = paired.rows;
  const Target truth{gather(task.target.values, rows), task.target.class_count};
  Holdout scores{task.scoring.score(truth, paired.before), task.scoring.score(truth, paired.after)};
  if (paired.before == paired.after) return scores;

  const std::vector<RowList> blocks = make_bootstrap_blocks(task, rows);
  set_confidence_interval(scores, bootstrap_gains(task, truth, paired, blocks), blocks.size(),
                          paired.train_blocks);
  return scores;
}

}  // namespace lakelift
