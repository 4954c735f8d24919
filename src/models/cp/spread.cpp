#include "models/cp/spread.hpp"

#include <deque>

#include "estimate/solution_bar.hpp"
#include "estimate/tangent.hpp"
#include "factor/inverse.hpp"
#include "models/cp/normal.hpp"

namespace eigenscape::detail {
namespace {

/// Of the typical curvature. A direction that has less costs nothing.
constexpr double free_curvature = 1e-11;

/// With zeros for the slices that a notice names, as they have fewer entries than the rank.
Vector without_thin_slices(const CpCost& cost, Vector x) {
  const CpLayout& layout = cost.layout;
  for (Index n = 0; n < layout.axes() && !cost.seen.is_complete(); ++n) {
    for (Index i = 0; i < layout.shape[n]; ++i) {
      if (cost.seen.slice_counts[n][i] < static_cast<double>(layout.rank)) {
        std::fill_n(&layout.factor(x, n)(i, 0), layout.rank, 0);
      }
    }
  }
  return x;
}

/// The part of a step that turns each column, in units of that column's length.
Vector turning(const CpCost& cost, Vector x, Vector step) {
  const CpLayout& layout = cost.layout;
  x = without_thin_slices(cost, std::move(x));
  step = without_thin_slices(cost, std::move(step));
  for (Index n = 0; n < layout.axes(); ++n) {
    const MatrixRef<double> A = layout.factor(x, n);
    const View<double> V = layout.factor(step, n);
    const Matrix<double> squares = cross_rows(A, A);
    const Matrix<double> along = cross_rows(A, V);
    for (Index i = 0; i < A.rows; ++i) {
      for (Index r = 0; r < A.cols; ++r) {
        const double own = squares(r, r);
        V(i, r) = own > 0 ? (V(i, r) - along(r, r) / own * A(i, r)) / std::sqrt(own) : 1;
      }
    }
  }
  return step;
}

/// Axes × rank: the inner products of the matching columns.
Matrix<double> column_products(const CpLayout& layout, const Vector& a, const Vector& b) {
  Matrix<double> sums(layout.axes(), layout.rank);
  for (Index n = 0; n < layout.axes(); ++n) {
    for (Index i = 0; i < layout.shape[n]; ++i) {
      for (Index r = 0; r < layout.rank; ++r) {
        sums(n, r) += layout.factor(a, n)(i, r) * layout.factor(b, n)(i, r);
      }
    }
  }
  return sums;
}

std::span<double> entries_of(Matrix<double>& A) {
  return {A.data(), static_cast<std::size_t>(A.rows() * A.cols())};
}

double noise_variance(CpCost& cost, const Vector& x) {
  Vector gradient;
  return cost.evaluate(x, gradient) /
         std::max(1.0, cost.seen.count - cp_unknowns(cost.seen, cost.layout.rank));
}

/// Two components that differ along only two axes are a matrix, whose factors can turn. Noise makes
/// them differ along all, so each axis is tested, with the others held fixed.
std::vector<char> mixed_components(CpCost& cost, const Vector& x) {
  // Columns that lie further apart are unlike, even if one is all noise.
  constexpr double widest_squared_sine = 0.1;
  const CpLayout& layout = cost.layout;
  const std::vector<Matrix<double>> grams = layout.grams(x);
  const double variance = noise_variance(cost, x) / cost.seen.share();
  Matrix<double> unlike(layout.rank, layout.rank);
  for (Index n = 0; n < layout.axes(); ++n) {
    const std::optional<Matrix<double>> inverse = definite_inverse(hadamard(grams, n));
    if (!inverse) {
      return std::vector<char>(layout.rank);
    }
    const Matrix<double>& C = *inverse;
    const Matrix<double>& G = grams[n];
    // Far in the tail of its χ².
    const auto freedom = static_cast<double>(layout.shape[n] - 1);
    const double most_chance = variance * (freedom + 5 * std::sqrt(2 * freedom) + 5);
    for (Index s = 0; s < layout.rank; ++s) {
      for (Index r = 0; r < s; ++r) {
        const double both = G(r, r) * G(s, s);
        const double noise = (C(r, r) * G(s, s) + C(s, s) * G(r, r) - 2 * C(r, s) * G(r, s)) / both;
        const double squared_sine = 1 - G(r, s) * G(r, s) / both;
        unlike(r, s) += squared_sine <= std::min(widest_squared_sine, most_chance * noise) ? 0 : 1;
      }
    }
  }
  std::vector<char> is_mixed(layout.rank);
  for (Index s = 0; s < layout.rank; ++s) {
    for (Index r = 0; r < s; ++r) {
      if (unlike(r, s) < 3) {
        is_mixed[r] = is_mixed[s] = 1;
      }
    }
  }
  return is_mixed;
}

/// Axes × rank: 1 for a column that can turn, and else 0. What a solve cannot win back of a random
/// step lies in the null space.
Matrix<double> loose_columns(CpCost& cost, const Vector& x, std::uint64_t seed, Moving moving) {
  // A ridge also holds what is nearly free, so there only a true null direction counts.
  const double finer = moving == Moving::large ? 1e-2 : 1;
  const CgLimits limits{1e-9 * finer, 2000};
  // One free direction among all of a column's leaves far more than this.
  const double least_left = moving == Moving::large ? 4e-2 : 1e-2;
  const CpLayout& layout = cost.layout;
  const bool keeps_zeros = moving == Moving::positive;
  CpNormal normal(cost, x);
  Vector step = random_vector(layout.size(), {{seed, Stream::certificate}, 0});
  Vector free(keeps_zeros ? x.size() : 0);
  for (std::size_t p = 0; p < free.size(); ++p) {
    free[p] = x[p] > 0 ? 1 : 0;
    step[p] *= free[p];
  }
  if (moving == Moving::large && dot(x, x) > 0) {
    const double typical = std::sqrt(dot(x, x) / static_cast<double>(x.size()));
    std::ranges::transform(step, x, step.begin(),
                           [&](double by, double at) { return by * at / typical; });
  }
  Vector image;
  normal.multiply(step, image);
  update(step, -1, normal.solve(image, finer * free_curvature * normal.typical(), limits, free).x);
  step = turning(cost, x, std::move(step));
  const Matrix<double> lengths = column_products(layout, x, x);
  Matrix<double> loose = column_products(layout, step, step);
  const std::vector<char> is_mixed =
      keeps_zeros ? std::vector<char>(layout.rank) : mixed_components(cost, x);
  for (Index p = 0; p < layout.axes() * layout.rank; ++p) {
    const double squares = loose.data()[p] * lengths.data()[p];
    loose.data()[p] = lengths.data()[p] > 0 && squares < least_left * least_left &&
                              is_mixed[p / layout.axes()] == 0
                          ? 0
                          : 1;
  }
  return loose;
}

/// The first two moments of the errors' covariance, column by column, from replicas.
class Moments {
 public:
  explicit Moments(const CpLayout& layout)
      : layout_(layout), traces_(layout.axes(), layout.rank), overlaps_(traces_) {}

