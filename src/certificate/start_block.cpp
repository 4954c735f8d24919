#include "certificate/start_block.hpp"

#include <algorithm>
#include <array>
#include <numbers>
#include <numeric>
#include <span>

#include "core/range.hpp"

namespace eigenscape::detail {
namespace {

/// Between samples this far apart in phase, a rational function stays below twice their largest.
constexpr double phase_step = 2 * std::numbers::pi / 3;
constexpr double supremum_over_samples = 2;
/// Neighbours share a cell if their residuals would take such a share of a cell's allowance. Each
/// share is tried, as a fuller cell is allowed far less.
constexpr std::array shares_that_join{infinity, 1.0, 0.1};
/// Points that are evaluated in one product.
constexpr Index points_at_once = 32;

/// Points beyond t on one side, for a function with these poles that vanishes at infinity. With
/// λ = t + y², its phase is Σ 2 arctan(y/√dⱼ), where pole j lies dⱼ before t. That is concave, so
/// its slope at one point gives a safe step to the next.
std::vector<double> sample_points(std::span<const double> poles, double t, double side) {
  std::vector<double> roots(poles.size());
  std::ranges::transform(poles, roots.begin(),
                         [&](double pole) { return std::sqrt(t - side * pole); });
  const double total = 2 * std::reduce(roots.begin(), roots.end());
  std::vector<double> points;
  for (double y = 0;;) {
    points.push_back(side * (t + y * y));
    if (total <= phase_step * y) {  // It bounds the phase that is left.
      return points;
    }
    double slope = 0;
    for (const double root : roots) {
      slope += 2 * root / (root * root + y * y);
    }
    y += phase_step / slope;
  }
}

}  // namespace

double unlikely_length(Index entries, double probability) {
  // The ball's volume times the density at its centre.
  const double half = static_cast<double>(entries) / 2;
  return std::sqrt(2 * std::pow(probability * std::tgamma(half + 1), 1 / half));
}

/// The proof for a ceiling below the first `count` Ritz values.
template <class W>
class StartBlock<W>::Attempt {
 public:
  Attempt(const StartBlock& run, const Cycle<W>& now, Index count)
      : run_(run),
        now_(now),
        adjoint_(run.adjoint_of_reached(now)),
        early_(run.early_parts(now)),
        count_(count),
        width_(run.start_.cols()),
        t_((rank(now.values[count - 1]) + rank(now.values[count])) / 2),
        poles_(now.values.begin() + count, now.values.end()) {
    for (const Restart& restart : run.restarts_) {
      const std::vector<double>& values = restart.cycle.values;
      poles_.insert(poles_.end(), values.begin() + restart.kept, values.end());
    }
  }

  [[nodiscard]] Ceiling ceiling() const {
    return {count_, t_ + run_.copy_error_,
            rank(now_.values[count_]) - now_.error - 2 * run_.copy_error_};
  }

  double shortfall(double affordable) {
    if (!std::ranges::all_of(poles_, [&](double pole) { return rank(pole) < t_; }) ||
        cost() > affordable) {
      return infinity;
    }
    weigh_pairs();
    // The remainder is nearly always largest at the ceiling, so most failures show there.
    const double at_ceiling =
        shortfall_with(run_.question_.both_ends ? std::vector{t_, -t_} : std::vector{t_});
    if (!(at_ceiling <= 1)) {
      return at_ceiling;
    }
    std::vector<double> points = sample_points(poles_, t_, 1);
    if (run_.question_.both_ends) {
      std::ranges::copy(sample_points(poles_, t_, -1), std::back_inserter(points));
    }
    return shortfall_with(points);
  }

 private:
  /// At each point, b columns: the start's coordinates Z in the latest Ritz vectors, and what
  /// multiplies the errors of a copy. Also the sum of the squared terms of rounding so far.
  struct Coordinates {
    Matrix<W> Z;
    Matrix<W> of_copy;
    std::vector<double> rounding;
  };

  [[nodiscard]] double rank(double value) const {
    return run_.question_.both_ends ? std::abs(value) : value;
  }

