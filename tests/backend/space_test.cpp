#include "backend/space.hpp"

#include "support/cpus.hpp"
#include "support/ranks.hpp"
#include "support/reference.hpp"

namespace eigenscape::test {
namespace {

using Complex = std::complex<double>;

TEST(Space, InnerProductsUseTheMassMatrixAndEveryProcess) {
  const std::vector<double> masses{1, 2, 3, 4, 5};
  auto X = random_matrix<Complex>(5, 2, 1);
  X(3, 1) = {0, -9};
  const auto expected = times(
      adjoint(X), tabulate<Complex>(5, 2, [&](Index i, Index j) { return masses[i] * X(i, j); }));

  on_ranks(3, [&](const Communicator& comm, int rank) {
    auto space = detail::spread_space(detail::cpu_backend<Complex>(), comm.team(),
                                      std::array{2, 0, 3}[rank]);
    space.mass = [&](MatrixRef<Complex> from, View<Complex> Y) {
      space.backend->copy(Y, from);
      space.backend->scale_rows(Y, std::span(masses).subspan(space.first_row));
    };
    const auto own = space.upload(X);
    EXPECT_LT(distance(space.inner(own, own), expected), 1e-15);
    EXPECT_NEAR(space.norms(own)[1], std::sqrt(expected(1, 1).real()), 1e-13);
    EXPECT_EQ(space.largest_entries(own)[1].row, 3);
    EXPECT_EQ(distance(space.whole().deliver(own), X), 0);
  });
}

}  // namespace
}  // namespace eigenscape::test
