#include "solvers/minres.hpp"

#include <algorithm>

#include "operators/function_map.hpp"

namespace eigenscape::detail {
namespace {

/// Exact arithmetic would need n steps. Rounding delays that, most on small, badly conditioned
/// systems.
constexpr Index steps_per_row = 20;
constexpr Index extra_steps = 1000;
/// The solution's length only sets the floor, and changes slowly.
constexpr Index steps_between_norms = 8;

/// The QR factorisation of one column's tridiagonal matrix, a Givens rotation at a time.
struct Rotations {
  double residual = 0;
  double coupling = 0;
  double cosine = 1;
  double sine = 0;
  double older_cosine = 1;
  double older_sine = 0;

  /// The new direction is of_vector · v + of_newer · w + of_older · (the w before), and the
  /// solution moves `step` along it.
  struct Update {
    double of_vector = 0;
    double of_newer = 0;
    double of_older = 0;
    double step = 0;
  };

  Update advance(double diagonal, double next_coupling) {
    const double unrotated = cosine * diagonal - older_cosine * sine * coupling;
    const double pivot = std::hypot(unrotated, next_coupling);
    if (residual == 0 || pivot == 0) {
      return {};
    }
    const Update update{1 / pivot, -(sine * diagonal + older_cosine * cosine * coupling) / pivot,
                        -older_sine * coupling / pivot, unrotated / pivot * residual};
    older_cosine = std::exchange(cosine, unrotated / pivot);
    older_sine = std::exchange(sine, next_coupling / pivot);
    coupling = next_coupling;
    residual *= -sine;
    return update;
  }
};

template <class Items, class Get>
std::vector<double> each(const Items& items, Get get) {
  std::vector<double> values;
  values.reserve(items.size());
  for (const auto& item : items) {
    values.push_back(std::invoke(get, item));
  }
  return values;
}

/// Returns whether every column converged.
template <class T>
bool minres(const LinearMap<T>& A, ConstBlock<T> B, Block<T> X, double tol, Budget& budget) {
  using Update = Rotations::Update;
  const Space<T>& space = A.domain();
  const Backend<T>& backend = A.backend();
  const std::vector<double> zeros(B.cols, 0);
  const std::vector<double> ones(B.cols, 1);
  const auto reciprocal = [](double size) { return size > 0 ? 1 / size : 0; };
  const auto scaled_copy = [&](const std::vector<double>& factors) {
    Tall<T> copy = space.allocate(B.cols);
    backend.add_scaled(copy, B, factors, zeros);
    return copy;
  };
  const std::vector<double> sizes = space.norms(B);
  Tall<T> V = scaled_copy(each(sizes, reciprocal));
  Tall<T> older_V = scaled_copy(zeros);
  Tall<T> W = scaled_copy(zeros);
  Tall<T> older_W = scaled_copy(zeros);
  const Tall<T> Z = space.allocate(B.cols);
  backend.copy(X, W);
  std::vector<Rotations> columns(B.cols);
  std::vector<Update> updates(B.cols);
  std::vector<double> couplings = zeros;
  std::vector<double> lengths = zeros;
  double norm = 0;
  for (Index j = 0; j < B.cols; ++j) {
    columns[j].residual = sizes[j];
  }

  for (Index step = 1; step <= steps_per_row * space.size + extra_steps; ++step) {
    budget.count_inner_pass(V.cols);
    A.apply(V, Z);
    backend.add_scaled(Z, older_V, each(couplings, std::negate{}), ones);
    const std::vector<double> diagonals = space.column_inner(V, Z);
    backend.add_scaled(Z, V, each(diagonals, std::negate{}), ones);
    couplings = space.norms(Z);
    for (Index j = 0; j < B.cols; ++j) {
      updates[j] = columns[j].advance(diagonals[j], couplings[j]);
      norm = std::max(norm, std::hypot(diagonals[j], couplings[j]));
    }
    backend.add_scaled(older_W, V, each(updates, &Update::of_vector),
                       each(updates, &Update::of_older));
    backend.add_scaled(older_W, W, each(updates, &Update::of_newer), ones);
    std::swap(W, older_W);
    backend.add_scaled(X, W, each(updates, &Update::step), ones);
    backend.add_scaled(older_V, Z, each(couplings, reciprocal), zeros);
    std::swap(V, older_V);

    lengths = step % steps_between_norms == 0 ? space.norms(X) : lengths;
    for (Index j = 0; j < B.cols; ++j) {
      const double enough = std::max(tol * sizes[j], epsilon<T> * (norm * lengths[j] + sizes[j]));
      columns[j].residual = std::abs(columns[j].residual) <= enough ? 0 : columns[j].residual;
    }
    if (each(columns, &Rotations::residual) == zeros) {
      return true;
    }
  }
  return false;
}

}  // namespace

template <Scalar T>
MapPointer<T> iterative_inverse(const MapPointer<T>& A, double tol, Budget& budget) {
  // Blocks double the solves that Lanczos needs, which here outweighs what they save.
  return function_map<T>(A->domain(), {.width = 1}, [A, tol, &budget](ConstBlock<T> X, Block<T> Y) {
    if (!minres<T>(*A, X, Y, tol, budget)) {
      budget.give_up();
    }
  });
}

#define INSTANTIATE(T) \
  template MapPointer<T> iterative_inverse<T>(const MapPointer<T>&, double, Budget&);
EIGENSCAPE_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace eigenscape::detail
