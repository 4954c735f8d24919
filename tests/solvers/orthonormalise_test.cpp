#include "solvers/orthonormalise.hpp"

#include "support/devices.hpp"

namespace eigenscape::test {
namespace {

template <class T>
class OrthonormaliseTest : public testing::Test {};
TYPED_TEST_SUITE(OrthonormaliseTest, Scalars, );

TYPED_TEST(OrthonormaliseTest, FactorsBlocksOfAnyConditionAndRank) {
  using T = TypeParam;
  constexpr Index n = 101;
  const detail::Space<T> space{backend<T>(), n};
  detail::RandomColumns random;
  for (const double spread : {1.0, 1e-2, 1e-4, 1e-7, 1e-12, 0.0}) {
    SCOPED_TRACE(spread);
    auto both = random_matrix<T>(n, 9, 1);
    const View<T> V = both.view().columns(0, 5);
    const View<T> W = both.view().columns(5, 4);
    const auto there = put(*space.backend, both);
    detail::orthonormalise<T>(space, there.columns(0, 0), there.columns(0, 5), epsilon<T>, random);
    space.backend->download(both.view(), there);
    for (Index i = 0; i < n; ++i) {
      W(i, 1) = W(i, 0) + static_cast<Real<T>>(spread) * W(i, 1);
      W(i, 3) = V(i, 2) + static_cast<Real<T>>(spread) * W(i, 3);
    }
    const auto given = wide(W);
    const auto along_V = times(wide(V), times(adjoint(wide(V)), given));

    space.backend->upload(there, both);

    const auto R = detail::orthonormalise<T>(space, there.columns(0, 5), there.columns(5, 4),
                                             epsilon<T>, random);

    space.backend->download(both.view(), there);
    const auto QR = times(wide(W), R);
    const auto sum =
        tabulate<Wide<T>>(n, 4, [&](Index i, Index j) { return along_V(i, j) + QR(i, j); });
    EXPECT_LT(departure_from_orthonormal(wide(both)), 20 * epsilon<T>);
    EXPECT_LT(distance(sum, given), 20 * epsilon<T>);
  }
}

}  // namespace
}  // namespace eigenscape::test
