#include "support/devices.hpp"

namespace eigenscape::test {
namespace {

template <class T>
class FitTest : public testing::Test {
 protected:
  static constexpr double accuracy = std::same_as<Real<T>, float> ? 2e-3 : 1e-6;

  static Small<T> outer(const Matrix<T>& left, const Matrix<T>& right) {
    return times(wide(left), adjoint(wide(right)));
  }

  static std::vector<Real<T>> intensities(const Matrix<T>& A, const Matrix<T>& F) {
    const Small<T> fields = times(wide(A), wide(F));
    std::vector<Real<T>> y(A.rows());
    for (Index p = 0; p < A.rows() * F.cols(); ++p) {
      y[p % A.rows()] += static_cast<Real<T>>(std::norm(fields.data()[p]));
    }
    return y;
  }
};

TYPED_TEST_SUITE(FitTest, Scalars, );

TYPED_TEST(FitTest, PhaseRetrievalRecoversTheSignal) {
  using T = TypeParam;
  const Matrix<T> A = random_matrix<T>(150, 11, 1);
  const Matrix<T> x = random_matrix<T>(11, 1, 2);
  const auto fit = phase_retrieval(placed(A), this->intensities(A, x), {.error_bar = true});
  const auto found = tabulate<T>(11, 1, [&](Index i, Index) { return fit.solution[i]; });
  EXPECT_TRUE(fit.ok() && fit.report.recovered);
  EXPECT_TRUE(fit.error_bar && fit.error_bar->recoverable);
  EXPECT_LT(distance(this->outer(found, found), this->outer(x, x)), this->accuracy);
}

TYPED_TEST(FitTest, QuadraticSensingRecoversTheMatrixFromASparseDesign) {
  using T = TypeParam;
  const Matrix<T> A = random_matrix<T>(200, 9, 3);
  const Matrix<T> F = random_matrix<T>(9, 2, 4);
  const SparseMatrix<T> S = compressed<std::int32_t, T>(A);
  const auto fit = quadratic_sensing(placed(S), this->intensities(A, F), 2);
  EXPECT_TRUE(fit.report.recovered);
  EXPECT_LT(distance(this->outer(fit.solution.left, fit.solution.right), this->outer(F, F)),
            this->accuracy);
}

TYPED_TEST(FitTest, MatrixSensingRecoversARectangularMatrix) {
  using T = TypeParam;
  const Matrix<T> A = random_matrix<T>(120, 35, 5);
  const Small<T> M = this->outer(random_matrix<T>(5, 2, 6), random_matrix<T>(7, 2, 7));
  const auto entries = tabulate<Wide<T>>(35, 1, [&](Index p, Index) { return M(p / 7, p % 7); });
  const auto y = tabulate<T>(120, 1, times(wide(A), entries));
  const auto fit = matrix_sensing(placed(A), {y.data(), 120}, 2, {}, {.rows = 5});
  EXPECT_TRUE(fit.report.recovered);
  EXPECT_LT(distance(this->outer(fit.solution.left, fit.solution.right), M), this->accuracy);
}

TEST(CompletionTest, FillsTheHolesOfExactAndNoisyMatrices) {
  const auto M = times(random_matrix<double>(40, 2, 1), random_matrix<double>(2, 30, 2));
  const Matrix<double> draws = random_matrix<double>(40, 60, 3);
  for (const double noise : {0.0, 0.05}) {
    const auto Y = tabulate<double>(40, 30, [&](Index i, Index j) {
      return draws(i, j) < 0.3 ? M(i, j) + noise * draws(i, 30 + j) : std::nan("");
    });
    const auto fit = matrix_completion(as_operator(Y), 2, {.error_bar = true});
    const auto found = tabulate<double>(40, 30, [&](Index i, Index j) {
      return fit.solution.predict(std::array{i}, std::array{j})[0];
    });
    EXPECT_TRUE(fit.ok());
    EXPECT_EQ(fit.report.recovered, noise == 0);
    EXPECT_LT(distance(found, M), noise + 1e-6);
    EXPECT_TRUE(std::isnan(Y(0, fit.solution.top(2, as_operator(Y))[0])));
    EXPECT_LT(distance(fit.solution.fold_in(as_operator(Y)).left, fit.solution.left), 0.02);
  }
}

}  // namespace
}  // namespace eigenscape::test
