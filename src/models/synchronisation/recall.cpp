// Which dropped edges come back.
#include "models/synchronisation/innovation.hpp"
#include "models/synchronisation/robust.hpp"

namespace eigenscape::detail {
namespace {

/// Edges come back in turns, the likeliest first: up to this multiple of the least innovation, or
/// this share of the gate.
constexpr double next_likeliest = 4;
constexpr double surely_true = 0.1;
/// That gate, in seen scales. Without stated weights, each false edge that passes would widen it.
constexpr double stated_gate = 2;
constexpr double seen_gate = 0.25;
/// Past the gate, so many edges are tried. One that they bring into line must have been this many
/// scales off; and since a single number may fit by chance, an angle needs several.
constexpr Index most_trials = 3;
constexpr double far_beyond = 10;
constexpr Index seconders_of_an_angle = 8;
constexpr int most_recalls = 2;

}  // namespace

/// A true closure that is dear to meet brings others into line with it, and a false one does not.
bool FalseEdges::recall_if_seconded(Index link, std::vector<bool>& is_dropped, Newton& newton,
                                    Stack& X, Refinement& progress) {
  recalls_[link] = most_recalls;
  is_dropped[link] = false;
  Stack Y = X;
  move_to_suit(is_dropped, newton, Y, progress);
  const Vector before = cost_.residuals(X);
  const Vector after = cost_.residuals(Y);
  Index seconders = 0;
  for (std::size_t other = 0; other < after.size(); ++other) {
    const bool was_far = is_dropped[other] && before[other] > far_beyond * scale_;
    seconders += was_far && after[other] <= dropped_beyond * scale_ ? 1 : 0;
  }
  const bool is_seconded = seconders >= (freedom_ > 1 ? 1 : seconders_of_an_angle);
  is_dropped[link] = !is_seconded;
  if (is_seconded) {
    X = std::move(Y);
  }
  keep_only(is_dropped, X);
  return is_seconded;
}

bool FalseEdges::recall(std::vector<bool>& is_dropped, Newton& newton, Stack& X,
                        Refinement& progress, std::uint64_t seed) {
  std::vector<Index> links;
  for (Index link = 0; link < std::ssize(is_dropped); ++link) {
    if (is_dropped[link] && recalls_[link] < most_recalls) {
      links.push_back(link);
    }
  }
  if (links.empty()) {
    return false;
  }
  Vector rises = innovations(cost_, newton, X, links, seed);
  const double least = std::ranges::min(rises);
  // A loose graph lets false edges in cheaply too, so the gate is as narrow as the noise allows.
  const std::optional<double> seen = seen_scale(cost_.residuals(X));
  const double gate = std::min(dropped_beyond * scale_,
                               (stated_scale_ ? stated_gate : seen_gate) * seen.value_or(infinity));
  const double limit = std::min(gate, std::max(next_likeliest * least, surely_true * gate));
  for (std::size_t at = 0; at < links.size(); ++at) {
    if (rises[at] <= limit) {
      is_dropped[links[at]] = false;
      ++recalls_[links[at]];
    }
  }
  if (least <= limit) {
    move_to_suit(is_dropped, newton, X, progress);
    return true;
  }
  for (Index trial = 0; trial < most_trials; ++trial) {
    const auto next = std::ranges::min_element(rises);
    if (std::exchange(*next, infinity) >
        dropped_beyond * stated_scale_.value_or(widest_tails * scale_)) {
      break;
    }
    if (recall_if_seconded(links[next - rises.begin()], is_dropped, newton, X, progress)) {
      return true;
    }
  }
  return false;
}

}  // namespace eigenscape::detail
