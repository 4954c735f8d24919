#include "solvers/lanczos/krylov.hpp"

#include "support/devices.hpp"

namespace eigenscape::test {
namespace {

/// The departure from orthonormality of a long run on a spectrum whose outliers converge early.
template <class T>
double drift_after_run(Index width, double tolerated) {
  constexpr Index n = 400;
  constexpr Index capacity = 120;
  const auto diagonal = tabulate<T>(n, n, [](Index i, Index j) {
    return i == j ? 1 / std::sqrt(1.0 + static_cast<double>(i)) : 0;
  });
  const auto entries = compressed<std::int32_t, T>(diagonal.view());
  const Operator<T> A = placed(entries);
  const detail::Space<T>& space = A.map()->domain();
  const auto workspace = space.allocate(capacity + width);
  detail::RandomColumns random;
  detail::Krylov<T> krylov(space, workspace, 0, width, capacity, random);
  krylov.start({});
  while (!krylov.is_full()) {
    krylov.expand(*A.map(), tolerated);
  }
  return departure_from_orthonormal(get(*space.backend, krylov.basis()));
}

TEST(Krylov, DriftsOnlyAsFarAsTolerated) {
  for (const Index width : {1, 4}) {
    SCOPED_TRACE(width);
    EXPECT_LT(drift_after_run<double>(width, 0), 1e-14);
    for (const double drift : {drift_after_run<double>(width, 1e-10),
                               drift_after_run<std::complex<double>>(width, 1e-10)}) {
      EXPECT_GT(drift, 1e-14);
      EXPECT_LT(drift, 1e-10);
    }
  }
}

}  // namespace
}  // namespace eigenscape::test
