#include "support/cpus.hpp"
#include "support/reference.hpp"

namespace eigenscape::test {
namespace {

template <class W>
void check_small_product(const detail::Cpu& cpu) {
  for (const Index n : {8, 24, 40}) {
    const auto A = plus_adjoint(random_matrix<W>(n, n, 1));
    const auto x = random_matrix<W>(n, 1, 2);
    auto y = tabulate<W>(n, 1, [](Index /*i*/, Index /*j*/) { return W{}; });
    cpu.kernels<W>().small_product({n, A.data(), x.data(), y.data(), nullptr, nullptr});
    EXPECT_LT(distance(y, times(A, x)), 1e-13);
  }
}

TEST(SmallProduct, MatchesPlainLoops) {
  on_every_cpu(check_small_product<double>);
  on_every_cpu(check_small_product<std::complex<double>>);
}

}  // namespace
}  // namespace eigenscape::test
