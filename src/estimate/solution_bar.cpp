#include "estimate/solution_bar.hpp"

namespace eigenscape::detail {
namespace {

/// An error that lies along few directions varies much from one replica to the next, so there are
/// more of them, until they have shown this many directions together.
constexpr Index fewest_replicas = 8;
constexpr Index most_replicas = 40;
constexpr double directions_to_see = 200;
/// The first solve is tight, so that it meets the softest directions: they hold little of a
/// residual but much of the error. The others stop once this share of their solution is left.
constexpr CgLimits first_solve{1e-5, 2000};
constexpr double share_left = 0.15;
/// Random designs stay above this, and spectrograms below.
constexpr double soft = 0.25;

}  // namespace

double fisher_quantile(double above, double below) {
  constexpr double z = 1.645;
  const double a = 2 / (9 * above);
  const double b = 2 / (9 * std::max(below, 2.0));
  const double root = std::sqrt(a * (1 - b) * (1 - b) + b * (1 - a) * (1 - a) - a * b * z * z);
  return std::pow(((1 - a) * (1 - b) + z * root) / ((1 - b) * (1 - b) - b * z * z), 3);
}

double kurtosis(const Vector& values) {
  const double mean = dot(values, values) / static_cast<double>(values.size());
  double sum = 0;
  for (const double value : values) {
    sum += std::pow(value * value / mean, 2);
  }
  return mean > 0 ? sum / static_cast<double>(values.size()) : 3;
}

std::optional<double> undone_error(const Tangent& tangent, Budget& budget) {
  constexpr CgLimits quick{1e-3, 30};
  // Noise, or an error along a direction too soft for that solve, would leave more.
  constexpr double most_left = 0.02;
  constexpr double allowance = 1.2;
  const Product H = tangent.on_steps(&Tangent::curvature);
  if (!budget.affords(2 * H.cost)) {
    return std::nullopt;
  }
  Vector scores = tangent.scores();
  const double before = dot(scores, scores);
  Vector push = tangent.back(scores);
  tangent.remove_gauge(push);
  const CgResult found = conjugate_gradients(H, std::move(push), quick, budget);
  if (!found.has_converged || !budget.affords(H.cost)) {
    return std::nullopt;
  }
  update(scores, -1, tangent.absorbed(found.x));
  return dot(scores, scores) < most_left * most_left * before
             ? std::optional(allowance * std::sqrt(tangent.inner(found.x, found.x)))
             : std::nullopt;
}

double solution_bound(const Tangent& tangent, Allowance allowance, std::uint64_t seed,
                      Budget& budget) {
  const Product H = tangent.on_steps(&Tangent::curvature);
  const double spare = tangent.sizes.numbers - tangent.sizes.unknowns;
  const Vector scores = tangent.scores();
  bool is_solved = spare > 0;
  std::optional<CgLimits> limits;
  double softest_share = 1;  // The least curvature, over that which a typical error meets.
  const auto response = [&](const Vector& weights, const Vector& more) {
    if (!is_solved || !budget.affords(H.cost)) {
      is_solved = false;
      return Vector(tangent.sizes.step);
    }
    Vector push = more.empty() ? Vector(tangent.sizes.step) : more;
    update(push, 1, tangent.back(weights));
    tangent.remove_gauge(push);
    const double squares = dot(push, push);
    CgResult found = conjugate_gradients(H, std::move(push), limits.value_or(first_solve), budget);
    if (!limits && squares > 0) {
      softest_share = found.least * std::sqrt(dot(found.x, found.x) / squares);
      limits = {std::clamp(share_left * softest_share, first_solve.residual, 0.03),
                first_solve.most_steps};
    }
    is_solved = found.has_converged;
    return std::move(found.x);
  };
  RandomColumns random{seed, Stream::error_bar};
  std::vector<Vector> errors;
  Vector noise = tangent.even_scores();
  bool has_ridge = false;
  double all_squares = 0;
  double overlaps = 0;
  double replicas = 0;
  double freedom = 1;  // The error is spread over about this many directions.
  while (std::ssize(errors) < fewest_replicas || (is_solved && std::ssize(errors) < most_replicas &&
                                                  replicas * freedom < directions_to_see)) {
    const Vector shrinkage = tangent.shrinkage({random.take(1), 0});
    has_ridge = !shrinkage.empty();
    Vector error =
        response(with_random_signs(noise, tangent.draws({random.take(1), 0})), shrinkage);
    // The fit has absorbed some of each measurement's noise: about what the replicas would.
    if (is_solved && budget.affords(H.cost)) {
      const Vector absorbed = tangent.absorbed(error);
      for (std::size_t i = 0; i < noise.size(); ++i) {
        const double squares = scores[i] * scores[i] + absorbed[i] * absorbed[i];
        noise[i] = std::sqrt((replicas * noise[i] * noise[i] + squares) / (replicas + 1));
      }
    }
    all_squares += tangent.inner(error, error);
    for (const Vector& earlier : errors) {
      overlaps += std::pow(tangent.inner(error, earlier), 2);
    }
    errors.push_back(std::move(error));
    ++replicas;
    const double ratio = all_squares * all_squares * (replicas - 1) / (2 * replicas * overlaps);
    freedom =
        std::clamp(overlaps > 0 ? ratio : infinity, 1.0, std::max(1.0, tangent.sizes.unknowns));
  }
  // What the descent has left undone is all the error of an exact fit.
  const Vector rest = has_ridge ? Vector(tangent.sizes.step) : response(scores, {});
  if (!is_solved) {
    return infinity;
  }
  // Its size is known only as well as the replicas and the residual show it.
  const double known =
      1 / (1 / (replicas * freedom) + (kurtosis(tangent.residual()) - 1) / (2 * spare));
  // A few soft directions have a longer tail than as many equal ones.
  const double tail = 1 + 1.4 / freedom;
  return allowance.always * (softest_share < soft ? allowance.if_soft : 1) * tail *
         std::sqrt(all_squares / replicas * fisher_quantile(freedom, known) +
                   tangent.inner(rest, rest));
}

}  // namespace eigenscape::detail
