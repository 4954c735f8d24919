#include "support/devices.hpp"

namespace eigenscape::test {
namespace {

template <class T>
class RiemannianTest : public testing::Test {};

TYPED_TEST_SUITE(RiemannianTest, Scalars);

TYPED_TEST(RiemannianTest, LeavesTheMaximumForTheCertifiedMinimum) {
  using T = TypeParam;
  constexpr Index n = 37;
  const auto M =
      tabulate<T>(n, n, [](Index i, Index j) { return static_cast<Real<T>>(i == j ? i : 0); });
  const Matrix<T> I = detail::identity<T>(n);
  for (const Method method : {Method::gradient, Method::riemannian_cg, Method::trust_region}) {
    const auto top = eigenpairs(placed(M), 2, {.start = I.view().columns(0, 2), .method = method});

    ASSERT_TRUE(top.ok()) << top.report.message;
    EXPECT_NEAR(top.values[0], 36, 1e-3);
    EXPECT_NEAR(top.values[1], 35, 1e-3);
    const Path<T> path = top.path.value_or(Path<T>{});
    ASSERT_FALSE(path.escapes.empty());
    EXPECT_EQ(path.costs.front(), -0.5);
    EXPECT_EQ(path.points.size(), path.costs.size());
  }
}

}  // namespace
}  // namespace eigenscape::test
