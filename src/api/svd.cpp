#include "eigenscape/svd.hpp"

#include "api/augmented.hpp"
#include "api/result.hpp"
#include "api/route.hpp"
#include "api/solve.hpp"
#include "api/triplets.hpp"
#include "comm/team.hpp"
#include "operators/adjoint_map.hpp"
#include "operators/affine_map.hpp"
#include "operators/function_map.hpp"
#include "operators/gram_map.hpp"
#include "operators/matrix_map.hpp"
#include "solvers/deflation.hpp"
#include "solvers/minres.hpp"

namespace eigenscape {
namespace detail {
namespace {

/// In the units of `Hints::cost`: a few minutes.
constexpr double dearest_factors = 2e12;

/// Works on the tall form of A, scaled to a norm near one, and mostly on its Gram operator.
template <class T>
class SvdRun {
 public:
  SvdRun(const MapPointer<T>& A, const SvdTask<T>& task, Budget& budget)
      : task_(task),
        budget_(budget),
        stored_(A->entries()),
        is_opaque_(!A->is_stored() && !task.scale),
        is_wide_(A->range().size < A->domain().size),
        scale_(task.scale ? *task.scale : measure(A, task.seed, budget).scale),
        A_(affine<T>(scale_, is_wide_ ? std::make_shared<AdjointMap<T>>(A) : A)),
        gram_(std::make_shared<GramMap<T>>(A_, std::span<const Real<T>>{})),
        augmented_(*A, scale_, *A_, [&budget] { budget.check(); }),
        n_(A_->domain().size),
        tol_(Request(task).tolerance<T>()),
        strategy_(strategy_of<T>(task, default_budget(n_, task.k))) {
    if (is_opaque_) {
      check_adjoint(*A_, task.seed);
    }
    if (is_given(task.start) && task.starts_on_left == is_wide_) {
      strategy_.start = A_->domain().upload(task.start);
    } else if (is_given(task.start)) {
      strategy_.start = A_->domain().allocate(std::min(task.start.cols, n_));
      A_->apply_adjoint(A_->range().upload(task.start.columns(0, strategy_.start.cols)),
                        strategy_.start);
    }
  }

  Svd<T> run() {
    task_.which == Which::smallest ? find_smallest() : find_largest();
    return result();
  }

 private:
  [[nodiscard]] RandomColumns random() const { return {task_.seed + 1, Stream::input_check}; }

  void solve_on(const MapPointer<T>& B, Goal<T> goal) {
    goal.k = task_.k;
    goal.is_opaque = is_opaque_ && B == gram_;
    solution_ = solve_in_stages(measure(B, task_.seed, budget_), goal, strategy_, budget_);
    squares_ = solution_.findings.pairs;
    if (goal.which == Which::smallest) {
      std::ranges::reverse(squares_);
    }
  }

  /// The largest values, each to its own size.
  [[nodiscard]] Goal<T> staged_goal() const {
    Goal<T> goal{.accuracy = forgiving_accuracy<T>(tol_, task_.is_drop_in), .is_positive = true};
    goal.accuracy.is_squared = true;
    goal.accuracy.range = Accuracy::square_range;
    goal.root = A_;
    return goal;
  }

  /// Those of the solution, and of the larger vectors that it has set aside.
  [[nodiscard]] Triplets<T> triplets_of_solution() const {
    if (!solution_.precise) {
      return triplets_in_span(*A_, solution_.vectors, norm_, random());
    }
    const double least = solution_.has_true_zeros ? norm_ : std::sqrt(squares_.back().floor);
    // The larger left vectors take up what a small vector's rounding has along them.
    const Tall<T> V = A_->domain().side_by_side(solution_.unwanted, solution_.vectors);
    return last_of(triplets_in_span(*solution_.precise, V, least, random()),
                   solution_.vectors.cols);
  }

