#include "transforms/singular.hpp"

namespace eigenscape::detail {
namespace {

/// What the smallest values may lose to squaring before anything dearer is tried.
constexpr double most_loss = 1e3;
constexpr double most_loss_in_single = 10;
/// A square that just passes must still pass once its root is measured anew.
constexpr double leeway_for_root = 1.001;

template <class T>
Triplets<T> last_of(const LinearMap<T>& A, const Triplets<T>& all, Index count) {
  const Index first = all.right.cols - count;
  return {A.range().copy_of(all.left.columns(first, count)),
          {all.values.begin() + first, all.values.end()},
          A.domain().copy_of(all.right.columns(first, count)),
          {all.residuals.begin() + first, all.residuals.end()}};
}

}  // namespace

template <Scalar T>
SingularSolution<T>::SingularSolution(const TallForm<T>& tall, Solution<T> solution, double norm)
    : squared(std::move(solution)), squares(squared.findings.pairs), tall_(&tall), norm_(norm) {
  if (squared.findings.which == Which::smallest) {
    std::ranges::reverse(squares);
  }
}

template <Scalar T>
void SingularSolution<T>::derive_triplets() {
  const LinearMap<T>& A = *tall_->A;
  if (!squared.precise) {
    triplets = triplets_in_span(A, squared.vectors, norm_, tall_->random());
    return;
  }
  const double least = squared.has_true_zeros ? norm_ : std::sqrt(squares.back().floor);
  // The larger left vectors take up what a small vector's rounding has along them.
  const Tall<T> V = A.domain().side_by_side(squared.unwanted, squared.vectors);
  triplets = last_of(A, triplets_in_span(*squared.precise, V, least, tall_->random()),
                     squared.vectors.cols);
}

template <Scalar T>
void SingularSolution<T>::keep_last() {
  triplets = last_of(*tall_->A, triplets, tall_->k);
  squares.erase(squares.begin(), squares.end() - tall_->k);
  squared.vectors = triplets.right;
}

/// Deflation keeps the largest values at the rounding of the two products with A.
template <Scalar T>
double SingularSolution<T>::floor(double value) const {
  const double most = tall_->which != Which::smallest ? 1
                      : std::same_as<Real<T>, float>  ? most_loss_in_single
                                                      : most_loss;
  const double loss = value > 0 ? std::min(norm_ / value, most) : most;
  const double noise = squared.noise / std::max(value, norm_ / most_loss);
  return std::max(2 * rounding_floor<T> * norm_ * loss, squared.noise > 0 ? noise : 0);
}

template <Scalar T>
bool SingularSolution<T>::passes(Index j) const {
  const double value = triplets.values[j];
  return triplets.residuals[j] <=
             std::max(leeway_for_root * tall_->demand.tol * value, floor(value)) &&
         (!squares[j].is_fine || squares[j].passes);
}

template <Scalar T>
bool SingularSolution<T>::all_pass() const {
  for (Index j = 0; j < tall_->k; ++j) {
    if (!passes(j)) {
      return false;
    }
  }
  return true;
}

/// The rank of a singular value, from that of its square or of the square's inverse.
template <Scalar T>
double SingularSolution<T>::root_rank(double rank) const {
  const Findings<T>& found = squared.findings;
  if (tall_->which != Which::smallest) {
    return std::sqrt(std::max(rank, 0.0));
  }
  const double square = !found.value_map.pole ? -rank
                        : rank > 0            ? found.value_map.eigenvalue(rank)
                                              : infinity;
  return -std::sqrt(std::max(square, 0.0));
}

/// The bounds are those for the eigenvalues ±σ of [0 A; Aᴴ 0], whose residual block has the norm
/// given, or else those of a remainder's squares, which may be much smaller.
template <Scalar T>
Finding SingularSolution<T>::finding(Index j, double block_residual) const {
  const double value = triplets.values[j];
  const double residual = triplets.residuals[j];
  const double rounding = rounding_floor<T> * norm_;
  Finding whole{value,
                residual,
                rounding + block_residual,
                rounding,
                passes(j),
                tall_->demand.tol * value < floor(value),
                residual / tall_->scale};
  const Finding& square = squares[j];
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

template <Scalar T>
Findings<T> SingularSolution<T>::findings(const std::vector<Index>& order) const {
  const Judgement<T>& of_squares = squared.findings.judgement;
  Findings<T> found{.which = tall_->which,
                    .judgement = {of_squares.verdict, root_rank(of_squares.estimate),
                                  root_rank(of_squares.bound), of_squares.failure_probability},
                    .value_map = {.gain = 1 / tall_->scale},
                    .noun = "singular value"};
  const std::vector<double>& residuals = triplets.residuals;
  const double block_residual =
      std::sqrt(std::inner_product(residuals.begin(), residuals.end(), residuals.begin(), 0.0));
  for (const Index j : order) {
    found.pairs.push_back(finding(j, block_residual));
  }
  const double lead = found.rank(found.pairs.back().value) - found.judgement.estimate;
  if (of_squares.verdict == Verdict::optimal && tall_->k < tall_->cols() &&
      lead <= found.pairs.back().floor) {
    found.judgement.verdict = Verdict::tie;
  }
  return found;
}

#define INSTANTIATE(T) template class SingularSolution<T>;
EIGENSCAPE_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace eigenscape::detail
