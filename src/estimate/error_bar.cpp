#include "estimate/error_bar.hpp"

#include "api/input.hpp"
#include "core/text.hpp"
#include "driver/track.hpp"
#include "geometry/stiefel.hpp"

namespace eigenscape::detail {
namespace {

constexpr Index splits = 19;
constexpr double safety = 1.1;
constexpr double refusal = 0.9;
constexpr double couplings_in_a_gap = 2.5;

/// Solves the halves of one split after another, from the whole's own eigenvectors.
template <class T>
class Splits {
 public:
  /// Completes X to `count` pairs, and one more to measure the gap after them.
  Splits(SampledSurrogate<T>& surrogate, MatrixRef<T> X, Index count, double noise_share,
         std::uint64_t seed, Budget& budget)
      : surrogate_(surrogate),
        space_(surrogate.whole()->domain()),
        side_(noise_share),
        seed_(seed),
        budget_(budget),
        scale_(measure(surrogate.whole(), seed, budget).scale),
        couplings_(count + 1) {
    Tall<T> start = space_.upload(X);
    if (X.cols == 0) {
      RandomColumns random{seed, Stream::solver};
      start = space_.allocate(1);
      space_.fill_random(start, random);
      make_orthonormal<T>(space_, start, random);
    }
    const ConstBlock<T> last = start.columns(start.cols - 1, 1);
    const Tall<T> push = times(half(0, 1), last);
    space_.backend->add_scaled(push, times(surrogate.whole(), last), std::vector{-1.0},
                               std::vector{1.0});
    noise_ = space_.norms(push)[0];
    whole_ = solve(surrogate.whole(), start, std::min(count + 1, space_.size), 0.05 * noise_);
  }

  [[nodiscard]] double gap_after(Index rank) const {
    return rank > 0 && rank < space_.size ? whole_.values[rank - 1] - whole_.values[rank]
                                          : infinity;
  }

  /// Noise alone leaves gaps of the order of ‖E‖/n^⅔, which in a small space may pass the bar.
  /// A rank that fills most of the space needs more proof.
  [[nodiscard]] bool is_gap_from_noise(Index rank) const {
    const double typical = noise_ / std::pow(static_cast<double>(space_.size), 2.0 / 3);
    return gap_after(rank) < (2 * rank > space_.size ? 15 : 5) * typical;
  }

  /// Data that obey a few exact relations end in a gap to zero, even if they are pure noise.
  [[nodiscard]] bool is_gap_to_nothing(Index rank) const {
    return std::abs(whole_.values[rank]) < 1e-5 * whole_.values[rank - 1];
  }

  /// Whether the gap after this rank exceeds what the splits so far would mix across it.
  [[nodiscard]] bool is_resolved(Index rank) const {
    return gap_after(rank) > couplings_in_a_gap * couplings_[rank];
  }

  /// The lifted eigenvectors of both halves, accurate beside an angle of this size.
  std::array<Tall<T>, 2> solve_halves(Index split, Index rank, double angle, Index lowest = 0) {
    // The gaps after ranks from `lowest` on all matter; by default only the last.
    lowest = lowest > 0 ? lowest : rank;
    double gap = infinity;
    for (Index r = lowest; r <= rank; ++r) {
      gap = std::min(gap, gap_after(r));
    }
    // A close neighbour would take many steps to turn up by itself.
    const Index k = rank + (gap_after(rank) < noise_ ? 1 : 0);
    const double residual =
        std::clamp(angle > 0 ? 0.25 * gap * angle : 0, 0.02 * noise_, 0.3 * noise_);
    std::array<Tall<T>, 2> found;
    for (const int side : {0, 1}) {
      const MapPointer<T> Y = half(split, 1 - 2 * side);
      if (const Index count = std::min(rank + 1, space_.size) - lowest; side == 0 && count > 0) {
        const Small<T> entries = space_.inner(whole_.vectors.columns(lowest - 1, count),
                                              times(Y, whole_.vectors.columns(lowest, count)));
        for (Index j = 0; j < count; ++j) {
          couplings_[lowest + j] = std::max(couplings_[lowest + j], std::abs(entries(j, j)));
        }
      }
      found[side] = lifted(surrogate_, solve(Y, whole_.vectors.columns(0, k), k, residual).vectors);
    }
    return found;
  }

