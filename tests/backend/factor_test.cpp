#include "backend/factor/ldl.hpp"
#include "backend/factor/pivoted.hpp"
#include "backend/jacobi.hpp"
#include "support/reference.hpp"

namespace eigenscape::test {
namespace {

using detail::Action;

/// Hermitian, with about five entries beside the diagonal in a row.
template <class W>
Matrix<W> scattered(Index n, double diagonal) {
  const auto draws = random_matrix<W>(n, n, 1);
  const auto entry = [&](Index i, Index j) { return (i * i + 7 * j) % n < 3 ? draws(i, j) : W{}; };
  return tabulate<W>(n, n, [&](Index i, Index j) {
    return entry(i, j) + conjugate(entry(j, i)) + (i == j ? diagonal : 0.0);
  });
}

template <class W>
detail::Entries<W> entries_of(const Matrix<W>& A, bool is_dense) {
  return {A.rows(), is_dense, [&](const detail::EntryVisitor<W>& visit) {
            for (Index p = 0; p < A.rows() * A.cols(); ++p) {
              if (A.data()[p] != W{}) {
                visit(p % A.rows(), p / A.rows(), A.data()[p]);
              }
            }
          }};
}

template <class W>
Matrix<W> acted(const detail::Factors<W>& factors, Action action, Matrix<W> X) {
  detail::apply_factors<W>(factors, action, X, X.view());
  return X;
}

template <class W>
class FactorTest : public testing::Test {};
using WideScalars = testing::Types<double, std::complex<double>>;
TYPED_TEST_SUITE(FactorTest, WideScalars);

TYPED_TEST(FactorTest, EveryActionMatchesTheMatrix) {
  using W = TypeParam;
  const auto A = scattered<W>(150, 40);
  for (const bool is_dense : {false, true}) {
    const auto entries = entries_of(A, is_dense);
    const auto ldl = detail::factorise(entries, detail::Elimination(entries), {true});
    ASSERT_NE(ldl.factors, nullptr);
    const auto& L = *ldl.factors;
    for (const Index width : {1, 2, 7}) {
      const auto X = random_matrix<W>(150, width, 2);
      const auto AX = times(A, X);
      EXPECT_LT(distance(acted(L, Action::solve, AX), X), 1e-13);
      EXPECT_LT(distance(acted(L, Action::root, acted(L, Action::root_adjoint, X)), AX), 1e-13);
      EXPECT_LT(distance(acted(L, Action::solve_root_adjoint, acted(L, Action::solve_root, AX)), X),
                1e-13);
    }
  }
}

TYPED_TEST(FactorTest, PivotingSolvesWhatIsNotDefinite) {
  using W = TypeParam;
  const auto A = scattered<W>(90, 0.1);
  const auto X = random_matrix<W>(90, 3, 2);
  for (const bool is_dense : {false, true}) {
    const auto entries = entries_of(A, is_dense);
    EXPECT_EQ(detail::factorise(entries, detail::Elimination(entries), {true}).factors, nullptr);
    EXPECT_LT(distance(acted(*detail::pivoted_lu(entries), Action::solve, times(A, X)), X), 1e-9);
  }
}

TYPED_TEST(FactorTest, JacobiDecomposesAMatrixWithAZeroRow) {
  using W = TypeParam;
  const auto draws = random_matrix<W>(9, 9, 3);
  const auto A = tabulate<W>(9, 9, [&](Index i, Index j) { return i == 4 ? W{} : draws(i, j); });
  const auto [values, left, right] = detail::singular_system(A);
  EXPECT_LT(distance(times(detail::scaled_columns(left, values), adjoint(right)), A), 1e-14);
  EXPECT_LT(departure_from_orthonormal(left) + departure_from_orthonormal(right), 1e-13);
}

TEST(Elimination, CountsTheFillThatEliminationMakes) {
  constexpr Index n = 120;
  const auto A = scattered<double>(n, 40);
  const detail::Elimination plan(entries_of(A, false));
  Matrix<double> filled(n, n);
  entries_of(A, false).visit(
      [&](Index i, Index j, double) { filled(plan.places()[i], plan.places()[j]) = 1; });
  double count = 0;
  for (Index j = 0; j < n; ++j) {
    for (Index i = j; i < n; ++i) {
      count += filled(i, j);
      for (Index c = j + 1; c <= i && filled(i, j) != 0; ++c) {
        filled(i, c) = std::max(filled(i, c), filled(c, j));
      }
    }
  }
  EXPECT_EQ(plan.entries(), count);
}

}  // namespace
}  // namespace eigenscape::test
