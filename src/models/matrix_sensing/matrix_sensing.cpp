#include "backend/host.hpp"
#include "core/text.hpp"
#include "eigenscape/sensing.hpp"
#include "estimate/climb.hpp"
#include "estimate/confirm.hpp"
#include "estimate/design.hpp"
#include "estimate/leftover.hpp"
#include "estimate/low_rank.hpp"
#include "estimate/measurements.hpp"
#include "estimate/pipeline.hpp"
#include "estimate/solution_bar.hpp"
#include "models/matrix_sensing/tangent.hpp"
#include "operators/hosted_map.hpp"
#include "refine/lbfgs.hpp"

namespace eigenscape {
namespace detail {
namespace {

/// Of the error bar.
constexpr Allowance sensing_allowance{1.03};

Stacking shape_of(Index entries, const SensingOptions& model) {
  const Index rows = model.rows.value_or(std::llround(std::sqrt(static_cast<double>(entries))));
  if (rows < 1 || entries % rows != 0 || (!model.rows && rows * rows != entries)) {
    refuse("A has ", entries, " columns, which are not the entries of ",
           model.rows ? text("a matrix with ", rows, " rows") : "a square matrix",
           ". Give the number of rows of the unknown matrix.");
  }
  const Index cols = entries / rows;
  if (model.semidefinite.value_or(false) && rows != cols) {
    refuse("the unknown matrix is ", rows, " x ", cols,
           ", so it cannot be semidefinite. Leave that option out.");
  }
  return {rows, cols, model.semidefinite.value_or(rows == cols)};
}

/// ‖Q vec(LRᴴ) − u‖², for a unit u.
template <class T>
Loss<T> sensing_loss(const MapPointer<T>& Q, const Tall<T>& u, Stacking shape) {
  const RowFilter<T> residual = [u](Index first, View<T> image) {
    double sum = 0;
    for (Index i = 0; i < image.rows; ++i) {
      sum += std::norm(image.data[i] -= u(first + i, 0));
    }
    return sum;
  };
  return [=, work = Q->domain().allocate(2)](MatrixRef<T> X, View<T> gradient) {
    unfold_product<T>(X, shape, Q->backend(), work.data);
    const double value = Q->apply_through(work.columns(0, 1), work.columns(1, 1), residual);
    hermitian_of<T>(&work(0, 1), shape, shape.is_semidefinite ? 4 : 2)->apply(X, gradient);
    return value;
  };
}

/// Factors from the surrogate's pairs, which are `gain` times too large.
template <class T>
Matrix<T> factors_of(const Eigenpairs<T>& pairs, double gain, Stacking shape) {
  Matrix<T> X = pairs.vectors;
  std::vector<Wide<T>> lengths;
  for (const double value : pairs.values) {
    // A column of zeros would never grow.
    const double size = std::max({value / gain, pairs.values[0] / gain / 100, 1e-3});
    lengths.push_back(std::sqrt(shape.is_semidefinite ? size : 2 * size));
  }
  cpu_backend<T>()->scale_columns(X.view(), lengths);
  return X;
}

/// Whether the residual of a semidefinite fit holds a further component of any kind, or asks for
/// unequal factors.
template <class T>
bool fits_better_in_general(const MapPointer<T>& Q, const Tall<T>& u, const Matrix<T>& X,
                            double numbers, std::uint64_t seed, Budget& budget) {
  const Index n = X.rows();
  if (!budget.affords(1)) {
    return false;
  }
  Matrix<T> both(2 * n, X.cols());
  set_submatrix(both, 0, 0, X);
  set_submatrix(both, n, 0, X);
  const SensingTangent<T> general(Q, u, both, {n, n, false}, numbers, budget);
  return has_room_to_move(general, unknowns_of_rank<T>(X.cols(), n, n, true), budget) ||
         find_leftover(general, 1, seed, budget).count > 0;
}

}  // namespace
}  // namespace detail

template <Scalar T>
Fit<T, LowRank<T>> matrix_sensing(const Operator<T>& A, std::type_identity_t<std::span<const T>> y,
                                  std::optional<Index> rank, const FitOptions& options,
                                  const SensingOptions& model) {
  using namespace detail;
  Pipeline<T> pipeline(options);
  Budget& budget = pipeline.budget();
  const Stacking shape = shape_of(A.cols(), model);
  const double largest = check_measurements(y, A.rows());
  const auto m = static_cast<double>(A.rows());
  const bool is_real = std::ranges::all_of(
      y, [&](T value) { return std::abs(std::imag(value)) <= 100 * epsilon<T> * largest; });
  const double numbers = is_real && (shape.is_semidefinite || !is_complex<T>) ? m : 2 * m;
  const auto unknowns = [&](Index r) {
    return unknowns_of_rank<T>(r, shape.rows, shape.cols, shape.is_semidefinite);
  };
  const Index most =
      check_rank(rank, std::min(shape.rows, shape.cols), numbers, unknowns, options.refine);

  const Coordinates<T> scaled = scaled_coordinates(hosted(A.undivided_map()), options.seed, budget);
  const Space<T>& range = scaled.Q->range();
  const Tall<T> u = range.upload({y.data(), A.rows(), 1});
  range.backend->scale_columns(u, std::vector<Wide<T>>{1 / largest});
  const double norm = range.norms(u)[0];
  range.backend->scale_columns(u, std::vector<Wide<T>>{1 / norm});
  const double unit = largest * norm * scaled.scale;
  // The paper takes the entries of A to have variance one. It is 1/(m · scale²).
  const double gain =
      options.surrogate == Surrogate::plain ? unit / scaled.scale / scaled.scale / m : unit;
  SensingSurrogate<T> surrogate(scaled.Q, u, shape, gain, budget);
  const Loss<T> loss = sensing_loss(scaled.Q, u, shape);
  const auto minimise = [&](double flat, Index steps) {
    return [&, flat, steps](Matrix<T>& point) {
      return lbfgs<T>(point, loss, 1, {pipeline.tol(), flat, 0.1, steps}, budget);
    };
  };
  const FactorModel<T> factored{.stacking = shape,
                                .data = {u.data, y.size()},
                                .numbers = numbers,
                                .descend = minimise(flat_loss, LbfgsLimits{}.most_steps),
                                .roughly = minimise(rough_flat, rough_steps),
                                .tangent = [&](const Matrix<T>& point) {
                                  return std::make_unique<SensingTangent<T>>(
                                      scaled.Q, u, point, shape, numbers, budget);
                                }};
  Matrix<T> X;
  if (!rank && options.refine) {
    X = factors_of(pipeline.trial_start(surrogate, 1), gain, shape);
    climb(X, factored, most, options.seed, budget);
    if (!budget.has_ended()) {
      pipeline.warm_start(surrogate, X.cols());
    }
  } else {
    X = factors_of(pipeline.warm_start(surrogate, rank, most), gain, shape);
  }
  Refinement found;
  if (options.refine) {
    found = refine_and_confirm(X, factored, options, budget);
    if (shape.is_semidefinite && !model.semidefinite && found.misfit > exact_misfit<T>) {
      pipeline.notice("took the matrix to be semidefinite; if it is not, turn that option off");
      if (found.ending == Ending::rejected) {
        found.reject(
            "no semidefinite matrix fits. If this one may be general, pass semidefinite=False or "
            "--no-semidefinite. Else, " +
            found.objection);
      }
    }
  } else {
    found.misfit = std::sqrt(loss(X, Matrix<T>(X.rows(), X.cols()).view()));
  }
  LowRank<T> M =
      balanced<T>(shape.left(X.view()), shape.right(X.view()), unit, shape.is_semidefinite);
  return pipeline.finish(surrogate, std::move(M), found, [&] {
    const std::unique_ptr<Tangent> tangent = factored.tangent(X);
    const bool is_inexact = found.misfit > exact_misfit<T>;
    if (is_inexact && !pipeline.leaves_only_noise(*tangent)) {
      return infinity;
    }
    if (is_inexact && shape.is_semidefinite && !model.semidefinite &&
        fits_better_in_general(scaled.Q, u, X, numbers, options.seed, budget)) {
      pipeline.notice("a matrix that is not semidefinite fits better than noise would let it");
      return infinity;
    }
    return solution_bound(*tangent, sensing_allowance, options.seed, budget);
  });
}

#define INSTANTIATE(T)                                                                   \
  template Fit<T, LowRank<T>> matrix_sensing<T>(const Operator<T>&, std::span<const T>,  \
                                                std::optional<Index>, const FitOptions&, \
                                                const SensingOptions&);
EIGENSCAPE_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace eigenscape
