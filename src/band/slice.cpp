#include "band/slice.hpp"

#include "api/review.hpp"
#include "certificate/bounds.hpp"

namespace eigenscape::detail {
namespace {

/// A value stands clear of a border by this many times its spread. Its vector is then far enough
/// from those of the next slice to be made orthogonal to them.
constexpr double spreads_of_clearance = 4;
/// A border that it does not clear moves this many clearances past it, and this share of the
/// values' spacing. That seldom takes in another, and leaves the bounds a useful gap.
constexpr double clearances_of_a_move = 4;
constexpr double spacing_of_a_move = 0.01;
/// Each further attempt has so much smaller residuals, and so needs less clearance.
constexpr double tightening = 30;
constexpr int most_attempts = 5;
/// A value this many times smaller than the shift has lost too many digits to it, unless its own
/// entries are within the other factor of the shift.
template <class T>
constexpr double shift_over_value = std::same_as<T, Wide<T>> ? 1e4 : 100;
constexpr double shift_over_sensitivity = 10;

/// One run, in the units of the scaled pencil but for the vectors.
template <class T>
class SliceRun {
 public:
  SliceRun(Solution<T> solution, double unit) : solution_(std::move(solution)), unit_(unit) {
    order_.resize(found().count());
    std::iota(order_.begin(), order_.end(), 0);
    std::ranges::stable_sort(order_, {}, [&](Index i) { return value(found().pairs[i]); });
  }

  /// An interval whose ends all values stand clear of, by so many clearances.
  [[nodiscard]] Band hull(double clearances) const {
    Band hull{infinity, -infinity};
    for (const Finding& pair : found().pairs) {
      const double margin = clearances * spreads_of_clearance * spread(pair, pair.slack);
      hull = {std::min(hull.low, value(pair) - margin), std::max(hull.high, value(pair) + margin)};
    }
    return hull;
  }

  /// Of the values in this interval.
  [[nodiscard]] double blurred_within(Band asked) const {
    const double shift = std::abs(found().value_map.pole.value_or(0)) / unit_;
    double within = 0;
    for (const Finding& pair : found().pairs) {
      const double error = spread(pair, pair.slack);
      if (value(pair) + error >= asked.low && value(pair) - error <= asked.high &&
          shift_over_value<T> * std::abs(value(pair)) < shift &&
          shift_over_sensitivity * pair.sensitivity / unit_ < shift) {
        within = std::max(within, std::abs(value(pair)) + error);
      }
    }
    return std::min(within, 2 * shift / shift_over_value<T>);
  }

  /// No other eigenvalue lies in `alone`, if the slice is proven.
  void fill(Slice<T>& slice, Band alone, const Pencil<T>& pencil) const {
    const ValueMap& map = found().value_map;
    for (const Index i : order_) {
      const Finding& pair = found().pairs[i];
      const double gap =
          slice.is_proven ? std::min(gap_to(alone.low, pair), gap_to(alone.high, pair)) : 0;
      const double move = map.error(pair.value, value_error(pair.slack, gap) + pair.floor);
      const double own = spread(pair, pair.residual + pair.floor);
      slice.modes.push_back(
          {value(pair), (move + shared_rounding(pair)) / unit_ + epsilon<T> * std::abs(value(pair)),
           own, map.pole ? (pair.residual + pair.floor) / std::abs(pair.value) : 0,
           map.error(pair.value, pair.blur) / unit_, pair.passes});
    }
    const Space<T>& space = pencil.plain_space();
    slice.vectors = space.gather(solution_.vectors, order_);
    space.backend->scale_columns(
        slice.vectors, std::vector<Wide<T>>(order_.size(), 1 / std::sqrt(pencil.mass_scale())));
  }

 private:
  [[nodiscard]] const Findings<T>& found() const { return solution_.findings; }
  [[nodiscard]] double value(const Finding& pair) const {
    return found().value_map.eigenvalue(pair.value) / unit_;
  }
  [[nodiscard]] double spread(const Finding& pair, double residual) const {
    return (found().value_map.error(pair.value, residual) + pair.rounding) / unit_ +
           epsilon<T> * std::abs(value(pair));
  }

  /// Among the values of the operator that was iterated.
  [[nodiscard]] double gap_to(double end, const Finding& pair) const {
    const ValueMap& map = found().value_map;
    const double at = end * unit_;
    return std::isinf(end)
               ? infinity
               : std::abs(pair.value - (map.pole ? map.gain / (at - *map.pole) : at / map.gain));
  }

