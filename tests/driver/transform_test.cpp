// A transform that the library does not have, added without a change to it.
#include <numbers>

#include "api/result.hpp"
#include "driver/solve.hpp"
#include "operators/affine_map.hpp"
#include "operators/function_map.hpp"
#include "support/reference.hpp"

namespace eigenscape::test {
namespace {

using namespace detail;

/// The folded spectrum: the smallest values of (A − σI)² belong to those of A nearest to σ.
class Folded final : public Transform<double> {
 public:
  Folded(const MapPointer<double>& A, double shift, Index k, Budget& budget)
      : A_(A), shift_(shift) {
    const MapPointer<double> shifted = affine(1.0, A, -shift);
    target_ = {.A = measure(product_map(A->domain(), shifted, shifted), 0, budget),
               .k = k,
               .which = Which::smallest,
               .tolerance = {.tol = 1e-9},
               .method = "folded"};
  }

  /// A square loses the side of the shift, which a Rayleigh quotient tells.
  [[nodiscard]] Solution<double> back(Solution<double> solution) const override {
    const std::vector<double> quotients =
        A_->domain().column_inner(solution.vectors, A_->apply_to(solution.vectors));
    for (Index i = 0; i < target_.k; ++i) {
      double& value = solution.findings.pairs[i].value;
      value = shift_ + std::copysign(std::sqrt(value), quotients[i] - shift_);
    }
    return solution;
  }

 private:
  MapPointer<double> A_;
  double shift_;
};

constexpr Index string_size = 150;

Matrix<double> vibrating_string() {
  return tabulate<double>(string_size, string_size, [](Index i, Index j) {
    return i == j ? 2 : std::abs(i - j) == 1 ? -1 : 0;
  });
}

TEST(Transform, OneFromOutsideTheLibraryIsSolvedAndCertified) {
  const Matrix<double> A = vibrating_string();
  Budget budget({.max_products = 100'000});
  const Folded folded(Operator<double>(A.view()).map(), 1.3, 3, budget);

  const Solution<double> solution =
      folded.back(solve<double>(folded.target(), {.method = Method::lanczos}, budget));
  const Eigenpairs<double> result = summarise(solution, budget.report(), false);

  std::vector<double> modes(string_size);
  for (Index j = 0; j < string_size; ++j) {
    modes[j] = 2 - 2 * std::cos(std::numbers::pi * static_cast<double>(j + 1) / (string_size + 1));
  }
  std::ranges::sort(modes, {}, [](double mode) { return std::abs(mode - 1.3); });
  ASSERT_TRUE(result.ok()) << result.report.message;
  EXPECT_EQ(result.report.method, "folded");
  EXPECT_EQ(solution.findings.judgement.verdict, Verdict::optimal);
  for (Index i = 0; i < 3; ++i) {
    EXPECT_NEAR(result.values[i], modes[i], 1e-10);
  }
}

TEST(Driver, ReturnsThatARunIsTooSlowAndLeavesTheBudgetRunning) {
  const Matrix<double> A = vibrating_string();
  Budget budget({.max_products = 100'000});
  const Folded folded(Operator<double>(A.view()).map(), 1.3, 3, budget);

  const Solution<double> solution =
      solve<double>(folded.target(), {.method = Method::lanczos}, budget,
                    [](const Budget& now) { return now.passes() > 10; });

  EXPECT_TRUE(solution.was_too_slow);
  EXPECT_FALSE(solution.has_converged());
  EXPECT_EQ(solution.vectors.cols, 3);
  EXPECT_LT(budget.passes(), 15);
  EXPECT_FALSE(budget.has_ended());
}

}  // namespace
}  // namespace eigenscape::test
