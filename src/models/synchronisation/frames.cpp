#include "models/synchronisation/frames.hpp"

#include <algorithm>
#include <cmath>

#include "core/jacobi.hpp"

namespace eigenscape::detail {
namespace {

/// Flips the weakest direction if the polar factor would reflect.
void make_nearest_rotation(std::span<Column> Y, Index d) {
  Matrix<double> block(d, d);
  for (Index c = 0; c < d; ++c) {
    std::copy_n(Y[c].begin(), d, &block(0, c));
    block(c, c) += 1e-10;  // A block of zeros has no singular vectors.
  }
  SingularSystem<double> svd = singular_system(std::move(block));
  do {
    std::for_each_n(&svd.left(0, d - 1), d, [](double& entry) { entry = -entry; });
    const Matrix<double> R = product(svd.left, conjugate_transpose(svd.right));
    for (Index c = 0; c < d; ++c) {
      std::copy_n(&R(0, c), d, Y[c].begin());
    }
  } while (determinant(Y, d) < 0);
}

}  // namespace

Frame symmetric_outer(std::span<const Column> A, std::span<const Column> B, Index d) {
  Frame sum{};
  for (std::size_t c = 0; c < A.size(); ++c) {
    for (Index b = 0; b < d; ++b) {
      add_to(sum[b], B[c][b] / 2, A[c]);
      add_to(sum[b], A[c][b] / 2, B[c]);
      sum[b][translation_row] = 0;
    }
  }
  return sum;
}

double distortion_of(std::span<const Column> Y, Index d) {
  const Frame G = symmetric_outer(Y, Y, d);
  double largest = 0;
  for (Index a = 0; a < d; ++a) {
    for (Index b = 0; b <= a; ++b) {
      largest = std::max(largest, std::abs(G[a][b] - (a == b ? 1 : 0)));
    }
  }
  return largest;
}

double determinant(std::span<const Column> Y, Index d) {
  const auto minor = [&](Index a, Index b) { return Y[0][a] * Y[1][b] - Y[0][b] * Y[1][a]; };
  return d == 2 ? minor(0, 1)
                : minor(1, 2) * Y[2][0] + minor(2, 0) * Y[2][1] + minor(0, 1) * Y[2][2];
}

/// Newton and Schulz's iteration Y ← (3I − YYᵀ)Y/2. It needs singular values below √3, and raises
/// a small one by half at each step.
bool make_polar(std::span<Column> Y, Index d) {
  constexpr Index most_steps = 40;
  constexpr double one_step_away = 1e-8;
  for (Index step = 0; step < most_steps; ++step) {
    Frame G = symmetric_outer(Y, Y, d);
    const double mean = step > 0 ? 1 : (G[0][0] + G[1][1] + G[2][2]) / static_cast<double>(d);
    if (!std::isnormal(mean)) {
      return false;
    }
    // At first the squares average 1, so none exceeds 3.
    const double unit = std::sqrt(mean);
    double off = 0;
    for (Index a = 0; a < d; ++a) {
      for (Index b = 0; b < d; ++b) {
        const double excess = G[a][b] / mean - (a == b ? 1 : 0);
        off = std::max(off, std::abs(excess));
        G[a][b] = ((a == b ? 1 : 0) - excess / 2) / unit;
      }
    }
    G[translation_row][translation_row] = 1;
    std::ranges::transform(Y, Y.begin(), [&](const Column& y) { return times(G, y); });
    if (off <= one_step_away) {
      return true;
    }
  }
  return false;
}

void round_to_rotations(Stack& X) {
  const Index d = X.width;
  Index reflecting = 0;
  for (Index node = 0; node < X.size(); ++node) {
    double largest = std::numeric_limits<double>::min();
    for (const Column& column : X[node]) {
      largest = std::max(largest, std::sqrt(inner(column, column)));
    }
    for (Column& column : X[node]) {
      column = {column[0] / largest, column[1] / largest, column[2] / largest, 0};
    }
    reflecting += determinant(X[node], d) < 0 ? 1 : 0;
  }
  // Above this, the iteration is quick and keeps the sign.
  constexpr double clearly_proper = 1e-3;
  for (Index node = 0; node < X.size(); ++node) {
    if (2 * reflecting > X.size()) {
      X[node][d - 1] = weighted({-1, -1, -1, 0}, X[node][d - 1]);
    }
    if (!(determinant(X[node], d) > clearly_proper && make_polar(X[node], d))) {
      make_nearest_rotation(X[node], d);
    }
  }
}

/// Rodrigues' formula, in half angles, which do not cancel.
Frame turn_by(const Column& omega) {
  const double half = std::sqrt(inner(omega, omega)) / 2;
  const double sinc = half > 0 ? std::sin(half) / half : 1;
  const double first = sinc * std::cos(half);
  const double second = sinc * sinc / 2;
  Frame R{};
  for (Index a = 0; a < 3; ++a) {
    const Index b = (a + 1) % 3;
    const Index c = (a + 2) % 3;
    R[a][a] = 1 - second * (omega[b] * omega[b] + omega[c] * omega[c]);
    R[a][b] = second * omega[a] * omega[b] + first * omega[c];
    R[b][a] = second * omega[a] * omega[b] - first * omega[c];
  }
  R[translation_row][translation_row] = 1;
  return R;
}

}  // namespace eigenscape::detail