  /// Values that rounding may swap share their allowance.
  [[nodiscard]] double shared_rounding(const Finding& pair) const {
    double most = 0;
    for (const Finding& other : found().pairs) {
      const bool may_swap = std::abs(value(other) - value(pair)) * unit_ <= other.rounding;
      most = std::max(most, may_swap ? other.rounding : 0);
    }
    return most;
  }

  Solution<T> solution_;
  double unit_;
  std::vector<Index> order_;
};

/// Nothing if it was too slow.
template <class T>
std::optional<SliceRun<T>> run_slice(Pencil<T>& pencil, Request<T> request, Border left,
                                     Border right, std::optional<Index> most_passes) {
  Budget& budget = pencil.budget();
  // Where zero is the middle, it keeps every digit of the small values.
  const bool is_lowest = left.below == 0 && left.at != -right.at && !pencil.has_singular_mass();
  request.k = right.below - left.below;
  request.which = is_lowest ? Which::smallest : Which::magnitude;
  request.near = is_lowest ? std::nullopt : std::optional((left.at + right.at) / 2 * pencil.unit());
  pencil.ask_for(request.k, request.demand());
  Route<T> route(pencil, request, budget);
  if (!is_lowest) {
    route.first = {shift_invert<T>};
    route.is_too_slow = [most_passes, first = budget.passes()](const Budget& now) {
      return most_passes && now.passes() - first > *most_passes;
    };
  }
  route.follow();
  if (route.solution.was_too_slow && !is_lowest) {
    return std::nullopt;
  }
  route.is_too_slow = {};
  Solution<T> solution = reviewed(route);
  if (!budget.try_again() && !solution.has_converged()) {
    throw Interruption();
  }
  return SliceRun<T>(std::move(solution), pencil.unit());
}

}  // namespace

template <Scalar T>
Slice<T> solve_slice(Pencil<T>& pencil, Request<T> request, Counter<T>& counter, Border left,
                     Border right, std::optional<Index> most_passes) {
  Slice<T> slice{left, right};
  request.certify = false;
  for (int attempt = 1;; ++attempt) {
    const auto run = run_slice(pencil, request, slice.left, slice.right, most_passes);
    if (!run) {
      return {.left = left, .right = right, .was_too_slow = true};
    }
    const Band needed = run->hull(counter.looseness());
    const Band past = run->hull(clearances_of_a_move * counter.looseness());
    const auto count = static_cast<double>(slice.right.below - slice.left.below);
    const auto room = [&](double end) {  // Values may crowd towards zero.
      return spacing_of_a_move * std::min((needed.high - needed.low) / count, std::abs(end));
    };
    const Band wider{past.low - room(past.low), past.high + room(past.high)};
    const bool is_bounded = std::isfinite(wider.high - wider.low);
    Border below = slice.left;
    Border above = slice.right;
    if (is_bounded && needed.low < below.at) {
      below = below.below == 0 ? Border{wider.low, 0} : counter.border_at(wider.low);
    }
    if (is_bounded && needed.high > above.at) {
      above = counter.border_at(wider.high, Zeros::negative);
    }
    const bool has_same_count = below.below == slice.left.below && above.below == slice.right.below;
    if ((is_bounded && has_same_count) || attempt == most_attempts) {
      slice.is_proven = is_bounded && has_same_count;
      slice.left.at = slice.is_proven ? below.at : slice.left.at;
      slice.right.at = slice.is_proven ? above.at : slice.right.at;
      slice.blurred_within = run->blurred_within({left.at, right.at});
      run->fill(slice, {slice.left.below == 0 ? -infinity : slice.left.at, slice.right.at}, pencil);
      return slice;
    }
    // A value lies just outside, has taken the place of one that was missed, or has no bound.
    slice.left = below.below < slice.left.below ? below : slice.left;
    slice.right = above.below > slice.right.below ? above : slice.right;
    request.certify = attempt > 1;
    request.tol = request.demand().tol / tightening;
    ++request.seed;
    most_passes.reset();
  }
}

#define INSTANTIATE(T)                                                               \
  template Slice<T> solve_slice(Pencil<T>&, Request<T>, Counter<T>&, Border, Border, \
                                std::optional<Index>);
EIGENSCAPE_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace eigenscape::detail
