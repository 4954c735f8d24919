#include "api/route.hpp"

#include "api/allowance.hpp"
#include "api/preconditioner.hpp"
#include "api/salvage.hpp"
#include "api/solve.hpp"
#include "api/zeros.hpp"
#include "core/text.hpp"
#include "operators/affine_map.hpp"
#include "operators/function_map.hpp"
#include "solvers/riemannian.hpp"

namespace eigenscape::detail {
namespace {

constexpr int most_shifts = 4;
/// Up to this size, factors take at most seconds.
constexpr Index always_affordable = 4000;
/// Forming an operator of this size takes as many products as a slow iteration.
constexpr Index largest_formed = 20'000;
/// Rounding of this share of a value leaves it at most four digits.
constexpr double blurred_share = 1e-2;
/// A floor this many times the share that a value needs leaves it too few digits to return.
constexpr double grave_shortfall = 1000;

/// Until `in_users_terms`, everything is in the units of the scaled pencil.
template <class T>
class Route {
 public:
  Route(Pencil<T>& pencil, const Task<T>& task, Budget& budget)
      : pencil_(pencil),
        task_(task),
        budget_(budget),
        inverter_(pencil, task, budget),
        tol_(Request(task).tolerance<T>()),
        strategy_(strategy_of<T>(task, default_budget(pencil.space().size, task.k))),
        random_{task.seed, Stream::input_check} {
    strategy_.method = task.preconditioner ? Method::lobpcg : task.method;
    strategy_.only_judges = task.only_judges;
    if (task.preconditioner) {
      strategy_.preconditioner = pencil.around(task.preconditioner->map());
    }
    if (is_given(task.start)) {
      strategy_.start = pencil.to_working(pencil.plain_space().upload(task.start));
    }
    if (task.excluded.data != nullptr) {
      excluded_ = pencil.to_working(pencil.plain_space().upload(task.excluded));
      make_orthonormal<T>(pencil.space(), excluded_, random_);
    }
  }

  Solution<T> run() {
    try {
      Solution<T> solution = in_users_terms(judged());
      if (inverter_.limit_nudges(inverse_, reach_of(solution.findings) / pencil_.unit())) {
        solution = in_users_terms(judged());
      }
      return without_stiff_links(solution).value_or(std::move(solution));
    } catch (const Interruption&) {
      return in_users_units(unfinished());
    }
  }

 private:
  /// Factors round a stiff link into its neighbours. Deflation does not, if there are few enough.
  std::optional<Solution<T>> without_stiff_links(const Solution<T>& factorised) {
    const Findings<T>& found = factorised.findings;
    const Finding& last = found.pairs.back();
    const bool is_blurred =
        last.rounding > blurred_share * std::abs(found.transform.eigenvalue(last.value));
    if (!is_blurred || !has_factorised_an_end_ || factorised.has_true_zeros || task_.only_judges ||
        pencil_.has_singular_mass() || !budget_.has_left(sample_steps)) {
      return std::nullopt;
    }
    const Measured<T> B = pencil_.forward();
    const std::vector<double> sample = sample_spectrum(B, task_.seed, budget_);
    if (sample.back() < harmless_range<T>() * bulk_of(sample)) {
      return std::nullopt;
    }
    Solution<T> solution = iterate(B, Which::smallest);
    if (!solution.precise || solution.findings.converged() < task_.k) {
      return std::nullopt;
    }
    solution = in_users_terms(std::move(solution));
    const Findings<T>& again = solution.findings;
    const Finding& pair = again.pairs.back();
    const bool is_better =
        again.transform.error(pair.value, pair.floor) + pair.rounding < last.rounding;
    return is_better ? std::optional(std::move(solution)) : std::nullopt;
  }

  Solution<T> judged() {
    Solution<T> solution = solve();
    const Findings<T>& found = solution.findings;
    const bool is_in_doubt =
        found.converged() < task_.k || found.judgement.verdict == Verdict::undecided;
    if (task_.only_judges && task_.near && inverse_.map && is_in_doubt && !budget_.has_ended() &&
        !pencil_.has_singular_mass()) {
      return judged_by_solving().value_or(std::move(solution));
    }
    return solution;
  }

