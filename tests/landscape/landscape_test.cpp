#include "support/devices.hpp"

namespace eigenscape::test {
namespace {

template <class T>
class LandscapeTest : public testing::Test {
 protected:
  static constexpr Index n = 131;  // Past the direct method, with a ragged SIMD tail.
  static constexpr double tolerance = 5000 * epsilon<T>;

  /// diag(4, 3, 1, 0, 0, …), with `coupling` in entries (0, 1) and (1, 0).
  static Matrix<T> matrix(double coupling = 0) {
    Matrix<T> M(n, n);
    M(0, 0) = 4;
    M(1, 1) = 3;
    M(2, 2) = 1;
    M(0, 1) = M(1, 0) = static_cast<Real<T>>(coupling);
    return M;
  }

  static Matrix<T> units(Index first, Index second) {
    Matrix<T> X(n, 2);
    X(first, 0) = X(second, 1) = 1;
    return X;
  }
};

TYPED_TEST_SUITE(LandscapeTest, Scalars);

TYPED_TEST(LandscapeTest, TheHessianScalesASwapByItsClosedForm) {
  const auto X = this->units(0, 1);
  auto U = this->units(1, 0);
  U(0, 1) = -1;

  const auto H = landscape::hessian(placed(this->matrix()), X, U, std::vector{7.0, 1.0});

  EXPECT_LT(distance(wide(H), detail::scaled(3, wide(U))), this->tolerance);
  const auto turned = landscape::retract<TypeParam>(X, U, landscape::Retraction::qr);
  EXPECT_NEAR(landscape::cost(this->matrix(), turned), -5.25, this->tolerance);
  EXPECT_NEAR(landscape::sines<TypeParam>(X, turned).front(), 0, this->tolerance);
}

TYPED_TEST(LandscapeTest, ClassifyAgreesWithTheClosedForm) {
  const auto M = this->matrix();
  const auto sparse = compressed(M.view());
  const auto point = landscape::critical_point(M, {0, 2});

  const auto found = landscape::classify(sparse, point.vectors);

  EXPECT_EQ(found.region, landscape::Region::missed) << found.message;
  EXPECT_NEAR(found.curvature, -2, this->tolerance);
  EXPECT_NEAR(point.hessian_spectrum.front(), -2, this->tolerance);
  EXPECT_NEAR(std::abs(found.escape(1, 1)), 1, this->tolerance);
  EXPECT_EQ(point.morse_index, is_complex<TypeParam> ? 2 : 1);
}

TYPED_TEST(LandscapeTest, CompareMeasuresAPlaneRotation) {
  const auto found = landscape::compare(this->matrix(), this->matrix(0.25), 2);

  ASSERT_TRUE(found.ok()) << found.message;
  EXPECT_NEAR(found.noise, 0.25, this->tolerance);
  EXPECT_NEAR(found.distance.value_or(0), std::sqrt(8) * std::sin(std::atan(0.5) / 4),
              this->tolerance);
}

TYPED_TEST(LandscapeTest, RefusesAPointOffTheManifold) {
  EXPECT_TRUE(is_refused([&] { return landscape::classify(this->matrix(), this->units(1, 1)); },
                         "not orthonormal"));
}

}  // namespace
}  // namespace eigenscape::test
