#include "objectives/prediction/unions/union_selector.h"

#include <algorithm>
#include <functional>
#include <iterator>
#include <optional>

#include "base/parallel.h"
#include "base/random.h"
#include "objectives/parameters.h"

namespace lakelift {
namespace {

// Returns whether the gain exceeds one standard error. The final hold-out evaluation, which has
// more rows, applies a stricter test.
bool is_likely_gain(const Holdout& scores) {
  const double gain = scores.after - scores.before;
  return gain > 0 && gain > (gain - scores.gain_low) / 2;
}

// Returns `predicted`, which has `width` values per row, with its rows randomly permuted.
std::vector<double> shuffle_predictions(std::span<const double> predicted, std::size_t width,
                                        std::uint64_t seed) {
  RowList order = make_row_range(0, predicted.size() / width);
  Random(seed).shuffle(order);
  std::vector<double> shuffled;
  for (const std::uint32_t row : order)
    std::ranges::copy(predicted.subspan(row * width, width), std::back_inserter(shuffled));
  return shuffled;
}

}  // namespace

std::vector<double> UnionSelector::predict(std::span<const Fold> folds,
                                           std::span<const std::size_t> candidates,
                                           TargetEncoding encoding) const {
  std::vector<OuterFoldResult> outer_folds;
  for (const Fold& fold : folds) {
    std::ranges::copy(stacked_.get_training_rows(candidates, fold.test),
                      std::back_inserter(outer_folds.emplace_back(fold).fold.train));
  }
  return predict_held_out(task_, outer_folds, encoding).after;
}

// Returns the candidates that predict `rows` better than chance by themselves, best first.
// This excludes rows of noise, which can raise the score by regularizing a model that overfits.
std::vector<std::size_t> UnionSelector::screen_candidates(std::span<const Fold> folds,
                                                          const RowList& rows) const {
  std::vector<std::optional<double>> scores(stacked_.candidate_count());
  parallel_for(scores.size(), [&](std::size_t k) {
    const OuterFoldResult lake_only{
        {stacked_.get_training_rows(std::span(&k, 1), folds.front().test), rows}};
    if (lake_only.fold.train.size() < 2 || monitor_.stop_requested()) return;
    HeldOutPredictions paired = predict_held_out(task_, {&lake_only, 1}, TargetEncoding::enabled);
    paired.before = shuffle_predictions(paired.after, task_.target.output_count(), task_.seed);
    const Holdout vs_shuffled = score_held_out(task_, paired);
    if (is_likely_gain(vs_shuffled)) scores[k] = vs_shuffled.after;
  });
  std::vector<std::size_t> candidates;
  for (std::size_t k = 0; k < scores.size(); ++k)
    if (scores[k]) candidates.push_back(k);
  std::ranges::stable_sort(candidates, std::greater(), [&](auto k) { return *scores[k]; });
  candidates.resize(std::min(candidates.size(), kMaxUnionTablesEvaluated));
  return candidates;
}

std::vector<std::size_t> UnionSelector::select_candidates(const RowList& rows) const {
  std::vector<Fold> folds = make_outer_folds(task_, rows, kUnionFoldCount);
  std::erase_if(folds, [](const Fold& fold) { return fold.train.empty(); });
  if (folds.empty()) return {};
  HeldOutPredictions predicted;
  for (const Fold& fold : folds) std::ranges::copy(fold.test, std::back_inserter(predicted.rows));

  std::vector<std::size_t> selected;
  for (const std::size_t candidate : screen_candidates(folds, predicted.rows)) {
    if (monitor_.stop_requested()) break;
    if (predicted.before.empty()) predicted.before = predict(folds, {});
    selected.push_back(candidate);
    predicted.after = predict(folds, selected);
    if (is_likely_gain(score_held_out(task_, predicted))) {
      predicted.before = predicted.after;
    } else {
      selected.pop_back();
    }
  }
  return selected;
}

}  // namespace lakelift