  Solution<T> solve() {
    if (pencil_.has_mass() && budget_.has_ended()) {
      throw Interruption();
    }
    if (task_.near) {
      return near(*task_.near / pencil_.unit());
    }
    if (pencil_.has_singular_mass()) {
      return small_end_of_singular_mass();
    }
    const Measured<T> B = pencil_.forward();
    if (strategy_.preconditioner) {
      check_preconditioner(B, *strategy_.preconditioner, task_.which, task_.seed, budget_);
    }
    if (task_.which == Which::magnitude || task_.gain != 1 || task_.offset != 0) {
      return iterate(B, task_.which, task_.gain * pencil_.unit(), task_.offset);
    }
    return task_.which == Which::smallest || pencil_.is_negated() ? small_end(B) : large_end(B);
  }

  /// Where far larger values lie below them, the largest values are the small end of −A.
  Solution<T> large_end(const Measured<T>& B) {
    Solution<T> solution = across_zero(B, iterate(B, Which::largest));
    const Finding& last = solution.findings.pairs.back();
    if (strategy_.method != Method::automatic || task_.only_judges || budget_.has_ended() ||
        !lacks_digits(last, grave_shortfall) || is_dominated(solution) || is_null_space(solution)) {
      return solution;
    }
    pencil_.negate();
    return small_end(pencil_.forward());
  }

  Solution<T> unfinished() {
    const Tall<T> best = latest_.cols > 0        ? pencil_.from_working(latest_)
                         : is_given(task_.start) ? pencil_.plain_space().upload(task_.start)
                                                 : Tall<T>{};
    const auto shift = task_.near ? std::optional(*task_.near / pencil_.unit()) : std::nullopt;
    Solution<T> solution =
        salvage<T>(pencil_, best, task_.k, pencil_.is_negated() ? Which::smallest : task_.which,
                   shift, random_);
    solution.findings.centre = task_.near;
    solution.method = task_.near || inverse_.map ? "shift_invert" : "lanczos";
    return solution;
  }

  /// An inverse magnifies the errors of another solver's vectors, most of all on an eigenvalue. So
  /// vectors that pass the matrix's own test are compared with a solution that starts from them.
  std::optional<Solution<T>> judged_by_solving() {
    const double shift = *task_.near / pencil_.unit();
    const Findings<T> given = iterate(pencil_.forward(), Which::largest, 1, 0, false).findings;
    if (given.converged() < task_.k) {
      return std::nullopt;
    }
    strategy_.only_judges = false;
    Solution<T> solution = near(shift);
    strategy_.only_judges = true;
    Findings<T>& found = solution.findings;
    std::vector<Finding> pairs = given.pairs;
    std::ranges::sort(pairs, {}, [&](const Finding& pair) { return std::abs(pair.value - shift); });
    for (Index i = 0; i < task_.k; ++i) {
      Finding& pair = found.pairs[i];
      const double error = pairs[i].slack + found.transform.error(pair.value, pair.slack);
      const double apart = std::abs(value_of(solution, i) - pairs[i].value);
      const double further =
          std::abs(pairs[i].value - shift) - std::abs(value_of(solution, i) - shift);
      if (further > error) {
        return std::nullopt;
      }
      if (apart > error) {  // It is as near, but on the other side.
        pair.value = found.transform.gain / (pairs[i].value - found.transform.pole.value_or(0));
      }
      pair.rounding = (pairs[i].slack + std::min(apart, error)) * pencil_.unit();
    }
    return solution;
  }

