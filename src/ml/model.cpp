#include "ml/model.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include <fmt/format.h>

#include "lakelift/error.h"
#include "ml/column_screening.h"
#include "ml/parameters.h"

namespace lakelift {
namespace {

std::vector<double> make_row_major_matrix(const TrainingData& data, RowSpan rows) {
  std::vector<double> matrix;
  matrix.reserve(rows.size() * data.columns.size());
  for (const std::uint32_t row : rows)
    for (const BinnedColumn* column : data.columns) matrix.push_back(column->values[row]);
  return matrix;
}

void check_predictions(std::span<const double> predicted, std::size_t row_count,
                       std::size_t class_count) {
  const std::size_t output_count = std::max<std::size_t>(class_count, 1);
  if (predicted.size() != row_count * output_count) {
    throw InputError(fmt::format("the model gave {} numbers for {} rows, not {} for each",
                                 predicted.size(), row_count, output_count));
  }
  if (!std::ranges::all_of(predicted, [](double value) { return std::isfinite(value); }))
    throw InputError("the model gave a prediction that is not a finite number");
  for (std::size_t i = 0; class_count > 0 && i < row_count; ++i) {
    const auto row = predicted.subspan(i * class_count, class_count);
    const double sum = std::reduce(row.begin(), row.end());
    if (std::ranges::min(row) < 0 || std::abs(sum - 1) > kProbabilitySumTolerance)
      throw InputError("the model gave probabilities that are below 0 or don't add up to 1");
  }
}

}  // namespace

Model Model::from_options(const PredictionOptions& options) {
  if (options.model != "boosting" && options.model != "forest") {
    throw InputError(fmt::format("there is no model \"{}\"", options.model),
                     {"try: --model boosting or --model forest"});
  }
  Model model;
  model.is_forest_ = options.model == "forest";
  model.custom_model_ = options.own_model;
  return model;
}

BinnedColumn Model::prepare_column(const Feature& feature, RowSpan rows) const {
  if (!custom_model_) return bin_column(feature, rows);
  BinnedColumn column{.categorical = feature.categorical};
  column.values.reserve(rows.size());
  for (const std::uint32_t row : rows) column.values.push_back(feature.values[row]);
  return column;
}

std::vector<double> Model::fit_predict(const TrainingData& data, RowSpan train, RowSpan test,
                                       std::uint64_t seed) const {
  // Without columns, any model predicts the mean or the class priors, as boosting does.
  if (data.columns.empty() || !custom_model_) {
    const std::vector<const BinnedColumn*> columns = screen_base_columns(data, train);
    const TrainingData screened{columns, data.target, data.class_count};
    if (is_forest_ && !columns.empty()) return fit_predict_forest(screened, train, test, seed);
    const BoostingParams params = choose_boosting_params(train.size(), data.class_count);
    return fit_predict_boosting(screened, train, test, params, seed);
  }

  ModelJob job{.train = make_row_major_matrix(data, train),
               .test = make_row_major_matrix(data, test),
               .classes = data.class_count,
               .seed = seed};
  for (const BinnedColumn* column : data.columns) job.categorical.push_back(column->categorical);
  for (const std::uint32_t row : train) job.targets.push_back(data.target[row]);
  std::vector<double> predicted = custom_model_(job);
  check_predictions(predicted, test.size(), data.class_count);
  return predicted;
}

}  // namespace lakelift
