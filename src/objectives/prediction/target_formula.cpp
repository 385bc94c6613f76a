#include "objectives/prediction/target_formula.h"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <set>
#include <utility>

#include <Eigen/Cholesky>
#include <Eigen/Core>

#include "features/filters/leakage_input.h"
#include "objectives/parameters.h"
#include "stats/precision.h"

namespace lakelift {
namespace {

using Operands = std::vector<std::size_t>;  // column indices, ascending

double compute_array_quantile(Eigen::ArrayXd values, double fraction) {
  const auto position = values.begin() + static_cast<Eigen::Index>(fraction * (values.size() - 1));
  std::nth_element(values.begin(), position, values.end());
  return *position;
}

// Returns the distance between the first and last deciles, which outliers do not affect.
double compute_interdecile_range(const Eigen::ArrayXd& values) {
  return compute_array_quantile(values, 0.9) - compute_array_quantile(values, 0.1);
}

Eigen::ArrayXd standardize_array(const Eigen::ArrayXd& values) {
  const Eigen::ArrayXd centered = values - values.mean();
  const double deviation = std::sqrt(centered.square().mean());
  return centered / (deviation > 0 ? deviation : 1);
}

// Returns the least-squares coefficients of `terms` for `response`, on the rows where `mask` is 1.
Eigen::VectorXd fit_masked_rows(const Eigen::MatrixXd& terms, const Eigen::ArrayXd& response,
                                const Eigen::ArrayXd& mask) {
  constexpr double kRidge = 1e-9;  // for collinear terms
  const Eigen::MatrixXd masked = mask.matrix().asDiagonal() * terms;
  Eigen::MatrixXd gram = masked.transpose() * masked;
  gram.diagonal().array() += kRidge;
  return gram.ldlt().solve(masked.transpose() * response.matrix());
}

// Returns a constant, each of `operands` and, `with_products`, the product of each subset of them.
Eigen::MatrixXd make_formula_terms(const Eigen::ArrayXXd& operands, bool with_products) {
  const Eigen::Index count = operands.cols();
  Eigen::ArrayXXd terms(operands.rows(), with_products ? Eigen::Index{1} << count : count + 1);
  terms.col(0) = 1;
  for (Eigen::Index i = 0, size = 1; i < count; ++i) {
    const Eigen::ArrayXd operand = standardize_array(operands.col(i));
    const Eigen::Index added_count = with_products ? size : 1;
    for (Eigen::Index k = 0; k < added_count; ++k) terms.col(size++) = terms.col(k) * operand;
  }
  return terms.matrix();
}

// The fits below return an error in units of their tolerance, so at most 1 means a formula.

// Fits target = P / (1 + Q) as the linear model target = P - target * Q, and then again without the
// rows that fit worst, which may be typos. `rounding_error` is in the units of `target`.
double fit_rational_formula(const Eigen::ArrayXXd& operands, const Eigen::ArrayXd& target,
                            double rounding_error) {
  const double range = compute_interdecile_range(target);
  if (range <= 0) return INFINITY;
  const Eigen::ArrayXd response = (target - target.mean()) / range;
  const bool is_rational = std::cmp_less_equal(operands.cols(), kMaxProductOperands);
  const Eigen::MatrixXd numerator = make_formula_terms(operands, is_rational);
  const Eigen::MatrixXd denominator = numerator.rightCols(is_rational ? numerator.cols() - 1 : 0);
  Eigen::MatrixXd terms(target.size(), numerator.cols() + denominator.cols());
  if (terms.rows() < kMinRowsPerFormulaTerm * terms.cols()) return INFINITY;
  terms.leftCols(numerator.cols()) = numerator;
  terms.rightCols(denominator.cols()) = (-response).matrix().asDiagonal() * denominator;

  Eigen::ArrayXd mask = Eigen::ArrayXd::Ones(target.size());
  double error = INFINITY;
  for (int pass = 0; pass < kFormulaFitPasses; ++pass) {
    const Eigen::VectorXd weights = fit_masked_rows(terms, response, mask);
    const Eigen::ArrayXd predicted = (numerator * weights.head(numerator.cols())).array() /
                                     (1 + (denominator * weights.tail(denominator.cols())).array());
    if (!predicted.allFinite()) break;
    const Eigen::ArrayXd residuals = (predicted - response).abs();
    const double quantile = compute_array_quantile(residuals, kMinFormulaRowFraction);
    error = std::min(error, quantile);
    mask = (residuals <= quantile).cast<double>();
  }
  return error / std::clamp(rounding_error / range, kFormulaTolerance, kMaxFormulaRoundingError);
}

// Minimizes the squared hinge loss by Newton's method. `signs` is 1 or -1, by class.
double fit_threshold_formula(const Eigen::ArrayXXd& operands, const Eigen::ArrayXd& signs) {
  if (std::min((signs > 0).count(), (signs < 0).count()) < kMinFormulaClassRows) return INFINITY;
  const Eigen::MatrixXd terms = make_formula_terms(operands, false);
  Eigen::ArrayXd margins = Eigen::ArrayXd::Zero(signs.size());
  Eigen::Index error_count = signs.size();
  for (int pass = 0; pass < kThresholdFitPasses && error_count > 0; ++pass) {
    const Eigen::ArrayXd previous = margins;
    margins = signs * (terms * fit_masked_rows(terms, signs, (margins < 1).cast<double>())).array();
    error_count = std::min(error_count, (margins <= 0).count());
    if (((margins < 1) == (previous < 1)).all()) break;
  }
  return 2.0 * error_count;
}

// Fits formulas of the target on a sample of the labeled rows.
class FormulaFitter {
 public:
  FormulaFitter(const Target& target, std::span<const Feature> columns)
      : target_(target),
        columns_(columns),
        rows_(make_scan_order({target.values, target.class_count > 0})) {}

