// Rounded copies, and sparse matrices that are multiplied without their values.
#include "backend/cpu/rounded_copy.hpp"
#include "backend/eigensystem.hpp"
#include "support/cpus.hpp"
#include "support/reference.hpp"

namespace eigenscape::test {
namespace {

using detail::Purpose;
using RoundedScalars = testing::Types<double, std::complex<double>>;

template <class W>
class RoundedCopyTest : public testing::Test {};
TYPED_TEST_SUITE(RoundedCopyTest, RoundedScalars, );

/// The error is about as large as was foretold, and within the bound.
template <class W, class Multiply>
void expect_rounded(MatrixRef<W> A, detail::CopyRequest request, const Matrix<W>& X,
                    const Matrix<W>& exact, Multiply multiply) {
  on_every_cpu([&](detail::Cpu cpu) {
    cpu.bytes_worth_rounding = 0;
    const auto rounded = detail::cpu_matrix<W>(A, cpu)->rounded(request);
    ASSERT_NE(rounded.copy, nullptr);
    Matrix<W> Y(exact.rows(), exact.cols());
    multiply(*rounded.copy, Y.view());
    const Matrix<W> error = detail::combination(1, Y, -1, exact);
    for (Index j = 0; j < X.cols(); ++j) {
      const double size = detail::column_norm(error, j);
      const double foretold = rounded.typical_error * detail::column_norm(exact, j);
      EXPECT_LT(size, rounded.error_bound * detail::column_norm(X, j));
      EXPECT_LT(size, 1.5 * foretold);
      EXPECT_GT(size, 0.2 * foretold);
    }
    EXPECT_LT(rounded.typical_error, 2e-9);
  });
}

TYPED_TEST(RoundedCopyTest, HermitianProductsErrAsForetold) {
  using W = TypeParam;
  const Index n = 2 * detail::panel_height<W> + 21;
  const auto A = plus_adjoint(random_matrix<W>(n, n, 1));
  const auto X = random_matrix<W>(n, 7, 2);
  const auto AX = times(A, X);
  expect_rounded<W>(A.view(), {Purpose::hermitian}, X, AX,
                    [&](const auto& copy, View<W> Y) { copy.multiply(X, Y, {}, true); });
  on_every_cpu([&](detail::Cpu cpu) {
    Matrix<W> Y(n, 7);
    detail::cpu_matrix<W>(A.view(), cpu)->multiply(X, Y.view(), {}, true);
    EXPECT_LT(distance(Y, AX), 1e-14);
  });
}

TYPED_TEST(RoundedCopyTest, GramProductsErrAsForetold) {
  using W = TypeParam;
  const Index m = 83;
  const Index n = detail::panel_height<W> + 13;
  const auto A = random_matrix<W>(m, n, 1);
  const auto by_rows = tabulate<W>(n, m, A.view().transposed());
  const auto X = random_matrix<W>(n, 7, 2);
  const auto weights = tabulate<double>(m, 1, [](Index i, Index) { return i % 3 == 0 ? -1 : 0.5; });
  const auto AX = times(A, X);
  const auto gram = times(
      adjoint(A), tabulate<W>(m, 7, [&](Index i, Index j) { return weights(i, 0) * AX(i, j); }));
  expect_rounded<W>(by_rows.view().transposed(),
                    {Purpose::gram, false, detail::as_span(weights.view())}, X, gram,
                    [&](const auto& copy, View<W> Y) {
                      copy.multiply_gram(X, Y, detail::as_span(weights.view()), false);
                    });
  const auto Ah = adjoint(A);
  expect_rounded<W>(Ah.view(), {Purpose::gram_of_adjoint}, X, times(Ah, AX),
                    [&](const auto& copy, View<W> Y) { copy.multiply_gram(X, Y, {}, true); });
}

TEST(CoarseCopy, GramProductsErrWithinTheBoundInAnyUnits) {
  constexpr Index m = 301;
  constexpr Index n = 45;
  const auto entries = random_matrix<double>(n, m, 1);
  const auto S = tabulate<double>(n, m, [&](Index i, Index j) {
    return j == 7 ? 0 : entries(i, j) * (j % 2 == 0 ? 1e60 : 1e57);
  });
  const auto weights = tabulate<double>(m, 1, [](Index i, Index) { return i % 4; });
  const auto gram =
      times(tabulate<double>(n, m, [&](Index i, Index j) { return S(i, j) * weights(j, 0); }),
            adjoint(S));
  const double norm = detail::eigensystem(gram).values.back();
  on_every_cpu([&](detail::Cpu cpu) {
    cpu.bytes_worth_rounding = 0;
    const auto rounded = detail::cpu_matrix<double>(S.view().transposed(), cpu)
                             ->rounded({Purpose::gram, true, detail::as_span(weights.view())});
    ASSERT_NE(rounded.copy, nullptr);
    EXPECT_LT(rounded.error_at(norm), 1e-3 * norm);
    for (const Index width : {1, 2, 3, 4, 7}) {
      const auto X = random_matrix<double>(n, width, 2);
      const auto exact = times(gram, X);
      Matrix<double> Y(n, width);
      rounded.copy->multiply_gram(X, Y.view(), detail::as_span(weights.view()), false);
      const double error = detail::column_norm(detail::combination(1, Y, -1, exact), width - 1);
      EXPECT_LT(error, rounded.error_at(norm) * detail::column_norm(X, width - 1));
      EXPECT_NEAR(std::log2(error / detail::column_norm(exact, width - 1) / rounded.typical_error),
                  0, 2);
    }
  });
}

constexpr Index graph_size = 150;

bool are_joined(Index i, Index j) { return i != j && i > 0 && j > 0 && (i * j + i + j) % 7 < 2; }

double degree(Index i) {
  double count = 0;
  for (Index j = 0; j < graph_size; ++j) {
    count += are_joined(i, j) ? 1 : 0;
  }
  return count;
}

/// Returns whether the pattern was found to suffice.
template <class T, class I>
bool multiplies_by_pattern(const Matrix<T>& A) {
  const auto sparse = compressed<I>(A.view());
  const auto X = random_matrix<T>(graph_size, 7, 2);
  const auto Z = random_matrix<T>(graph_size, 7, 3);
  const auto AX = times(wide(A), wide(X));
  const auto expected = tabulate<double>(
      graph_size, 7, [&](Index i, Index j) { return 2 * AX(i, j) + 0.5 * X(i, j) - Z(i, j); });
  bool is_found = false;
  on_every_cpu([&](detail::Cpu cpu) {
    if (const auto form = detail::cpu_matrix(sparse.view(), cpu)->hermitian_form()) {
      Matrix<T> Y = Z;
      form->multiply(X, Y.view(), {2, 0.5, -1}, true);
      EXPECT_LT(distance(wide(Y), expected), 10 * epsilon<T>);
      is_found = std::get<SparseRef<T, I>>(form->on_host()).values.empty();
    }
  });
  return is_found;
}

template <class T, class I>
void expect_patterns() {
  const auto degrees = tabulate<double>(graph_size, 1, [](Index i, Index) { return degree(i); });
  const auto graph = [&](double weight, bool normalised, auto on_diagonal) {
    return tabulate<T>(graph_size, graph_size, [&](Index i, Index j) {
      const double scale = normalised ? std::sqrt(degrees(i, 0) * degrees(j, 0)) : 1;
      return i == j ? on_diagonal(i) : are_joined(i, j) ? weight / scale : 0;
    });
  };
  const auto zero = [](Index) { return 0.0; };
  const auto one = [](Index) { return 1.0; };
  for (Matrix<T> A : {graph(3, false, zero), graph(-1, false, degree), graph(-0.1, false, one),
                      graph(1, true, zero), graph(-1, true, one)}) {
    EXPECT_TRUE((multiplies_by_pattern<T, I>(A)));
    ASSERT_TRUE(are_joined(147, 140));
    A(140, 147) = A(147, 140) *= static_cast<T>(1 + 20 * epsilon<T>);
    EXPECT_FALSE((multiplies_by_pattern<T, I>(A)));
  }
}

TEST(Pattern, ServesGraphsAndLaplaciansUntilOneValueDiffers) {
  expect_patterns<double, std::int32_t>();
  expect_patterns<float, std::int64_t>();
}

}  // namespace
}  // namespace eigenscape::test
