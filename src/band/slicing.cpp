#include "band/methods.hpp"
#include "band/slice.hpp"
#include "core/text.hpp"
#include "driver/methods.hpp"
#include "eigenscape/runtime.hpp"

namespace eigenscape::detail {
namespace {

/// A slice of c values spends about this cost times c² for each row on its basis. That is weighed
/// against its two factorisations, within these counts.
constexpr double basis_cost = 8;
constexpr double least_capacity = 32;
constexpr double greatest_capacity = 160;
/// A slice may hold this many times its share, before another count is worth while.
constexpr double overfill = 1.4;
/// Up to this size, the direct method finds most of a spectrum faster than slices do.
constexpr Index largest_unsliced = 1500;
/// Cuts in a row that part no values, before those are taken for one cluster.
constexpr int most_futile_cuts = 6;
/// Keeps a cut off the round numbers on which eigenvalues often lie.
constexpr double odd_factor = 0.9876543;
/// Between ends of this ratio, values are likelier to be even in their logarithms.
constexpr double graded_ratio = 1e3;
/// With a good shift, a slice needs no more passes than these, and these for each value.
constexpr Index usual_slice_passes = 100;
constexpr Index usual_slice_passes_per_value = 3;
/// Each closer look at zero gains at least a digit, so these span any usual spectrum.
constexpr int most_zooms = 200;
constexpr double zoom_margin = 4 * odd_factor;
/// Balancing may make the move of a row so many times its share.
constexpr double most_moves_outside = 16;

/// Goes up through the band. The borders that are known ahead form a stack.
template <class T>
class Slicing {
 public:
  Slicing(Pencil<T>& pencil, const Request<T>& request, BandPairs<T>& found)
      : pencil_(pencil), request_(request), counter_(pencil), found_(found) {}

  void run(Band band) {
    const auto [low, high] = counter_.ends_of(band);
    wanted_ = {low.below, high.below};
    prepare();
    left_ = low;
    ahead_ = {high};
    found_.below = low.below == 0 ? -infinity : low.at;
    found_.above = high.at;
    bool is_proven = true;
    while (next() < wanted_.last) {
      const Border right = ahead_.back();
      if (right.below <= next()) {
        left_ = right.at > left_.at ? Border{right.at, next()} : left_;
        ahead_.pop_back();
      } else if (!cut(right)) {
        const Index count = right.below - left_.below;
        const Index passes =
            patience_ * (usual_slice_passes + usual_slice_passes_per_value * count);
        const Slice<T> slice = solve_slice(pencil_, request_, counter_, left_, right, passes);
        if (slice.was_too_slow) {
          patience_ *= count >= slow_count_ ? 2 : 1;
          slow_count_ = count;
          futile_cuts_ = 0;
        } else if (!zoom(slice)) {
          is_proven = is_proven && slice.is_proven;
          keep(slice);
        }
      }
    }
    found_.is_proven = is_proven && !pencil_.lacks_root() && !has_strays({low.at, high.at});
    found_.above = high.below == pencil_.space().size ? infinity : found_.above;
    found_.remark = text(", in ", slices_, slices_ == 1 ? " slice" : " slices");
  }

 private:
  [[nodiscard]] Index next() const { return wanted_.first + std::ssize(found_.modes); }

  /// Whether the count has needed a value from further outside than its move explains.
  [[nodiscard]] bool has_strays(Band band) const {
    const auto is_stray = [&](Index i) {
      const Mode& mode = found_.modes[i];
      const double outside = std::max(band.low - mode.value, mode.value - band.high) -
                             Counter<T>::leeway * std::abs(mode.value);
      if (outside <= mode.spread) {
        return false;
      }
      const double size =
          pencil_.weighted_squares(found_.vectors.columns(i, 1), pencil_.matrix_row_sizes())[0];
      return outside > most_moves_outside * (mode.spread + counter_.share() * size);
    };
    return !found_.modes.empty() && (is_stray(0) || is_stray(std::ssize(found_.modes) - 1));
  }

  void prepare() {
    const Index count = found_.count.emplace(wanted_.size());
    const Index n = pencil_.space().size;
    const auto rows = static_cast<double>(n);
    require_memory(2 * rows * static_cast<double>(count) * sizeof(T),
                   text("the band holds ", count, " eigenvalues, and finding their vectors"),
                   "Ask for a narrower band at a time, or only for the count.");
    found_.vectors = pencil_.plain_space().allocate(count);
    if (!request_.max_products) {
      pencil_.budget().reserve(default_budget(n, count));
    }
    const double best = std::sqrt(2 * pencil_.plan().fill().cost() / (basis_cost * rows));
    capacity_ = n <= largest_unsliced && wants_most_of_space(n, count)
                    ? rows
                    : std::clamp(best, least_capacity, greatest_capacity);
  }

