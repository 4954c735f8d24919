#include "decompose/pencil.hpp"

#include "backend/factor/ldl.hpp"
#include "backend/host_memory.hpp"
#include "backend/text.hpp"
#include "decompose/stages.hpp"
#include "operators/affine_map.hpp"
#include "operators/function_map.hpp"
#include "operators/matrix_map.hpp"
#include "operators/sum_map.hpp"
#include "solvers/direct.hpp"
#include "solvers/minres.hpp"

namespace eigenscape::detail {
namespace {

/// Multiplications. The mass matrix's factor only buys the certificate, so it may not take long.
constexpr double dearest_root = 2e11;

template <class... Parts>
[[noreturn]] void refuse_mass(const Parts&... evidence) {
  refuse("the mass matrix is not positive definite: ", evidence...,
         ". Check its signs, remove unknowns that have no mass, or swap the two matrices.");
}

template <class T>
MapPointer<T> stored_form(const MapPointer<T>& A) {
  if (!A || A->entries() != nullptr || A->domain().team) {
    return A;
  }
  const auto n = static_cast<double>(A->domain().size);
  require_memory(3 * n * n * sizeof(Wide<T>), "forming the operator", "Choose a smaller k.");
  const auto entries = std::make_shared<Matrix<T>>(form_matrix<T, T>(*A));
  return owning(
      matrix_map<T>(A->domain().backend, std::as_const(*entries).view())->hermitian_form(),
      entries);
}

}  // namespace

template <Scalar T>
MapPointer<T> Pencil<T>::Term::scaled() const {
  return affine(this->scale, this->map);
}

template <Scalar T>
std::vector<double> Pencil<T>::Term::row_sizes(Index n) const {
  if (!this->map || this->map->entries() == nullptr) {
    return std::vector<double>(n, this->map ? this->norm : 1);
  }
  std::vector<double> sizes(n);
  this->map->entries()->visit([&](Index i, Index /*j*/, Wide<T> value) {
    sizes[i] += this->scale * (std::abs(std::real(value)) + std::abs(std::imag(value)));
  });
  double least = infinity;
  for (const double size : sizes) {
    least = size > 0 ? std::min(least, size) : least;
  }
  std::ranges::replace(sizes, 0, std::isfinite(least) ? least : 1e-15);
  return sizes;
}

template <Scalar T>
Pencil<T>::Pencil(const Operator<T>& A, const Task<T>& task, Monitor& monitor)
    : task_(task), monitor_(monitor), plain_(A.map()->domain()) {
  // A callback's back end knows whether to leave the threads to it.
  for (const auto* other : {&task.mass, &task.inverse, &task.preconditioner}) {
    plain_ = *other && (*other)->map()->entries() == nullptr ? (*other)->map()->domain() : plain_;
  }
  weighted_ = plain_;
  if (!task.inverse || !task.is_drop_in) {
    A_ = {check_hermitian(A.map(), Request(task), monitor, {}, task.is_drop_in)};
  }
  if (task.mass) {
    M_ = {
        check_hermitian(task.mass->map(), Request(task), monitor, {"mass ", 'B'}, task.is_drop_in)};
    admit_mass();
  }
}

template <Scalar T>
void Pencil<T>::admit_mass() {
  const Index n = plain_.size;
  const bool needs_root = task_.method == Method::direct || 6 * task_.k > n;
  if (plain_.team && (needs_root || n <= 100)) {
    refuse(
        "over several ranks, a mass matrix needs an iterative method, and a size above 100 and at "
        "least 6k. Ask for fewer pairs, or use one rank.");
  }
  if (needs_root || n <= worth_storing) {
    M_.map = stored_form(M_.map);
  }
  weighted_.mass = [M = M_.scaled()](ConstBlock<T> X, Block<T> Y) { M->apply(X, Y); };
  if (M_.map->entries() == nullptr) {
    return screen_mass();
  }
  std::vector<double> row_sizes;
  const auto visit = [&](const EntryVisitor<Wide<T>>& visitor) {
    M_.map->entries()->visit(
        [&](Index i, Index j, Wide<T> value) { visitor(i, j, M_.scale * value); });
    for (Index i = 0; i < std::ssize(row_sizes); ++i) {
      visitor(i, i, (epsilon<T> + 30 * epsilon<double>)*row_sizes[i]);
    }
  };
  const Entries<Wide<T>> entries{n, M_.map->entries()->is_dense(), visit};
  const Elimination plan(entries);
  const double bytes = bytes_to_factorise<Wide<T>>(plan);
  if (!needs_root && (plan.multiplications() > dearest_root || 4 * bytes > installed_bytes())) {
    return screen_mass();
  }
  require_memory(bytes, "factorising the mass matrix", "Choose a smaller k.");
  const LdlOptions options{true, [&] { monitor_.has_time(); }};
  const bool may_be_singular = task_.is_drop_in && task_.near && M_.norm > 0;
  Ldl<Wide<T>> ldl = factorise(entries, plan, options);
  has_singular_mass_ = ldl.singular_row || ldl.negative_row;
  if (ldl.negative_row && may_be_singular) {
    // A lost pivot magnifies rounding in the later ones, unless the diagonal is raised past it.
    row_sizes = M_.row_sizes(n);
    ldl = factorise(entries, plan, options);
  }
  if (ldl.negative_row) {
    refuse_mass("its factorisation meets a negative pivot in row ", *ldl.negative_row, " (from 0)");
  }
  if (ldl.singular_row && !may_be_singular) {
    refuse_mass("it is singular, as row ", *ldl.singular_row,
                " (from 0) is zero or depends on others");
  }
  root_ = ldl.factors;
}

/// Without factors, definiteness is tested on a few Lanczos steps and then on every product.
template <Scalar T>
void Pencil<T>::screen_mass() {
  const Extent extent = survey<T>(M_, task_.seed, monitor_, false);
  const double rounding = 100 * epsilon<T> * extent.highest;
  if (extent.lowest <= (task_.is_drop_in && task_.near ? -rounding : rounding)) {
    refuse_mass("it has an eigenvalue at or below ", digits(extent.lowest, 3));
  }
  weighted_.mass = [M = M_.scaled()](ConstBlock<T> X, Block<T> Y) {
    M->apply(X, Y);
    const std::vector<double> energies = M->domain().column_inner(X, Y);
    const Index j = std::ranges::min_element(energies) - energies.begin();
    if (X.cols > 0 && energies[j] < 0 &&
        energies[j] < -100 * epsilon<T> * std::pow(M->domain().norms(X.columns(j, 1))[0], 2)) {
      refuse_mass("x.(Bx) is negative for some x");
    }
  };
}

template <Scalar T>
Measured<T> Pencil<T>::forward() const {
  if (!has_mass()) {
    return {A_.scaled(), 1, A_.norm, A_.asymmetry, A_.noise};
  }
  MapPointer<T> map;
  if (root_) {
    map = product_map(
        plain_, factor_map(plain_, root_, Action::solve_root),
        product_map(plain_, A_.scaled(), factor_map(plain_, root_, Action::solve_root_adjoint)));
  } else {
    const double tol = 1e-3 * Request(task_).tolerance<T>();
    map = product_map(weighted_,
                      task_.mass_inverse ? affine(1 / M_.scale, task_.mass_inverse->map())
                                         : iterative_inverse(M_.scaled(), tol, monitor_),
                      A_.scaled());
  }
  return measure(map, task_.seed, monitor_);
}

template <Scalar T>
MapPointer<T> Pencil<T>::lift() const {
  return root_ ? factor_map(plain_, root_, Action::root) : M_.scaled();
}

template <Scalar T>
MapPointer<T> Pencil<T>::around(const MapPointer<T>& inverse) const {
  if (!has_mass()) {
    return inverse;
  }
  const MapPointer<T> map = product_map(space(), inverse, lift());
  return root_ ? product_map(plain_, factor_map(plain_, root_, Action::root_adjoint), map) : map;
}

template <Scalar T>
Tall<T> Pencil<T>::to_working(ConstBlock<T> X) const {
  return root_ ? factor_map(plain_, root_, Action::root_adjoint)->apply_to(X) : plain_.copy_of(X);
}

template <Scalar T>
Tall<T> Pencil<T>::from_working(ConstBlock<T> Y) const {
  return root_ ? factor_map(plain_, root_, Action::solve_root_adjoint)->apply_to(Y)
               : plain_.copy_of(Y);
}

template <Scalar T>
MapPointer<T> Pencil<T>::shifted(double shift) const {
  if (!has_mass()) {
    return affine(A_.scale, A_.map, -shift);
  }
  return std::make_shared<SumMap<T>>(A_.scale, A_.map, -shift * M_.scale, M_.map);
}

template <Scalar T>
bool Pencil<T>::has_entries() const {
  return A_.map->entries() != nullptr && !A_.map->hints().is_streamed &&
         (!has_mass() || M_.map->entries() != nullptr);
}

template <Scalar T>
void Pencil<T>::store() {
  A_.map = stored_form(A_.map);
  M_.map = stored_form(M_.map);
}

template <Scalar T>
Entries<Wide<T>> Pencil<T>::shifted_entries(double shift, std::vector<double> nudges) const {
  const Index n = plain_.size;
  const bool is_dense =
      A_.map->entries()->is_dense() || (has_mass() && M_.map->entries()->is_dense());
  nudges.resize(n);
  return {n, is_dense, [this, shift, nudges](const EntryVisitor<Wide<T>>& visitor) {
            const auto visit_times = [&](const Term& term, double factor) {
              term.map->entries()->visit(
                  [&](Index i, Index j, Wide<T> value) { visitor(i, j, factor * value); });
            };
            visit_times(A_, A_.scale);
            if (has_mass()) {
              visit_times(M_, -shift * M_.scale);
            }
            for (Index i = 0; i < std::ssize(nudges); ++i) {
              visitor(i, i, has_mass() ? nudges[i] : nudges[i] - shift);
            }
          }};
}

template <Scalar T>
Tall<T> Pencil<T>::residuals(ConstBlock<T> X, const std::vector<double>& values) const {
  Tall<T> R = A_.scaled()->apply_to(X);
  const Tall<T> MX = has_mass() ? M_.scaled()->apply_to(X) : Tall<T>{};
  plain_.backend->add_scaled(R, has_mass() ? ConstBlock<T>(MX) : X, values,
                             std::vector<double>(X.cols, -1));
  return R;
}

template <Scalar T>
std::vector<double> Pencil<T>::weighted_squares(ConstBlock<T> X,
                                                const std::vector<double>& weights) const {
  const Tall<T> Y = plain_.copy_of(X);
  plain_.backend->scale_rows(Y, std::vector<Real<T>>(weights.begin(), weights.end()));
  return plain_.column_inner(X, Y);
}

template <Scalar T>
std::vector<double> Pencil<T>::sensitivities(ConstBlock<T> X,
                                             const std::vector<double>& values) const {
  std::vector<double> moves = weighted_squares(X, matrix_row_sizes());
  const std::vector<double> of_mass = weighted_squares(X, mass_row_sizes());
  for (Index j = 0; j < X.cols; ++j) {
    moves[j] += std::abs(values[j]) * of_mass[j];
  }
  return moves;
}

#define INSTANTIATE(T) template class Pencil<T>;
EIGENSCAPE_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace eigenscape::detail
