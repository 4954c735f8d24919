#pragma once

#include "factor/ldl.hpp"
#include "solvers/measure.hpp"
#include "transforms/tolerances.hpp"

namespace eigenscape::detail {

/// The checked matrices of Ax = λMx, each scaled to a norm near one.
///
/// If M = RRᴴ can be had, the solvers work on y = Rᴴx, where the problem is an ordinary one and the
/// certificate holds. Otherwise they work on x, in the inner product of M. A dear root is
/// only made when it is first used, since definite factors of A − σM can do without it.
template <Scalar T>
class Pencil {
 public:
  /// What the transforms of one pencil share.
  struct Setting {
    Index k = 0;
    Demand demand;
    std::uint64_t seed = 0;
    bool needs_root = false;       ///< The method knows no other inner product than the plain one.
    bool may_be_singular = false;  ///< An inverse will keep infinite eigenvalues out of the way.
    bool proves_mass = false;      ///< M is formed and factorised if at all possible.
    /// If positive, probes may show M to be definite, with this chance of being wrong.
    double risk_for_mass = 0;
    MapPointer<T> mass_inverse = {};
    MatrixRef<T> excluded = {};  ///< Eigenvectors that must not be found again.
  };

  /// Both are Hermitian. M has no map for the identity, and A none if only an inverse is known.
  /// @throws InvalidArgument unless M is definite, or semidefinite where the setting allows that.
  Pencil(const Space<T>& space, Measured<T> A, Measured<T> M, Setting setting, Budget& budget);

  [[nodiscard]] const Setting& setting() const { return setting_; }
  void ask_for(Index k, const Demand& demand) {
    setting_.k = k;
    setting_.demand = demand;
  }
  [[nodiscard]] Budget& budget() const { return budget_; }
  /// For the checks and repairs around a run.
  [[nodiscard]] RandomColumns random() const { return {setting_.seed, Stream::input_check}; }

  /// Where the solvers work, and where x lives with and without the inner product of M.
  [[nodiscard]] const Space<T>& space() const { return has_root() ? plain_ : weighted_; }
  [[nodiscard]] const Space<T>& weighted_space() const { return weighted_; }
  [[nodiscard]] const Space<T>& plain_space() const { return plain_; }

  /// The user's λ is this multiple of the scaled pencil's.
  [[nodiscard]] double unit() const { return M_.scale / A_.scale; }
  [[nodiscard]] double signed_unit() const { return A_.sign * unit(); }
  [[nodiscard]] double matrix_scale() const { return A_.scale; }
  [[nodiscard]] double mass_scale() const { return M_.scale; }
  [[nodiscard]] bool has_matrix() const { return A_.map != nullptr; }
  [[nodiscard]] bool is_operator() const { return has_matrix() && !A_.map->is_stored(); }
  [[nodiscard]] bool has_mass() const { return M_.map != nullptr; }
  [[nodiscard]] bool has_singular_mass() const { return has_singular_mass_; }
  /// Whether an unknown without mass has no positive stiffness either, as a Lagrange multiplier.
  [[nodiscard]] bool has_constraints() const;
  /// By what share of its size an entry of a singular M was changed, to be factorised.
  [[nodiscard]] double root_error() const { return root_error_; }
  [[nodiscard]] bool lacks_root() const { return has_mass() && !has_root(); }
  [[nodiscard]] bool defers_root() const { return has_root() && !root_; }

  /// From now on A stands for −A.
  void negate() { A_.sign = -1; }
  [[nodiscard]] bool is_negated() const { return A_.sign < 0; }

  /// The scaled matrices.
  [[nodiscard]] Measured<T> matrix() const {
    return {A_.scaled(), 1, A_.norm, A_.asymmetry, A_.noise, A_.fingerprint};
  }
  [[nodiscard]] MapPointer<T> mass() const { return M_.scaled(); }
  /// R, Rᴴ or one of their inverses.
  [[nodiscard]] MapPointer<T> root(Action action) const;
  /// As orthonormal working vectors.
  [[nodiscard]] const Tall<T>& excluded() const { return excluded_; }

