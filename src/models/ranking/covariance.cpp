#include "models/ranking/covariance.hpp"

#include <numeric>

#include "backend/sparse_arrays.hpp"
#include "core/random.hpp"
#include "factor/inverse.hpp"

namespace eigenscape::detail {
namespace {

/// The inverse then has 72 MB, and takes about a second.
constexpr Index most_inverted = 3000;
/// The choice of a ridge needs one for each trial.
constexpr Index most_inverted_often = 1000;
/// Samples are drawn until the standard errors are known to this share, or there are too many.
constexpr double error_of_errors = 0.02;
constexpr Index fewest_samples = 8;
constexpr Index most_samples = 256;
/// Leverages enter a long sum, in which their noise averages out.
constexpr Index leverage_samples = 4;
/// The softest directions hold little of a residual, but much of a variance.
constexpr double sample_residual = 1e-4;
/// But little of a difference between two items that have met.
constexpr double leverage_residual = 1e-2;

std::optional<Matrix<double>> inverse_hessian(const Likelihood& fit, Budget& budget) {
  const SparseRef<double> H = fit.hessian.view();
  Matrix<double> dense(H.rows, H.rows);
  visit_entries(H, [&](Index i, Index j, double value) { dense(j, i) = value; });
  return definite_inverse(std::move(dense), budget.as_poll());
}

/// A draw x = H⁻¹b, where b has the covariance H. Given all other items, item i varies by bᵢ/Hᵢᵢ,
/// whose variance is known, so only the rest has to be sampled (Sidén and others 2018).
struct Sample {
  Vector x;
  Vector own;
};

std::optional<Sample> draw(Likelihood& fit, std::uint64_t seed, Index number, double residual) {
  const Games& games = fit.games;
  const RandomColumn signs({seed, Stream::error_bar}, number);
  const auto signed_root = [&](double variance, Index row) {
    return std::copysign(std::sqrt(variance), signs.at<double>(row));
  };
  Vector b(fit.point.size());
  for (Index i = 0; i < games.items(); ++i) {
    b[i] = signed_root(fit.ridge, std::ssize(games.terms) + i);
  }
  Vector own = b;
  fit.centre(b);
  update(own, -1, b);
  update(b, 1, games.adjoint(fit.point, [&](Index term, double /*u*/) {
    return signed_root(fit.curvatures[term], term);
  }));
  for (Index i = 0; i < std::ssize(own); ++i) {
    own[i] = i < games.items() ? (own[i] + b[i]) / fit.diagonal[i] : 0;
  }
  std::optional<Vector> x = fit.solve(std::move(b), residual);
  if (!x) {
    return std::nullopt;
  }
  fit.centre(*x);
  return Sample{*std::move(x), std::move(own)};
}

std::optional<Covariance> sampled_covariance(Likelihood& fit, std::uint64_t seed) {
  const Index n = fit.games.items();
  const auto kept = [&](Index i) {
    return 1 - 1 / static_cast<double>(fit.groups.sizes[fit.groups.components[i]]);
  };
  Vector variances(fit.point.size());
  Vector squares(n);
  Vector shares(n);
  for (Index count = 1; count <= most_samples; ++count) {
    const std::optional<Sample> sample = draw(fit, seed, count, sample_residual);
    if (!sample) {
      return std::nullopt;
    }
    double largest_share = 0;
    for (Index i = 0; i < n; ++i) {
      squares[i] += std::pow(sample->x[i] - kept(i) * sample->own[i], 2);
      const double sampled = squares[i] / static_cast<double>(count);
      variances[i] = kept(i) * kept(i) / fit.diagonal[i] + sampled;
      // The sampled parts of two items may move in opposite ways.
      shares[i] = 1 / fit.diagonal[i] + 2 * sampled;
      largest_share = std::max(largest_share, sampled / variances[i]);
    }
    if (count >= fewest_samples && largest_share <= error_of_errors * std::sqrt(2 * count)) {
      break;
    }
  }
  for (Index row = n; row < std::ssize(variances); ++row) {
    Vector unit(variances.size());
    unit[row] = 1;
    const std::optional<Vector> column = fit.solve(std::move(unit), sample_residual);
    variances[row] = column ? (*column)[row] : std::nan("");
  }
  return Covariance{std::move(variances), {}, std::move(shares)};
}

std::optional<Vector> sampled_leverages(Likelihood& fit, std::uint64_t seed) {
  const Games& games = fit.games;
  Vector leverages(games.terms.size());
  for (Index pair = 0; pair < std::ssize(games.pairs.links()); ++pair) {
    const auto [i, j] = games.pairs.links()[pair];
    const auto [first, last] = games.terms_of(pair);
    const double tie = fit.curvature_of(pair);
    const double a = 1 / fit.diagonal[i];
    const double b = 1 / fit.diagonal[j];
    std::fill(leverages.begin() + first, leverages.begin() + last, a + b - 2 * tie * a * b);
  }
  for (Index number = 0; number < leverage_samples; ++number) {
    std::optional<Sample> sample = draw(fit, seed, number, leverage_residual);
    if (!sample) {
      return std::nullopt;
    }
    update(sample->x, -1, sample->own);
    games.for_each(sample->x, [&](Index term, Index, Index, double u) {
      leverages[term] += u * u / leverage_samples;
    });
  }
  return leverages;
}

}  // namespace

std::optional<Covariance> covariance_of(Likelihood& fit, FitJob& job) {
  if (fit.games.items() > most_inverted) {
    return sampled_covariance(fit, job.options().seed);
  }
  std::optional<Matrix<double>> G = inverse_hessian(fit, job.budget());
  if (!G) {
    return std::nullopt;
  }
  // The diagonal of PGP, where P centres.
  const std::vector<Index>& groups = fit.groups.components;
  Vector means(G->rows());
  for (Index j = 0; j < fit.games.items(); ++j) {
    for (Index i = 0; i < fit.games.items(); ++i) {
      means[j] += groups[i] == groups[j] ? (*G)(i, j) : 0;
    }
    means[j] /= static_cast<double>(fit.groups.sizes[groups[j]]);
  }
  Vector variances = means;
  fit.centre(variances);
  for (Index i = 0; i < G->rows(); ++i) {
    variances[i] = std::max((*G)(i, i) - means[i] - variances[i], 0.0);
  }
  return Covariance{std::move(variances), std::move(G)};
}

std::optional<Vector> leverages_of(Likelihood& fit, FitJob& job) {
  const Games& games = fit.games;
  const Index n = games.items();
  if (n > most_inverted_often) {
    return sampled_leverages(fit, job.options().seed);
  }
  const std::optional<Matrix<double>> inverse = inverse_hessian(fit, job.budget());
  if (!inverse) {
    return std::nullopt;
  }
  const Matrix<double>& G = *inverse;
  Vector leverages(games.terms.size());
  games.for_each(fit.point, [&](Index term, Index i, Index j, double) {
    const std::span<const double> z = games.z(term);
    leverages[term] = G(i, i) + G(j, j) - 2 * G(j, i);
    for (Index c = 0; c < std::ssize(z); ++c) {
      const double among = std::inner_product(z.begin(), z.end(), &G(n, n + c), 0.0);
      leverages[term] += z[c] * (2 * (G(i, n + c) - G(j, n + c)) + among);
    }
  });
  return leverages;
}

}  // namespace eigenscape::detail
