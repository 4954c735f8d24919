#include "backend/cpu/tridiagonal_ends.hpp"

#include <numbers>

#include "support/cpus.hpp"
#include "support/reference.hpp"

namespace eigenscape::test {
namespace {

TEST(TridiagonalEnds, ValuesOfAPathMatchTheClosedForm) {
  constexpr Index n = 50;
  constexpr double unit = 1e-150;
  const std::vector<double> diagonal(n, -0.001 * unit);
  const std::vector<double> couplings(n, unit);
  const auto exact = [&](Index place) {
    return 2 * std::cos(static_cast<double>(place + 1) * std::numbers::pi / (n + 1)) - 0.001;
  };
  on_every_cpu([&](const detail::Cpu& cpu) {
    const auto top = detail::TridiagonalEnds(diagonal, couplings, false, cpu).values({2, 40}, true);
    const auto by_size = detail::TridiagonalEnds(diagonal, couplings, true, cpu).values({0, 38});
    for (Index i = 0; i < 38; ++i) {
      EXPECT_NEAR(top[i] / unit, exact(i + 2), 1e-14);
      EXPECT_NEAR(by_size[i] / unit, exact(i % 2 == 0 ? n - 1 - i / 2 : i / 2), 1e-14);
    }
    EXPECT_NEAR(top.back() / unit, exact(n - 1), 1e-14);
  });
}

// Wilkinson's matrix has pairs of values that agree to 14 digits, and three of it have six.
TEST(TridiagonalEnds, VectorsOfClustersAreOrthonormalEigenvectors) {
  constexpr Index n = 63;
  for (const double glue : {0.0, 1e-12, 1e-5}) {
    std::vector<double> diagonal(n);
    std::vector<double> couplings(n);
    for (Index i = 0; i < n; ++i) {
      diagonal[i] = static_cast<double>(std::abs(i % 21 - 10));
      couplings[i] = i % 21 == 20 ? glue : 1;
    }
    const detail::TridiagonalEnds ends(diagonal, couplings, false);
    std::vector<double> values = ends.values({0, 12});
    std::ranges::reverse(values);
    const Matrix<double> Z = ends.vectors(values);
    const auto T = tabulate<double>(n, n, [&](Index i, Index j) {
      return i == j ? diagonal[i] : std::abs(i - j) == 1 ? couplings[std::min(i, j)] : 0;
    });
    const auto expected =
        tabulate<double>(n, 12, [&](Index i, Index j) { return Z(i, j) * values[j]; });
    EXPECT_LT(distance(times(T, Z), expected), 1e-13);
    EXPECT_LT(departure_from_orthonormal(Z), 1e-13);
  }
}

}  // namespace
}  // namespace eigenscape::test