  /// The distance from the shift to the farthest value. Infinite if nothing nearer would matter:
  /// the values have not converged, or their bounds all take in the shift.
  static double reach_of(const Findings<T>& found) {
    double reach = 0;
    if (found.transform.pole && found.converged() == found.count()) {
      for (const Finding& pair : found.pairs) {
        const double distance =
            std::abs(found.transform.eigenvalue(pair.value) - *found.transform.pole);
        reach = distance > pair.rounding ? std::max(reach, distance) : reach;
      }
    }
    return reach > 0 ? reach : infinity;
  }

  /// Ranks offset + gain · (the values of B). Without an offset only the gain's sign matters.
  Solution<T> solve_ranked(Measured<T> B, Goal<T> goal, double& gain, double offset) {
    gain = offset == 0 ? std::copysign(1.0, gain) : gain;
    if (offset == 0) {
      B.map = affine(gain, B.map);
    } else {
      B = measure(affine(gain, B.map, offset), task_.seed, budget_);
    }
    goal.k = task_.k;
    goal.excluded = excluded_;
    goal.accuracy.backward_error /= std::abs(gain);
    Solution<T> solution = solve_in_stages(B, std::move(goal), strategy_, budget_);
    const bool is_measured = std::isfinite(solution.findings.pairs.back().slack);
    latest_ = is_measured || latest_.cols == 0 ? solution.vectors : latest_;
    if (!is_measured) {
      throw Interruption();
    }
    return solution;
  }

  Solution<T> iterate(const Measured<T>& B, Which which, double gain = 1, double offset = 0,
                      bool may_deflate = true) {
    const bool forgives = pencil_.has_mass() || task_.is_drop_in || tol_ == 0;
    Accuracy accuracy = forgives ? forgiving_accuracy<T>(tol_, task_.is_drop_in) : Accuracy{tol_};
    accuracy.is_exact = !pencil_.lacks_root();
    // Another solver's vectors owe only the matrix's floor, and a path has one cost.
    if (may_deflate && !task_.only_judges && !is_riemannian(strategy_.method)) {
      accuracy = to_own_size<T>(accuracy);
    }
    inverse_ = {};
    Solution<T> solution =
        solve_ranked(B, {.which = which, .accuracy = accuracy, .is_opaque = pencil_.is_operator()},
                     gain, offset);
    solution.findings.transform = {{}, 1 / gain, offset};
    return solution;
  }

  Solution<T> iterate_on_inverse(double shift, double tol, Goal<T> goal, double gain = 1,
                                 double offset = 0) {
    goal.accuracy = inverse_accuracy<T>(tol, task_.is_drop_in);
    const double nudge = inverse_.nudges.empty() ? 0 : std::ranges::max(inverse_.nudges);
    goal.accuracy.backward_error = inverse_.backward_error * (1 + std::abs(shift)) + 2 * nudge;
    wants_largest_sizes_ = goal.is_positive || (goal.which == Which::magnitude && offset == 0);
    const Measured<T> B = measure(pencil_.around(inverse_.map), task_.seed, budget_);
    Solution<T> solution = solve_ranked(B, std::move(goal), gain, offset);
    solution.findings.transform = {shift, gain, offset};
    solution.method = "shift_invert";
    latest_inverse_ = B;
    return solution;
  }

  Solution<T> near(double shift) {
    if (!std::isfinite(shift)) {
      refuse("near is out of all proportion to the matrix. Choose a shift within its spectrum.");
    }
    const bool is_nearest = task_.which == Which::magnitude && task_.offset == 0;
    std::optional<Solution<T>> solution = is_nearest ? from_outside(shift) : std::nullopt;
    if (!solution) {
      inverse_ = inverter_.at(shift);
      solution = iterate_on_inverse(shift - inverse_.clearance, tol_, {.which = task_.which},
                                    task_.gain / pencil_.unit(), task_.offset);
    }
    if (is_nearest) {
      solution->findings.centre = *task_.near;
    }
    return *std::move(solution);
  }

