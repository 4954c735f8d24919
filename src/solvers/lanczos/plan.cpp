#include "solvers/lanczos/plan.hpp"

#include "core/host_memory.hpp"

namespace eigenscape::detail {

Index default_width(Index k, const Hints& hints, bool proves) {
  using namespace tuning;
  if (hints.width == 1 || hints.is_streamed) {
    return hints.width;
  }
  // A second vector saves few steps, and is only free where a pass waits for a dense matrix.
  if (k == 1 && hints.order == Order::row_major) {
    return 1;
  }
  if (k <=
      (hints.waits_for_arithmetic ? most_pairs_when_narrow_and_dense : most_pairs_when_narrow)) {
    return !proves ? narrow_width : hints.order == Order::row_major ? usual_width : proving_width;
  }
  return k < pairs_for_full_width     ? std::min(usual_width, hints.width)
         : k < pairs_for_double_width ? hints.width
                                      : 2 * hints.width;
}

Index affordable_vectors(Index wanted, double bytes) {
  using namespace tuning;
  if (static_cast<double>(wanted) * bytes <= bytes_always_spared) {
    return wanted;
  }
  const double room =
      std::min(most_bytes_of_a_long_basis, installed_bytes() * share_for_a_long_basis);
  return std::min(wanted, static_cast<Index>(room / bytes));
}

LanczosPlan plan_lanczos(Index n, Index k, Index locked, Index width, const Hints& hints,
                         const CostModel& costs) {
  using namespace tuning;
  const auto rows = static_cast<double>(n);
  const bool operator_dominates =
      std::isfinite(hints.cost) && hints.cost > dominant_cost_per_row * rows;
  const Index affordable = affordable_basis(k) - blocks_of_workspace * width - locked;
  const Index usual = operator_dominates ? std::max(least_large_basis, large_basis(k))
                                         : std::min(usual_basis(k), affordable);
  const Index wanted =
      hints.is_streamed ? std::max(usual, k + streamed_steps_per_restart * width) : usual;
  const double waits = round_trips_per_step * costs.round_trip;
  const auto size = static_cast<double>(wanted);
  const bool is_small =
      !hints.is_streamed &&
      hints.cost + rows * size + waits < columns_worth_a_step * costs.eigensystem(wanted) / size;
  const Index capacity =
      std::min(is_small ? std::min(wanted, small_basis(k)) : wanted, n - locked - width);
  if (capacity < k + least_steps_per_restart * width) {
    return {.width = width};
  }
  // The basis is half full on average.
  const Index sweeps = sweeps_per_locked * locked + sweeps_per_column * width;
  const double skipping = waits + rows * static_cast<double>(2 * sweeps + capacity) / 2;
  const double orthogonalising = skipping + rows * static_cast<double>(capacity);
  const double pass = !std::isfinite(hints.cost)
                          ? unknown_pass_over_orthogonalising * orthogonalising
                      : hints.is_streamed ? disk_slowdown * hints.cost
                                          : hints.cost;
  return {width,
          capacity,
          orthogonalising / pass,
          skipping / pass,
          orthogonalising + pass,
          operator_dominates && hints.is_accurate,
          capacity};
}

}  // namespace eigenscape::detail
