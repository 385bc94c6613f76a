#pragma once

#include <algorithm>
#include <cmath>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include <Eigen/Cholesky>
#include <Eigen/Core>

#include "features/similarity.h"
#include "papers_instance.h"

namespace lakelift {

// A utility that is 0 with no columns and 1 with the planted ones. Its models are linear, so that a
// hundred instances take seconds. The metrics are:
//   r2          a regression's adjusted R²
//   f1          a classifier's macro F-score; the target must have two classes
//   identified  the fraction of planted columns that are selected, or have a near-duplicate that is
class PlantedScorer : public Scorer {
 public:
  PlantedScorer(const PlantedInstance& instance, std::string metric)
      : instance_(instance),
        metric_(std::move(metric)),
        baseline_(compute_metric({})),
        max_gain_(compute_metric(instance.planted) - baseline_) {}

  double score(std::span<const CandidateId> added) const override {
    return (compute_metric(added) - baseline_) / max_gain_;
  }
  double min_gain() const override { return metric_ == "identified" ? 0 : 0.01; }

 private:
  double compute_metric(std::span<const CandidateId> added) const {
    if (metric_ == "identified") return count_identified(added);
    const Eigen::MatrixXd x = make_design_matrix(added);
    const Eigen::VectorXd y = center_values(instance_.target);
    Eigen::MatrixXd gram = x.transpose().lazyProduct(x);
    gram.diagonal().array() += 1e-6;
    const Eigen::LLT<Eigen::MatrixXd> solver(gram);
    const Eigen::VectorXd errors = y - x * solver.solve(x.transpose() * y);
    if (metric_ == "r2")
      return 1 - errors.squaredNorm() / y.squaredNorm() * (x.rows() - 1) / (x.rows() - x.cols());
    const Eigen::ArrayXd leverage = solver.matrixL().solve(x.transpose()).colwise().squaredNorm();
    return compute_f_score(y.array(), errors.array() / (1 - leverage).max(0.01));
  }

  // Returns the macro F-score of a linear discriminant from its leave-one-out `errors`. As in the
  // library, predictions are soft labels.
  static double compute_f_score(const Eigen::ArrayXd& y, const Eigen::ArrayXd& errors) {
    const Eigen::ArrayXd soft_labels = 1 / (1 + ((errors - y) / errors.square().mean()).exp());
    const auto compute_class_f1 = [](const Eigen::ArrayXd& predicted,
                                     const Eigen::ArrayXd& actual) {
      return 2 * (predicted * actual).sum() / (predicted.sum() + actual.sum());
    };
    const Eigen::ArrayXd is_high = (y > 0).cast<double>();
    return (compute_class_f1(soft_labels, is_high) +
            compute_class_f1(1 - soft_labels, 1 - is_high)) /
           2;
  }

  double count_identified(std::span<const CandidateId> added) const {
    const Eigen::MatrixXd planted =
        make_design_matrix(instance_.planted).rightCols(instance_.planted.size());
    if (added.empty()) return 0;
    const Eigen::MatrixXd similarity =
        planted.transpose()
            .lazyProduct(make_design_matrix(added).rightCols(added.size()))
            .cwiseAbs();
    return (similarity.rowwise().maxCoeff().array() >= kNearDuplicateSimilarity).count();
  }

  static Eigen::VectorXd center_values(const Feature& feature) {
    const Eigen::Map<const Eigen::ArrayXd> values(feature.values.data(),
                                                  std::ssize(feature.values));
    return values - values.mean();
  }

  // Returns the matrix of an intercept, the base features and the candidates `added`.
  Eigen::MatrixXd make_design_matrix(std::span<const CandidateId> added) const {
    Eigen::MatrixXd x(instance_.row_count(), 1 + instance_.base_features.size() + added.size());
    Eigen::Index next = 0;
    x.col(next++).setOnes();
    for (const Feature& feature : instance_.base_features)
      x.col(next++) = center_values(feature).normalized();
    for (const CandidateId id : added)
      x.col(next++) = center_values(instance_.get_centered_feature(id)).normalized();
    return x;
  }

  const PlantedInstance& instance_;
  std::string metric_;
  double baseline_;
  double max_gain_;
};

}  // namespace lakelift
