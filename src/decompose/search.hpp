#pragma once

#include "certificate/judge.hpp"
#include "eigenscape/eigenpairs.hpp"

namespace eigenscape::detail {

template <Scalar T>
struct Outcome {
  RitzPairs<T> pairs;
  Judgement<T> judgement = {};
  std::string method = "lanczos";
  Index escapes = 0;
  Index probe_products = 0;
  std::optional<Path<T>> path = {};
};

/// Whether the space is large enough for block Lanczos to find k pairs.
template <Scalar T>
bool lanczos_fits(const Problem<T>& problem);

/// Alternates rounds of a solver with judgements, and takes each saddle's escape, until the pairs
/// are certified or the run must end.
template <Scalar T>
Outcome<T> search(Problem<T>& problem, const EigenpairOptions<T>& options);

}  // namespace eigenscape::detail
