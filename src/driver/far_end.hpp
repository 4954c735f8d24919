#pragma once

#include "driver/deflation.hpp"
#include "driver/search.hpp"

namespace eigenscape::detail {

/// Finds outliers at the unwanted end of the spectrum, whose rounding hides the wanted values, and
/// sets them aside.
template <Scalar T>
class FarEnd {
 public:
  FarEnd(const Target<T>& target, Deflation<T>& deflation, const std::uint64_t& seed,
         Budget& budget)
      : target_(target), deflation_(deflation), seed_(seed), budget_(budget) {}

  /// At least how many stand clear of the bulk, and of wanted values of this size. A start may lack
  /// larger wanted ones, which would spoil the vectors that are set aside.
  [[nodiscard]] Index count_outliers(const Measured<T>& rest, double wanted) const {
    const std::vector<double> values = sample_spectrum(rest, seed_, budget_);
    const double side = target_.which == Which::largest ? -1 : 1;
    const double wanted_end = std::max(-side * values.front(), -side * values.back());
    const double least = std::max({outlier_over_bulk * bulk_of(values), wanted, wanted_end,
                                   radius_of(values) / deflation_.range, rest.noise / rest.scale});
    const Index count =
        std::ranges::count_if(values, [&](double value) { return side * value > least; });
    return deflation_.unwanted.cols + count <= most_outliers ? count : 0;
  }

  /// Solves for up to `most` values there. Returns whether any was large enough to set aside.
  bool set_aside(Index most) {
    const Space<T>& space = deflation_.space();
    const Index room = space.size - target_.k - deflation_.unwanted.cols;
    if (room < 1 || target_.is_one_sided()) {
      return false;
    }
    Problem<T> far =
        deflation_.pose(deflation_.rest_with(0), std::min(room, most),
                        target_.which == Which::largest ? Which::smallest : Which::largest);
    const RitzPairs<T> pairs = search<T>(far, {.seed = seed_, .certify = false}).pairs;
    const Index count = count_dominant(far, pairs, deflation_.range);
    if (count == 0 || pairs.values[count - 1] <= 0 || budget_.has_ended()) {
      return false;
    }
    const Finding least = deflation_.findings(far, pairs).pairs[count - 1];
    bound_ = std::max(bound_, least.residual + least.floor - std::abs(least.value));
    rank_ = std::max(rank_, -std::abs(least.value));
    const Tall<T> all =
        deflation_.locked_and(deflation_.purified(far, pairs.vectors.columns(0, count)));
    deflation_.unwanted =
        space.side_by_side(deflation_.unwanted, all.columns(deflation_.locked.cols, count));
    return true;
  }

  /// The next value after the wanted ones may be one that was set aside.
  void allow_for_those_aside(Judgement<T>& judgement) const {
    judgement.estimate = std::max(judgement.estimate, rank_);
    judgement.bound = std::max(judgement.bound, bound_);
  }

 private:
  /// Each vector that is set aside makes every product dearer.
  static constexpr Index most_outliers = 64;
  /// Taking out a nearer value would gain little more than a digit.
  static constexpr double outlier_over_bulk = 30;

  const Target<T>& target_;
  Deflation<T>& deflation_;
  const std::uint64_t& seed_;
  Budget& budget_;
  double rank_ = -infinity;   ///< The best among those set aside,
  double bound_ = -infinity;  ///< and the most that it can be.
};

}  // namespace eigenscape::detail
