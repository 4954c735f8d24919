#include "models/deconvolution/rivals.hpp"

#include "backend/host.hpp"
#include "estimate/confirm.hpp"
#include "estimate/solution_bar.hpp"

namespace eigenscape::detail {
namespace {

template <class T>
struct Rival {
  Matrix<T> X;
  double misfit = 0;
};

/// The ends of descents from random points, up to the first exact one. Large problems have few
/// wrong minima, and get few starts.
template <class T>
std::vector<Rival<T>> random_ends(const Matrix<T>& X, const FactorModel<T>& model,
                                  std::uint64_t seed, Budget& budget) {
  constexpr Index most_starts = 24;
  constexpr Index unknowns_in_all = 800;
  RandomColumns random{seed + 1, Stream::refinement, Distribution::gaussian};
  std::vector<Rival<T>> ends;
  while (std::ssize(ends) < std::min(most_starts, unknowns_in_all / X.rows()) &&
         !budget.has_ended() && (ends.empty() || ends.back().misfit > exact_misfit<T>)) {
    Matrix<T> Y(X.rows(), 1);
    cpu_space<T>(Y.rows()).fill_random(Y.view(), random);
    Y = scaled(column_norm(X, 0) / column_norm(Y, 0), Y);
    const double misfit = (ends.size() % 2 == 0 ? model.settle(Y) : model.descend(Y)).misfit;
    ends.push_back({std::move(Y), misfit});
  }
  return ends;
}

}  // namespace

template <Scalar T>
Refinement confirmed_channel(Matrix<T>& X, FactorModel<T> model, const FitOptions& options,
                             Budget& budget) {
  // A smaller gain is that of a longer descent.
  constexpr double other_minimum = 0.99;
  // Nearer answers are the error bar's concern.
  constexpr double quite_different = 0.3;
  // In variances of the noise. A fit that is worse by less may be the truth.
  constexpr double least_lead = 9;
  constexpr double loosest_recovery = 1e-3;
  Refinement found = refine_and_confirm(X, model, options, budget);
  if (!found.is_exact<T>()) {
    std::vector<Rival<T>> ends = random_ends(X, model, options.seed, budget);
    ends.push_back({X, found.misfit});
    const Rival<T>& best = *std::ranges::min_element(ends, {}, &Rival<T>::misfit);
    if (best.misfit < other_minimum * found.misfit && !budget.has_ended()) {
      X = best.X;
      // Alternating might leave it again.
      model.descend = model.settle;
      const Index before = found.iterations;
      found = refine_and_confirm(X, model, options, budget);
      found.iterations += before;
    }
    const double level =
        found.misfit * std::sqrt(1 + least_lead / (model.numbers - model.unknowns(1)));
    for (const Rival<T>& end : ends) {
      if (found.ending == Ending::stationary && end.misfit < level &&
          relative_distance(X, end.X, model.stacking) >
              std::max(quite_different, 3 * found.misfit)) {
        found.reject("a quite different answer fits as well. Supply more samples, or another code");
      }
    }
  }
  if (found.is_exact<T>() && found.is_determined && budget.affords(2) &&
      !(solution_bound(*model.tangent(X), {}, options.seed, budget) < loosest_recovery)) {
    found.reject("the channel all but hides some messages. Supply more samples, or another code");
    found.is_determined = false;
  }
  if (budget.has_ended()) {
    found.ending = Ending::interrupted;
  }
  return found;
}

#define INSTANTIATE(T) \
  template Refinement confirmed_channel(Matrix<T>&, FactorModel<T>, const FitOptions&, Budget&);
INSTANTIATE(double)
INSTANTIATE(std::complex<double>)

}  // namespace eigenscape::detail
