#include "driver/track.hpp"

#include "solvers/direct.hpp"
#include "solvers/lobpcg.hpp"

namespace eigenscape::detail {

template <Scalar T>
RitzPairs<T> track(const MapPointer<T>& A, const Tracking<T>& tracking, Budget& budget) {
  constexpr Index most_steps = 60;  // A start that needs more was not near, which is an answer too.
  Budget own(budget, {.max_products = most_steps * tracking.k,
                      .must_stop = [&] { return !budget.affords(tracking.k); }});
  Problem<T> problem(A, tracking.scale, tracking.k, Which::largest,
                     {{}, {.epsilon = epsilon<T>, .noise = tracking.residual}}, tracking.seed, own);
  if (!lobpcg_fits(problem.space().size, tracking.k)) {
    return solve_directly(problem).pairs;
  }
  const RitzPairs<T> none;
  return lobpcg<T>(problem, tracking.k, nullptr)
      ->round({none, 1, problem.space().copy_of(tracking.start)});
}

#define INSTANTIATE(T) \
  template RitzPairs<T> track<T>(const MapPointer<T>&, const Tracking<T>&, Budget&);
EIGENSCAPE_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace eigenscape::detail
