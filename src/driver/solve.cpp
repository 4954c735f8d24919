#include "driver/solve.hpp"

#include "driver/stages.hpp"

namespace eigenscape::detail {

template <Scalar T>
Solution<T> solve(const Target<T>& target, Strategy<T> strategy, Budget& budget,
                  Budget::Criterion is_too_slow) {
  Budget attempt = budget.attempt({.is_too_slow = std::move(is_too_slow)});
  Stages<T> stages(target, std::move(strategy), attempt);
  for (;;) {
    Problem<T> problem = stages.pose();
    Outcome<T> outcome = search(problem, stages.strategy());
    if (!stages.advance(problem, outcome)) {
      Solution<T> solution = stages.merged(problem, std::move(outcome));
      solution.was_too_slow = attempt.was_too_slow();
      return solution;
    }
  }
}

#define INSTANTIATE(T) \
  template Solution<T> solve(const Target<T>&, Strategy<T>, Budget&, Budget::Criterion);
EIGENSCAPE_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace eigenscape::detail