  /// Near a shift outside the spectrum lies one of its ends. That needs no inverse, which may be
  /// dear, and whose values lose their digits if the shift is far away.
  std::optional<Solution<T>> from_outside(double shift) {
    if (task_.inverse || pencil_.lacks_root() || pencil_.has_singular_mass() ||
        pencil_.space().size < 2) {
      return std::nullopt;
    }
    const bool is_dear =
        (pencil_.space().size > Pencil<T>::worth_storing || pencil_.space().team) &&
        (!pencil_.has_entries() || task_.may_iterate);
    if (!is_dear && shift == 0) {
      return std::nullopt;
    }
    const Measured<T> B = pencil_.forward();
    if (!is_dear && std::abs(shift) * B.scale <= 2 * B.norm) {
      return std::nullopt;
    }
    if (!budget_.affords(sample_steps)) {
      throw Interruption();
    }
    const Extent extent = survey(B, task_.seed, budget_, false);
    const double size = std::max(-extent.lowest, extent.highest);
    const double rounding = 1000 * epsilon<T> * size;
    const double side = shift > 2 * size ? -1 : 1;
    if (std::abs(shift) <= 2 * size && !(is_dear && extent.lowest >= shift - rounding)) {
      return std::nullopt;
    }
    Solution<T> solution = side > 0 ? small_end(B) : iterate(B, Which::largest);
    if (side * (value_of(solution, 0) - shift) < -rounding && !budget_.has_ended()) {
      return std::nullopt;
    }
    return solution;
  }

  static double value_of(const Solution<T>& solution, Index i) {
    return solution.findings.transform.eigenvalue(solution.findings.pairs[i].value);
  }

  /// Iterates, and turns to factors if that proves slow or leaves the values too few digits.
  Solution<T> small_end(const Measured<T>& B) {
    if (strategy_.method != Method::automatic) {
      Solution<T> solution = iterate(B, Which::smallest);
      const Finding& last = solution.findings.pairs.back();
      // No choice of method is worth values without a digit.
      if (is_riemannian(strategy_.method) || task_.only_judges ||
          last.floor < blurred_share * std::abs(last.value) || is_dominated(solution) ||
          is_null_space(solution) || solution.has_true_zeros || !budget_.try_again()) {
        return solution;
      }
      strategy_.method = Method::automatic;
      strategy_.preconditioner = nullptr;
    }
    if (!pencil_.has_entries()) {
      return small_end_of_operator(B);
    }
    const auto rows = static_cast<double>(pencil_.space().size);
    const double pass_cost = cost_on_host(*pencil_.shifted(0), 10 * rows);
    pause_for_factors(budget_, pass_cost, [&] { return inverter_.cost(); });
    Solution<T> solution = iterate(B, Which::smallest, 1, 0, false);
    const bool is_slow = budget_.is_paused();
    budget_.pause_when({});
    if (!is_slow && (budget_.has_ended() || !lacks_digits(solution, 1))) {
      return solution;
    }
    if (is_dominated(solution) || (solution.method == "direct" && starts_far_out(solution) &&
                                   pencil_.space().size <= Pencil<T>::worth_storing)) {
      return across_zero(B, iterate(B, Which::smallest));
    }
    const double spent = pass_cost * static_cast<double>(budget_.passes());
    const bool is_grave = lacks_digits(solution, grave_shortfall) && !is_null_space(solution);
    if (is_slow || inverter_.cost() <= std::max(20 * spent, 1e10) ||
        (is_grave && std::isfinite(inverter_.cost()))) {
      return small_end_by_factors(std::move(solution));
    }
    return is_grave ? iterate(B, Which::smallest) : std::move(solution);
  }

  /// Forming takes a product for each row, but shows what no product with a full vector can.
  Solution<T> small_end_of_operator(const Measured<T>& B) {
    Solution<T> solution = across_zero(B, iterate(B, Which::smallest));
    const Index n = pencil_.space().size;
    const Finding& last = solution.findings.pairs.back();
    // Each value that is not zero to real rounding counts.
    const bool lacks = std::ranges::any_of(solution.findings.pairs, [&](const Finding& pair) {
      return lacks_digits(pair, grave_shortfall) && (&pair == &last || !pair.looks_like_zero());
    });
    if (lacks && !is_null_space(solution) && !is_dominated(solution) && !task_.only_judges &&
        !budget_.has_ended() && n <= std::max(largest_formed, budget_.products())) {
      pencil_.store();
    }
    return pencil_.has_entries() && std::isfinite(inverter_.cost())
               ? small_end_by_factors(std::move(solution))
               : std::move(solution);
  }

