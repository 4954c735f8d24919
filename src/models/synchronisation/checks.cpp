#include "models/synchronisation/checks.hpp"

#include <numbers>

#include "core/text.hpp"
#include "models/synchronisation/frames.hpp"

namespace eigenscape::detail {
namespace {

/// In RᵀR. A rotation that is typed with two decimals stays within it.
constexpr double most_distortion = 0.05;
/// Costs of such numbers cannot overflow.
constexpr double largest_number = 1e50;
constexpr double heaviest_weight = 1e150;
/// Doubles hold the sum of two such whole numbers.
constexpr double largest_whole = 0x1p52;

template <class... Parts>
[[noreturn]] void refuse_edge(Index e, const Parts&... parts) {
  refuse("edge ", e, " (counted from 0)", parts...);
}

void check_shapes(const Edges& edges, Group group, const SynchronisationOptions& model) {
  const Index m = std::ssize(edges.first);
  const Index width = edges.relative.cols;
  for (const auto& [name, count] :
       {std::pair("relative", edges.relative.rows),
        std::pair("weights", edges.weights.cols > 0 ? edges.weights.rows : m),
        std::pair("trusted", model.trusted.empty() ? m : std::ssize(model.trusted))}) {
    if (count != m) {
      refuse(name, " has ", count, " entries for ", m, " edges. Give one each.");
    }
  }
  if (group == Group::permutation ? width < 1
      : group == Group::cyclic    ? width != 1
                                  : dimension_of(group, width) == 0) {
    refuse("each edge has ", width, " numbers. Give it ",
           group == Group::rotation      ? "a 2 x 2 or 3 x 3 rotation"
           : group == Group::pose        ? "a homogeneous 3 x 3 or 4 x 4 pose"
           : group == Group::permutation ? "a permutation"
                                         : "one",
           ".");
  }
  if (edges.weights.cols > (group == Group::pose ? 2 : 1)) {
    refuse("each edge has ", edges.weights.cols,
           " weights. Give it one; a pose may have two, for its rotation and its translation.");
  }
  if (model.modulus.has_value() != (group == Group::cyclic)) {
    refuse(model.modulus ? "only the cyclic group has a modulus. Leave it out."
                         : "the cyclic group needs a modulus. Give the number of shifts.");
  }
  if (const Index n = model.modulus.value_or(1); n < 1 || static_cast<double>(n) > largest_whole) {
    refuse("modulus is ", n, ". Choose it from 1 to 2^52.");
  }
  if (!model.trusted.empty() && is_discrete(group)) {
    refuse(
        "the votes of a discrete group drop no edge, so none can be trusted. Give those edges "
        "larger weights.");
  }
}

void check_motion(const Edges& edges, Index e, Group group) {
  const Index d = dimension_of(group, edges.relative.cols);
  const Index side = group == Group::pose ? d + 1 : d;
  Frame R{};
  for (Index a = 0; a < side; ++a) {
    for (Index b = 0; b < side; ++b) {
      const double entry = edges.relative(e, a * side + b);
      if (a == d && std::abs(entry - (b == d ? 1 : 0)) > 1e-6) {
        refuse_edge(e, " has ", entry, " in its last row, which in a pose is 0 ... 0 1. ",
                    "Put the translation in the last column.");
      }
      R[b][a] = a < d && b < d ? entry : 0;
    }
  }
  if (const double distortion = distortion_of(std::span(R).first(d), d);
      distortion > most_distortion) {
    refuse_edge(e, " is no rotation: its rows are off orthonormal by ", digits(distortion, 2),
                ". Remove any scale, or take the nearest rotation.");
  }
  if (determinant(R, d) < 0) {
    refuse_edge(e, " is a reflection, and no rotation. Give all frames the same handedness.");
  }
}

void check_permutation(const Edges& edges, Index e) {
  const Index k = edges.relative.cols;
  std::vector<bool> is_taken(k);
  for (Index a = 0; a < k; ++a) {
    const auto image = static_cast<Index>(edges.relative(e, a));
    if (image < 0 || image >= k || is_taken[image]) {
      refuse_edge(e, " is no permutation: it has ", image, image < 0 || image >= k ? "" : " twice",
                  ". List each of 0 to ", k - 1, " once.");
    }
    is_taken[image] = true;
  }
}

}  // namespace

void check_edges(const Edges& edges, Group group, const SynchronisationOptions& model,
                 FitJob& job) {
  check_shapes(edges, group, model);
  if (!model.trusted.empty() && !model.robust) {
    job.notice("without robust, every edge is trusted");
  }
  if (model.robust && !job.options().refine) {
    job.notice("without refining, no edge is dropped");
  }
  double largest = 0;
  for (Index e = 0; e < edges.relative.rows; ++e) {
    for (Index c = 0; c < edges.weights.cols; ++c) {
      if (const double w = edges.weights(e, c); !(w >= 0 && w <= heaviest_weight)) {
        refuse_edge(e, " has the weight ", w, ". Pass weights from 0 to 1e150.");
      }
    }
    for (Index at = 0; at < edges.relative.cols; ++at) {
      const double value = edges.relative(e, at);
      largest = std::max(largest, std::abs(value));
      if (!(std::abs(value) <= largest_number)) {
        refuse_edge(e, " measures ", value, ". Pass finite numbers, up to 1e50.");
      }
      if (is_discrete(group) && (value != std::round(value) || largest > largest_whole)) {
        refuse_edge(e, " measures ", value, ". In this group, pass whole numbers up to 2^52.");
      }
    }
    if (group == Group::rotation || group == Group::pose) {
      check_motion(edges, e, group);
    } else if (group == Group::permutation) {
      check_permutation(edges, e);
    }
  }
  if (group == Group::angle && largest > 6 * std::numbers::pi) {
    job.notice(text("the angles reach ", digits(largest, 3), ", and are taken as radians"));
  }
}

}  // namespace eigenscape::detail