  [[nodiscard]] Triplets<T> last_of(const Triplets<T>& all, Index count) const {
    const Index first = all.right.cols - count;
    return {A_->range().copy_of(all.left.columns(first, count)),
            {all.values.begin() + first, all.values.end()},
            A_->domain().copy_of(all.right.columns(first, count)),
            {all.residuals.begin() + first, all.residuals.end()}};
  }

  /// Null unless it pays. Forming cannot be cut short, so a run with a limit of its own does
  /// without.
  [[nodiscard]] MapPointer<T> formed_gram() const {
    if (stored_ == nullptr || task_.max_products || task_.time_limit) {
      return nullptr;
    }
    const auto G =
        std::make_shared<const Matrix<T>>(stored_->formed_gram(scale_, is_wide_, task_.k));
    return G->rows() > 0 ? owning(matrix_map<T>(A_->domain().backend, G->view()), G) : nullptr;
  }

  /// Returns whether the formed Gram matrix has sufficed. If not, its vectors are the next start.
  bool solve_on_formed(const MapPointer<T>& gram) {
    Goal<T> goal = staged_goal();
    goal.accuracy.range = infinity;
    solve_on(as_hermitian(gram), goal);
    strategy_.start = solution_.vectors;
    const double share = solution_.findings.pairs.back().value / solution_.norm;
    return share > 1 / Accuracy::square_range || share * tol_ > 200 * epsilon<T>;
  }

  void derive_largest_triplets() {
    norm_ = std::sqrt(solution_.norm);
    if (solution_.findings.pairs.back().value <= solution_.norm / Accuracy::square_range) {
      triplets_ = triplets_of_solution();
      return;
    }
    std::vector<double> residuals(task_.k);
    std::ranges::transform(solution_.findings.pairs, residuals.begin(), &Finding::residual);
    triplets_ = triplets_by_scaling(*A_, solution_.vectors, residuals);
  }

  void find_largest() {
    if (const MapPointer<T> formed = task_.gram ? task_.gram->map() : formed_gram();
        formed && solve_on_formed(formed)) {
      solution_.method = "covariance";
      return derive_largest_triplets();
    }
    Goal<T> goal = staged_goal();
    if (golub_kahan_fits(n_, task_.k)) {
      goal.rescue = [&] {
        RightVectors<T> found = golub_kahan(*A_, task_.k, tol_, random(), budget_);
        std::ranges::for_each(found.values, [](double& value) { value *= value; });
        return found;
      };
    }
    solve_on(gram_, goal);
    derive_largest_triplets();
  }

  void find_smallest() {
    pause_for_factors(budget_, cost_on_host(*gram_, 10 * static_cast<double>(n_)),
                      [&] { return augmented_.cost(); });
    solve_on(gram_, {.which = Which::smallest,
                     .accuracy = to_own_size<T>(forgiving_accuracy<T>(tol_, task_.is_drop_in)),
                     .root = A_});
    norm_ = std::sqrt(solution_.norm);
    const bool is_slow = budget_.is_paused();
    budget_.pause_when({});
    triplets_ = triplets_of_solution();
    try {
      if (!budget_.has_ended() && (is_slow || !all_pass())) {
        improve_smallest(is_slow);
      }
      if (!budget_.has_ended() && lacks_digits() && fits_whole(1000)) {
        find_all(staged_goal());
      }
    } catch (const Interruption&) {
      triplets_ = triplets_of_solution();
    }
  }

  [[nodiscard]] bool fits_whole(Index most) const {
    return n_ <= most && static_cast<double>(n_) * static_cast<double>(A_->range().size) <= 5e7;
  }

  /// Whether larger values swamp even the largest of those found.
  [[nodiscard]] bool lacks_digits() const {
    return norm_ > 0 &&
           finding(0, infinity).floor > std::max(tol_, harmless_floor<T>()) * triplets_.values[0];
  }

  void improve_smallest(bool is_slow) {
    if (!is_slow &&
        (fits_whole(300) || (fits_whole(1000) && augmented_.cost() >= dearest_factors))) {
      find_all({});
    } else if (is_slow || (!refine_by_iteration() && augmented_.cost() < dearest_factors)) {
      find_smallest_by_factors();
    }
  }