  Solution<T> small_end_of_singular_mass() {
    pencil_.store();
    if (!pencil_.has_entries()) {
      refuse(
          "the mass matrix is singular, so its smallest values need factors, which these matrices "
          "do not allow. Pass near, with a shift below them.");
    }
    Solution<T> guess;
    guess.findings.pairs.assign(task_.k, {.residual = 100 * epsilon<T>, .floor = 100 * epsilon<T>});
    return small_end_by_factors(std::move(guess));
  }

  /// Whether the first value is what swamps the last. A shift beyond it would gain no digits.
  static bool is_dominated(const Solution<T>& solution) {
    return starts_far_out(solution) &&
           4 * std::abs(solution.findings.pairs[0].value) >= solution.norm;
  }

  /// Whether the first value lies beyond zero, and dwarfs another.
  static bool starts_far_out(const Solution<T>& solution) {
    const Findings<T>& found = solution.findings;
    const auto size = [](const Finding& pair) { return std::abs(pair.value); };
    return found.rank(found.pairs[0].value) > 30 * size(std::ranges::min(found.pairs, {}, size));
  }

  /// Where nearly all values are wanted, the swamped ones may lie between dominant ones of both
  /// signs. Then all are found in the order of their sizes, and the wanted ones picked out.
  Solution<T> across_zero(const Measured<T>& B, Solution<T> solution) {
    const Index n = pencil_.space().size;
    const std::vector<Finding>& pairs = solution.findings.pairs;
    const auto lacks = [&](const Finding& pair) {
      return pair.floor > std::max(tol_, harmless_floor<T>()) * std::abs(pair.value);
    };
    if (solution.method != "direct" || n > Pencil<T>::worth_storing || excluded_.cols > 0 ||
        task_.only_judges || !budget_.has_left(4 * n) || pairs.back().is_fine ||
        !starts_far_out(solution) || std::ranges::none_of(pairs, lacks)) {
      return solution;
    }
    const Goal<T> goal{.k = n,
                       .which = Which::magnitude,
                       .accuracy = to_own_size<T>(forgiving_accuracy<T>(tol_, false))};
    return most_wanted_of_all(solve_in_stages<T>(B, goal, {.method = Method::direct}, budget_),
                              pencil_.space(), task_.k, solution.findings.which);
  }

  /// Whether the values are zeros that are not worth factors. Small problems have theirs checked.
  [[nodiscard]] bool is_null_space(const Solution<T>& solution) const {
    const Finding& last = solution.findings.pairs.back();
    const bool is_isolated =
        solution.findings.judgement.verdict == Verdict::optimal && last.looks_like_zero();
    return solution.norm == 0 || is_isolated ||
           (solution.has_true_zeros && pencil_.space().size > always_affordable);
  }

  [[nodiscard]] bool lacks_digits(const Finding& pair, double shortfall) const {
    const double needed = needed_share(tol_, epsilon<T>);
    return pair.floor > std::min(shortfall * needed, 0.1) * std::abs(pair.value);
  }

  [[nodiscard]] bool lacks_digits(const Solution<T>& solution, double shortfall) const {
    const auto lacks = [&](const Finding& pair) { return lacks_digits(pair, shortfall); };
    // Every Laplacian has a zero, which alone is not worth large factors.
    const std::vector<Finding>& pairs = solution.findings.pairs;
    return !task_.only_judges && solution.norm > 0 &&
           (pencil_.space().size <= always_affordable ? std::ranges::any_of(pairs, lacks)
                                                      : lacks(pairs.back()));
  }

