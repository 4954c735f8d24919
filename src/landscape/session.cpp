#include "landscape/session.hpp"

#include "api/symmetry.hpp"
#include "api/within.hpp"
#include "certificate/bounds.hpp"
#include "core/text.hpp"
#include "driver/methods.hpp"
#include "driver/search.hpp"
#include "operators/hosted_map.hpp"

namespace eigenscape::detail {
namespace {

/// Residuals as a share of a spectrum's width. An isolated end soon reaches the fine one. One in a
/// dense bulk would take very long to, and its value is good enough at the rough one.
constexpr double fine = 1e-7;
constexpr double rough = 1e-4;
constexpr Index products_when_isolated = 600;
/// The value after the wanted ones gets twice their products and these, and then need only tell
/// their gap to three digits.
constexpr Index extra_products = 1500;
constexpr double gap_over_residual = 1000;
/// The theorems' bounds are compared with small differences, so they need more digits than usual.
constexpr double landscape_tol = 1e-10;

std::string_view cause_of(Status status) {
  switch (status) {
    case Status::converged:
      return "every eigenproblem converged and is certified";
    case Status::product_limit:
      return "the budget of products is spent: raise max_products";
    case Status::time_limit:
      return "the time limit is reached: raise it";
    case Status::stopped:
      return "the callback asked to stop";
    case Status::stagnated:
      break;
  }
  return "the products are too noisy: loosen tol";
}

}  // namespace

Session::Session(const landscape::Options& options)
    : options_(options), budget_(budget_of(options)) {}

template <Scalar T>
Subject<T> Session::admit(const Operator<T>& M, std::string_view role) {
  try {
    check_shape(M.rows(), M.cols(), 1);
    if (M.rows() < 2) {
      refuse("the matrix is 1 x 1, so its cost is constant. Pass a larger one.");
    }
    const Measured<T> checked =
        check_hermitian(hosted(M.undivided_map()), {tolerance_of<T>(options_.tol)}, options_.seed,
                        budget_, {.adjective = "", .is_measurement = true});
    return {std::make_shared<WorkingMap<T>>(checked.map, checked.scale, budget_),
            1 / checked.scale,
            {{options_.tol.value_or(landscape_tol)}, {epsilon<T>, checked.norm, checked.noise}}};
  } catch (const InvalidArgument& error) {
    refuse(role, role.empty() ? "" : ": ", error.what());
  }
}

Index Session::products_for(Index size, const Wanted& wanted) const {
  const Index left =
      options_.max_products ? budget_.left() / wanted.products : default_budget(size, wanted.k);
  return is_sound() ? std::min(wanted.most_products, left) : 0;
}

template <Scalar T>
Spectrum<T> Session::run(const MapPointer<T>& A, Accuracy& accuracy, const Wanted& wanted,
                         ConstBlock<T> start) {
  const Space<T>& space = A->domain();
  Budget budget(budget_,
                {.max_products = products_for(space.size, wanted), .counts_products = false});
  // The draws must be independent of the start, which those of an earlier solve have shaped.
  const std::uint64_t seed = options_.seed + solves_++;
  Problem<T> problem(A, 1, wanted.k, wanted.which, accuracy, seed, budget);
  if (wanted.resolution > 0 && space.size > always_direct && budget.affords(extent_steps)) {
    estimate_extent(problem);
    const Extent extent = problem.extent.value_or(Extent{0, 0});
    const double enough =
        std::min(wanted.resolution * (extent.highest - extent.lowest), wanted.needed);
    problem.accept_noise(std::max(accuracy.known().noise, enough));
  }
  const Outcome<T> outcome =
      search<T>(problem, {.start = space.copy_of(start), .seed = seed, .may_spend_all = true});
  accuracy = {accuracy.asked(), {epsilon<T>, problem.accuracy().norm(), accuracy.known().noise}};
  const Certificate<T> certificate =
      write_certificate(findings_of(problem, outcome.pairs, outcome.judgement));
  if (is_sound() && !certificate.ok()) {
    status_ = budget.has_ended() ? budget.status() : Status::stagnated;
  }
  method_ = method_.empty() ? outcome.method : method_;

  Spectrum<T> found{outcome.pairs.vectors, certificate.values, certificate.value_errors,
                    slack(problem, outcome.pairs), certificate.verdict == Verdict::optimal};
  found.vectors.cols = wanted.k;
  make_largest_entries_positive<T>(space, found.vectors);
  return found;
}

template <Scalar T>
Spectrum<T> Session::leading(Subject<T>& M, Index k) {
  const Index n = M.map->domain().size;
  if (n <= whole_spectrum || wants_most_of_space(n, k)) {
    return run<T>(M.map, M.accuracy, {n <= always_direct ? n : std::min(k, n)});
  }
  // The last value only measures a gap, and often lies at the edge of a bulk.
  const Index before = products();
  const Spectrum<T> sharp = run<T>(M.map, M.accuracy, {k - 1});
  if (!is_sound()) {
    return run<T>(M.map, M.accuracy, {k}, sharp.vectors);
  }
  const Index patience = 2 * (products() - before) + extra_products;
  Spectrum<T> found = run<T>(M.map, M.accuracy, {.k = k, .most_products = patience}, sharp.vectors);
  if (!forgive()) {
    const double gap = found.values[k - 2] - found.values[k - 1];
    found = run<T>(M.map, M.accuracy,
                   {.k = k, .resolution = rough, .needed = gap / gap_over_residual}, found.vectors);
    std::ranges::copy(sharp.errors, found.errors.begin());
    found.residual = sharp.residual;
    found.is_separated = false;
    found.is_last_rough = true;
  }
  return found;
}

template <Scalar T>
std::optional<Spectrum<T>> Session::try_deeper(Subject<T>& M, const Spectrum<T>& known, Index k,
                                               Index most) {
  const Index left = std::min(most, options_.max_products.value_or(most)) - products();
  // The direct method would spend its 2k products whatever the budget.
  if (!is_sound() || known.is_last_rough || left < 2 * k) {
    return std::nullopt;
  }
  Spectrum<T> found = run<T>(M.map, M.accuracy, {.k = k, .most_products = left}, known.vectors);
  return forgive() ? std::optional(std::move(found)) : std::nullopt;
}

template <Scalar T>
Spectrum<T> Session::extreme(const MapPointer<T>& A, const Extreme& end) {
  Accuracy accuracy({}, {.epsilon = epsilon<T>, .noise = end.rounding});
  Wanted wanted{1, end.which, products_when_isolated, end.products, fine, end.needed};
  const bool was_sound = is_sound();
  Spectrum<T> found = run<T>(A, accuracy, wanted);
  if (!was_sound || forgive()) {
    return found;
  }
  wanted.most_products = Wanted{}.most_products;
  wanted.resolution = rough;
  return run<T>(A, accuracy, wanted, found.vectors);
}

Report Session::report() const {
  Report report = budget_.report();
  report.status = status_;
  report.method = method_;
  report.message = text(cause_of(status_), " (", report.products, " products)");
  return report;
}

#define INSTANTIATE(T)                                                                            \
  template Subject<T> Session::admit(const Operator<T>&, std::string_view);                       \
  template Spectrum<T> Session::leading(Subject<T>&, Index);                                      \
  template std::optional<Spectrum<T>> Session::try_deeper(Subject<T>&, const Spectrum<T>&, Index, \
                                                          Index);                                 \
  template Spectrum<T> Session::extreme(const MapPointer<T>&, const Extreme&);
EIGENSCAPE_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace eigenscape::detail
