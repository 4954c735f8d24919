#pragma once

#include <memory>
#include <span>
#include <vector>

#include "backend/random.hpp"
#include "backend/small.hpp"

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

/// Coarse operations on the local rows of tall blocks. Blocks are column-major, except that
/// `allocate`, `copy` and `add_scaled` take either order.
template <Scalar T>
class Backend {
 public:
  virtual ~Backend() = default;

  /// The same device and threads, for complex vectors that are taken as pairs of reals.
  [[nodiscard]] virtual std::shared_ptr<const Backend<Real<T>>> for_reals() const = 0;

  /// The entries start undefined.
  [[nodiscard]] virtual Tall<T> allocate(Index rows, Index cols, Order order) const = 0;
  virtual void copy(Block<T> to, ConstBlock<T> from) const = 0;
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
  virtual void scale_rows(Block<T> X, std::span<const Real<T>> factors) const = 0;
};

}  // namespace eigenscape::detail
