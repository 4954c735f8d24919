#pragma once

#include <algorithm>
#include <memory>
#include <span>
#include <tuple>
#include <vector>

#include "backend/eigensystem.hpp"
#include "core/random.hpp"
#include "eigenscape/sparse.hpp"

namespace eigenscape::detail {

/// Views of a back end's memory. Only that back end may touch the elements.
template <class T>
using Block = std::type_identity_t<View<T>>;
template <class T>
using ConstBlock = std::type_identity_t<View<const T>>;

/// A block that owns its memory.
template <class T>
struct Tall : View<T> {
  std::shared_ptr<void> memory;
};

template <class T>
struct Entry {
  Index row = 0;
  T value = 0;
};

/// The coefficients of the fused product Y ← αAX + βX + γY. Y is not read if γ is zero.
struct Fusion {
  double alpha = 1;
  double beta = 0;
  double gamma = 0;
};

/// The real parts of a vector along two others, and the length of the rest.
struct ThreeTerms {
  double older = 0;
  double newer = 0;
  double length = 0;
};

/// Where a back end's memory is, and the queue of its work.
struct Place {
  int device = -1;  ///< −1 is the host.
  void* stream = nullptr;

  [[nodiscard]] bool is_host() const { return device < 0; }
  bool operator==(const Place&) const = default;
};

/// What plans need to know of a back end's speed. Costs are in scalars streamed there.
struct CostModel {
  double over_host = 1;                      ///< How many times as fast it streams.
  double round_trip = 0;                     ///< The cost of waiting for a small result.
  double eigensystem_per_column = infinity;  ///< The cost of its own dense eigensolver.

  [[nodiscard]] double eigensystem(Index size) const {
    const auto n = static_cast<double>(size);
    return n * std::min(over_host * n * (n + 200), eigensystem_per_column);
  }
};

template <Scalar T>
class StoredMatrix;
template <Scalar T>
using StoredPointer = std::shared_ptr<const StoredMatrix<T>>;

/// Coarse operations on the local rows of tall blocks. Blocks are column-major, except that
/// `allocate`, `copy` and `add_scaled` take either order.
template <Scalar T>
class Backend {
 public:
  virtual ~Backend() = default;

  /// The same device and threads, for complex vectors that are taken as pairs of reals.
  [[nodiscard]] virtual std::shared_ptr<const Backend<Real<T>>> for_reals() const = 0;

  [[nodiscard]] virtual Place place() const { return {}; }
  [[nodiscard]] virtual CostModel cost_model() const { return {}; }

  /// The rows or the columns of A must be contiguous.
  [[nodiscard]] virtual StoredPointer<T> store(MatrixRef<T> A) const = 0;
  /// @throws InvalidArgument if the arrays are inconsistent.
  [[nodiscard]] virtual StoredPointer<T> store(SparseRef<T, std::int32_t> A) const = 0;
  [[nodiscard]] virtual StoredPointer<T> store(SparseRef<T, std::int64_t> A) const = 0;

  /// The entries start undefined.
  [[nodiscard]] virtual Tall<T> allocate(Index rows, Index cols, Order order) const = 0;
  virtual void copy(Block<T> to, ConstBlock<T> from) const = 0;
  /// A user's array, in the host's memory or this back end's: as it is if possible, else a copy.
  [[nodiscard]] virtual Tall<const T> resident(MatrixRef<T> X) const = 0;
  /// From and to such arrays.
  virtual void upload(Block<T> to, MatrixRef<T> from) const = 0;
  virtual void download(View<T> to, ConstBlock<T> from) const = 0;
  virtual void fill_random(Block<T> X, RandomColumns source, Index first_row) const = 0;
  /// X(i, j) ← 1 where i = j + shift, else 0.
  virtual void fill_identity(Block<T> X, Index shift) const = 0;

  /// AᴴB.
  [[nodiscard]] virtual Small<T> inner(ConstBlock<T> A, ConstBlock<T> B) const = 0;
  /// The real part of the diagonal of AᴴB.
  [[nodiscard]] virtual std::vector<double> column_inner(ConstBlock<T> A,
                                                         ConstBlock<T> B) const = 0;
  /// Each column's first entry that is not finite, or else its first of the largest size.
  /// Sizes within the fraction `leeway` of the largest count as equal to it.
  [[nodiscard]] virtual std::vector<Entry<T>> largest_entries(ConstBlock<T> X,
                                                              double leeway) const = 0;

  /// Y ← AC. Y may overlap A.
  virtual void assign_product(Block<T> Y, ConstBlock<T> A, const Small<T>& C) const = 0;
  /// Y ← Y − AC.
  virtual void subtract_product(Block<T> Y, ConstBlock<T> A, const Small<T>& C) const = 0;
  /// Y ← X diag(a) + Y diag(b). A column of Y is not read where b is zero.
  virtual void add_scaled(Block<T> Y, ConstBlock<T> X, std::span<const double> a,
                          std::span<const double> b) const = 0;
  virtual void scale_columns(Block<T> X, std::span<const Wide<T>> factors) const = 0;
  /// The factors may be in the host's memory or this back end's.
  virtual void scale_rows(Block<T> X, std::span<const Real<T>> factors) const = 0;

  /// Removes from w its real parts along the one or two columns of `last`, and scales the rest to
  /// unit length unless it is zero. Nothing where the other operations would be as fast.
  [[nodiscard]] virtual std::optional<ThreeTerms> recur(ConstBlock<T> /*last*/,
                                                        Block<T> /*w*/) const {
    return std::nullopt;
  }

  /// As the host's `eigensystem`, or nothing where that is faster.
  [[nodiscard]] virtual std::optional<Eigensystem<Wide<T>>> large_eigensystem(
      const Small<T>& /*A*/) const {
    return std::nullopt;
  }
};

template <Scalar T>
using BackendPointer = std::shared_ptr<const Backend<T>>;

/// What a `Device` holds.
struct Backends
    : std::tuple<BackendPointer<float>, BackendPointer<double>, BackendPointer<std::complex<float>>,
                 BackendPointer<std::complex<double>>> {
  using tuple::tuple;
};

/// Whether an optional array is there. One without rows may have no memory.
template <class T>
bool is_given(View<T> X) {
  return X.data != nullptr || (X.rows == 0 && X.cols > 0);
}

template <class T>
MatrixRef<T> as_column(std::span<const T> entries) {
  return {entries.data(), std::ssize(entries), 1};
}

template <class T>
std::span<const T> as_span(MatrixRef<T> column) {
  return {column.data, static_cast<std::size_t>(column.rows)};
}

}  // namespace eigenscape::detail
