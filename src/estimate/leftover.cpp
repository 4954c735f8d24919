#include "estimate/leftover.hpp"

namespace eigenscape::detail {
namespace {

constexpr int sign_flips = 3;
constexpr CgLimits rough_projection{0.03, 20};
/// The top value of noise varies by a share of about 0.4/n^⅔ (Tracy and Widom). This is four and a
/// half times that.
constexpr double wobble = 1.85;
/// No margin is narrower than the error of the rough solves.
constexpr double least_margin = 0.05;
/// The first component hides the later ones from the test, so these must be beyond doubt.
constexpr double clear_lead = 1.5;

}  // namespace

bool is_gain_beyond_noise(double before, double after, double spare, double added) {
  // The best further component takes twice its unknowns' share out of noise.
  constexpr double beyond_doubt = 4;
  return std::pow(after / before, 2) < std::min(0.5, 1 - beyond_doubt * added / spare);
}

bool has_room_to_move(const Tangent& tangent, double used, Budget& budget) {
  constexpr double deviations = 4;  // Of χ², with a degree for each added unknown.
  const double added = tangent.sizes.unknowns - used;
  const Vector before = tangent.residual();
  const Vector after = tangent.unexplained(before, rough_projection, budget);
  return (1 - dot(after, after) / dot(before, before)) * (tangent.sizes.numbers - used) >
         added + deviations * std::sqrt(2 * added);
}

Leftover find_leftover(const Tangent& tangent, Index most, std::uint64_t seed, Budget& budget) {
  const auto top_of = [&](Vector weights, Index k) -> std::optional<Eigenpairs<double>> {
    weights = tangent.evened(std::move(weights));
    const double norm = std::sqrt(dot(weights, weights));
    if (!(norm > 0) || !budget.affords(tangent.sizes.cost)) {
      return std::nullopt;
    }
    update(weights, 1 / norm, weights, 0);
    return extreme_pairs(tangent.dual(std::move(weights)), tangent.sizes.dual, k,
                         {.tol = 0.03, .seed = seed}, budget);
  };
  // A ridge, or a descent that has stopped early, leaves some of the residual within reach of J.
  const Vector residual = tangent.unexplained(tangent.residual(), rough_projection, budget);
  const auto top = top_of(residual, most);
  if (!top) {
    return {};
  }
  Leftover found{0, {top->vectors.data(), top->vectors.data() + tangent.sizes.dual}};
  const double side = tangent.sizes.side;
  const double margin = 1 + std::max(least_margin, wobble / std::cbrt(side * side));
  double sum = 0;
  double chance = 0;
  for (int flip = 0; flip < sign_flips; ++flip) {
    const Vector signs = tangent.draws({{seed, Stream::error_bar}, flip});
    const auto null = top_of(
        tangent.unexplained(with_random_signs(residual, signs), rough_projection, budget), 1);
    if (!null) {
      return found;
    }
    chance = (sum += null->values[0]) / (flip + 1);
    if (top->values[0] > clear_lead * margin * chance) {
      break;
    }
  }
  if (top->values[0] > margin * chance) {
    found.count = 1 + std::count_if(top->values.begin() + 1, top->values.end(), [&](double value) {
                    return value > clear_lead * margin * chance;
                  });
  }
  return found;
}

}  // namespace eigenscape::detail