  void add(Vector error) {
    constexpr std::size_t remembered = 6;
    traces_ = combination(1, traces_, 1, column_products(layout_, error, error));
    ++replicas;
    for (const Vector& earlier : recent_) {
      Matrix<double> products = column_products(layout_, error, earlier);
      std::ranges::for_each(entries_of(products), [](double& each) { each *= each; });
      overlaps_ = combination(1, overlaps_, 1, products);
      ++pairs_;
    }
    recent_.push_back(std::move(error));
    if (recent_.size() > remembered) {
      recent_.pop_front();
    }
  }

  [[nodiscard]] double mean_square(Index p) const { return traces_.data()[p] / replicas; }

  /// That of the χ² with the same two moments.
  [[nodiscard]] double freedom(Index p) const {
    const double ratio = std::pow(mean_square(p), 2) * pairs_ / overlaps_.data()[p];
    return std::fmax(1,
                     std::fmin(ratio, static_cast<double>(layout_.shape[p % layout_.axes()] - 1)));
  }

  double replicas = 0;

 private:
  const CpLayout& layout_;
  Matrix<double> traces_;
  Matrix<double> overlaps_;
  double pairs_ = 0;
  std::deque<Vector> recent_;
};

}  // namespace

double cp_unknowns(const Seen& seen, Index rank) {
  double unknowns = -static_cast<double>(rank * (seen.axes() - 1));
  for (const Vector& counts : seen.slice_counts) {
    for (const double count : counts) {
      unknowns += std::min(count, static_cast<double>(rank));
    }
  }
  return unknowns;
}

bool has_a_known_size(CpCost& cost, const Vector& x) {
  constexpr CgLimits limits{1e-3, 1000};
  // Five standard errors from a size without end.
  constexpr double most_doubt = 0.2;
  const CpLayout& layout = cost.layout;
  Vector slope = x;  // Of the logarithm of the weights' squares.
  const Vector weights = layout.balance(slope);
  const Matrix<double> lengths = column_products(layout, slope, slope);
  const double squares = dot(weights, weights);
  for (Index p = 0; p < layout.size(); ++p) {
    const Index r = p % layout.rank;
    slope[p] *= weights[r] > 0 ? 2 * weights[r] * weights[r] / lengths(0, r) / squares : 0;
  }
  CpNormal normal(cost, x);
  const CgResult found = normal.solve(slope, free_curvature * normal.typical(), limits);
  return found.has_converged &&
         noise_variance(cost, x) * dot(slope, found.x) < most_doubt * most_doubt;
}

bool is_rigid(CpCost& cost, const Vector& x, std::uint64_t seed, Moving moving) {
  const Matrix<double> loose = loose_columns(cost, x, seed, moving);
  return frobenius_inner(loose, loose) == 0;
}

/// The response of the linearised fit to noise has the covariance σ²(JᵀJ)⁺, which is never formed.
Matrix<double> column_errors(CpCost& cost, const Vector& x, std::uint64_t seed) {
  constexpr CgLimits limits{1e-3, 1000};
  // A bound varies by about 1/√(2 · replicas · freedom). Large data settle for fewer replicas.
  constexpr double directions_to_show = 2000;
  constexpr double fewest = 24;
  constexpr double work_allowed = 2e9;
  const CpLayout& layout = cost.layout;
  const Seen& seen = cost.seen;
  const Index columns = layout.axes() * layout.rank;
  Matrix<double> errors = loose_columns(cost, x, seed, Moving::all);
  const double spare = seen.count - cp_unknowns(seen, layout.rank);
  CpNormal normal(cost, x);
  const double shift = free_curvature * normal.typical();
  bool is_solved = spare > 0;
  const auto response = [&](const Vector& push) {
    CgResult found = normal.solve(push, shift, limits);
    is_solved = is_solved && found.has_converged;
    return turning(cost, x, std::move(found.x));
  };
  Vector push;
  const double variance = cost.evaluate(x, push) / spare;
  // What a ridge holds back, or the descent has left undone. A bound holds its unknowns in place.
  std::ranges::transform(push, x, push.begin(),
                         [](double slope, double at) { return at == 0 ? 0 : slope; });
  const Vector undone = response(push);
  const Matrix<double> biases = column_products(layout, undone, undone);
  const double work =
      (seen.count + 100 * static_cast<double>(seen.list_size())) * static_cast<double>(layout.rank);
  const double most = std::clamp(work_allowed / work, fewest, directions_to_show / 4);
  Moments moments(layout);
  const auto needs_more = [&] {
    bool is_vague = moments.replicas < fewest;
    for (Index p = 0; p < columns && !is_vague; ++p) {
      is_vague = moments.replicas * moments.freedom(p) < directions_to_show;
    }
    return is_vague && moments.replicas < most;
  };
  for (RandomColumns random{seed, Stream::error_bar}; is_solved && needs_more();) {
    const RandomColumn noise(random.take(1), 0);
    cost.evaluate(x, push, &noise);
    moments.add(response(push));
  }
  for (Index p = 0; p < columns; ++p) {
    double& error = errors.data()[p];
    const double squares =
        is_solved ? variance * moments.mean_square(p) * fisher_quantile(moments.freedom(p), spare)
                  : 1;
    constexpr double rounding = 100 * epsilon<double>;
    error = std::fmin(1, error + std::sqrt(squares) + std::sqrt(biases.data()[p]) + rounding);
  }
  return errors;
}

}  // namespace eigenscape::detail
