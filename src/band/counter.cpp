#include "band/counter.hpp"

#include "core/text.hpp"
#include "transforms/inverter.hpp"

namespace eigenscape::detail {
namespace {

/// Each try for a shift beyond the spectrum goes this many times further.
constexpr double stride = 16;
/// Gershgorin's bound may be reached.
constexpr double past_reach = 1.01;
/// Shares of the reach at which no eigenvalue is likely to lie.
constexpr std::array odd_shares{-0.3819660113, 0.0073205081};

}  // namespace

template <Scalar T>
Counter<T>::Counter(Pencil<T>& pencil) : pencil_(pencil) {
  const std::vector<double> rows = pencil.matrix_row_sizes();
  const std::vector<double> masses = pencil.mass_row_sizes();
  for (std::size_t i = 0; i < rows.size(); ++i) {
    reach_ = std::max(reach_, masses[i] > 0 ? past_reach * rows[i] / masses[i] : 0);
  }
  reach_ = reach_ > 0 ? reach_ : 1;
  limit_ = reach_ / (pencil.has_singular_mass() ? std::sqrt(least_share) : rounding_floor<double>);
}

template <Scalar T>
Index Counter<T>::negatives_at(double shift, Zeros zeros) {
  Budget& budget = pencil_.budget();
  budget.check();
  const Elimination& plan = affordable_plan(pencil_, "Ask for an end of the spectrum instead.");
  const std::optional<Inertia> inertia =
      inertia_of(pencil_.shifted_entries(shift), plan, zeros, share_, [&] { budget.check(); });
  if (!inertia) {
    refuse("the factors at ", digits(shift * pencil_.unit(), 6),
           " are too inexact to count by. Check that the entries are of a sane size.");
  }
  ++factorisations_;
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
        least = std::min(least, negatives_at(shift, Zeros::negative) -
                                    negatives_at(shift, Zeros::positive));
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

template <Scalar T>
Border Counter<T>::approach(double end, double start, Index count, Zeros zeros) {
  for (double shift = start; shift / end > 0 && shift / end < 1;) {
    if (const Border border = border_at(shift, zeros); border.below == count) {
      return border;
    }
    const double further = std::max(stride * std::abs(shift), reach_);
    shift = pencil_.has_singular_mass() ? end : std::copysign(further, end);
  }
  return border_at(end, zeros);
}

template <Scalar T>
std::pair<Border, Border> Counter<T>::ends_of(Band band) {
  const double low = std::clamp(band.low / pencil_.unit(), -limit_, limit_);
  const double high = std::clamp(band.high / pencil_.unit(), -limit_, limit_);
  const Border top = approach(high, reach_, pencil_.space().size, Zeros::negative);
  // Most matrices are semidefinite, and a border near zero is a better one to slice from.
  const bool is_far_below = top.at > 0 && low < -top.at;
  const double start = is_far_below ? -std::min(top.at, reach_) / (stride * stride) : -reach_;
  if (low > top.at) {
    return {top, top};
  }
  const Border bottom = approach(low, start, 0, Zeros::positive);
  return {bottom, {std::max(top.at, bottom.at), std::max(top.below, bottom.below)}};
}

#define INSTANTIATE(T) template class Counter<T>;
EIGENSCAPE_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace eigenscape::detail
