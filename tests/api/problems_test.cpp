// Shifts, mass matrices, singular values and batches, against closed forms.
#include <numbers>

#include "support/devices.hpp"

namespace eigenscape::test {
namespace {

constexpr Index nodes = 130;

template <class T>
Matrix<T> banded(Index rows, Index cols, double below, double on, double above) {
  return tabulate<T>(rows, cols, [&](Index i, Index j) {
    return i == j ? on : i == j + 1 ? below : j == i + 1 ? above : 0.0;
  });
}

/// Of the second difference, ascending from j = 1.
double mode(Index j) {
  return 2 - 2 * std::cos(std::numbers::pi * static_cast<double>(j) / (nodes + 1));
}

template <class T>
class ProblemTest : public testing::Test {};
TYPED_TEST_SUITE(ProblemTest, Scalars);

TYPED_TEST(ProblemTest, FindsTheValuesAroundAShiftThatIsOne) {
  using T = TypeParam;
  const auto A = compressed<std::int32_t, T>(banded<T>(nodes, nodes, -1, 2, -1));
  const auto near = eigenpairs(placed(A), 3, {.near = mode(20)});
  ASSERT_TRUE(near.ok()) << near.report.message;
  for (const auto& [place, j] : {std::pair{0, 20}, {1, 19}, {2, 21}}) {
    EXPECT_NEAR(near.values[place], mode(j), 100 * epsilon<T>);
  }
}

TYPED_TEST(ProblemTest, SolvesAGeneralisedProblemWithAndWithoutAPreconditioner) {
  using T = TypeParam;
  const auto K = banded<T>(nodes, nodes, -1, 2, -1);
  const auto M = banded<T>(nodes, nodes, 0.125, 0.75, 0.125);
  const auto green = tabulate<T>(nodes, nodes, [](Index i, Index j) {
    return static_cast<double>((std::min(i, j) + 1) * (nodes - std::max(i, j)));
  });
  EigenpairOptions<T> options{.which = Which::smallest, .mass = placed(M)};
  for (int turn = 0; turn < 2; ++turn, options.preconditioner = placed(green)) {
    const auto low = eigenpairs(placed(K), 2, options);
    ASSERT_TRUE(low.ok()) << low.report.message;
    EXPECT_NEAR(low.values[1], mode(2) / (1 - mode(2) / 8), 100 * epsilon<T>);
  }
}

TYPED_TEST(ProblemTest, FindsSingularValuesAtBothEnds) {
  using T = TypeParam;
  const auto D = compressed<std::int32_t, T>(banded<T>(nodes, nodes + 1, 0, 1, -1));
  for (const auto& [which, j] : {std::pair{Which::largest, nodes - 1}, {Which::smallest, 2}}) {
    const auto found = svd(placed(D), 2, {.which = which});
    ASSERT_TRUE(found.ok()) << found.report.message;
    EXPECT_NEAR(found.values[1], std::sqrt(mode(j)), 1000 * epsilon<T>);
    EXPECT_LT(departure_from_orthonormal(wide(found.right)), 1000 * epsilon<T>);
  }
}

TEST(Svd, KeepsValuesThatSquaringWouldLose) {
  const auto A = tabulate<double>(nodes + 5, nodes, [](Index i, Index j) {
    return i == j ? std::pow(10.0, -2.0 * static_cast<double>(std::min<Index>(j, 9))) : 0.0;
  });
  const auto found = svd(placed(A), 6);
  EXPECT_EQ(found.report.method, "golub_kahan");
  EXPECT_NEAR(found.values[5], 1e-10, 1e-15);
}

TYPED_TEST(ProblemTest, SolvesABatchOfDifferentSizes) {
  using T = TypeParam;
  const auto large = banded<T>(nodes, nodes, -1, 2, -1);
  const auto steep = tabulate<T>(
      37, 37, [](Index i, Index j) { return i == j ? 1 / static_cast<double>(i + 1) : 0.0; });
  const auto results = eigenpairs(std::vector<MatrixRef<T>>{steep, large, steep}, 2);
  EXPECT_NEAR(results[1].values[0], mode(nodes), 1000 * epsilon<T>);
  EXPECT_NEAR(results[2].values[1], 0.5, 100 * epsilon<T>);
  EXPECT_TRUE(std::ranges::all_of(results, &Eigenpairs<T>::ok));
}

}  // namespace
}  // namespace eigenscape::test
