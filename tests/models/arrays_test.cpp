#include <gtest/gtest.h>

#include <numbers>

#include "core/random.hpp"
#include "eigenscape/coils.hpp"
#include "eigenscape/deconvolution.hpp"
#include "eigenscape/tensor.hpp"

namespace eigenscape::test {
namespace {

double drawn(Index draw, Index at) { return detail::RandomColumn({}, draw).at<double>(at); }

/// 9 × 8 × 7, of rank 2.
std::vector<double> two_components() {
  std::vector<double> X(504);
  for (Index at = 0; at < std::ssize(X); ++at) {
    for (const Index r : {0, 3}) {
      X[at] += drawn(r, at / 56) * drawn(r + 1, at / 7 % 8) * drawn(r + 2, at % 7);
    }
  }
  return X;
}

TEST(Tensors, AreFilledInFromAGridAndFromAList) {
  const std::vector<double> X = two_components();
  for (const double highest_seen : {1.0, 0.6, -0.1}) {
    std::vector<double> holed = X;
    for (Index at = 0; at < std::ssize(X); ++at) {
      holed[at] = drawn(9, at) <= highest_seen ? X[at] : std::nan("");
    }
    const TensorRef<double> data{holed.data(), {9, 8, 7}};
    for (const auto& model : {cp(data, automatic_rank, {.error_bar = true}).toarray(),
                              tucker(data, {2, 2, 2}).toarray()}) {
      for (std::size_t at = 0; at < X.size(); ++at) {
        ASSERT_NEAR(model[at], X[at], 1e-6) << highest_seen;
      }
    }
  }
}

TEST(CoilMaps, FindAPointOnAGridOfPrimeSides) {
  constexpr Index coils = 5;
  constexpr Index rows = 17;
  constexpr Index cols = 13;
  std::vector<std::complex<float>> samples;
  for (Index at = 0; at < coils * rows * cols; ++at) {
    const Index coil = at / (rows * cols);
    const Index frequency = at / cols % rows - rows / 2;
    const double turn = -2 * std::numbers::pi * static_cast<double>(3 * frequency) / rows;
    samples.emplace_back(std::polar(1.0, turn + static_cast<double>(coil)));
  }
  const auto found =
      coil_maps<std::complex<float>>({samples, coils, rows, cols}, {}, {.size = 4, .ridge = 0});
  const Index point = (rows / 2 + 3) * cols + cols / 2;
  EXPECT_NEAR(std::abs(found.image[point]), std::sqrt(coils * rows * cols), 1e-2);
  EXPECT_NEAR(std::arg(found.maps[rows * cols + point] / found.maps[point]), 1, 1e-4);
}

TEST(BlindDeconvolution, RecoversAnEcho) {
  constexpr Index samples = 30;
  Matrix<double> code(samples, 2);
  std::vector<double> y(samples);
  for (Index i = 0; i < samples; ++i) {
    code(i, 0) = drawn(0, i);
    code(i, 1) = drawn(1, i);
    y[i] += 4 * (code(i, 0) - 2 * code(i, 1));
    y[(i + 2) % samples] += 3 * (code(i, 0) - 2 * code(i, 1));
  }
  const auto fit = blind_deconvolution<double>(y, code, 3, {.error_bar = true});
  EXPECT_TRUE(fit.report.recovered);
  EXPECT_NEAR(fit.solution.kernel[2], 0.6, 1e-8);
  EXPECT_NEAR(fit.solution.message[1], -10, 1e-7);
}

}  // namespace
}  // namespace eigenscape::test
