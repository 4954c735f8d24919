#include <numeric>

#include "backend/cpu/covariance.hpp"
#include "support/devices.hpp"

namespace eigenscape::test {
namespace {

template <class T>
class PcaTest : public testing::Test {};
using Reals = testing::Types<float, double>;
TYPED_TEST_SUITE(PcaTest, Reals, );

TYPED_TEST(PcaTest, TheCovarianceKernelMatchesPlainLoops) {
  using T = TypeParam;
  const auto X = random_matrix<T>(431, 53, 1);
  const auto transpose = adjoint(X);
  const detail::Standardiser standard{std::vector(53, 0.5), std::vector(53, 0.25),
                                      std::vector(53, 2.0)};
  std::vector<Index> rows(401);
  std::iota(rows.begin(), rows.end(), 30);
  const auto Z =
      tabulate<double>(401, 53, [&](Index i, Index j) { return 2 * (X(i + 30, j) - 0.75); });
  const auto expected = times(adjoint(Z), Z);
  on_every_cpu([&](detail::Cpu cpu) {
    for (const MatrixRef<T> form : {X.view(), transpose.view().transposed()}) {
      EXPECT_LT(distance(wide(detail::form_covariance(form, rows, standard, cpu)), expected),
                20 * epsilon<T>);
    }
  });
}

TYPED_TEST(PcaTest, FindsThePlantedAxesUnderAHugeMean) {
  using T = TypeParam;
  const auto noise = random_matrix<T>(200, 9, 1);
  const auto X = tabulate<T>(200, 9, [&](Index i, Index j) {
    return (j == 2 ? 9 : j == 5 ? 5 : 1) * noise(i, j) + (j == 2 ? 1e4 : 0);
  });
  const auto sparse = compressed<std::int32_t, T>(X);
  for (const Operator<T>& form : {placed(X), placed(sparse)}) {
    const Pca<T> found = pca(form, 2, {.error_bar = true});
    ASSERT_TRUE(found.ok()) << found.report.message;
    EXPECT_GT(std::min(found.components(2, 0), found.components(5, 1)), 0.98);
    EXPECT_NEAR(found.mean[2], 1e4, 2);
    EXPECT_EQ(found.significance.value_or(Significance{}).count, 2);
  }
}

TEST(Communities, SplitsARingOfCliques) {
  constexpr Index size = 126;
  const auto A = tabulate<double>(size + 1, size + 1, [](Index i, Index j) {
    return i < size && j < size && (i / 42 == j / 42 || (i + 1) % size == j) ? 1 : 0;
  });
  for (const Assignment assignment : {Assignment::kmeans, Assignment::qr}) {
    const Communities found = communities(A, 3, {.assignment = assignment});
    ASSERT_TRUE(found.ok()) << found.report.message;
    for (Index i = 0; i <= size; ++i) {
      EXPECT_EQ(found.labels[i], i < size ? i / 42 : -1);
    }
  }
}

}  // namespace
}  // namespace eigenscape::test