  /// Independent halves have cos φ ≈ cos²θ, and twice the data halve tan²θ: so sin θ = tan(φ/2).
  [[nodiscard]] double bar(const std::array<Tall<T>, 2>& halves, Index count,
                           Index first = 0) const {
    const double sine = Stiefel<T>(space_).sines(halves[0].columns(first, count),
                                                 halves[1].columns(first, count))[0];
    return safety * sine / (1 + std::sqrt(1 - sine * sine));
  }

  /// What first-order theory expects of the angle.
  [[nodiscard]] double expected_angle(Index rank) const {
    return noise_ < gap_after(rank) ? noise_ / gap_after(rank) : 1;
  }

 private:
  MapPointer<T> half(Index split, double sign) {
    return surrogate_.half({seed_, Stream::error_bar}, split, sign * side_);
  }

  Tall<T> times(const MapPointer<T>& Y, ConstBlock<T> X) {
    return WorkingMap<T>(Y, scale_, budget_).apply_to(X);
  }

  RitzPairs<T> solve(const MapPointer<T>& Y, ConstBlock<T> start, Index k, double residual) {
    return track<T>(Y, {start, k, scale_, residual, seed_}, budget_);
  }

  SampledSurrogate<T>& surrogate_;
  Space<T> space_;
  double side_;
  std::uint64_t seed_;
  Budget& budget_;
  double scale_;
  double noise_ = 0;  ///< ‖Ex‖.
  RitzPairs<T> whole_;
  std::vector<double> couplings_;  ///< The largest |xᴴEx′| so far, across the gap after each rank.
};

ErrorBar completed(ErrorBar bar, std::string_view subject, const Report& before,
                   const Budget& budget) {
  bar.recoverable = bar.bound < refusal;
  bar.gap_resolved = bar.gap_resolved && bar.recoverable;
  bar.bound = bar.recoverable ? bar.bound : 1;
  bar.message =
      bar.recoverable
          ? text("the sine of ", subject, "'s angle to the truth is at most ", digits(bar.bound, 2),
                 bar.gap_resolved ? ""
                                  : "; gap not resolved, so the last vector may be the wrong one")
          : text(subject, " is not determined by this much data");
  bar.products = budget.products() - before.products;
  bar.seconds = budget.report().seconds - before.seconds;
  return bar;
}

}  // namespace

template <Scalar T>
Tall<T> lifted(const SampledSurrogate<T>& surrogate, const Tall<T>& X) {
  const MapPointer<T> lift = surrogate.lift();
  return lift ? orthonormal_images<T>(*lift, X, {}) : X;
}

template <Scalar T>
std::optional<ErrorBar> error_bar(SampledSurrogate<T>& surrogate, MatrixRef<T> X,
                                  double noise_share, std::uint64_t seed, Budget& budget) {
  const Report before = budget.report();
  const Index rank = X.cols;
  ErrorBar bar{.bound = 0, .gap_resolved = true, .message = {}};
  if (rank < X.rows) {
    Splits<T> halves(surrogate, X, rank, noise_share, seed, budget);
    // Only the largest angle counts, so the first refusal settles it.
    for (Index split = 0; split < splits && bar.bound < refusal && budget.affords(rank); ++split) {
      const double angle = split == 0 ? halves.expected_angle(rank) / 4 : bar.bound;
      bar.bound = std::max(bar.bound, halves.bar(halves.solve_halves(split, rank, angle), rank));
    }
    bar.gap_resolved = halves.is_resolved(rank);
  }
  if (budget.has_ended()) {
    return std::nullopt;
  }
  return completed(bar, "the warm start", before, budget);
}

template <Scalar T>
std::optional<Significance> significance(SampledSurrogate<T>& surrogate, MatrixRef<T> X, Index most,
                                         Index dimension, std::uint64_t seed, Budget& budget) {
  const Report before = budget.report();
  const Index k = X.cols;
  Significance found{supported_rank(surrogate, most, seed, budget, dimension),
                     std::vector<double>(k),
                     {},
                     {.bound = 0, .message = {}}};
  Splits<T> halves(surrogate, X, k, 1, seed, budget);
  // A refusal is final, so each split needs only the vectors up to the last that is still open.
  Index open = k;
  for (Index split = 0; split < splits && open > 0 && budget.affords(open); ++split) {
    const auto pair = halves.solve_halves(split, open, 0.1, 1);
    if (open == k && k < X.rows) {
      found.span.bound = std::max(found.span.bound, halves.bar(pair, k));
    }
    for (Index j = 0; j < open; ++j) {
      found.bounds[j] = std::max(found.bounds[j], halves.bar(pair, 1, j));
    }
    while (open > 0 && found.span.bound >= refusal && found.bounds[open - 1] >= refusal) {
      --open;
    }
  }
  if (budget.has_ended()) {
    return std::nullopt;
  }
  for (Index j = 0; j < k; ++j) {
    found.bounds[j] = found.bounds[j] < refusal ? found.bounds[j] : 1;
    found.gaps_resolved.push_back(found.bounds[j] < 1 && halves.is_resolved(j) &&
                                  halves.is_resolved(j + 1));
  }
  // In a small space the count is cautious, but a vector that is told from its neighbours is real.
  const Index distinct =
      std::ranges::find(found.gaps_resolved, false) - found.gaps_resolved.begin();
  found.count = std::max(found.count, std::min(distinct, most));
  found.span.gap_resolved = halves.is_resolved(k);
  found.span = completed(found.span, "the span", before, budget);
  return found;
}

template <Scalar T>
Index supported_rank(SampledSurrogate<T>& surrogate, Index most, std::uint64_t seed, Budget& budget,
                     Index dimension) {
  const Index n = surrogate.whole()->domain().size;
  most = std::min(most, n - 1);
  for (Index tried = std::min<Index>(24, most); tried > 0; tried = std::min(2 * tried, most)) {
    Splits<T> halves(surrogate, {nullptr, n, 0}, tried, 1, seed, budget);
    std::vector<double> bars(tried + 1);
    for (Index r = 1; r <= tried; ++r) {
      bars[r] =
          halves.is_gap_from_noise(r) || (r > dimension / 2 && halves.is_gap_to_nothing(r)) ? 1 : 0;
    }
    // A refused rank stays refused, so each split needs only the vectors up to the last other one.
    Index rank = tried;
    const auto drop_refused = [&] {
      while (bars[rank] >= refusal) {
        --rank;
      }
    };
    drop_refused();
    for (Index split = 0; split < splits && rank > 0 && budget.affords(rank); ++split) {
      const auto pair = halves.solve_halves(split, rank, bars[rank]);
      for (Index r = 1; r <= rank; ++r) {
        bars[r] = std::max(bars[r], halves.bar(pair, r));
      }
      drop_refused();
    }
    if (2 * rank <= tried || tried == most || budget.has_ended()) {
      return rank;
    }
  }
  return 0;
}

#define INSTANTIATE(T)                                                                         \
  template Tall<T> lifted(const SampledSurrogate<T>&, const Tall<T>&);                         \
  template std::optional<ErrorBar> error_bar(SampledSurrogate<T>&, MatrixRef<T>, double,       \
                                             std::uint64_t, Budget&);                          \
  template std::optional<Significance> significance(SampledSurrogate<T>&, MatrixRef<T>, Index, \
                                                    Index, std::uint64_t, Budget&);            \
  template Index supported_rank(SampledSurrogate<T>&, Index, std::uint64_t, Budget&, Index);
EIGENSCAPE_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace eigenscape::detail
