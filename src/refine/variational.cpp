#include "refine/variational.hpp"

#include "core/host_memory.hpp"
#include "refine/line_system.hpp"

namespace eigenscape::detail {
namespace {

/// A component that the noise hides keeps a prior of this share of the noise, and so can return.
constexpr double least_prior = 0.05;

/// Sets a full square to scale · WᵀW + uuᵀ.
void set_moment(double* moment, Index k, const double* W, double scale, const double* u) {
  for (Index a = 0; a < k; ++a) {
    for (Index b = 0; b <= a; ++b) {
      double sum = 0;
      for (Index s = a; s < k; ++s) {
        sum += W[s * k + a] * W[s * k + b];
      }
      moment[a * k + b] = moment[b * k + a] = scale * sum + u[a] * u[b];
    }
  }
}

}  // namespace

VariationalAls::VariationalAls(Als& als) : als_(als), k_(als.rank()) {
  const std::vector<double> zeros(k_ * k_);
  for (const Side side : {row_side, column_side}) {
    const View<double> F = als.factor(side);
    require_memory(8 * static_cast<double>(F.rows * k_ * k_), "the completion",
                   "Choose a smaller rank.");
    moments_[side].resize(F.rows * k_ * k_);
    for (Index i = 0; i < F.rows; ++i) {
      set_moment(&moments_[side][i * k_ * k_], k_, zeros.data(), 0, &F(i, 0));
    }
  }
}

void VariationalAls::sweep(double variance) {
  fit(row_side, variance);
  fit(column_side, variance);
}

void VariationalAls::fit(Side side, double variance) {
  const Observations& seen = als_.seen();
  const Side across = side == row_side ? column_side : row_side;
  const View<double> own = als_.factor(side);
  const View<double> other = als_.factor(across);
  const Index k = k_;
  const Index area = k * k;
  std::vector<double> mean(area);
  for (Index i = 0; i < own.rows; ++i) {
    for (Index s = 0; s < area; ++s) {
      mean[s] += moments_[side][i * area + s] / static_cast<double>(own.rows);
    }
  }
  for (Index s = 0; s < k; ++s) {
    mean[s * k + s] += least_prior * std::sqrt(variance);
  }
  invert_cholesky_factor(mean.data(), k);
  std::vector<double> ridge(area);
  set_moment(ridge.data(), k, mean.data(), variance, std::vector<double>(k).data());

  const Range lines = seen.lines(side);
  const Index first_other = seen.lines(across).first;
  const int parts = Cpu{}.parts_for((seen.offsets[seen.height] + k * own.rows) * area);
  std::vector<std::vector<double>> work(parts, std::vector<double>(area + 2 * k + 8));
  run_parts(parts, [&](int part) {
    double* G = work[part].data();
    double* pull = G + area;
    const Range mine = seen.piece(lines, k, part, parts);
    for (Index line = mine.first; line < mine.last; ++line) {
      std::ranges::copy(ridge, G);
      std::fill_n(pull, k, 0.0);
      for (Index p = seen.offsets[line]; p < seen.offsets[line + 1]; ++p) {
        const Index j = seen.indices[p] - first_other;
        std::transform(G, G + area, &moments_[across][j * area], G, std::plus{});
        for (Index s = 0; s < k; ++s) {
          pull[s] += seen.values[p] * other(j, s);
        }
      }
      double* u = &own(line - lines.first, 0);
      invert_cholesky_factor(G, k);
      times_triangle(G, k, false, pull, pull + k);
      times_triangle(G, k, true, pull + k, u);
      set_moment(&moments_[side][(line - lines.first) * area], k, G, variance, u);
    }
  });
}

}  // namespace eigenscape::detail