  [[nodiscard]] double cost() const {
    const Index more = width_ + early_.rows();
    Index entries = (adjoint_.cols() + more) * adjoint_.rows();
    for (const Restart& restart : run_.restarts_) {
      entries += (restart.adjoint.cols() + more) * restart.adjoint.rows();
    }
    const double samples = std::numbers::pi / phase_step * static_cast<double>(poles_.size());
    return (run_.question_.both_ends ? 2 : 1) * samples * static_cast<double>(entries * width_);
  }

  /// Σ couplingⱼ Zⱼ / (λ − θⱼ) over the pairs from `first` on, at each point. Adds their errors.
  Matrix<W> through_residuals(const Cycle<W>& cycle, const Matrix<W>& early, Index first,
                              std::span<const double> points, Coordinates& at) const {
    const Index size = std::ssize(cycle.values) - first;
    Matrix<W> terms = submatrix(at.Z, first, 0, size, at.Z.cols());
    for (Index c = 0; c < terms.cols(); ++c) {
      for (Index j = 0; j < size; ++j) {
        terms(j, c) /= points[c / width_] - cycle.values[first + j];
      }
      at.rounding[c / width_] += std::pow(cycle.error * column_norm(terms, c), 2);
    }
    at.of_copy = combination(1, at.of_copy, 1,
                             product(submatrix(early, 0, first, early.rows(), size), terms));
    return product(submatrix(cycle.couplings, 0, first, width_, size), terms);
  }

  [[nodiscard]] Coordinates coordinates(std::span<const double> points) const {
    const Index count = std::ssize(points);
    Coordinates at{{}, Matrix<W>(early_.rows(), count * width_), std::vector<double>(count)};
    Matrix<W> S(width_, count * width_);
    for (Index p = 0; p < count; ++p) {
      set_submatrix(S, 0, p * width_, run_.start_);
    }
    for (const auto& [cycle, adjoint, early, kept] : run_.restarts_) {
      at.Z = product(adjoint, S);
      S = Matrix<W>(kept + width_, S.cols());
      set_submatrix(S, 0, 0, submatrix(at.Z, 0, 0, kept, S.cols()));
      set_submatrix(S, kept, 0, through_residuals(cycle, early, kept, points, at));
    }
    at.Z = product(adjoint_, S);
    return at;
  }

  /// Each pair's coordinates sⱼ at its own value, and what it can leak into other cells.
  void weigh_pairs() {
    const Coordinates at = coordinates(std::span(now_.values).first(count_));
    weights_ = Matrix<W>(width_, count_);
    for (Index j = 0; j < count_; ++j) {
      for (Index c = 0; c < width_; ++c) {
        weights_(c, j) = at.Z(j, j * width_ + c);
      }
      const double residual =
          column_norm(now_.couplings, j) + now_.error + run_.copy_error_ * column_norm(early_, j);
      leaks_.push_back(column_norm(weights_, j) * residual);
    }
  }

  double shortfall_with(std::span<const double> points) const {
    double remainder = 0;
    double rounding = 0;
    double of_copy = 0;
    const auto raise = [](double& most, double size) {
      most = std::isnan(size) ? infinity : std::max(most, size);
    };
    const auto size_at = [&](const Matrix<W>& X, Index p) {
      const Matrix<W> part = submatrix(X, 0, p * width_, X.rows(), width_);
      return std::sqrt(frobenius_inner(part, part));
    };
    for_each_chunk({0, std::ssize(points)}, points_at_once, [&](Range chunk) {
      const std::span<const double> some = points.subspan(chunk.first, chunk.size());
      Coordinates at = coordinates(some);
      for (Index c = 0; c < at.Z.cols(); ++c) {
        for (Index j = 0; j < count_; ++j) {
          at.Z(j, c) -= weights_(c % width_, j);
        }
      }
      const Matrix<W> F = through_residuals(now_, early_, 0, some, at);
      for (Index p = 0; p < chunk.size(); ++p) {
        raise(remainder, size_at(F, p));
        raise(rounding, std::sqrt(static_cast<double>(run_.restarts_.size() + 1) * at.rounding[p]));
        raise(of_copy, run_.copy_error_ * size_at(at.of_copy, p));
      }
    });
    // No further step lowers these.
    const double lasting = supremum_over_samples * (rounding + of_copy);
    if (!(lasting < allowance(1))) {
      return infinity;
    }
    const double everywhere = supremum_over_samples * remainder + lasting;
    const auto on_side = [&](double side) {
      double least = infinity;
      for (const double share : shares_that_join) {
        least = std::min(least, worst_cell(side, everywhere, share * allowance(1)));
      }
      return least;
    };
    return std::max(on_side(1), run_.question_.both_ends ? on_side(-1) : 0);
  }