  /// The operator with the eigenvalues 1 / (λ − σ), from the inverse of A − σM.
  [[nodiscard]] MapPointer<T> around(const MapPointer<T>& inverse) const;
  /// y ↦ Mx.
  [[nodiscard]] MapPointer<T> lift() const;
  [[nodiscard]] Tall<T> to_working(ConstBlock<T> X) const;
  [[nodiscard]] Tall<T> from_working(ConstBlock<T> Y) const;

  /// A − σM.
  [[nodiscard]] MapPointer<T> shifted(double shift) const;
  /// Whether the matrices can be factorised.
  [[nodiscard]] bool has_entries() const;
  [[nodiscard]] const StoredMatrix<T>* entries() const { return A_.map->entries(); }
  /// Forms the matrices that are only operators, unless they are large and dense, or spread over
  /// processes.
  void store();
  /// Lets go of a copy of A that only serves to iterate on it.
  void drop_copy() { A_.map = A_.viewed ? A_.viewed : A_.map; }
  /// Adds `perturbations`, if there are any, to the diagonal.
  [[nodiscard]] Entries<Wide<T>> shifted_entries(double shift,
                                                 std::vector<double> perturbations = {}) const;
  /// The order in which they are factorised at any shift. It is made on first use.
  Elimination& plan();
  /// The 1-norms of this process's rows, or a little more. Without a mass matrix, its rows are
  /// those of I.
  [[nodiscard]] std::vector<double> matrix_row_sizes() const {
    return A_.row_sizes(plain_.local_rows);
  }
  [[nodiscard]] std::vector<double> mass_row_sizes() const {
    return M_.row_sizes(plain_.local_rows);
  }

  /// Those of the matrix scaled to a unit diagonal, times the diagonal.
  [[nodiscard]] std::vector<double> balanced_row_sizes() const {
    return A_.balanced_sizes(plain_.local_rows);
  }
  [[nodiscard]] std::vector<double> balanced_mass_sizes() const {
    return M_.balanced_sizes(plain_.local_rows);
  }

  /// Ax − λMx for each column.
  [[nodiscard]] Tall<T> residuals(ConstBlock<T> X, const std::vector<double>& values) const;
  /// xᴴDx for each column, where D has these weights on its diagonal.
  [[nodiscard]] std::vector<double> weighted_squares(ConstBlock<T> X,
                                                     const std::vector<double>& weights) const;
  [[nodiscard]] Tall<T> times_mass(ConstBlock<T> X) const;
  /// Turns X into the Ritz vectors of its span, and returns their values in rising order.
  [[nodiscard]] std::vector<double> rayleigh_ritz(Block<T> X) const;

  /// An operator up to this size is cheaper to form than to invert by iteration.
  static constexpr Index worth_storing = 1000;
  /// Forming an operator of this size takes as many products as a slow iteration.
  static constexpr Index largest_formed = 20'000;

 private:
  struct Term : Measured<T> {
    double sign = 1;

    [[nodiscard]] MapPointer<T> scaled() const;
    [[nodiscard]] std::vector<double> row_sizes(Index n) const;
    [[nodiscard]] std::vector<double> balanced_sizes(Index n) const;
  };

  void admit_mass();
  [[nodiscard]] bool has_root() const { return root_ || is_root_promised_; }
  [[nodiscard]] Entries<Wide<T>> mass_entries() const;
  [[nodiscard]] Ldl<Wide<T>> factorise_mass(Elimination plan) const;
  void screen_mass();
  [[nodiscard]] bool may_be_singular() const { return M_.norm > 0 && setting_.may_be_singular; }
  [[nodiscard]] double most_formed_entries() const;
  /// Leaves an operator with more entries as it is.
  void form(Term& term, double most_entries);

  Setting setting_;
  Budget& budget_;
  Space<T> plain_;
  Space<T> weighted_;
  Term A_;
  Term M_;
  mutable std::shared_ptr<const Factors<Wide<T>>> root_;
  bool is_root_promised_ = false;
  std::optional<Elimination> plan_;
  Tall<T> excluded_;
  double root_error_ = 0;
  bool has_singular_mass_ = false;
};

}  // namespace eigenscape::detail
