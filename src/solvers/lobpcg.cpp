#include "solvers/lobpcg.hpp"

#include <numeric>

#include "solvers/orthonormalise.hpp"

namespace eigenscape::detail {
namespace {

/// A shorter column cannot be normalised without overflow.
constexpr double least_length = 1e-100;
/// Two passes make directions orthonormal that are independent to this eigenvalue of their Gram
/// matrix. The others are lost in rounding.
constexpr double least_independence = 1e-10;
/// A step makes progress if it brings the worst residual to this share of its best so far.
constexpr double progress_share = 0.9;
/// A round ends after as many steps without progress as it took before, and these.
constexpr Index idle_steps = 30;

/// Orthonormal columns for the span of Z, without the directions that are lost in rounding.
template <class T>
Small<T> span_of(const Space<T>& space, Small<T> Z) {
  for (int pass = 0; pass < 2 && Z.cols() > 0; ++pass) {
    std::vector<double> factors(Z.cols());
    for (Index j = 0; j < Z.cols(); ++j) {
      factors[j] = column_norm(Z, j) > least_length ? 1 / column_norm(Z, j) : 0;
    }
    Z = scaled_columns(std::move(Z), factors);
    const auto gram = space.eigensystem_of(product(conjugate_transpose(Z), Z));
    std::vector<Index> kept;
    factors.clear();
    for (Index j = 0; j < Z.cols(); ++j) {
      if (gram.values[j] > least_independence) {
        kept.push_back(j);
        factors.push_back(1 / std::sqrt(gram.values[j]));
      }
    }
    Z = product(Z, scaled_columns(select_columns(gram.vectors, kept), factors));
  }
  return Z;
}

/// The basis is [X | P | W]: the Ritz vectors, their last steps, and preconditioned residuals.
template <class T>
class LobpcgRound {
 public:
  LobpcgRound(Problem<T>& problem, const Round<T>& round, Index width,
              const LinearMap<T>* preconditioner)
      : problem_(problem),
        space_(problem.space()),
        round_(round),
        width_(width),
        preconditioner_(preconditioner),
        basis_(space_.allocate(3 * width_)),
        products_(space_.allocate(3 * width_)) {}

  RitzPairs<T> run() {
    start();
    double best = infinity;
    double best_sum = -infinity;
    for (Index step = 1, best_step = 0; problem_.budget->affords(2 * width_); ++step) {
      const double excess = measure();
      const double sum = std::reduce(values_.begin(), values_.begin() + problem_.k);
      // While the values head for zero, the test tightens faster than the residuals fall.
      if (excess < progress_share * best || sum > best_sum + problem_.accuracy().floor()) {
        best = excess;
        best_sum = sum;
        best_step = step;
      }
      // The products are only updated, so a stall may be their drift. A new round renews them.
      if (excess <= round_.margin || step > 2 * best_step + idle_steps) {
        break;
      }
      const Block<T> W = basis_.columns(size_, std::ssize(active_));
      if (preconditioner_ != nullptr) {
        preconditioner_->apply(space_.gather(residuals(), active_), W);
      } else {
        problem_.backend().copy(W, space_.gather(residuals(), active_));
      }
      extend(W.cols);
    }
    const Block<T> X = basis_.columns(0, width_);
    orthonormalise<T>(space_, X.columns(0, 0), X, epsilon<T>, problem_.random);
    return rayleigh_ritz<T>(problem_, X, products_.columns(0, width_), width_);
  }

 private:
  [[nodiscard]] Block<T> residuals() const { return products_.columns(2 * width_, width_); }

  void start() {
    Index count = 0;
    for (const ConstBlock<T> seeds : {round_.earlier.vectors, round_.seeds}) {
      const Index taken = std::min(seeds.cols, width_);
      problem_.backend().copy(basis_.columns(count, taken), seeds.columns(0, taken));
      count += taken;
    }
    space_.fill_random(basis_.columns(count, std::max<Index>(0, width_ - count)), problem_.random);
    extend(std::max(count, width_));
  }