  /// Each run on an inverse that is still slow tells where a closer shift may lie.
  Solution<T> small_end_by_factors(Solution<T> solution) {
    const double tiny = solution.findings.pairs[0].floor;
    const bool passed = solution.findings.converged() == task_.k;
    has_factorised_an_end_ = true;
    for (int shifts = 1; shifts <= most_shifts; ++shifts) {
      const Findings<T>& found = solution.findings;
      const double lowest = value_of(solution, 0);
      const double error = found.transform.error(found.pairs[0].value, found.pairs[0].residual);
      const double highest = value_of(solution, task_.k - 1);
      const double shift =
          factorise_below(lowest, std::max({error, (highest - lowest) / 10, tiny}), tiny);
      // The inverse's test allows tol · |λ − shift|, but the user asked for tol · |λ|.
      const double least_size = std::max(-highest, tiny);
      const double tol =
          shift < -least_size && !task_.only_judges ? tol_ * least_size / -shift : tol_;
      const double solves = inverter_.cost() / cost_on_host(*inverse_.map);
      const Index last_pass = budget_.passes() + 50 + 3 * task_.k + std::lround(solves);
      if (shifts < most_shifts) {
        budget_.pause_when([&, last_pass] { return budget_.passes() > last_pass; });
      }
      solution = iterate_on_inverse(shift, tol, {.is_positive = true});
      solution.remark = "; factorised at the shift " +
                        digits((pencil_.is_negated() ? -shift : shift) * pencil_.unit() + 0.0, 4);
      const bool is_slow = budget_.is_paused();
      budget_.pause_when({});
      if (!is_slow) {
        break;
      }
    }
    // Another solver's vectors owe only the test that it knows.
    for (Finding& pair : solution.findings.pairs) {
      pair.passes |= task_.only_judges && passed;
    }
    return solution;
  }

  /// The factorisation itself proves that a shift is below the spectrum. Zero comes first, since
  /// it keeps every digit of a semidefinite matrix's small values.
  double factorise_below(double lowest, double distance, double tiny) {
    const auto works = [&](double shift) {
      inverse_ = {};
      inverse_ = inverter_.below_spectrum(shift).value_or(Inverse<T>{});
      return inverse_.map != nullptr;
    };
    distance = std::isfinite(distance) ? distance : std::abs(lowest) + tiny;
    for (const double shift : {0.0, -tiny}) {
      if (lowest > -tiny && lowest < 30 * distance && works(shift)) {
        return shift;
      }
    }
    while (!works(lowest - distance)) {
      distance = 8 * std::max(distance, tiny);
      if (pencil_.has_singular_mass() && distance > 1 / epsilon<double>) {
        refuse(
            "the matrix is not definite on the unknowns without mass, as with Lagrange "
            "multipliers, so no shift can be shown to lie below all values. Pass near, with such a "
            "shift.");
      }
      if (!std::isfinite(lowest - distance)) {
        refuse("no shift makes the matrix definite. Check that its entries are of a sane size.");
      }
    }
    return lowest - distance;
  }

  /// One more solve turns the inverse's small residuals into small ones for the matrix itself, and
  /// clears out what a singular mass matrix cannot see.
  Tall<T> vectors_of(const Solution<T>& solution) {
    const bool has_converged = solution.findings.converged() == task_.k && !budget_.has_ended();
    if (task_.only_judges && pencil_.has_singular_mass()) {
      // The working vectors have lost the unknowns without mass.
      Tall<T> X = pencil_.plain_space().upload(task_.start);
      make_orthonormal<T>(pencil_.weighted_space(), X, random_);
      pencil_.space().backend->assign_product(
          X, X, pencil_.space().inner(pencil_.to_working(X), solution.vectors));
      return X;
    }
    if (!inverse_.map || task_.only_judges ||
        !(pencil_.has_singular_mass() || (wants_largest_sizes_ && has_converged))) {
      return pencil_.has_mass() ? pencil_.from_working(solution.vectors) : solution.vectors;
    }
    // The solve would magnify the errors of excluded vectors, which may lie far from the shift.
    const Tall<T> Y = pencil_.space().side_by_side(solution.unwanted, solution.vectors);
    const Tall<T> X = inverse_.map->apply_to(pencil_.has_mass() ? pencil_.lift()->apply_to(Y) : Y);
    pencil_.space().backend->upload(X.columns(0, excluded_.cols), task_.excluded);
    make_orthonormal<T>(pencil_.weighted_space(), X, random_);
    return pencil_.plain_space().copy_of(X.columns(solution.unwanted.cols, task_.k));
  }

