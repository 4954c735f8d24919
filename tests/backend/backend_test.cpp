#include "support/devices.hpp"

namespace eigenscape::test {
namespace {

template <class T>
class BackendTest : public testing::Test {};
TYPED_TEST_SUITE(BackendTest, Scalars, );

TYPED_TEST(BackendTest, BlockProductsMatchPlainLoops) {
  using T = TypeParam;
  for (const auto& [rows, count, width] :
       {std::array{1, 1, 1}, {37, 13, 7}, {4099, 9, 3}, {531, 23, 10}, {2311, 21, 13}}) {
    const auto A = random_matrix<T>(rows, count, 1);
    const auto B = random_matrix<T>(rows, width, 2);
    const auto C = wide(random_matrix<T>(count, width, 3));
    const auto AhB = times(adjoint(wide(A)), wide(B));
    const auto AC = times(wide(A), C);
    const auto difference = tabulate<Wide<T>>(
        rows, width, [&](Index i, Index j) { return Wide<T>(B(i, j)) - AC(i, j); });
    on_every_backend<T>([&](const detail::Backend<T>& where) {
      const auto a = put(where, A);
      const auto b = put(where, B);
      EXPECT_LT(distance(where.inner(a, b), AhB), 50 * epsilon<T>);
      EXPECT_NEAR(where.column_inner(a.columns(0, 1), b.columns(0, 1))[0], std::real(AhB(0, 0)),
                  10 * epsilon<T> * static_cast<double>(A.rows()));

      where.subtract_product(b, a, C);
      EXPECT_LT(distance(get(where, b), difference), 50 * epsilon<T>);

      where.assign_product(a.columns(0, b.cols), a, C);
      EXPECT_LT(distance(get(where, a.columns(0, b.cols)), AC), 50 * epsilon<T>);
    });
  }
}

TYPED_TEST(BackendTest, LongInnerProductsOfEqualTermsStayAccurate) {
  using T = TypeParam;
  constexpr Index rows = std::same_as<T, double> ? 2'000'003 : 20'011;
  const T x = off_the_grid<T>(0.7);
  const auto X = filled(rows, 1, x);
  const double expected = rows * std::norm(Wide<T>(x));
  on_every_backend<T>([&](const detail::Backend<T>& where) {
    const auto there = where.resident(X);
    EXPECT_LT(std::abs(where.inner(there, there)(0, 0) / expected - 1.0), 30 * epsilon<T>);
    EXPECT_NEAR(where.column_inner(there, there)[0] / expected, 1, 30 * epsilon<T>);
  });
}

TYPED_TEST(BackendTest, CopiesBetweenLayouts) {
  using T = TypeParam;
  on_every_backend<T>([&](const detail::Backend<T>& where) {
    for (Index width = 1; width <= 9; ++width) {
      const auto X = random_matrix<T>(1031, width, 1);
      const auto by_rows = where.allocate(X.rows(), width, Order::row_major);
      const auto back = put(where, Matrix<T>(X.rows(), width));
      where.copy(by_rows, put(where, X));
      where.copy(back, by_rows);
      EXPECT_EQ(distance(get(where, by_rows), wide(X)), 0);
      EXPECT_EQ(distance(get(where, back), wide(X)), 0);
    }
  });
}

TYPED_TEST(BackendTest, FindsTheFirstLargestEntryOrTheFirstFault) {
  using T = TypeParam;
  auto X = random_matrix<T>(3001, 2, 1);
  X(700, 0) = Real<T>{8.5};
  X(1500, 0) = X(5, 1) = -9;
  X(2900, 0) = 9;
  X(2000, 1) = X(3000, 1) = std::numeric_limits<Real<T>>::quiet_NaN();
  on_every_backend<T>([&](const detail::Backend<T>& where) {
    const auto x = put(where, X);
    EXPECT_EQ(where.largest_entries(x, 0)[0].value, T{-9});
    EXPECT_EQ(where.largest_entries(x, 0)[1].row, 2000);
    EXPECT_EQ(where.largest_entries(x, 0.1)[0].row, 700);
  });
}

TYPED_TEST(BackendTest, RandomEntriesDependOnlyOnTheirPosition) {
  using T = TypeParam;
  const detail::RandomColumns source{7, detail::Stream::certificate,
                                     detail::Distribution::gaussian};
  Matrix<T> whole(20'001, 3);
  detail::cpu_backend<T>({.threads = 3, .work_per_thread = 1})
      ->fill_random(whole.view(), source, 0);
  detail::RandomColumns later = source;
  later.take(2);
  const auto part = put(*backend<T>(), Matrix<T>(1000, 1));
  backend<T>()->fill_random(part, later, 555);
  // A GPU rounds its logarithms in its own way.
  EXPECT_LE(distance(get(*backend<T>(), part), wide(detail::submatrix(whole, 555, 2, 1000, 1))),
            device.backends() ? 1000 * epsilon<T> : 0);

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
