#include "stats/linear_algebra.h"

#include <cmath>
#include <numeric>
#include <vector>

#include <gmock/gmock.h>

#include "base/parallel_ranges.h"
#include "base/random.h"

namespace lakelift {
namespace {

// Returns four centered columns of unit norm, each correlated with the previous one.
FloatColumns make_correlated_columns(std::size_t row_count) {
  Random random(1);
  FloatColumns columns;
  std::vector<float> column(row_count);
  while (columns.size() < 4) {
    for (float& value : column) value += random.next_double();
    standardize(columns.emplace_back(column));
  }
  return columns;
}

// Textbook Gram-Schmidt, with sums in double precision.
FloatColumns orthonormalize_naively(FloatColumns columns) {
  const auto sum_products = [](const std::vector<float>& a, const std::vector<float>& b) {
    return std::inner_product(a.begin(), a.end(), b.begin(), 0.0);
  };
  for (std::size_t a = 0; a < columns.size(); ++a) {
    for (std::size_t b = 0; b < a; ++b) {
      const double coefficient = sum_products(columns[a], columns[b]);
      for (std::size_t i = 0; i < columns[a].size(); ++i)
        columns[a][i] -= coefficient * columns[b][i];
    }
    const double norm = std::sqrt(sum_products(columns[a], columns[a]));
    for (float& value : columns[a]) value /= norm;
  }
  return columns;
}

TEST(GramSchmidt, EveryFormMatchesNaiveVersion) {
  for (const std::size_t row_count : {std::size_t{37}, kRangeSize + 5}) {
    const FloatColumns columns = make_correlated_columns(row_count);
    const FloatColumns expected = orthonormalize_naively(columns);
    const FloatColumns whitened = whiten_columns(columns, columns);
    LinearSpan span;
    OrthonormalBasis basis;
    for (std::size_t k = 0; k < columns.size(); ++k) {
      const auto is_expected = testing::Pointwise(testing::FloatNear(1e-5F), expected[k]);
      const std::span<const float> direction = span.add(columns[k]);
      EXPECT_THAT(std::vector(direction.begin(), direction.end()), is_expected);
      basis.add_column(columns[k]);
      EXPECT_THAT(basis.directions().back(), is_expected);
      EXPECT_THAT(whitened[k], is_expected);
    }
  }
}

TEST(OrthonormalBasis, SkipsConstantAndDependentColumns) {
  OrthonormalBasis basis;
  basis.add_column({1, 2, 3, 4});
  basis.add_column({5, 5, NAN, 5});
  basis.add_column({8, 6, 4, 2});
  EXPECT_EQ(basis.rank(), 1);
}

}  // namespace
}  // namespace lakelift
