#include "backend/cpu/eigensolver.hpp"

#include "support/cpus.hpp"
#include "support/reference.hpp"

namespace eigenscape::test {
namespace {

using SolverScalars = testing::Types<double, std::complex<double>>;

template <class W>
class EigensolverTest : public testing::Test {};
TYPED_TEST_SUITE(EigensolverTest, SolverScalars, );

template <class W>
void expect_decomposition(const Matrix<W>& A) {
  const Index n = A.rows();
  const auto lower = tabulate<W>(n, n, [&](Index i, Index j) { return i >= j ? A(i, j) : W{7}; });
  const auto B = random_matrix<W>(3, n, 2);
  on_every_cpu([&](detail::Cpu cpu) {
    const auto [values, Z] = detail::eigensystem_times(detail::identity<W>(n), lower, cpu);
    EXPECT_TRUE(std::ranges::is_sorted(values));
    EXPECT_LT(departure_from_orthonormal(Z), 1e-14);
    EXPECT_LT(distance(times(detail::scaled_columns(Z, values), adjoint(Z)), A), 2e-14);
    const auto few = detail::eigensystem_times(B, lower, cpu);
    EXPECT_EQ(few.values, values);
    EXPECT_LT(distance(few.vectors, times(B, Z)), 1e-14);
  });
}

TYPED_TEST(EigensolverTest, DecomposesRandomMatricesOfRaggedSizes) {
  for (const Index n : {1, 2, 9, 37}) {
    expect_decomposition(plus_adjoint(random_matrix<TypeParam>(n, n, 1)));
  }
}

TYPED_TEST(EigensolverTest, DecomposesSingularGradedAndClusteredMatrices) {
  using W = TypeParam;
  const auto G = plus_adjoint(random_matrix<W>(21, 21, 1));
  expect_decomposition(tabulate<W>(21, 21, [](Index, Index) { return 1; }));
  expect_decomposition(tabulate<W>(21, 21, [](Index i, Index j) { return i == j ? i % 3 : 0; }));
  for (const double ratio : {1e-7, 1e3}) {
    expect_decomposition(
        tabulate<W>(21, 21, [&](Index i, Index j) { return G(i, j) * std::pow(ratio, i + j); }));
  }
  // Wilkinson's matrix has pairs of values that agree to fourteen digits.
  expect_decomposition(tabulate<W>(21, 21, [](Index i, Index j) {
    return i == j ? std::abs(i - 10) : Index{std::abs(i - j) == 1};
  }));
}

TEST(Eigensolver, FindsThePathsValuesInAnyUnits) {
  constexpr Index n = 130;  // Its rotations fill more than one batch.
  for (const double unit : {1.0, 1e-300, 1e300}) {
    const auto A = tabulate<double>(n, n, [&](Index i, Index j) { return i == j + 1 ? unit : 0; });
    const auto [values, Z] = detail::eigensystem(A);
    for (Index j = 0; j < n; ++j) {
      const double angle = std::acos(-1.0) * static_cast<double>(n - j) / (n + 1);
      EXPECT_NEAR(values[j] / unit, 2 * std::cos(angle), 1e-14);
      EXPECT_NEAR(std::abs(Z(0, j)), std::sqrt(2.0 / (n + 1)) * std::sin(angle), 1e-13);
    }
  }
}

TEST(Eigensolver, RefusesWhatIsNotFinite) {
  const auto A = tabulate<double>(3, 3, [](Index i, Index) { return i == 2 ? std::nan("") : 1; });
  EXPECT_THROW(detail::eigensystem(A), std::runtime_error);
}

}  // namespace
}  // namespace eigenscape::test