  /// Sets the residuals and which of them are too large, and returns the worst wanted excess.
  double measure() {
    const Backend<T>& backend = problem_.backend();
    backend.copy(residuals(), products_.columns(0, width_));
    backend.add_scaled(residuals(), basis_.columns(0, width_), values_,
                       std::vector<double>(width_, -1));
    const std::vector<double> sizes = space_.norms(residuals());
    double worst = 0;
    Index converged = 0;
    active_.clear();
    for (Index j = 0; j < width_; ++j) {
      const double excess = sizes[j] / problem_.accuracy().allowed(values_[j]);
      if (excess > round_.margin) {
        active_.push_back(j);
      }
      worst = j < problem_.k ? std::max(worst, excess) : worst;
      converged += j < problem_.k && excess <= 1 ? 1 : 0;
    }
    problem_.budget->note_step(converged, worst, false);
    return worst;
  }

  /// Takes in the next `count` columns, and shrinks the basis to the new X and P.
  void extend(Index count) {
    const Block<T> W = basis_.columns(size_, count);
    std::vector<Wide<T>> scales;
    for (const Entry<T>& entry : space_.largest_entries(W)) {
      scales.push_back(entry.value != T{} ? 1.0 / std::abs(entry.value) : 1.0);
    }
    problem_.backend().scale_columns(W, scales);
    orthonormalise<T>(space_, basis_.columns(0, size_), W, epsilon<T>, problem_.random);
    apply_in_groups<T>(problem_, W, products_.columns(size_, count));

    const Index total = size_ + count;
    Small<T> H(total, total);
    set_submatrix(H, 0, 0, projection_);
    set_submatrix(H, size_, 0,
                  conjugate_transpose(
                      space_.inner(basis_.columns(0, total), products_.columns(size_, count))));
    H = mirror_lower(std::move(H));
    const Small<T> C = next_basis(problem_.space().eigensystem_of(H));
    projection_ = hermitian_part(product(conjugate_transpose(C), product(H, C)));
    size_ = C.cols();
    for (const Block<T> block : {basis_, products_}) {
      problem_.backend().assign_product(block.columns(0, size_), block.columns(0, total), C);
    }
  }

  Small<T> next_basis(const Eigensystem<Wide<T>>& ritz) {
    problem_.observe(ritz.values);
    const std::vector<Index> order = problem_.most_wanted_first(ritz.values);
    values_.resize(width_);
    std::transform(order.begin(), order.begin() + width_, values_.begin(),
                   [&](Index i) { return ritz.values[i]; });
    Small<T> best = select_columns(ritz.vectors, {order.begin(), order.begin() + width_});
    if (active_.empty()) {
      return best;
    }
    // What the old X has outside the new one spans the steps between them.
    const Small<T> rest = select_columns(ritz.vectors, {order.begin() + width_, order.end()});
    const Small<T> steps = product(
        rest, span_of(problem_.space(), select_columns(conjugate_transpose(rest), active_)));
    Small<T> C(best.rows(), width_ + steps.cols());
    set_submatrix(C, 0, 0, best);
    set_submatrix(C, 0, width_, steps);
    return C;
  }

  Problem<T>& problem_;
  const Space<T>& space_;
  const Round<T>& round_;
  Index width_;
  const LinearMap<T>* preconditioner_;
  Tall<T> basis_;
  Tall<T> products_;
  Index size_ = 0;  ///< Of [X | P].
  Small<T> projection_;
  std::vector<double> values_;
  std::vector<Index> active_;
};

template <class T>
class Lobpcg final : public Solver<T> {
 public:
  Lobpcg(Problem<T>& problem, Index width, MapPointer<T> preconditioner)
      : Solver<T>(problem, {"lobpcg", problem.k, true}),
        width_(width),
        preconditioner_(std::move(preconditioner)) {}

  RitzPairs<T> begin(ConstBlock<T> start, double margin) override {
    if (start.cols == 0) {
      this->learn_extent();
    }
    return Solver<T>::begin(start, margin);
  }

  RitzPairs<T> round(Round<T> round) override {
    return LobpcgRound<T>(this->problem_, round, width_, preconditioner_.get()).run();
  }

 private:
  Index width_;
  MapPointer<T> preconditioner_;
};

}  // namespace

template <Scalar T>
SolverPointer<T> lobpcg(Problem<T>& problem, Index width, MapPointer<T> preconditioner) {
  return std::make_unique<Lobpcg<T>>(problem, width, std::move(preconditioner));
}

#define INSTANTIATE(T) template SolverPointer<T> lobpcg(Problem<T>&, Index, MapPointer<T>);
EIGENSCAPE_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace eigenscape::detail
