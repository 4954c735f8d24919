// The kernels of a batch.
#include "batch/definiteness.hpp"
#include "support/cpus.hpp"
#include "support/reference.hpp"

namespace eigenscape::test {
namespace {

template <class T>
class SmallKernelTest : public testing::Test {};
TYPED_TEST_SUITE(SmallKernelTest, Scalars, );

TYPED_TEST(SmallKernelTest, ProductMatchesPlainLoops) {
  using T = TypeParam;
  on_every_cpu([](const detail::Cpu& cpu) {
    for (const Index n : {8, 24, 40}) {
      const auto A = plus_adjoint(random_matrix<T>(n, n, 1));
      const auto x = random_matrix<T>(n, 1, 2);
      auto y = filled(n, 1, T{});
      cpu.kernels<T>().small_product({n, A.data(), x.data(), y.data(), nullptr, nullptr});
      EXPECT_LT(distance(wide(y), times(wide(A), wide(x))), 10 * epsilon<T>);
    }
  });
}

TYPED_TEST(SmallKernelTest, CholeskyDecidesAllButTheMargin) {
  using T = TypeParam;
  using W = Wide<T>;
  constexpr Index stride = 40;
  for (const Index n : {33, 37, 40}) {
    // A reflection turns the values 5, 4, 1, 1/2, 1/3, … into a full matrix.
    const auto v = random_matrix<W>(n, 1, 3);
    const double squares = std::pow(detail::column_norm(v, 0), 2);
    const auto Q = tabulate<W>(stride, n, [&](Index i, Index j) {
      return i < n ? W(i == j ? 1 : 0) - 2 / squares * v(i, 0) * conjugate(v(j, 0)) : W{};
    });
    const auto weighted = tabulate<W>(stride, n, [&](Index i, Index j) {
      const auto place = static_cast<double>(j);
      return Q(i, j) * (j < 2 ? 5 - place : 1 / (place - 1));
    });
    const auto A = times(weighted, adjoint(Q));
    const auto holds = [&](Index hidden, double level, double margins) {
      detail::DefinitenessClaim<W> claim{
          {A.data(), n, n, 1, stride}, {Q.data(), n, hidden, 1, stride}, 5, 1, level};
      claim.level += margins * detail::Definiteness<T>::margin(claim);
      return detail::Definiteness<T>{}.holds(claim);
    };
    EXPECT_TRUE(holds(2, 1, 1));
    EXPECT_FALSE(holds(2, 1, -1));
    EXPECT_TRUE(holds(1, 4, 1));
    EXPECT_FALSE(holds(1, 4, -1));
  }
}

}  // namespace
}  // namespace eigenscape::test
