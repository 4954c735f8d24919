#include "transforms/pencil.hpp"

#include "core/host_memory.hpp"
#include "core/text.hpp"
#include "operators/affine_map.hpp"
#include "operators/formed_map.hpp"
#include "operators/sum_map.hpp"
#include "solvers/orthonormalise.hpp"
#include "solvers/spectrum.hpp"
#include "transforms/definiteness.hpp"

namespace eigenscape::detail {
namespace {

/// Multiplications. The mass matrix's factor only buys the certificate, so it may not take long.
constexpr double dearest_root = 2e11;
/// Nor may it take the memory that the factors of the shifted matrix will need.
constexpr double memory_over_root = 4;
/// A pass over a mass matrix of this cost, and of so much for each row, shows a dear root.
constexpr double dear_pass = 1e6;
constexpr double dear_row = 30;
/// A short run may not have reached a zero, but it comes much closer than to a usual lower end.
constexpr double singular_share = 1e-4;

template <class... Parts>
[[noreturn]] void refuse_mass(const Parts&... evidence) {
  refuse("the mass matrix is not positive definite: ", evidence...,
         ". Check its signs, or swap the two matrices. If it is singular, export it with all its "
         "digits.");
}

template <class... Parts>
[[noreturn]] void refuse_singular_mass(const Parts&... evidence) {
  refuse("the mass matrix is not positive definite: ", evidence...,
         ". Unknowns without mass have infinite eigenvalues. Ask for the smallest values or those "
         "near a shift, with the method on auto and no preconditioner, or remove those unknowns.");
}

template <class W>
bool is_affordable_root(const Elimination& plan) {
  return plan.fill().multiplications <= dearest_root &&
         memory_over_root * bytes_to_factorise<W>(plan) <= installed_bytes();
}

/// A large operator is formed only if it has at most this many entries in an average row.
constexpr double fullest_sparse_row = 200;

}  // namespace

template <Scalar T>
MapPointer<T> Pencil<T>::Term::scaled() const {
  return affine(sign * this->scale, this->map);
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
  return sizes;
}

template <Scalar T>
Pencil<T>::Pencil(const Space<T>& space, Measured<T> A, Measured<T> M, Setting setting,
                  Budget& budget)
    : setting_(std::move(setting)),
      budget_(budget),
      plain_(space),
      weighted_(space),
      A_{std::move(A)},
      M_{std::move(M)} {
  if (has_mass()) {
    try {
      admit_mass();
    } catch (const Interruption&) {  // NOLINT(bugprone-empty-catch): the budget has the status.
    }
  }
  if (setting_.excluded.data != nullptr) {
    RandomColumns stand_ins = random();
    excluded_ = to_working(plain_.upload(setting_.excluded));
    make_orthonormal<T>(this->space(), excluded_, stand_ins);
  }
}

template <Scalar T>
void Pencil<T>::admit_mass() {
  const Index n = plain_.size;
  const bool needs_root = setting_.needs_root;
  weighted_.mass = [M = M_.scaled()](ConstBlock<T> X, Block<T> Y) { M->apply(X, Y); };
  if (needs_root || n <= worth_storing) {
    form(M_, infinity);
  } else if (setting_.proves_mass && n <= largest_formed) {
    form(M_, most_formed_entries());
  }
  if (M_.map->entries() == nullptr) {
    screen_mass();
    // Its null space would spoil the inner product.
    if (has_singular_mass_) {
      form(M_, most_formed_entries());
    }
  }
  if (M_.map->entries() == nullptr) {
    return;
  }
  const double pass = cost_on_host(*M_.map);
  if (setting_.risk_for_mass > 0 && !needs_root && has_matrix() && has_entries() &&
      pass > std::max(dear_pass, dear_row * static_cast<double>(n)) &&
      !M_.map->entries()->is_dense() &&
      is_clearly_definite(mass(), mass_row_sizes(), setting_.risk_for_mass, setting_.seed,
                          budget_) &&
      is_affordable_root<Wide<T>>(plan().improve(budget_.as_poll()))) {
    is_root_promised_ = true;
    return;
  }
  Elimination own(mass_entries(), budget_.as_poll());
  if (own.least_cost() < Fill{.multiplications = dearest_root}.cost()) {
    own.improve(budget_.as_poll());
  }
  if (!needs_root && !setting_.proves_mass && !is_affordable_root<Wide<T>>(own)) {
    return screen_mass();
  }
  const Ldl<Wide<T>> ldl = factorise_mass(std::move(own));
  has_singular_mass_ = ldl.singular_row.has_value();
  if (ldl.singular_row && !may_be_singular()) {
    refuse_singular_mass("it is singular, as row ", *ldl.singular_row,
                         " (from 0) is zero or depends on others");
  }
  if (setting_.k > n - ldl.zero_pivots) {
    refuse("k is ", setting_.k, ", but the mass matrix has rank ", n - ldl.zero_pivots,
           ", so no more eigenvalues than that are finite. Choose a smaller k.");
  }
  root_ = ldl.factors;
  root_error_ = ldl.largest_change;
}

template <Scalar T>
Entries<Wide<T>> Pencil<T>::mass_entries() const {
  return {plain_.size, M_.map->entries()->is_dense(), [this](const EntryVisitor<Wide<T>>& visitor) {
            M_.map->entries()->visit(
                [&](Index i, Index j, Wide<T> value) { visitor(i, j, M_.scale * value); });
          }};
}

template <Scalar T>
Ldl<Wide<T>> Pencil<T>::factorise_mass(Elimination plan) const {
  const Poll poll = budget_.as_poll();
  require_memory(bytes_to_factorise<Wide<T>>(plan.improve(poll)), "factorising the mass matrix",
                 "Choose a smaller k.");
  Ldl<Wide<T>> ldl = semidefinite_ldl(mass_entries(), plan, epsilon<T>, poll);
  if (ldl.negative_row) {
    refuse_mass("its factorisation meets a negative pivot in row ", *ldl.negative_row, " (from 0)");
  }
  return ldl;
}

template <Scalar T>
double Pencil<T>::most_formed_entries() const {
  return std::max(largest_dense_form * largest_dense_form,
                  fullest_sparse_row * static_cast<double>(plain_.size));
}

template <Scalar T>
void Pencil<T>::form(Term& term, double most_entries) {
  if (!term.map || term.map->entries() != nullptr || plain_.team) {
    return;
  }
  const MapPointer<T> formed = formed_map<T>(*term.map, most_entries, [&](Index width) {
    budget_.count_inner_pass(width);
    return true;
  });
  term.map = formed ? owning(as_hermitian(formed), formed) : term.map;
}

/// Without factors, definiteness is tested on a few Lanczos steps and then on every product.
template <Scalar T>
void Pencil<T>::screen_mass() {
  const std::vector<double> sample = sample_spectrum<T>(M_, setting_.seed, budget_);
  const Extent extent{sample.front(), sample.back()};
  const double rounding = rounding_floor<T> * extent.highest;
  if (extent.lowest <= -rounding) {
    refuse_mass("it has an eigenvalue at or below ", digits(extent.lowest, 3));
  }
  if (extent.lowest <= rounding && !may_be_singular()) {
    refuse_singular_mass("it has an eigenvalue at or below ", digits(extent.lowest, 3));
  }
  has_singular_mass_ = may_be_singular() && extent.lowest <= singular_share * extent.highest;
  weighted_.mass = [M = M_.scaled()](ConstBlock<T> X, Block<T> Y) {
    M->apply(X, Y);
    const std::vector<double> energies = M->domain().column_inner(X, Y);
    const Index j = std::ranges::min_element(energies) - energies.begin();
    if (X.cols > 0 && energies[j] < 0 &&
        energies[j] < -rounding_floor<T> * std::pow(M->domain().norms(X.columns(j, 1))[0], 2)) {
      refuse_mass("x.(Bx) is negative for some x");
    }
  };
}

template <Scalar T>
MapPointer<T> Pencil<T>::root(Action action) const {
  if (!root_) {
    root_ = factorise_mass(Elimination(mass_entries(), budget_.as_poll())).factors;
  }
  return root_->entries() == 0 ? diagonal_factor_map(plain_, *root_, action)
                               : factor_map(plain_, root_, action);
}

template <Scalar T>
MapPointer<T> Pencil<T>::lift() const {
  return has_root() ? root(Action::root) : M_.scaled();
}

template <Scalar T>
MapPointer<T> Pencil<T>::around(const MapPointer<T>& inverse) const {
  if (!has_mass()) {
    return inverse;
  }
  const MapPointer<T> map = product_map(space(), inverse, lift());
  return has_root() ? product_map(plain_, root(Action::root_adjoint), map) : map;
}

template <Scalar T>
Tall<T> Pencil<T>::to_working(ConstBlock<T> X) const {
  return has_root() ? root(Action::root_adjoint)->apply_to(X) : plain_.copy_of(X);
}

template <Scalar T>
Tall<T> Pencil<T>::from_working(ConstBlock<T> Y) const {
  return has_root() ? root(Action::solve_root_adjoint)->apply_to(Y) : plain_.copy_of(Y);
}

template <Scalar T>
MapPointer<T> Pencil<T>::shifted(double shift) const {
  if (!has_mass()) {
    return affine(A_.sign * A_.scale, A_.map, -shift);
  }
  return std::make_shared<SumMap<T>>(A_.sign * A_.scale, A_.map, -shift * M_.scale, M_.map);
}

template <Scalar T>
bool Pencil<T>::has_constraints() const {
  if (!has_singular_mass_ || !has_entries()) {
    return false;
  }
  std::vector<double> diagonal(plain_.size);
  entries()->visit(
      [&](Index i, Index j, Wide<T> value) { diagonal[i] += i == j ? std::real(value) : 0; });
  const std::vector<double> rows = matrix_row_sizes();
  const std::vector<double> masses = mass_row_sizes();
  for (Index i = 0; i < plain_.size; ++i) {
    if (masses[i] == 0 && rows[i] > 0 && diagonal[i] <= 0) {
      return true;
    }
  }
  return false;
}

template <Scalar T>
bool Pencil<T>::has_entries() const {
  return A_.map->entries() != nullptr && !A_.map->hints().is_streamed &&
         (!has_mass() || M_.map->entries() != nullptr);
}

template <Scalar T>
void Pencil<T>::store() {
  form(A_, most_formed_entries());
  form(M_, most_formed_entries());
}

template <Scalar T>
Entries<Wide<T>> Pencil<T>::shifted_entries(double shift, std::vector<double> perturbations) const {
  const Index n = plain_.size;
  const bool is_dense =
      A_.map->entries()->is_dense() || (has_mass() && M_.map->entries()->is_dense());
  perturbations.resize(n);
  return {n, is_dense, [this, shift, perturbations](const EntryVisitor<Wide<T>>& visitor) {
            const auto visit_times = [&](const Term& term, double factor) {
              term.map->entries()->visit(
                  [&](Index i, Index j, Wide<T> value) { visitor(i, j, factor * value); });
            };
            visit_times(A_, A_.sign * A_.scale);
            if (has_mass()) {
              visit_times(M_, -shift * M_.scale);
            }
            for (Index i = 0; i < std::ssize(perturbations); ++i) {
              visitor(i, i, has_mass() ? perturbations[i] : perturbations[i] - shift);
            }
          }};
}

template <Scalar T>
Elimination& Pencil<T>::plan() {
  return plan_ ? *plan_ : plan_.emplace(shifted_entries(0), budget_.as_poll());
}

template <Scalar T>
Tall<T> Pencil<T>::residuals(ConstBlock<T> X, const std::vector<double>& values) const {
  Tall<T> R = A_.scaled()->apply_to(X);
  plain_.backend->add_scaled(R, times_mass(X), values, std::vector<double>(X.cols, -1));
  return R;
}

template <Scalar T>
Tall<T> Pencil<T>::times_mass(ConstBlock<T> X) const {
  return has_mass() ? M_.scaled()->apply_to(X) : plain_.copy_of(X);
}

template <Scalar T>
std::vector<double> Pencil<T>::rayleigh_ritz(Block<T> X) const {
  RandomColumns stand_ins = random();
  make_orthonormal<T>(weighted_, X, stand_ins);
  auto projected = plain_.eigensystem_of(hermitian_part(plain_.inner(X, A_.scaled()->apply_to(X))));
  plain_.backend->assign_product(X, X, projected.vectors);
  return std::move(projected.values);
}

template <Scalar T>
std::vector<double> Pencil<T>::weighted_squares(ConstBlock<T> X,
                                                const std::vector<double>& weights) const {
  const Tall<T> Y = plain_.copy_of(X);
  plain_.backend->scale_rows(Y, std::vector<Real<T>>(weights.begin(), weights.end()));
  return plain_.column_inner(X, Y);
}

template <Scalar T>
std::vector<double> Pencil<T>::Term::balanced_sizes(Index n) const {
  if (!this->map || this->map->entries() == nullptr) {
    return row_sizes(n);
  }
  std::vector<double> roots(n);
  this->map->entries()->visit([&](Index i, Index j, Wide<T> value) {
    roots[i] += i == j ? this->scale * std::real(value) : 0;
  });
  std::ranges::for_each(roots, [](double& root) { root = std::sqrt(std::abs(root)); });
  // Any positive scaling gives a bound. An unknown without a diagonal, such as a multiplier, takes
  // its units from its neighbours, or else from the norm.
  if (std::ranges::count(roots, 0) > 0) {
    std::vector<double> tied(n);
    this->map->entries()->visit([&](Index i, Index j, Wide<T> value) {
      tied[i] += roots[j] > 0 ? this->scale * std::abs(value) / roots[j] : 0;
    });
    for (Index i = 0; i < n; ++i) {
      roots[i] = roots[i] > 0 ? roots[i] : tied[i] > 0 ? tied[i] : 1;
    }
  }
  std::vector<double> sizes(n);
  this->map->entries()->visit([&](Index i, Index j, Wide<T> value) {
    sizes[i] += this->scale * (std::abs(std::real(value)) + std::abs(std::imag(value))) * roots[i] /
                roots[j];
  });
  return sizes;
}

#define INSTANTIATE(T) template class Pencil<T>;
EIGENSCAPE_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace eigenscape::detail
