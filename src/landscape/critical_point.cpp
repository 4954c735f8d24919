#include "landscape/input.hpp"
#include "landscape/matching.hpp"
#include "landscape/session.hpp"
#include "landscape/theorems.hpp"

namespace eigenscape::landscape {
namespace {

using namespace detail;

void check_indices(std::vector<Index> indices, Index n) {
  if (indices.empty()) {
    refuse("there are no indices. Give one for each column.");
  }
  std::ranges::sort(indices);
  if (indices.front() < 0 || indices.back() >= n) {
    refuse("there is no eigenvalue ", indices.front() < 0 ? indices.front() : indices.back(),
           ". Indices run from 0, for the largest, to ", n - 1, ".");
  }
  if (const auto repeat = std::ranges::adjacent_find(indices); repeat != indices.end()) {
    refuse("the index ", *repeat,
           " repeats. Columns are orthogonal, so their indices must differ.");
  }
}

template <class T>
std::string explain(const CriticalPoint<T>& point, const Spectrum<T>& spectrum, Index negative) {
  const std::string kind =
      negative == 0 ? "a global minimum" : text("a strict saddle of Morse index ", negative);
  const bool has_flat = std::ranges::count(point.hessian_spectrum, 0.0) > 0;
  return text(kind, ", with least curvature ", digits(point.hessian_spectrum.front(), 6),
              has_flat ? ", if the curvatures that are zero within their error are truly so" : "",
              point.gap == 0 ? "; " + why_theorems_do_not_apply(spectrum, point.vectors.cols())
                             : text(has_flat ? precision_advice<T> : ""));
}

}  // namespace

template <Scalar T>
CriticalPoint<T> critical_point(const Operator<T>& M, const std::vector<Index>& indices,
                                std::span<const double> weights, const Options& options) {
  Session session(options);
  Subject<T> subject = session.admit(M);
  const Index n = M.rows();
  const Index r = std::ssize(indices);
  check_indices(indices, n);
  const std::vector<double> mu = checked_weights(weights, r);
  const bool is_whole = n <= whole_spectrum && options.max_products.value_or(3 * n) >= 3 * n;
  const Spectrum<T> spectrum =
      session.leading(subject, is_whole ? n : std::ranges::max(indices) + 2);

  CriticalPoint<T> point;
  point.report = session.report();
  if (!point.ok()) {
    point.message = "not found: " + point.report.message;
    return point;
  }
  const Space<T>& space = subject.map->domain();
  point.vectors = space.download(gather_columns<T>(space, spectrum.vectors, indices));
  point.gap = spectrum.gap(r) * subject.unit;
  point.complete = spectrum.count() == n;
  // Replacing a column by an unknown eigenvector curves at least as much as by the last known one.
  double least_unknown = infinity;
  point.cost = 0;
  for (Index s = 0; s < r; ++s) {
    point.values.push_back(spectrum.values[indices[s]] * subject.unit);
    point.cost -= mu[s] * point.values[s] / 2;
    least_unknown =
        std::min(least_unknown, mu[s] * spectrum.difference(indices[s], spectrum.count() - 1));
  }
  const Index copies = is_complex<T> ? 2 : 1;
  Index negative = 0;
  for (const double value : curvatures(spectrum, indices, mu)) {
    if (point.complete || value <= least_unknown) {
      point.hessian_spectrum.insert(point.hessian_spectrum.end(), copies,
                                    value * subject.unit + 0.0);
      negative += value < 0 ? copies : 0;
    }
  }
  point.morse_index = negative;
  point.message = explain(point, spectrum, negative);
  return point;
}

#define INSTANTIATE(T)                                                                       \
  template CriticalPoint<T> critical_point<T>(const Operator<T>&, const std::vector<Index>&, \
                                              std::span<const double>, const Options&);
EIGENSCAPE_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace eigenscape::landscape
