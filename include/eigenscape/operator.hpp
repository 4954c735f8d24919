#pragma once

#include <functional>
#include <memory>
#include <span>
#include <utility>

#include "eigenscape/communicator.hpp"
#include "eigenscape/device.hpp"
#include "eigenscape/error.hpp"
#include "eigenscape/sparse.hpp"

namespace eigenscape {

namespace detail {
template <Scalar T>
class LinearMap;
}

/// One request to a user's operator: set y to the product with x. Both are column-major.
template <Scalar T>
struct Product {
  MatrixRef<T> x;
  View<T> y;
  int device = -1;         ///< Where x and y live; -1 is the host.
  void* stream = nullptr;  ///< The device's stream, on which to queue the product.
};

template <Scalar T>
struct Callback {
  Index rows = 0;
  Index cols = rows;
  std::function<void(const Product<T>&)> apply = {};
  std::function<void(const Product<T>&)> apply_adjoint = {};  ///< For `svd` and `weighted_gram`.
  bool takes_blocks = false;  ///< If false, x and y always have one column.
  /// The callback runs a thread pool of its own. The solver then ends its threads before each
  /// product, because two pools that take turns spin against each other.
  bool has_own_threads = false;
  /// With a communicator, x is only this process's share of the vectors, as y always is. `cols` is
  /// the length of that share, and the callback fetches what else it needs.
  bool communicates = false;
};

/// A matrix known through its products. It views its input, which must outlive it, and never
/// changes it. Copies are cheap, and several threads may use one at once.
///
/// On a GPU, arrays in its memory are viewed, and those in the host's are copied over. That also
/// holds for the weights and vectors that go with the operator.
///
/// With a communicator, each process passes its own rows, with all their columns. Making and using
/// the operator are then calls that every process must make, and an error on one throws on all.
template <Scalar T>
class Operator {
 public:
  using value_type = T;

  /// @throws InvalidArgument unless the rows or the columns of A are contiguous.
  explicit Operator(MatrixRef<T> A, const Device& device = {});
  /// @throws InvalidArgument if the arrays are inconsistent.
  explicit Operator(SparseRef<T, std::int32_t> A, const Device& device = {});
  explicit Operator(SparseRef<T, std::int64_t> A, const Device& device = {});
  /// An exception that the callback throws reaches the solver's caller unchanged.
  explicit Operator(Callback<T> callback, const Device& device = {});
  Operator(MatrixRef<T> rows, const Communicator& comm);
  Operator(SparseRef<T, std::int32_t> rows, const Communicator& comm);
  Operator(SparseRef<T, std::int64_t> rows, const Communicator& comm);
  Operator(Callback<T> rows, const Communicator& comm);
  explicit Operator(std::shared_ptr<const detail::LinearMap<T>> map) : map_(std::move(map)) {}

  /// Of the whole matrix.
  [[nodiscard]] Index rows() const;
  [[nodiscard]] Index cols() const;

  /// The product with the columns of X.
  [[nodiscard]] Matrix<T> operator*(MatrixRef<T> X) const;

  /// Internal. The second refuses an operator that is spread over processes.
  [[nodiscard]] const std::shared_ptr<const detail::LinearMap<T>>& map() const { return map_; }
  [[nodiscard]] const std::shared_ptr<const detail::LinearMap<T>>& undivided_map() const;

 private:
  std::shared_ptr<const detail::LinearMap<T>> map_;
};

/// Aᴴ, never formed. A callback needs `apply_adjoint`.
template <Scalar T>
[[nodiscard]] Operator<T> adjoint(const Operator<T>& A);

/// Aᴴ diag(weights) A, never formed. Empty weights are all ones. The weights are viewed.
template <Scalar T>
[[nodiscard]] Operator<T> weighted_gram(const Operator<T>& A,
                                        std::span<const Real<T>> weights = {});

/// Specialise this with a static `wrap` to pass another matrix type straight to the solvers.
template <class M>
struct Adapter;

template <class T>
struct Adapter<View<T>> {
  static auto wrap(View<const T> A) { return Operator<std::remove_const_t<T>>(A); }
};

template <Scalar T>
struct Adapter<Matrix<T>> : Adapter<MatrixRef<T>> {};

template <Scalar T, SparseIndex I>
struct Adapter<SparseRef<T, I>> {
  static auto wrap(SparseRef<T, I> A) { return Operator<T>(A); }
};

template <Scalar T, SparseIndex I>
struct Adapter<SparseMatrix<T, I>> {
  static auto wrap(const SparseMatrix<T, I>& A) { return Operator<T>(A.view()); }
};

template <Scalar T>
struct Adapter<Callback<T>> {
  static auto wrap(const Callback<T>& A) { return Operator<T>(A); }
};

/// A view of any matrix type that has an `Adapter`.
template <class M>
[[nodiscard]] auto as_operator(const M& A) -> decltype(Adapter<M>::wrap(A)) {
  return Adapter<M>::wrap(A);
}

template <class M>
using ScalarOf = typename decltype(as_operator(std::declval<const M&>()))::value_type;

}  // namespace eigenscape