  /// Serves where only the left vectors are at fault, and returns whether it has.
  bool refine_by_iteration() {
    if (-solution_.findings.judgement.estimate < 1e-6 * norm_ * norm_ &&
        augmented_.cost() < dearest_factors) {
      return false;
    }
    const MapPointer<T> inverse =
        iterative_inverse(deflated(gram_, triplets_.right, norm_ * norm_), epsilon<T>, budget_);
    refine_left<T>(
        *A_, triplets_, norm_, [&](ConstBlock<T> R) { return A_->apply_to(inverse->apply_to(R)); },
        random());
    return all_pass() || budget_.has_ended();
  }

  /// The Gram matrix's eigenvectors leave little for Jacobi's method to do.
  void find_all(Goal<T> goal) {
    goal.k = n_;
    solution_ = solve_in_stages<T>(measure(gram_, task_.seed, budget_), goal,
                                   {.method = Method::direct}, budget_);
    squares_ = solution_.findings.pairs;
    const Triplets<T> all = triplets_of_solution();
    const Index first = n_ - task_.k;
    triplets_ = all;
    const double rounding = finding(std::max<Index>(first - 1, 0), infinity).floor;
    triplets_ = last_of(all, task_.k);
    squares_.erase(squares_.begin(), squares_.begin() + first);
    solution_.vectors = triplets_.right;
    const double next = first > 0 ? all.values[first - 1] : infinity;
    Findings<T>& found = solution_.findings;
    found.which = Which::smallest;
    found.judgement = {next - all.values[first] > 2 * rounding ? Verdict::optimal : Verdict::tie,
                       -next * next, -std::pow(std::max(next - rounding, 0.0), 2)};
    // The whole spectrum shows whether the zeros are a null space.
    const auto is_near_zero = [&](double value) {
      return value > rounding / 20 && value < 1000 * rounding;
    };
    solution_.has_true_zeros |=
        std::ranges::none_of(all.values, is_near_zero) && all.values[n_ / 2] > rounding;
  }

  /// Each run shows how small the values are, and so which system would suit them better.
  void find_smallest_by_factors() {
    for (double alpha = infinity;;) {
      const double suited = std::clamp(triplets_.values.front() / 10, 100 * epsilon<T>, 1e-2);
      if (suited > alpha / 30 || !augmented_.factorise(suited)) {
        return;
      }
      alpha = suited;
      solve_on_factors();
      if (all_pass() || budget_.has_ended()) {
        return;
      }
    }
  }

  void solve_on_factors() {
    const MapPointer<T> inverse = augmented_.inverse();
    Goal<T> goal{.accuracy = inverse_accuracy<T>(tol_, true), .is_positive = true};
    goal.accuracy.backward_error = 10 * augmented_.shift();
    const bool has_true_zeros = solution_.has_true_zeros;
    solve_on(inverse, goal);
    solution_.method = "shift_invert";
    solution_.has_true_zeros = has_true_zeros;
    solution_.noise = 0;
    solution_.findings.transform = {-augmented_.shift()};
    triplets_ = triplets_in_span(*A_, orthonormal_images<T>(*inverse, solution_.vectors, random()),
                                 norm_, random());
    refine_left<T>(
        *A_, triplets_, norm_, [&](ConstBlock<T> R) { return augmented_.least_squares(R); },
        random());
  }

  /// Deflation keeps the largest values at the rounding of A. The smallest lose up to three digits
  /// to squaring before anything dearer is tried.
  [[nodiscard]] double floor(double value) const {
    const double most = task_.which != Which::smallest ? 1
                        : std::same_as<Real<T>, float> ? 10
                                                       : 1e3;
    const double loss = value > 0 ? std::min(norm_ / value, most) : most;
    const double noise = solution_.noise / std::max(value, norm_ / 1e3);
    return std::max(200 * epsilon<T> * norm_ * loss, solution_.noise > 0 ? noise : 0);
  }

