// An edge's error e meets the covariance C that the other edges leave it, and costs eᵀ(I + C)⁻¹e.
#include "models/synchronisation/innovation.hpp"

#include "core/small.hpp"

namespace eigenscape::detail {
namespace {

/// They give a covariance of six dimensions to within a factor of about two.
constexpr Index covariance_samples = 32;
constexpr Index error_size = 6;

using Error = std::array<double, error_size>;

/// The turn and the step that an edge is off by, in units whose squares are about its cost.
Error error_of(const ChordalCost& cost, const Stack& X, Index link) {
  const Index j = cost.graph.links()[link].j;
  Frame turn{};
  Column step{};
  for (Index c = 0; c < X.width; ++c) {
    const Column gap = cost.gap(X, link, c);
    for (Index a = 0; a < 3; ++a) {
      add_to(turn[a], X[j][c][a] - gap[a], X[j][c]);
    }
    add_to(step, gap[translation_row], X[j][c]);
  }
  const Column axis{turn[1][2] - turn[2][1], turn[2][0] - turn[0][2], turn[0][1] - turn[1][0], 0};
  const double twice_sine = std::sqrt(inner(axis, axis));
  const double twice_cosine = turn[0][0] + turn[1][1] + turn[2][2] - (cost.d == 3 ? 1 : 0);
  const double angle = std::atan2(twice_sine, twice_cosine);
  const Column& w = cost.full_weight(link);
  Error error{};
  for (Index a = 0; a < 3; ++a) {
    const double along = twice_sine > 0 ? axis[a] / twice_sine : a == 2 ? 1 : 0;
    error[a] = std::sqrt(2 * w[0]) * angle * along;
    error[3 + a] = std::sqrt(w[translation_row]) * step[a];
  }
  return error;
}

}  // namespace

Vector innovations(const ChordalCost& cost, Newton& newton, const Stack& X,
                   std::span<const Index> links, std::uint64_t seed) {
  std::vector<Error> errors;
  for (const Index link : links) {
    errors.push_back(error_of(cost, X, link));
  }
  std::vector<Matrix<double>> spreads(links.size(), identity<double>(error_size));
  newton.sample(X, covariance_samples, seed, [&](const Stack& Y, double length) {
    for (std::size_t at = 0; at < links.size(); ++at) {
      Error change = error_of(cost, Y, links[at]);
      for (Index a = 0; a < error_size; ++a) {
        change[a] = (change[a] - errors[at][a]) / length;
        for (Index b = 0; b <= a; ++b) {
          spreads[at](a, b) += change[a] * change[b] / covariance_samples;
        }
      }
    }
  });
  Vector rises(links.size(), infinity);
  for (std::size_t at = 0; at < links.size(); ++at) {
    if (const auto R = cholesky(mirror_lower(spreads[at]))) {
      Matrix<double> row(1, error_size);
      std::ranges::copy(errors[at], row.data());
      row = product(row, upper_inverse(*R));
      rises[at] = frobenius_inner(row, row);
    }
  }
  return rises;
}

}  // namespace eigenscape::detail
