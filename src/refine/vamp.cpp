#include "refine/vamp.hpp"

#include "backend/host.hpp"

namespace eigenscape::detail {
namespace {

/// The mean of a measurement's phase factor, and its variance.
struct PhaseBelief {
  double mean;
  double variance;
};

template <class T>
PhaseBelief phase_belief(double evidence) {
  const double h = is_complex<T> ? bessel_ratio(2 * evidence) : std::tanh(evidence);
  // Near one, the difference would lose its digits.
  return {h, is_complex<T> && evidence > 1e4 ? 0.5 / evidence : 1 - h * h};
}

/// The sum of term(i) over m entries, which it may change.
template <class T, class Term>
double sum_over_entries(View<T> column, Term term) {
  return filter_rows<T>(column, [&](Index first, View<T> rows) {
    double sum = 0;
    for (Index i = first; i < first + rows.rows; ++i) {
      sum += term(i);
    }
    return sum;
  });
}

/// Wiener's filter, for noise of this variance beside a signal of norm one. Returns its trace.
template <class T>
double shrink(const SignalPrior<T>& prior, double noise, const Backend<T>& backend, View<T> z) {
  Small<T> parts = backend.inner(prior.directions, z);
  double trace = 0;
  for (Index j = 0; j < parts.rows(); ++j) {
    const double share = prior.variances[j] / (prior.variances[j] + noise);
    parts(j, 0) *= share;
    trace += share;
  }
  backend.assign_product(z, prior.directions, parts);
  return trace;
}

}  // namespace

double bessel_ratio(double x) {
  // An estimate at order 6 starts the recurrence, which damps its error on the way down.
  double ratio = x / (6.5 + std::sqrt(x * x + 7.25 * 7.25));
  for (int order = 6; order > 0; --order) {
    ratio = x / (2 * order + x * ratio);
  }
  return ratio;
}

template <Scalar T>
Index vamp(const LinearMap<T>& Q, std::span<const Real<T>> b, const SignalPrior<T>* prior,
           Matrix<T>& x, double misfit, Budget& budget) {
  using R = Real<T>;
  constexpr Index most_iterations = 300;
  const double kept = prior != nullptr ? 0.1 : 0.3;  // A prior steadies the iteration.
  const auto m = static_cast<double>(Q.range().size);
  const auto n = static_cast<double>(x.rows());
  const Tall<T> work = Q.range().allocate(3);
  const Tall<T> z = Q.domain().allocate(1);
  T* p = &work(0, 0);
  T* w = &work(0, 1);
  T* q = &work(0, 2);
  const auto sum = [&](auto term) { return sum_over_entries(work.columns(0, 1), term); };

  budget.count_pass(1);
  Q.apply(x.view(), work.columns(0, 1));
  const double start = sum([&](Index i) { return std::norm(p[i]); });
  Q.backend().scale_columns(work.columns(0, 1),
                            std::vector<Wide<T>>{start > 0 ? 0.5 * std::sqrt(m / start) : 1});
  double tau = 0.75;
  double best = infinity;
  Index iteration = 0;
  for (double change = infinity;
       iteration < most_iterations && best > misfit && change >= 1e-3 * best && budget.affords(1);
       ++iteration) {
    const double spread = sum([&](Index i) {
      if (std::isnan(b[i])) {
        w[i] = p[i];
        return tau;
      }
      const double size = std::sqrt(std::norm(p[i]));
      const PhaseBelief belief = phase_belief<T>(b[i] * size / tau);
      w[i] = p[i] * static_cast<R>(size > 0 ? b[i] * belief.mean / size : 0);
      return b[i] * b[i] * belief.variance;
    });
    const auto nu = static_cast<R>(std::min(0.95, spread / m / tau));
    sum([&](Index i) {
      w[i] = (w[i] - nu * p[i]) / (1 - nu);
      return 0.0;
    });
    budget.count_pass(1);
    Q.apply_adjoint(work.columns(1, 1), z);
    double variance = 0;  // Of the noise in w, from what lies outside the range of Q.
    double alpha = n / m;
    if (prior != nullptr) {
      const double all = sum([&](Index i) { return std::norm(Wide<T>(w[i])); });
      variance = std::max(all - Q.domain().column_inner(z, z)[0], epsilon<T> * all) / (m - n);
      alpha = shrink<T>(*prior, variance / m, Q.backend(), z) / m;
    }
    Q.apply(z, work.columns(2, 1));
    if (prior == nullptr) {
      variance = sum([&](Index i) { return std::norm(w[i] - q[i]); }) / (m - n);
    }
    change = std::sqrt(sum([&](Index i) {
                         const T target = (q[i] - R(alpha) * w[i]) / R(1 - alpha);
                         const T move = R(1 - kept) * (target - p[i]);
                         p[i] += move;
                         return std::norm(move);
                       }) /
                       m);
    const double root = std::sqrt(variance * alpha / (1 - alpha));
    tau = std::max(std::pow((1 - kept) * root + kept * std::sqrt(tau), 2), 1e-30);
    const double now =
        std::sqrt(sum([&](Index i) {
                    return std::isnan(b[i]) ? 0 : std::pow(std::sqrt(std::norm(q[i])) - b[i], 2);
                  }) /
                  m);
    if (now < best) {
      best = now;
      Q.backend().copy(x.view(), z);
    }
    budget.note_step(0, best / misfit, false);
  }
  return iteration;
}

#define INSTANTIATE(T)                                                                         \
  template Index vamp<T>(const LinearMap<T>&, std::span<const Real<T>>, const SignalPrior<T>*, \
                         Matrix<T>&, double, Budget&);
EIGENSCAPE_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace eigenscape::detail
