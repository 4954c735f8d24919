#include <numbers>

#include "geometry/hessian_map.hpp"
#include "landscape/matching.hpp"
#include "landscape/session.hpp"
#include "landscape/theorems.hpp"
#include "operators/sum_map.hpp"

namespace eigenscape::landscape {
namespace {

using namespace detail;

/// Sets ‖E‖, the shift and the deviations. The costs differ by the cost of Y − M.
template <class T>
void measure_noise(Session& session, const Subject<T>& M, const Subject<T>& Y, Tall<T> minimum,
                   Comparison<T>& result) {
  const Index columns = minimum.cols;
  const auto r = static_cast<double>(columns);
  const double unit = std::max(M.unit, Y.unit);
  const double rounding = M.unit / unit * M.accuracy.floor() + Y.unit / unit * Y.accuracy.floor();
  const MapPointer<T> difference =
      std::make_shared<SumMap<T>>(Y.unit / unit, Y.map, -M.unit / unit, M.map);
  const double highest = session.extreme(difference, {Which::largest, rounding, 2}).values[0];
  const double lowest = session.extreme(difference, {Which::smallest, rounding, 2}).values[0];
  result.noise = std::max(0.0, highest - lowest) / 2 * unit;
  result.shift = (highest + lowest) / 2 * unit + 0.0;

  const Brockett<T> g(*difference, standard_weights(columns));
  const Point<T> point = g.at(std::move(minimum));
  const Spectrum<Real<T>> steepest = session.extreme<Real<T>>(
      std::make_shared<HessianMap<T>>(g, point, 0), {Which::magnitude, r * rounding, 2 * columns});
  result.gradient_deviation = {point.gradient_norm * unit,
                               std::sqrt(r * (r + 1) * (2 * r + 1) / 6) * result.noise,
                               1.5 * std::pow(r, 1.5) * result.noise};
  result.hessian_deviation = {std::abs(steepest.values[0]) * unit, 2 * r * result.noise,
                              2 * std::pow(r, 1.5) * result.noise};
}

/// The minimum, and each point that one exchange of neighbouring eigenvectors makes of it.
std::vector<std::vector<Index>> minimum_and_lowest_saddles(Index n, Index r) {
  std::vector<std::vector<Index>> points;
  for (Index exchanged = -1; exchanged < std::min(r, n - 1); ++exchanged) {
    std::vector<Index> indices(r + 1);
    std::iota(indices.begin(), indices.end(), 0);
    if (exchanged >= 0) {
      std::swap(indices[exchanged], indices[exchanged + 1]);
    }
    indices.pop_back();
    points.push_back(std::move(indices));
  }
  return points;
}

template <class T>
void apply_corollary(const Spectrum<T>& population, double unit, Index columns,
                     Comparison<T>& result) {
  const auto r = static_cast<double>(columns);
  result.conditions = {checked("gradient", "gradient deviation <= epsilon / 2",
                               result.gradient_deviation.sharp, result.epsilon / 2),
                       checked("hessian", "Hessian deviation <= eta / 2",
                               result.hessian_deviation.sharp, result.eta / 2),
                       checked("noise", "|E| <= d_min / (216 r^2.5)", result.noise,
                               result.gap / (216 * std::pow(r, 2.5))),
                       {"lipschitz", "epsilon <= eta^2 / (2 sigma L_H)", result.epsilon, unknown}};
  // 2σε/η at its most favourable, with σ = 3e and ε = 3 r^1.5 ‖E‖: about 445 r^1.5 ‖E‖/d.
  result.paper_bound = 18 * std::numbers::e * std::pow(r, 1.5) * (result.noise / result.eta);
  result.davis_kahan_bound = 0;
  for (Index s = 0; s < columns; ++s) {
    const double above = s > 0 ? population.difference(s - 1, s) : infinity;
    const double below = s + 1 < population.count() ? population.difference(s, s + 1) : infinity;
    const double column = std::sqrt(8) * (result.noise / unit) / std::min(above, below);
    result.davis_kahan_bound = std::hypot(result.davis_kahan_bound, column);
  }
}

std::string multiple(double ratio) {
  return digits(ratio < 100 ? ratio : std::round(ratio), ratio < 100 ? 3 : 6);
}

std::string how_loose(double bound, double distance, double farthest) {
  return text(digits(bound, 3), ", or ", multiple(bound / distance), " times that",
              bound >= farthest ? ", and no use, as no two points lie so far apart" : "");
}

/// Distances up to `blur` may be the solver's own error.
template <class T>
std::string explain(const Comparison<T>& result, const Spectrum<T>& population,
                    const Spectrum<T>& empirical, double blur) {
  const Index r = result.population_minimum.cols();
  if (result.gap == 0 || !result.distance) {
    return "in M, " + why_theorems_do_not_apply(population, r);
  }
  const Inequality& binding = result.conditions.front();
  const std::string verdict =
      text(binding.left <= binding.right
               ? "Corollary III.1's conditions hold, but the one that needs L_H is not checked"
               : text("the noise is ", multiple(binding.left / binding.right),
                      " times what Corollary III.1 allows, so it guarantees nothing"),
           empirical.gap(r) > 0 ? "" : ". Y has many minima, of which this is one");
  if (*result.distance <= blur) {
    return verdict + ". The minima agree to within the solver's error";
  }
  const double farthest = std::sqrt(2 * r);
  return text(verdict, ". The minima are ", digits(*result.distance, 3),
              " apart. The paper's bound is ",
              how_loose(result.paper_bound, *result.distance, farthest), ". Davis-Kahan's is ",
              how_loose(result.davis_kahan_bound, *result.distance, farthest));
}

template <class T>
Comparison<T> cut_short(const Session& session) {
  Comparison<T> nothing;
  nothing.report = session.report();
  nothing.message = "not compared: " + nothing.report.message;
  return nothing;
}

}  // namespace

template <Scalar T>
Comparison<T> compare(const Operator<T>& M, const Operator<T>& Y, Index r, const Options& options) {
  Session session(options);
  Subject<T> truth = session.admit(M, "the population matrix M");
  Subject<T> surrogate = session.admit(Y, "the empirical matrix Y");
  const Index n = M.rows();
  if (Y.rows() != n) {
    refuse("M has size ", n, " but Y has size ", Y.rows(), ". Pass two matrices of one size.");
  }
  if (r < 1 || r > n) {
    refuse("r is ", r, ". For a matrix of size ", n, ", choose r from 1 to ", n, ".");
  }
  const Spectrum<T> population = session.leading(truth, r + 1);
  const Spectrum<T> empirical = session.leading(surrogate, r + 1);
  if (!session.is_sound()) {
    return cut_short<T>(session);
  }
  const Space<T>& space = truth.map->domain();
  const Stiefel<T> manifold(space);

  Comparison<T> result;
  for (const std::vector<Index>& indices : minimum_and_lowest_saddles(n, r)) {
    const Tall<T> X = gather_columns<T>(space, empirical.vectors, indices);
    result.matches.push_back(
        {indices, distance_to_critical<T>(manifold, population, X, indices),
         curvatures(population, indices, standard_weights(r)).front() * truth.unit + 0.0,
         curvatures(empirical, indices, standard_weights(r)).front() * surrogate.unit + 0.0});
  }
  result.distance = result.matches.front().distance;
  Tall<T> minimum = population.vectors;
  minimum.cols = r;
  result.population_minimum = space.download(minimum);
  result.empirical_minimum = space.download(empirical.vectors.columns(0, r));
  if (r == n || population.difference(r - 1, r) > 0) {
    const std::vector<double> sines = manifold.sines(empirical.vectors.columns(0, r), minimum);
    result.subspace_distance =
        std::sqrt(std::inner_product(sines.begin(), sines.end(), sines.begin(), 0.0));
  }
  measure_noise(session, truth, surrogate, minimum, result);
  if (!session.is_sound()) {
    return cut_short<T>(session);
  }

  result.report = session.report();
  result.gap = population.gap(r) * truth.unit;
  result.epsilon = stiefel_thresholds(result.gap, r).epsilon;
  result.eta = stiefel_thresholds(result.gap, r).eta;
  result.paper_bound = result.davis_kahan_bound = infinity;
  double blur = 0;
  if (result.gap > 0) {
    const double residual = population.residual * truth.unit + empirical.residual * surrogate.unit;
    blur = std::sqrt(2 * r) * residual / result.gap;
    apply_corollary(population, truth.unit, r, result);
  }
  result.message = explain(result, population, empirical, blur);
  return result;
}

#define INSTANTIATE(T) \
  template Comparison<T> compare<T>(const Operator<T>&, const Operator<T>&, Index, const Options&);
EIGENSCAPE_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace eigenscape::landscape