  [[nodiscard]] bool passes(Index j) const {
    const double value = triplets_.values[j];
    return triplets_.residuals[j] <= std::max(1.001 * tol_ * value, floor(value)) &&
           (!squares_[j].is_fine || squares_[j].passes);
  }

  [[nodiscard]] bool all_pass() const {
    for (Index j = 0; j < task_.k; ++j) {
      if (!passes(j)) {
        return false;
      }
    }
    return true;
  }

  /// The rank of a singular value, from that of its square or of the square's inverse.
  [[nodiscard]] double root_rank(double rank) const {
    const Findings<T>& found = solution_.findings;
    if (task_.which != Which::smallest) {
      return std::sqrt(std::max(rank, 0.0));
    }
    const double square = !found.transform.pole ? -rank
                          : rank > 0            ? found.transform.eigenvalue(rank)
                                                : infinity;
    return -std::sqrt(std::max(square, 0.0));
  }

  /// The bounds are those for the eigenvalues ±σ of [0 A; Aᴴ 0], whose residual block has the norm
  /// given, or else those of a remainder's squares, which may be much smaller.
  [[nodiscard]] Finding finding(Index j, double block_residual) const {
    const double value = triplets_.values[j];
    const double residual = triplets_.residuals[j];
    const double rounding = 100 * epsilon<T> * norm_;
    Finding whole{value,
                  residual,
                  rounding + block_residual,
                  rounding,
                  passes(j),
                  tol_ * value < floor(value),
                  residual / scale_};
    const Finding& square = squares_[j];
    if (!square.is_fine) {
      const double noise =
          square.noise > 0 ? square.noise / std::max(value, std::sqrt(square.noise)) : 0;
      whole.floor += noise;
      whole.slack += noise;
      return whole;
    }
    whole.blur = std::sqrt(square.blur);
    const double root = std::sqrt(std::max(square.value, 0.0));
    const auto of_root = [&](double change) { return change / std::max(root, std::sqrt(change)); };
    const double move = std::abs(value - root);
    if (of_root(square.floor) + move < rounding) {
      whole.residual = std::min(residual, of_root(square.residual + square.floor));
      whole.slack = of_root(square.slack) + move;
      whole.floor = of_root(square.floor) + move;
      whole.is_at_floor = square.is_at_floor;
    }
    return whole;
  }

  [[nodiscard]] Findings<T> findings(const std::vector<Index>& order) const {
    const Judgement<T>& squared = solution_.findings.judgement;
    Findings<T> found{.which = task_.which,
                      .judgement = {squared.verdict, root_rank(squared.estimate),
                                    root_rank(squared.bound), squared.failure_probability},
                      .transform = {.gain = 1 / scale_},
                      .noun = "singular value"};
    const std::vector<double>& residuals = triplets_.residuals;
    const double block_residual =
        std::sqrt(std::inner_product(residuals.begin(), residuals.end(), residuals.begin(), 0.0));
    for (const Index j : order) {
      found.pairs.push_back(finding(j, block_residual));
    }
    const double lead = found.rank(found.pairs.back().value) - found.judgement.estimate;
    if (squared.verdict == Verdict::optimal && task_.k < n_ && lead <= found.pairs.back().floor) {
      found.judgement.verdict = Verdict::tie;
    }
    return found;
  }

  Svd<T> result() {
    std::vector<Index> order(task_.k);
    std::iota(order.begin(), order.end(), 0);
    if (task_.which == Which::smallest) {
      std::ranges::reverse(order);
      triplets_.left = A_->range().gather(triplets_.left, order);
      triplets_.right = A_->domain().gather(triplets_.right, order);
    }
    solution_.findings = findings(order);
    Eigenpairs<T> summary = summarise(solution_, budget_.report(), task_.certify);
    const Space<T>& left_space = is_wide_ ? A_->domain() : A_->range();
    const Space<T>& right_space = is_wide_ ? A_->range() : A_->domain();
    const Block<T> left = is_wide_ ? triplets_.right : triplets_.left;
    const Block<T> right = is_wide_ ? triplets_.left : triplets_.right;
    A_->backend().scale_columns(
        left, make_largest_entries_positive<T>(right_space, right, task_.is_drop_in));
    return {left_space.deliver(left, task_.left_output),
            std::move(summary.values),
            right_space.whole().deliver(right, task_.right_output),
            std::move(summary.residuals),
            std::move(summary.converged),
            std::move(summary.resolved),
            std::move(summary.certificate),
            std::move(summary.report),
            summary.lost};
  }

