#include "ml/metrics.h"

#include <gmock/gmock.h>

namespace lakelift {
namespace {

using Values = std::vector<double>;

TEST(Metric, DefaultDependsOnTaskType) {
  EXPECT_EQ(ScoringMetric().name({}), "r2");
  EXPECT_EQ(ScoringMetric().name({.class_count = 2}), "f1_macro");
}

// The expected values in the next two tests are scikit-learn's.
TEST(Metric, R2) {
  EXPECT_NEAR(compute_r2(Values{3, -0.5, 2, 7}, Values{2.5, 0, 2, 8}), 0.9486081370449679, 1e-12);
  EXPECT_DOUBLE_EQ(compute_r2(Values{1, 2, 3}, Values{3, 2, 1}), -3);
  EXPECT_EQ(compute_r2(Values{2, 2, 2}, Values{2, 2, 2}), 1);
  EXPECT_EQ(compute_r2(Values{2, 2, 2}, Values{2, 2, 3}), 0);
}

TEST(Metric, MacroF1CountsAClassThatIsTrueOrPredicted) {
  const auto one_hot_encode = [](const Values& labels) {
    Values soft_labels(5 * labels.size());
    for (std::size_t row = 0; row < labels.size(); ++row) soft_labels[5 * row + labels[row]] = 1;
    return soft_labels;
  };
  EXPECT_NEAR(compute_f1_macro(Values{0, 1, 2, 0, 1, 2}, one_hot_encode({0, 2, 1, 0, 0, 1}), 5),
              0.8 / 3, 1e-12);
  EXPECT_NEAR(compute_f1_macro(Values{0, 0, 1}, one_hot_encode({0, 2, 1}), 5), 5.0 / 9, 1e-12);
}

TEST(Metric, OtherMetricsMatchScikitLearnWithTiesAndZeroProbabilities) {
  const Values truth{3, -0.5, 2, 7};
  const Values predicted{2.5, 0, 2, 8};
  EXPECT_DOUBLE_EQ(compute_mae(truth, predicted), 0.5);
  EXPECT_NEAR(compute_rmse(truth, predicted), 0.6123724356957945, 1e-12);

  const Values multiclass_truth{0, 1, 2, 0, 1, 2, 0};
  const Values multiclass{.6, .3, .1, .4, .4, .2, .2, .3, .5, .2, .3,
                          .5, .1, .8, .1, 1,  0,  0,  .4, .4, .2};
  EXPECT_DOUBLE_EQ(compute_accuracy(multiclass_truth, multiclass, 3), 4.0 / 7);
  EXPECT_NEAR(compute_auc(multiclass_truth, multiclass, 3), 0.6611111111111111, 1e-12);
  EXPECT_NEAR(compute_log_loss(multiclass_truth, multiclass, 3), 5.8446841601342445, 1e-12);

  const Values binary_truth{0, 0, 1, 1, 1};
  const Values binary{.9, .1, .6, .4, .65, .35, .2, .8, .6, .4};
  EXPECT_DOUBLE_EQ(compute_auc(binary_truth, binary, 2), 0.75);
  EXPECT_NEAR(compute_log_loss(binary_truth, binary, 2), 0.5610885094221719, 1e-12);
}

TEST(ScoringMetric, ErrorIsNormalizedByNullModelError) {
  const Target target{{0, 0, 8, 8}};
  const ScoringMetric scoring = ScoringMetric::from_name("mae", target);
  EXPECT_DOUBLE_EQ(scoring.score(target, Values{1, 1, 7, 7}), 0.75);
  EXPECT_DOUBLE_EQ(scoring.to_metric_value(0.75), 1);
  EXPECT_DOUBLE_EQ(scoring.to_score(1), 0.75);
  EXPECT_DOUBLE_EQ(scoring.to_metric_gain(0.75), 3);
}

TEST(Metric, SoftF1IsExactForOneHotLabelsAndInterpolatesSoftLabels) {
  EXPECT_DOUBLE_EQ(compute_f1_macro(Values{0, 0, 1}, Values{1, 0, 0, 0, 0, 1, 0, 1, 0}, 3),
                   5.0 / 9);
  EXPECT_DOUBLE_EQ(compute_f1_macro(Values{0, 1}, Values{0.75, 0.25, 0.25, 0.75}, 2), 0.75);
}

TEST(SoftLabels, EqualClassPriorsForUninformativeModel) {
  const Values soft_labels = compute_soft_labels({0.8, 0.2, 0.8, 0.2}, Values{0, 0, 0, 0, 1}, 2);
  EXPECT_THAT(soft_labels,
              testing::Pointwise(testing::DoubleNear(1e-9), Values{0.8, 0.2, 0.8, 0.2}));
}

TEST(SoftLabels, PredictRareClassWhereItsProbabilityIsHighest) {
  const Values probabilities{0.95, 0.05, 0.95, 0.05, 0.95, 0.05, 0.95, 0.05, 0.6, 0.4};
  const Values soft_labels = compute_soft_labels(probabilities, Values{0, 0, 0, 0, 1}, 2);
  EXPECT_GT(compute_f1_macro(Values{0, 0, 0, 0, 1}, soft_labels, 2), 0.8);
}

}  // namespace
}  // namespace lakelift
