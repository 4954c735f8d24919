#include "support/cpus.hpp"
#include "support/reference.hpp"

namespace eigenscape::test {
namespace {

template <class T>
class BackendTest : public testing::Test {};
TYPED_TEST_SUITE(BackendTest, Scalars, );

TYPED_TEST(BackendTest, BlockProductsMatchPlainLoops) {
  using T = TypeParam;
  for (const auto& [rows, count, width] :
       {std::array{1, 1, 1}, {37, 13, 7}, {4099, 9, 3}, {531, 23, 10}}) {
    const auto A = random_matrix<T>(rows, count, 1);
    const auto B = random_matrix<T>(rows, width, 2);
    const auto C = wide(random_matrix<T>(count, width, 3));
    const auto AhB = times(adjoint(wide(A)), wide(B));
    const auto AC = times(wide(A), C);
    const auto difference = tabulate<Wide<T>>(
        rows, width, [&](Index i, Index j) { return Wide<T>(B(i, j)) - AC(i, j); });
    on_every_cpu([&](detail::Cpu cpu) {
      const auto backend = detail::cpu_backend<T>(cpu);
      EXPECT_LT(distance(backend->inner(A, B), AhB), 50 * epsilon<T>);
      EXPECT_NEAR(backend->column_inner(A.view().columns(0, 1), B.view().columns(0, 1))[0],
                  std::real(AhB(0, 0)), 10 * epsilon<T> * static_cast<double>(A.rows()));

      auto Y = B;
      backend->subtract_product(Y.view(), A, C);
      EXPECT_LT(distance(wide(Y), difference), 50 * epsilon<T>);

      auto overwritten = A;
      const auto front = overwritten.view().columns(0, B.cols());
      backend->assign_product(front, overwritten, C);
      EXPECT_LT(distance(wide(front), AC), 50 * epsilon<T>);
    });
  }
}

TYPED_TEST(BackendTest, CopiesBetweenLayouts) {
  using T = TypeParam;
  const auto backend = detail::cpu_backend<T>({.threads = 3, .work_per_thread = 1});
  for (Index width = 1; width <= 9; ++width) {
    const auto X = random_matrix<T>(1031, width, 1);
    const auto by_rows = backend->allocate(X.rows(), width, Order::row_major);
    Matrix<T> back(X.rows(), width);
    backend->copy(by_rows, X);
    backend->copy(back.view(), by_rows);
    EXPECT_EQ(distance(wide<T>(by_rows), wide(X)), 0);
    EXPECT_EQ(distance(wide(back), wide(X)), 0);
  }
}

TYPED_TEST(BackendTest, RandomEntriesDependOnlyOnTheirPosition) {
  using T = TypeParam;
  const detail::RandomColumns source{7, detail::Stream::certificate,
                                     detail::Distribution::gaussian};
  Matrix<T> whole(20'001, 3);
  Matrix<T> part(1000, 1);
  detail::cpu_backend<T>({.threads = 3, .work_per_thread = 1})
      ->fill_random(whole.view(), source, 0);
  detail::RandomColumns later = source;
  later.take(2);
  detail::cpu_backend<T>({.threads = 1})->fill_random(part.view(), later, 555);
  EXPECT_EQ(distance(part, detail::submatrix(whole, 555, 2, 1000, 1)), 0);

  // A standard normal has moments 0, 1 and 3.
  const auto moment = [&](int power) {
    double sum = 0;
    for (Index p = 0; p < 60'003; ++p) {
      sum += std::pow(std::real(whole.data()[p]), power);
    }
    return sum / 60'003;
  };
  EXPECT_NEAR(moment(1), 0, 0.02);
  EXPECT_NEAR(moment(2), 1, 0.03);
  EXPECT_NEAR(moment(4), 3, 0.2);
}

}  // namespace
}  // namespace eigenscape::test
