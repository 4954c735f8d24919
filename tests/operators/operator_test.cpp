#include "operators/chebyshev.hpp"
#include "operators/linear_map.hpp"
#include "support/devices.hpp"

namespace eigenscape::test {
namespace {

template <class T>
class OperatorTest : public testing::Test {};
TYPED_TEST_SUITE(OperatorTest, Scalars, );

TYPED_TEST(OperatorTest, GramOfACallbackMatchesPlainLoops) {
  using T = TypeParam;
  const auto A = random_matrix<T>(17, 9, 1);
  const auto X = random_matrix<T>(9, 3, 2);
  const std::vector<Real<T>> weights(17, -2);
  const auto multiplying = [](const Small<T>& M) {
    return [M](const eigenscape::Product<T>& product) {
      ASSERT_EQ(product.x.cols, 1);
      const auto y = times(M, wide(product.x));
      for (Index i = 0; i < y.rows(); ++i) {
        product.y(i, 0) = static_cast<T>(y(i, 0));
      }
    };
  };
  const Operator<T> callback =
      placed(Callback<T>{17, 9, multiplying(wide(A)), multiplying(adjoint(wide(A)))});
  const auto plain = times(adjoint(wide(A)), times(wide(A), wide(X)));
  const auto expected =
      tabulate<Wide<T>>(9, 3, [&](Index i, Index j) { return -2.0 * plain(i, j); });

  EXPECT_LT(distance(wide(weighted_gram(callback, weights) * X), expected), 20 * epsilon<T>);
  EXPECT_LT(distance(wide(weighted_gram(placed(A)) * X), plain), 20 * epsilon<T>);
}

TYPED_TEST(OperatorTest, AFilterActsBetweenTheProductAndItsAdjoint) {
  using T = TypeParam;
  const auto A = random_matrix<T>(301, 19, 1);
  const auto transposed = tabulate<T>(19, 301, [&](Index i, Index j) { return A(j, i); });
  const auto S = compressed(A.view());
  const auto X = random_matrix<T>(19, 3, 2);
  const auto image = times(wide(A), wide(X));
  const auto filtered = tabulate<Wide<T>>(
      301, 3, [&](Index i, Index j) { return static_cast<double>(i % 5) * image(i, j); });
  const auto filter = [](Index first, View<T> rows) {
    for (Index p = 0; p < rows.rows * rows.cols; ++p) {
      rows(p % rows.rows, p / rows.rows) *= static_cast<Real<T>>((first + p % rows.rows) % 5);
    }
    return static_cast<double>(rows.rows);
  };
  const MatrixRef<T> by_rows{transposed.data(), 301, 19, 19, 1};
  for (const Operator<T>& form : {as_operator(A), as_operator(by_rows), as_operator(S)}) {
    Matrix<T> Y(19, 3);
    EXPECT_EQ(form.map()->apply_through(X.view(), Y.view(), filter), 301);
    EXPECT_LT(distance(wide(Y), times(adjoint(wide(A)), filtered)), 100 * epsilon<T>);
  }
}

TEST(Chebyshev, FilterAppliesTheClosedFormPolynomial) {
  constexpr Index n = 41;
  const auto value = [](Index i) { return -1.2 + 0.11 * static_cast<double>(i); };
  const auto A = tabulate<double>(n, n, [&](Index i, Index j) { return i == j ? value(i) : 0; });
  const auto S = compressed(A.view());
  const Callback<double> diagonal{.rows = n,
                                  .apply = [&](const eigenscape::Product<double>& product) {
                                    for (Index i = 0; i < n; ++i) {
                                      product.y(i, 0) = value(i) * product.x(i, 0);
                                    }
                                  }};
  const auto ones = tabulate<double>(n, 4, [](Index, Index) { return 1; });
  const auto expected = tabulate<double>(n, 4, [&](Index i, Index) {
    const double x = (value(i) - 1) / 2;
    return 16 * std::pow(x, 5) - 20 * std::pow(x, 3) + 5 * x;
  });
  const detail::Chebyshev filter{-1, 3, 5};

  for (const Operator<double>& storage : {placed(A), placed(S), placed(diagonal)}) {
    const Operator<double> filtered(
        std::make_shared<detail::FilteredMap<double>>(*storage.map(), filter));
    EXPECT_LT(distance(filtered * ones, expected), 1e-14);
  }
  EXPECT_NEAR(filter(value(0)), expected(0, 0), 1e-12);
  EXPECT_NEAR(filter.inverse(expected(n - 1, 0)), value(n - 1), 1e-12);
}

TEST(Operator, RefusesBrokenSparseArrays) {
  const auto wrapping = [](const SparseMatrix<double>& A) { return [A] { return placed(A); }; };
  EXPECT_TRUE(is_refused(wrapping({2, 2, {0, 1}, {0}, {1}}), "needs 3 offsets"));
  EXPECT_TRUE(is_refused(wrapping({2, 2, {-1, 0, 1}, {0}, {1}}), "first offset"));
  EXPECT_TRUE(is_refused(wrapping({2, 2, {0, 2, 1}, {0, 1}, {1, 1}}), "fall from 2 to 1"));
  EXPECT_TRUE(is_refused(wrapping({2, 2, {0, 1, 3}, {0, 1}, {1, 1}}), "end at 3"));
  EXPECT_TRUE(is_refused(wrapping({2, 2, {0, 1, 2}, {0, 2}, {1, 1}}), "row 1 has the index 2"));
  EXPECT_TRUE(is_refused(wrapping({2, 2, {0, 1, 2}, {-1, 0}, {1, 1}}), "row 0 has the index -1"));
}

}  // namespace
}  // namespace eigenscape::test
