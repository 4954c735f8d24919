// What the driver knows of an iterative method.
#pragma once

#include "eigenscape/path.hpp"
#include "solvers/lanczos/witness.hpp"
#include "solvers/orthonormalise.hpp"
#include "solvers/ritz_pairs.hpp"
#include "solvers/spectrum.hpp"

namespace eigenscape::detail {

template <Scalar T>
struct Round {
  const RitzPairs<T>& earlier;  ///< None before a cold start's first round.
  /// Residuals are driven to this share of what the test allows, since they are only estimated.
  double margin;
  Tall<T> seeds = {};  ///< Further directions to search. Freed once used.
  /// Set if the seeds escape a saddle: how many copies of a repeated value may be missed.
  std::optional<Index> missed_copies = {};
  Witness<Wide<T>>* witness = nullptr;  ///< Set if a start from random vectors alone may prove it.
};

template <Scalar T>
class Solver {
 public:
  struct Traits {
    std::string_view name;
    Index width;  ///< How many copies of an eigenvalue its first round can see.
    /// Its passes say nothing of how many Krylov probes will need, and it leaves them no filter.
    bool is_preconditioned = false;
  };

  Solver(Problem<T>& problem, Traits traits) : problem_(problem), traits_(traits) {}
  virtual ~Solver() = default;

  [[nodiscard]] const Traits& traits() const { return traits_; }

  /// The pairs to go on from, if any. `start` may be empty.
  virtual RitzPairs<T> begin(ConstBlock<T> start, double /*margin*/) {
    if (start.cols == 0) {
      return {};
    }
    RitzPairs<T> pairs =
        rayleigh_ritz<T>(problem_, orthonormal_copy<T>(problem_.space(), start, problem_.random),
                         problem_.space().allocate(start.cols), problem_.k);
    learn_from_random_vectors();
    return pairs;
  }

  /// At least k pairs with measured residuals: the best so far if the budget ends first.
  virtual RitzPairs<T> round(Round<T> round) = 0;

  /// The points that a descent has visited.
  virtual std::optional<Path<T>> take_path() { return std::nullopt; }

 protected:
  void set_width(Index width) { traits_.width = width; }

  /// What a warm start does not show.
  virtual void learn_from_random_vectors() { learn_extent(); }

  /// For a method whose own vectors are not random enough to show it.
  void learn_extent() {
    if (problem_.budget->affords(extent_steps + problem_.k)) {
      estimate_extent(problem_);
    }
  }

  Problem<T>& problem_;

 private:
  Traits traits_;
};

template <Scalar T>
using SolverPointer = std::unique_ptr<Solver<T>>;

}  // namespace eigenscape::detail
