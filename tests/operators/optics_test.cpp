#include <numbers>

#include "support/reference.hpp"

namespace eigenscape::test {
namespace {

using Phasor = std::complex<double>;

Matrix<Phasor> fourier_matrix(Index rows, Index cols) {
  return tabulate<Phasor>(rows * cols, rows * cols, [&](Index k, Index p) {
    const Index down = (k / cols) * (p / cols);
    const Index across = (k % cols) * (p % cols);
    const double cycles = static_cast<double>(down) / static_cast<double>(rows) +
                          static_cast<double>(across) / static_cast<double>(cols);
    return std::polar(1 / std::sqrt(rows * cols), -2 * std::numbers::pi * cycles);
  });
}

template <class T>
PlaneTransform<T> transform_by(const Matrix<Phasor>& F) {
  return [F](T* plane, bool inverse) {
    const auto x = wide(View<T>{plane, F.rows(), 1});
    const auto y = tabulate<T>(F.rows(), 1, times(inverse ? adjoint(F) : F, x));
    std::copy_n(y.data(), y.rows(), plane);
  };
}

template <class T>
void expect_products_of(const Operator<T>& A, const Matrix<Phasor>& expected) {
  const Matrix<T> X = random_matrix<T>(A.cols(), 2, 1);
  const Matrix<T> U = random_matrix<T>(A.rows(), 2, 2);
  const Matrix<Phasor> AX = times(expected, wide(X));
  EXPECT_LT(distance(wide(A * X), AX), 100 * epsilon<T>);
  EXPECT_LT(distance(wide(adjoint(A) * U), times(adjoint(expected), wide(U))), 100 * epsilon<T>);
  EXPECT_LT(distance(wide(weighted_gram(A) * X), times(adjoint(expected), AX)), 100 * epsilon<T>);
}

template <class T>
class CodedDiffractionTest : public testing::Test {};

using Phasors = testing::Types<std::complex<float>, Phasor>;
TYPED_TEST_SUITE(CodedDiffractionTest, Phasors, );

TYPED_TEST(CodedDiffractionTest, StacksTheTransformsOfTheMaskedSignal) {
  using T = TypeParam;
  const Matrix<Phasor> F = fourier_matrix(3, 5);
  const Matrix<T> masks = random_matrix<T>(15, 4, 3);
  expect_products_of(coded_diffraction<T>(masks, transform_by<T>(F)),
                     tabulate<Phasor>(60, 15, [&](Index i, Index j) {
                       return F(i % 15, j) * Phasor(masks(j, i / 15));
                     }));
}

TYPED_TEST(CodedDiffractionTest, HasATransformForEachRadix) {
  using T = TypeParam;
  for (const std::array<Index, 2> shape : {std::array<Index, 2>{8, 21}, {20, 13}, {3, 22}}) {
    const Index size = shape[0] * shape[1];
    const auto ones = tabulate<T>(size, 1, [](Index, Index) { return 1; });
    expect_products_of(coded_diffraction<T>(ones, fourier_transform<T>(shape)),
                       fourier_matrix(shape[0], shape[1]));
  }
  EXPECT_FALSE(fourier_transform<T>(std::array<Index, 2>{17, 4}));
}

TYPED_TEST(CodedDiffractionTest, PassesOnWhatTheTransformThrows) {
  using T = TypeParam;
  const Matrix<T> masks = random_matrix<T>(4, 3, 1);
  const auto A = coded_diffraction<T>(masks, [](T*, bool) { throw std::domain_error("no plan"); });
  EXPECT_THROW(static_cast<void>(A * random_matrix<T>(4, 1, 2)), std::domain_error);
}

TEST(ThroughFocusTest, EachUnknownIsAPlaneWaveWithinTheAperture) {
  // One side is odd and the other even, as their centres differ.
  const Microscope microscope{
      .rows = 5, .cols = 8, .wavelength = 0.5, .pixel = 0.2, .aperture = 0.8, .index = 1.5};
  const std::vector defocus{-0.3, 0.0, 0.7};
  std::vector<std::pair<double, double>> waves;
  for (int u = -2; u <= 2; ++u) {
    for (int v = -4; v < 4; ++v) {
      if (std::hypot(u / 1.0, v / 1.6) <= 1.6) {
        waves.emplace_back(u / 1.0, v / 1.6);
      }
    }
  }
  const auto A = through_focus(microscope, defocus, transform_by<Phasor>(fourier_matrix(5, 8)));
  ASSERT_EQ(A.cols(), std::ssize(waves));
  expect_products_of(A, tabulate<Phasor>(120, A.cols(), [&](Index i, Index j) {
                       const auto [ky, kx] = waves[j];
                       const Index y = i % 40 / 8 - 2;
                       const Index x = i % 8 - 4;
                       const double cycles =
                           0.2 * (ky * static_cast<double>(y) + kx * static_cast<double>(x)) +
                           defocus[i / 40] * std::sqrt(9 - ky * ky - kx * kx);
                       return std::polar(1 / std::sqrt(40), 2 * std::numbers::pi * cycles);
                     }));
}

TEST(ThroughFocusTest, RefusesImpossibleOptics) {
  const auto refuses = [](Microscope microscope, const std::vector<double>& defocus,
                          const std::string& words) {
    return is_refused([&] { return pupil(microscope, defocus); }, words);
  };
  EXPECT_TRUE(refuses({0, 4, 0.5, 0.1, 0.8}, {0}, "a plane is 0 x 4"));
  EXPECT_TRUE(refuses({4, 4, 0.5, 0.1, 0.8}, {}, "defocus is empty"));
  EXPECT_TRUE(refuses({4, 4, 0.5, 0.1, 0.8}, {std::nan("")}, "not finite"));
  EXPECT_TRUE(refuses({4, 4, 0.5, -0.0001, 0.8}, {0}, "pixel is -0.0001."));
  EXPECT_TRUE(refuses({4, 4, 0.5, 0.1, 1.2}, {0}, "aperture 1.2 exceeds the index 1.0."));
  EXPECT_TRUE(refuses({4, 4, 0.5, 0.3125001, 0.8}, {0}, "a pixel of 0.3125001 cannot sample"));
  EXPECT_TRUE(refuses({Index{1} << 40, Index{1} << 40, 0.5, 0.1, 0.8}, {0}, "Crop the planes"));
}

TEST(MaskedTransformTest, RefusesPartsThatDoNotFit) {
  const Matrix<Phasor> masks(2, 3);
  const auto fft = transform_by<Phasor>(fourier_matrix(1, 4));
  const std::vector<Index> outside{0, 4};
  EXPECT_TRUE(is_refused([&] { return coded_diffraction(masks, {}); }, "no transform"));
  EXPECT_TRUE(is_refused([&] { return masked_transform<Phasor>({masks, 4, {}, fft}); }, "not fit"));
  EXPECT_TRUE(is_refused(
      [&] {
        return masked_transform<Phasor>({masks, 4, outside, fft});
      },
      "not fit"));
}

}  // namespace
}  // namespace eigenscape::test