  /// What the weights of m + 1 eigenvectors may not stay within, beside m given directions.
  [[nodiscard]] double allowance(Index m) const {
    const Question& question = run_.question_;
    if (m >= width_) {
      return 0;
    }
    const Index events =
        (question.both_ends ? 2 : 1) * width_ * (question.most_pairs + 1) * (m + 1);
    return unlikely_length((is_complex<W> ? 2 : 1) * (width_ - m),
                           question.failure_probability / static_cast<double>(events)) /
           static_cast<double>(m + 1);
  }

  /// The greatest ratio of a cell's bound to its allowance, on one side of zero.
  [[nodiscard]] double worst_cell(double side, double everywhere, double joining) const {
    std::vector<Index> pairs;
    for (Index j = 0; j < count_; ++j) {
      if (side * now_.values[j] >= t_) {
        pairs.push_back(j);
      }
    }
    const auto height = [&](Index j) { return side * now_.values[j]; };
    double worst = 0;
    double top = infinity;
    auto first = pairs.begin();
    do {
      auto last = first + (pairs.empty() ? 0 : 1);
      while (last != pairs.end() && last - first + 1 < width_ &&
             leaks_[last[-1]] + leaks_[*last] > joining * (height(last[-1]) - height(*last))) {
        ++last;
      }
      const double bottom = last == pairs.end() ? t_ : (height(last[-1]) + height(*last)) / 2;
      double bound = everywhere;
      for (Index j = 0; j < count_; ++j) {
        if (std::find(first, last, j) == last) {
          bound += leaks_[j] / std::max({height(j) - top, bottom - height(j), 0.0});
        }
      }
      const double ratio = bound / allowance(last - first);
      worst = std::isnan(ratio) ? infinity : std::max(worst, ratio);
      top = bottom;
      first = last;
    } while (first != pairs.end());
    return worst;
  }

  const StartBlock& run_;
  const Cycle<W>& now_;
  Matrix<W> adjoint_;
  Matrix<W> early_;
  Index count_;
  Index width_;
  double t_;
  std::vector<double> poles_;  ///< The other Ritz values, and all that restarts have discarded.
  Matrix<W> weights_;
  std::vector<double> leaks_;
};

template <class W>
Matrix<W> StartBlock<W>::adjoint_of_reached(const Cycle<W>& cycle) const {
  const Index reached = start_.cols() + (restarts_.empty() ? 0 : restarts_.back().kept);
  return conjugate_transpose(submatrix(cycle.vectors, 0, 0, reached, cycle.vectors.cols()));
}

template <class W>
Matrix<W> StartBlock<W>::early_parts(const Cycle<W>& cycle) const {
  const auto top = [&](Index rows) {
    return submatrix(cycle.vectors, 0, 0, rows, cycle.vectors.cols());
  };
  if (restarts_.empty()) {
    return top(exact_columns_);
  }
  const Restart& last = restarts_.back();
  return product(submatrix(last.early, 0, 0, exact_columns_, last.kept), top(last.kept));
}

template <class W>
void StartBlock<W>::note_restart(Cycle<W> cycle, Index kept) {
  Matrix<W> adjoint = adjoint_of_reached(cycle);
  Matrix<W> early = early_parts(cycle);
  cycle.vectors = {};
  restarts_.push_back({std::move(cycle), std::move(adjoint), std::move(early), kept});
}

template <class W>
double StartBlock<W>::shortfall(const Cycle<W>& now, double affordable) {
  double least = infinity;
  const Index most = std::min(question_.most_pairs, std::ssize(now.values) - 1);
  for (Index count = question_.k; count <= most && least > 1; ++count) {
    Attempt attempt(*this, now, count);
    least = std::min(least, attempt.shortfall(affordable));
    if (least <= 1) {
      ceiling_ = attempt.ceiling();
    }
  }
  return least;
}

template class StartBlock<double>;
template class StartBlock<std::complex<double>>;

}  // namespace eigenscape::detail