  Solution<T> in_users_terms(Solution<T> solution) {
    solution.vectors = vectors_of(solution);
    std::vector<Finding>& pairs = solution.findings.pairs;
    if (pencil_.has_matrix() && (inverse_.map || pencil_.has_mass())) {
      allow_for_factors(pencil_, inverse_, Request(task_), solution);
    } else if (solution.hides_residuals) {
      // Deflation has hidden the part of each residual that lies along the larger vectors.
      std::vector<double> values(task_.k);
      for (Index i = 0; i < task_.k; ++i) {
        values[i] = value_of(solution, i);
      }
      const std::vector<double> residuals =
          pencil_.plain_space().norms(pencil_.residuals(solution.vectors, values));
      for (Index i = 0; i < task_.k; ++i) {
        pairs[i].stated_residual = residuals[i];
      }
    }
    if (inverse_.map && budget_.has_left(2 * sample_steps)) {
      solution.has_true_zeros =
          shows_null_space(solution.findings, latest_inverse_, pencil_, task_.seed, budget_);
    }
    return in_users_units(std::move(solution));
  }

  Solution<T> in_users_units(Solution<T> solution) {
    Findings<T>& found = solution.findings;
    const double stretch = std::sqrt(pencil_.mass_scale());
    for (Finding& pair : found.pairs) {
      pair.stated_residual *= stretch / pencil_.matrix_scale();
    }
    const double unit = pencil_.is_negated() ? -pencil_.unit() : pencil_.unit();
    found.transform.gain *= unit;
    if (found.transform.pole) {
      *found.transform.pole *= unit;
    }
    if (solution.path) {
      for (auto* list : {&solution.path->costs, &solution.path->gradient_norms}) {
        std::ranges::for_each(*list, [&](double& value) { value *= pencil_.unit(); });
      }
    }
    if (pencil_.has_mass()) {
      Judgement<T>& judgement = found.judgement;
      judgement.escapes = pencil_.from_working(judgement.escapes);
      for (const Block<T> X : {solution.vectors, judgement.escapes}) {
        pencil_.space().backend->scale_columns(X, std::vector<Wide<T>>(X.cols, stretch));
      }
      if (pencil_.lacks_root() && judgement.verdict != Verdict::saddle) {
        found.is_only_screened = judgement.verdict != Verdict::undecided;
        judgement = {Verdict::undecided, judgement.estimate, infinity,
                     found.is_only_screened ? 0 : judgement.failure_probability};
      }
    }
    return solution;
  }

  Pencil<T>& pencil_;
  const Task<T>& task_;
  Budget& budget_;
  Inverter<T> inverter_;
  double tol_;
  Strategy<T> strategy_;
  RandomColumns random_;
  Tall<T> excluded_;
  Inverse<T> inverse_;  ///< That of the latest run, if it had one.
  Measured<T> latest_inverse_;
  Tall<T> latest_;  ///< The vectors of the latest run.
  bool wants_largest_sizes_ = false;
  bool has_factorised_an_end_ = false;
};

}  // namespace

template <Scalar T>
Solution<T> solve_pencil(Pencil<T>& pencil, const Task<T>& task, Budget& budget) {
  return Route<T>(pencil, task, budget).run();
}

#define INSTANTIATE(T) template Solution<T> solve_pencil(Pencil<T>&, const Task<T>&, Budget&);
EIGENSCAPE_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace eigenscape::detail
