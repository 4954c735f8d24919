#include "driver/track.hpp"

#include "solvers/direct.hpp"
#include "solvers/lobpcg.hpp"

namespace eigenscape::detail {

template <Scalar T>
RitzPairs<T> track(const MapPointer<T>& A, const Tracking<T>& tracking, Budget& budget) {
  constexpr Index most_steps = 60;
  Budget own({.max_products = most_steps * tracking.k,
              .callback = [&](const Progress& /*step*/) { return !budget.affords(tracking.k); }});
  Problem<T> problem{{std::make_shared<WorkingMap<T>>(A, tracking.scale, budget), 1, own},
                     own,
                     tracking.k,
                     false,
                     {.epsilon = epsilon<T>, .noise = tracking.residual},
                     {tracking.seed, Stream::solver}};
  if (3 * tracking.k > problem.space().size) {
    return solve_directly(problem).pairs;
  }
  return lobpcg<T>(problem, {nullptr, 1, tracking.start, {}, tracking.k});
}

#define INSTANTIATE(T) \
  template RitzPairs<T> track<T>(const MapPointer<T>&, const Tracking<T>&, Budget&);
EIGENSCAPE_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace eigenscape::detail