  const SvdTask<T>& task_;
  Budget& budget_;
  const StoredMatrix<T>* stored_;
  bool is_opaque_;
  bool is_wide_;
  double scale_;
  MapPointer<T> A_;
  MapPointer<T> gram_;
  AugmentedSystem<T> augmented_;
  Index n_;
  double tol_;
  Strategy<T> strategy_;
  double norm_ = 0;
  Solution<T> solution_;
  Triplets<T> triplets_;
  std::vector<Finding> squares_;  ///< What the last run found, in the order of the triplets.
};

}  // namespace

template <Scalar T>
Svd<T> carry_out(const Operator<T>& A, const SvdTask<T>& task, Budget* given) {
  const TeamPointer& team = A.map()->domain().team;
  if (team) {
    team->require_same(settings_of("svd", task.k, task.which, task.certify, Request(task)) +
                       setting("the number of start vectors", task.start.cols));
  }
  const Index n = std::min(A.rows(), A.cols());
  if (task.k < 1 || task.k > n) {
    refuse("k is ", task.k, ". For a ", A.rows(), " x ", A.cols(), " matrix, choose k from 1 to ",
           n, ".");
  }
  if (task.which == Which::magnitude) {
    refuse("singular values have no sign. Ask for the largest or the smallest.");
  }
  check_request(Request(task));
  if (is_given(task.start)) {
    check_vectors(task.start, task.starts_on_left ? A.map()->range() : A.map()->domain(), "start");
  }
  check_output<T>(task.left_output, A.map()->range().delivered_rows(), task.k, "left_output");
  check_output<T>(task.right_output, A.cols(), task.k, "right_output");
  Budget own({task.max_products.value_or(default_budget(n, task.k)), task.time_limit, task.callback,
              task.poll, vote_of(team), task.is_drop_in ? std::nullopt : task.max_products});
  return SvdRun<T>(A.map(), task, given != nullptr ? *given : own).run();
}

template <Scalar T>
Svd<T> svd_within(Budget& budget, const Operator<T>& A, Index k, const SvdOptions<T>& options,
                  const KnownOfMatrix<T>& known) {
  SvdTask<T> task{options, k, false, false, known.scale};
  task.max_products = budget.max_products();
  if (known.gram) {
    task.gram = Operator<T>(known.gram);
  }
  return carry_out(A, task, &budget);
}

}  // namespace detail

template <Scalar T>
Svd<T> scipy::svds(const Operator<T>& A, Index k, const SvdsOptions<T>& options) {
  return detail::carry_out(A, detail::SvdTask<T>{options, k, options.starts_on_left, true});
}

template <Scalar T>
Svd<T> svd(const Operator<T>& A, Index k, const SvdOptions<T>& options) {
  return detail::jointly(A.map()->domain().team, [&] {
    return detail::carry_out(A, detail::SvdTask<T>{options, k});
  });
}

#define INSTANTIATE(T)                                                                       \
  template Svd<T> detail::carry_out(const Operator<T>&, const detail::SvdTask<T>&,           \
                                    detail::Budget*);                                        \
  template Svd<T> scipy::svds(const Operator<T>&, Index, const scipy::SvdsOptions<T>&);      \
  template Svd<T> detail::svd_within(detail::Budget&, const Operator<T>&, Index,             \
                                     const SvdOptions<T>&, const detail::KnownOfMatrix<T>&); \
  template Svd<T> svd(const Operator<T>&, Index, const SvdOptions<T>&);
EIGENSCAPE_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace eigenscape