  /// Puts a nearer border ahead, if the slice is too full or has been slow.
  bool cut(Border right) {
    const Index count = right.below - left_.below;
    const double low = left_.at;
    const double high = right.at;
    const double at = place_of_cut(low, high, count);
    if ((static_cast<double>(count) <= overfill * capacity_ && count < slow_count_) ||
        futile_cuts_ == most_futile_cuts || !(low < at && at < high)) {
      return false;
    }
    const Border border = ahead_.emplace_back(counter_.border_at(at));
    const bool has_parted = border.below > left_.below && border.below < right.below;
    futile_cuts_ = has_parted ? 0 : futile_cuts_ + 1;
    return true;
  }

  [[nodiscard]] double place_of_cut(double low, double high, Index count) const {
    const auto [near, far] = std::minmax({std::abs(low), std::abs(high)});
    const bool touches_zero = low <= 0 && high >= 0;
    if (far > graded_ratio * near && (!touches_zero || count >= slow_count_)) {
      const double middle = std::sqrt(near) * std::sqrt(far);
      return std::copysign(touches_zero ? std::max(middle, far / graded_ratio) : middle,
                           low + high) *
             odd_factor;
    }
    // A cut that has parted nothing is followed by one in the middle.
    const double slices = futile_cuts_ > 0 ? 2 : std::round(static_cast<double>(count) / capacity_);
    return low + odd_factor * (high - low) / std::max(2.0, slices);
  }

  /// Gives values that have lost digits to the shift a slice of their own, around zero if it can.
  bool zoom(const Slice<T>& slice) {
    const double reach = zoom_margin * slice.blurred_within;
    const Band ends{left_.at, ahead_.back().at};
    const bool holds_zero = ends.low <= 0 && ends.high >= 0;
    const auto is_inside = [&](double at) { return ends.low < at && at < ends.high; };
    if (reach == 0 || !(holds_zero || is_inside(reach) || is_inside(-reach)) ||
        ++zooms_ > most_zooms) {
      return false;
    }
    if (holds_zero || is_inside(reach)) {
      ahead_.push_back(counter_.border_at(reach));
    }
    if (is_inside(-reach)) {
      ahead_.push_back(counter_.border_at(-reach));
    } else if (holds_zero) {
      left_ = counter_.border_at(-reach);
    }
    return true;
  }

  /// Takes those of its pairs that are wanted and new.
  void keep(const Slice<T>& slice) {
    const Range own{next() - slice.left.below,
                    std::min(wanted_.last, slice.right.below) - slice.left.below};
    if (found_.modes.empty() && slice.left.below > 0) {
      const Mode* under = own.first > 0 ? &slice.modes[own.first - 1] : nullptr;
      found_.below = under ? under->value + under->error : std::min(found_.below, slice.left.at);
    }
    if (slice.right.below >= wanted_.last) {
      const Mode* over = own.last < std::ssize(slice.modes) ? &slice.modes[own.last] : nullptr;
      found_.above = over ? over->value - over->error : std::max(found_.above, slice.right.at);
    }
    const Index kept = std::ssize(found_.modes);
    const Block<T> X = found_.vectors.columns(kept, own.size());
    pencil_.space().backend->copy(X, slice.vectors.columns(own.first, own.size()));
    found_.modes.insert(found_.modes.end(), slice.modes.begin() + own.first,
                        slice.modes.begin() + own.last);
    if (kept > 0) {
      make_orthogonal(X, kept);
    }
    pencil_.budget().count_as_converged(std::ssize(found_.modes));
    left_ = slice.right;
    patience_ = 1;
    slow_count_ = std::numeric_limits<Index>::max();
    futile_cuts_ = 0;
    ++slices_;
  }

  /// What goes from a vector is its own error, or the other's, which its bound must then take on.
  void make_orthogonal(Block<T> X, Index kept) {
    const Space<T>& space = pencil_.weighted_space();
    const Block<T> earlier = found_.vectors.columns(0, kept);
    const std::vector<double> removed = column_norms(project_out<T>(space, earlier, X));
    for (Index j = 0; j < X.cols; ++j) {
      found_.modes[kept + j].tilt += 2 * removed[j];
    }
    if (std::ranges::max(removed) > std::sqrt(epsilon<T>)) {
      RandomColumns random = pencil_.random();
      orthonormalise<T>(space, earlier, X, epsilon<T>, random);
    }
  }

  Pencil<T>& pencil_;
  const Request<T>& request_;
  Counter<T> counter_;
  BandPairs<T>& found_;
  Range wanted_;  ///< Their places in the whole spectrum.
  Border left_;
  std::vector<Border> ahead_;
  double capacity_ = 0;
  Index patience_ = 1;
  Index slow_count_ = std::numeric_limits<Index>::max();  ///< Of the last slice that was too slow.
  int futile_cuts_ = 0;
  int zooms_ = 0;
  Index slices_ = 0;
};

}  // namespace

template <Scalar T>
BandPairs<T> band_by_slices(Pencil<T>& pencil, const Request<T>& request, Band band) {
  BandPairs<T> found{.method = "slicing"};
  try {
    Slicing<T>(pencil, request, found).run(band);
  } catch (const Interruption&) {  // NOLINT(bugprone-empty-catch): the budget has the status.
  }
  return found;
}

#define INSTANTIATE(T) template BandPairs<T> band_by_slices(Pencil<T>&, const Request<T>&, Band);
EIGENSCAPE_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace eigenscape::detail
