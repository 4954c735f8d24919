#include "backend/space.hpp"

#include "support/cpus.hpp"
#include "support/reference.hpp"

namespace eigenscape::test {
namespace {

using Complex = std::complex<double>;

/// Two processes that hold the same rows.
class Twins final : public detail::Communicator {
 public:
  void sum(std::span<double> values) const override {
    std::ranges::transform(values, values.begin(), [](double value) { return 2 * value; });
  }
  [[nodiscard]] std::vector<std::vector<std::byte>> exchange(
      const std::vector<std::vector<std::byte>>& messages) const override {
    return messages;
  }
  [[nodiscard]] int processes() const override { return 2; }
};

TEST(Space, InnerProductsUseTheMassMatrixAndEveryProcess) {
  const std::vector<double> masses{1, 2, 3, 4, 5};
  const auto backend = detail::cpu_backend<Complex>();
  const detail::Space<Complex> space{
      backend, 10, 5, 5, std::make_shared<Twins>(), [&](MatrixRef<Complex> X, View<Complex> Y) {
        backend->copy(Y, X);
        backend->scale_rows(Y, masses);
      }};
  auto X = random_matrix<Complex>(5, 2, 1);
  X(3, 1) = {0, -9};
  const auto expected =
      times(adjoint(X),
            tabulate<Complex>(5, 2, [&](Index i, Index j) { return 2 * masses[i] * X(i, j); }));

  EXPECT_LT(distance(space.inner(X, X), expected), 1e-15);
  EXPECT_NEAR(space.norms(X)[1], std::sqrt(expected(1, 1).real()), 1e-13);
  EXPECT_EQ(space.largest_entries(X)[1].row, 8);
}

}  // namespace
}  // namespace eigenscape::test
