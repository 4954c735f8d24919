#pragma once

#include <utility>

#include "backend/space.hpp"
#include "backend/stored_matrix.hpp"

namespace eigenscape::detail {

/// What the solvers know of a matrix. Blocks are column-major or from `allocate_as_hinted`, and X
/// and Y never overlap. Products may run in several threads at once.
template <Scalar T>
class LinearMap {
 public:
  LinearMap(Space<T> domain, Space<T> range)
      : domain_(std::move(domain)), range_(std::move(range)) {}
  virtual ~LinearMap() = default;

  [[nodiscard]] const Space<T>& domain() const { return domain_; }
  [[nodiscard]] const Space<T>& range() const { return range_; }
  [[nodiscard]] const Backend<T>& backend() const { return *domain_.backend; }

  /// Y ← AX.
  virtual void apply(ConstBlock<T> X, Block<T> Y) const = 0;
  [[nodiscard]] Tall<T> apply_to(ConstBlock<T> X) const {
    Tall<T> Y = range_.allocate(X.cols);
    apply(X, Y);
    return Y;
  }
  /// A block in the order of `hints`.
  [[nodiscard]] Tall<T> allocate_as_hinted(Index cols) const {
    Tall<T> X = backend().allocate(domain_.local_rows + hints().spare_rows, cols, hints().order);
    X.rows = domain_.local_rows;
    return X;
  }
  /// Y ← αAX + βX + γY.
  virtual void apply_fused(ConstBlock<T> X, Block<T> Y, Fusion fusion) const;
  /// Y ← AᴴX. The default suits a Hermitian map.
  virtual void apply_adjoint(ConstBlock<T> X, Block<T> Y) const { apply(X, Y); }
  /// Y ← Aᴴ diag(weights) AX. Empty weights are ones.
  virtual void apply_gram(ConstBlock<T> X, Block<T> Y, std::span<const Real<T>> weights) const;
  /// Y ← Aᴴ filter(AX), as the gradient of a loss needs it. Returns the filter's sum.
  virtual double apply_through(ConstBlock<T> X, Block<T> Y, const RowFilter<T>& filter) const;

  [[nodiscard]] virtual Hints hints() const = 0;
  /// The stored entries, if the map is a plain matrix.
  [[nodiscard]] virtual const StoredMatrix<T>* entries() const { return nullptr; }
  /// Whether it is a plain matrix, even one that is spread over processes.
  [[nodiscard]] virtual bool is_stored() const { return entries() != nullptr; }
  /// This process's rows of a spread matrix, or null.
  [[nodiscard]] virtual std::shared_ptr<const LinearMap> own_rows() const { return nullptr; }
  /// A cheaper equal of this map, valid once it is known to be Hermitian, or null.
  [[nodiscard]] virtual std::shared_ptr<const LinearMap> hermitian_form() const { return nullptr; }
  /// Makes the copy, which takes a few passes.
  [[nodiscard]] virtual Rounded<std::shared_ptr<const LinearMap>> rounded(
      CopyRequest /*request*/) const {
    return {};
  }
  /// As `StoredMatrix::octets`.
  [[nodiscard]] virtual OctetsPointer octets(double /*factor*/, ConstBlock<T> /*vectors*/) const {
    return nullptr;
  }
  /// As `StoredMatrix::may_repeat_values`.
  [[nodiscard]] virtual bool may_repeat_values() const { return false; }
  /// An equal of this map whose products are as `StoredMatrix::precise` makes them, or null. A Gram
  /// product is two of those. It must not outlive this map.
  [[nodiscard]] virtual std::shared_ptr<const LinearMap> precise() const { return nullptr; }
  /// The indices of a NaN or infinity in the data behind the map, as "[i, j]", or nothing.
  [[nodiscard]] virtual std::string locate_non_finite() const { return {}; }

 private:
  Space<T> domain_;
  Space<T> range_;
};

template <Scalar T>
using MapPointer = std::shared_ptr<const LinearMap<T>>;

/// The cheapest equal of A, which is known to be Hermitian.
template <Scalar T>
MapPointer<T> as_hermitian(const MapPointer<T>& A) {
  const MapPointer<T> halved = A->hermitian_form();
  return halved ? halved : A;
}

/// The time of a pass and of `more` scalars, in scalars that the host could stream meanwhile.
template <Scalar T>
double cost_on_host(const LinearMap<T>& A, double more = 0) {
  const CostModel costs = A.backend().cost_model();
  return (A.hints().cost + more + costs.round_trip) / costs.over_host;
}

}  // namespace eigenscape::detail
