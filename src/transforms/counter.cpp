#include "transforms/counter.hpp"

#include "core/text.hpp"
#include "transforms/inverter.hpp"

namespace eigenscape::detail {
namespace {

/// Each try for a shift beyond the spectrum goes this many times further.
constexpr double stride = 16;
/// Gershgorin's bound may be reached.
constexpr double past_reach = 1.01;
/// About the least that any factors' error allows.
constexpr double finest_share = 4 * epsilon<double>;
/// More than the ratio of any two neighbouring modes of a beam.
constexpr double clear_over_usual = 100;
/// What had to go from a singular mass shows how both matrices were rounded.
constexpr double share_over_root_error = 30;
/// Shares of the reach at which no eigenvalue is likely to lie.
constexpr std::array odd_shares{-0.3819660113, 0.0073205081};

}  // namespace

template <Scalar T>
Counter<T>::Counter(Pencil<T>& pencil)
    : pencil_(pencil), share_(std::max(usual_share, share_over_root_error * pencil.root_error())) {
  const std::vector<double> rows = pencil.matrix_row_sizes();
  const std::vector<double> masses = pencil.mass_row_sizes();
  for (std::size_t i = 0; i < rows.size(); ++i) {
    reach_ = std::max(reach_, masses[i] > 0 ? past_reach * rows[i] / masses[i] : 0);
  }
  reach_ = reach_ > 0 ? reach_ : 1;
  limit_ = reach_ / (pencil.has_singular_mass() ? std::sqrt(usual_share) : rounding_floor<double>);
}

template <Scalar T>
Index Counter<T>::negatives_at(double shift, Zeros zeros) {
  Budget& budget = pencil_.budget();
  budget.check();
  const Elimination& plan = affordable_plan(pencil_, "Ask for an end of the spectrum instead.");
  const std::optional<Inertia> inertia =
      inertia_of(pencil_.shifted_entries(shift), plan, zeros, share_, budget.as_poll());
  if (!inertia) {
    refuse("the factors at ", digits(shift * pencil_.unit(), 6),
           " are too inexact to count by. Check that the entries are of a sane size.");
  }
  share_ = inertia->share;
  budget.note_step(0, infinity, true);
  return inertia->negatives;
}

/// A null vector of both matrices, such as an unknown that no element uses, is zero at every shift.
template <Scalar T>
Index Counter<T>::common_nullity() {
  if (!nullity_) {
    Index least = pencil_.has_singular_mass() ? pencil_.space().size : 0;
    for (const double share : odd_shares) {
      if (const double shift = share * reach_; least > 0) {
        least = std::min(
            least, negatives_at(shift, Zeros::negative) - negatives_at(shift, Zeros::positive));
      }
    }
    nullity_ = least;
  }
  return *nullity_;
}

template <Scalar T>
Border Counter<T>::border_at(double shift, Zeros zeros) {
  return {shift, negatives_at(shift, zeros) - (zeros == Zeros::negative ? common_nullity() : 0)};
}

/// In a stiff model, the usual move may take in values that lie well outside.
template <Scalar T>
Border Counter<T>::checked_end(double end, Zeros zeros, double size) {
  const bool is_high = zeros == Zeros::negative;
  Border border = border_at(end, zeros);
  const auto lie_within = [&](double step) {
    const auto certain = [&] {
      return is_high ? border_at(end + step).below : border_at(end - step, Zeros::negative).below;
    };
    return share_ * reach_ <= step ||
           (is_high ? border.below <= certain() : border.below >= certain());
  };
  if (end == 0 || lie_within(leeway * std::abs(end))) {
    return border;
  }
  const Border generous = border;
  const double usual = share_;
  share_ = std::max(finest_share, share_over_root_error * pencil_.root_error());
  border = border_at(end, zeros);
  if (lie_within(leeway * size)) {
    return border;
  }
  // Values that rounding has split, such as a null space, lie on the end if they stand clear.
  share_ = std::min(clear_over_usual * usual, clear_over_usual * 4 * epsilon<float>);
  const bool stand_clear = border_at(end, zeros).below == generous.below;
  share_ = usual;
  if (!stand_clear) {
    refuse("rounding hides on which side of the band's ", is_high ? "high" : "low",
           " end an eigenvalue lies, as the matrix is far stiffer than that value. Widen the band, "
           "or use a coarser mesh.");
  }
  return generous;
}

template <Scalar T>
Border Counter<T>::border_of_end(double end, Zeros zeros, double size) {
  const double outwards = zeros == Zeros::negative ? 1 : -1;
  if (std::abs(end) > stride * reach_ && pencil_.has_singular_mass()) {
    // The move makes the infinite values of constraints finite, at the end that it leads away from.
    return border_at(end, zeros == Zeros::positive ? Zeros::negative : Zeros::positive);
  }
  // A border that is just beyond the spectrum is a better one to slice from.
  const Index beyond = outwards > 0 ? pencil_.space().size : 0;
  for (double far = reach_; far < outwards * end && !pencil_.has_singular_mass(); far *= stride) {
    if (const Border border = border_at(outwards * far, zeros); border.below == beyond) {
      return border;
    }
  }
  return checked_end(end, zeros, size);
}

template <Scalar T>
std::pair<Border, Border> Counter<T>::ends_of(Band band) {
  const double low = std::clamp(band.low / pencil_.unit(), -limit_, limit_);
  const double high = std::clamp(band.high / pencil_.unit(), -limit_, limit_);
  const auto size_of = [&](double end) { return std::abs(end) < limit_ ? std::abs(end) : 0; };
  const double size = std::max(size_of(low), size_of(high));
  const Border top = border_of_end(high, Zeros::negative, size);
  if (low > top.at && top.at < high) {
    return {top, top};
  }
  // Most matrices are semidefinite, so a far low end may as well lie just below zero.
  double nearer = top.at > 0 ? -std::min(top.at, reach_) / (stride * stride)
                             : stride * (top.at - usual_share * reach_);
  std::optional<Border> tried;
  if (low < -std::abs(top.at) && low < nearer && (top.at > 0 || pencil_.has_singular_mass())) {
    tried = border_at(nearer);
  }
  Border bottom = tried && tried->below == 0 ? *tried : border_of_end(low, Zeros::positive, size);
  while (tried && tried->below > bottom.below && pencil_.has_singular_mass() &&
         (nearer *= stride) > low) {
    tried = border_at(nearer);
  }
  bottom = tried && tried->below == bottom.below ? *tried : bottom;
  return {bottom, {std::max(top.at, bottom.at), std::max(top.below, bottom.below)}};
}

#define INSTANTIATE(T) template class Counter<T>;
EIGENSCAPE_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace eigenscape::detail