  // Returns the error of the best formula of `operands`.
  double compute_error(const Operands& operands) const {
    std::vector<std::uint32_t> rows = select_complete_rows(operands);
    if (rows.empty()) return INFINITY;
    Eigen::ArrayXXd values(rows.size(), operands.size());
    Eigen::ArrayXd target(rows.size());
    for (Eigen::Index i = 0; i < values.rows(); ++i) {
      target[i] = target_.values[rows[i]];
      for (Eigen::Index k = 0; k < values.cols(); ++k)
        values(i, k) = columns_[operands[k]].values[rows[i]];
    }
    const bool has_logarithms = (values > 0).all();
    if (target_.class_count > 0) {
      const Eigen::ArrayXd signs = 2 * (target == target[0]).cast<double>() - 1;
      const double error = fit_threshold_formula(values, signs);
      return has_logarithms ? std::min(error, fit_threshold_formula(values.log(), signs)) : error;
    }
    const double rounding_error = find_decimal_step({target.data(), rows.size()}) / 2;
    double error = fit_rational_formula(values, target, rounding_error);
    if (!has_logarithms) return error;
    error = std::min(error, fit_rational_formula(values.log(), target, rounding_error));
    if ((target > 0).all())
      error = std::min(error, fit_rational_formula(values.log(), target.log(), 0));
    return error;
  }

 private:
  std::vector<std::uint32_t> select_complete_rows(const Operands& operands) const {
    const std::size_t max_count = target_.class_count > 0 ? kThresholdFitRows : kFormulaFitRows;
    std::vector<std::uint32_t> rows;
    // Rows with the same operands, such as a store's days, would make any function fit.
    std::set<std::vector<double>> seen;
    for (std::size_t i = 0; i < std::min(rows_.size(), kMaxFormulaScanRows); ++i) {
      std::vector<double> cells{target_.values[rows_[i]]};
      for (const std::size_t column : operands) cells.push_back(columns_[column].values[rows_[i]]);
      if (std::ranges::any_of(cells, [](double cell) { return !std::isfinite(cell); })) continue;
      if (seen.insert(std::move(cells)).second) rows.push_back(rows_[i]);
      if (rows.size() == max_count) break;
    }
    return rows;
  }

  const Target& target_;
  std::span<const Feature> columns_;
  std::vector<std::uint32_t> rows_;
};

Operands remove_unused_operands(Operands operands, const FormulaFitter& fitter) {
  for (std::size_t i = operands.size(); i-- > 0 && operands.size() > 1;) {
    Operands others = operands;
    others.erase(others.begin() + i);
    if (fitter.compute_error(others) <= 1) operands = std::move(others);
  }
  return operands;
}

// Returns each set of `beam` extended by each other numeric column, with its error, best first.
std::set<std::pair<double, Operands>> extend_operand_sets(const std::vector<Operands>& beam,
                                                          std::span<const Feature> columns,
                                                          const FormulaFitter& fitter) {
  std::set<Operands> extended;
  for (const Operands& operands : beam) {
    for (std::size_t column = 0; column < columns.size(); ++column) {
      if (columns[column].categorical || std::ranges::count(operands, column) > 0) continue;
      Operands next = operands;
      next.insert(std::ranges::lower_bound(next, column), column);
      extended.insert(std::move(next));
    }
  }
  std::set<std::pair<double, Operands>> ranked;
  for (const Operands& operands : extended)
    ranked.emplace(fitter.compute_error(operands), operands);
  return ranked;
}

}  // namespace

// A beam search over sets of operands, by increasing size.
std::vector<std::size_t> find_formula_operands(const Target& target,
                                               std::span<const Feature> columns) {
  const FormulaFitter fitter(target, columns);
  std::vector<Operands> beam(1);
  for (std::size_t size = 1; size <= kMaxFormulaOperands; ++size) {
    const auto ranked = extend_operand_sets(beam, columns, fitter);
    beam.clear();
    for (const auto& [error, operands] : ranked) {
      if (error <= 1) {
        const Operands used = remove_unused_operands(operands, fitter);
        return used.size() > 1 ? used : Operands{};
      }
      if (beam.size() < kFormulaBeamWidth) beam.push_back(operands);
    }
  }
  return {};
}

}  // namespace lakelift
