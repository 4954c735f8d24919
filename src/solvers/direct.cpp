#include "solvers/direct.hpp"

#include "core/host_memory.hpp"
#include "core/text.hpp"

namespace eigenscape::detail {

template <Scalar T>
DirectSolution<T> solve_directly(Problem<T>& problem) {
  const Index n = problem.space().size;
  const Index k = problem.k;
  constexpr double squares_held = 4;  // The matrix, its vectors, and two of workspace.
  require_memory(squares_held * std::pow(static_cast<double>(n), 2) * sizeof(Wide<T>),
                 text("the direct method at size ", n),
                 "Ask for fewer eigenpairs, and leave the method on auto.");
  const auto all = problem.space().eigensystem_of(hermitian_part(form_matrix<T>(problem.A)));
  problem.observe(all.values);
  const std::vector<Index> order = problem.most_wanted_first(all.values);

  DirectSolution<T> solution;
  Matrix<T> wanted(n, k);
  for (Index j = 0; j < k; ++j) {
    solution.pairs.values.push_back(all.values[order[j]]);
    std::transform(&all.vectors(0, order[j]), &all.vectors(0, order[j]) + n, &wanted(0, j),
                   [](Wide<T> entry) { return static_cast<T>(entry); });
  }
  if (k < n) {
    solution.next_rank = problem.rank(all.values[order[k]]);
  }
  solution.pairs.vectors = problem.space().upload(wanted);
  const Tall<T> products = problem.space().allocate(k);
  apply_in_groups<T>(problem, solution.pairs.vectors, products);
  if constexpr (std::same_as<T, Wide<T>>) {  // Otherwise the values have digits to spare.
    refine_small_values<T>(problem, solution.pairs, products);
  }
  measure_residuals<T>(problem, solution.pairs, products);
  return solution;
}

#define INSTANTIATE(T) template DirectSolution<T> solve_directly(Problem<T>&);
EIGENSCAPE_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace eigenscape::detail
