#pragma once

#include <functional>

#include "backend/backend.hpp"

namespace eigenscape::detail {

/// Joins the processes that share the rows of a vector.
class Communicator {
 public:
  virtual ~Communicator() = default;

  /// Replaces the values by their sums over all processes.
  virtual void sum(std::span<double> values) const = 0;
  /// Sends message i to process i, and returns the message from each.
  [[nodiscard]] virtual std::vector<std::vector<std::byte>> exchange(
      const std::vector<std::vector<std::byte>>& messages) const = 0;
  [[nodiscard]] virtual int processes() const = 0;
};

/// Where vectors live. It owns every inner product, so solvers need not know about processes or a
/// mass matrix.
template <Scalar T>
struct Space {
  std::shared_ptr<const Backend<T>> backend;
  Index size = 0;
  Index local_rows = size;
  Index first_row = 0;
  std::shared_ptr<const Communicator> communicator = {};   ///< Null for one process.
  std::function<void(ConstBlock<T>, Block<T>)> mass = {};  ///< Y ← MX; empty for M = I.

  [[nodiscard]] Tall<T> allocate(Index cols, Order order = Order::column_major) const {
    return backend->allocate(local_rows, cols, order);
  }

  [[nodiscard]] Tall<T> upload(MatrixRef<T> from) const {
    Tall<T> X = allocate(from.cols);
    backend->upload(X, from);
    return X;
  }

  [[nodiscard]] Matrix<T> download(ConstBlock<T> X) const {
    Matrix<T> to(X.rows, X.cols);
    backend->download(to.view(), X);
    return to;
  }

  /// Hands X to the user: in `output` if that is given, and else as the result.
  [[nodiscard]] Matrix<T> deliver(ConstBlock<T> X, View<T> output) const {
    if (output.data == nullptr) {
      return download(X);
    }
    backend->download(output, X);
    return {};
  }

  /// Calls act(X, Y) with blocks that the host can touch. It sets Y, and does not read it first.
  template <class Act>
  void on_host(ConstBlock<T> X, Block<T> Y, Act act) const {
    if (backend->place().is_host()) {
      return act(X, Y);
    }
    Matrix<T> result(Y.rows, Y.cols);
    act(download(X), result.view());
    backend->upload(Y, result);
  }

  [[nodiscard]] Tall<T> copy_of(ConstBlock<T> from) const {
    Tall<T> X = allocate(from.cols);
    backend->copy(X, from);
    return X;
  }

  /// The columns of both blocks, either of which may be empty.
  [[nodiscard]] Tall<T> side_by_side(ConstBlock<T> left, ConstBlock<T> right) const {
    Tall<T> X = allocate(left.cols + right.cols);
    backend->copy(X.columns(0, left.cols), left);
    backend->copy(X.columns(left.cols, right.cols), right);
    return X;
  }

  /// These columns of X.
  [[nodiscard]] Tall<T> gather(ConstBlock<T> X, const std::vector<Index>& chosen) const {
    Tall<T> part = allocate(std::ssize(chosen));
    for (Index j = 0; j < part.cols; ++j) {
      backend->copy(part.columns(j, 1), X.columns(chosen[j], 1));
    }
    return part;
  }

  void fill_random(Block<T> X, RandomColumns& source) const {
    backend->fill_random(X, source.take(X.cols), first_row);
  }

  /// Of a projection onto vectors of this space. Reads the lower triangle.
  [[nodiscard]] Eigensystem<Wide<T>> eigensystem_of(Small<T> H) const {
    auto found = backend->large_eigensystem(H);
    return found ? *std::move(found) : eigensystem(std::move(H));
  }

  /// AᴴMB.
  [[nodiscard]] Small<T> inner(ConstBlock<T> A, ConstBlock<T> B) const;
  /// The real part of the diagonal of AᴴMB.
  [[nodiscard]] std::vector<double> column_inner(ConstBlock<T> A, ConstBlock<T> B) const;
  [[nodiscard]] std::vector<double> norms(ConstBlock<T> X) const;
  /// As `Backend::largest_entries`, over all processes and with global rows.
  [[nodiscard]] std::vector<Entry<T>> largest_entries(ConstBlock<T> X, double leeway = 0) const;
};

}  // namespace eigenscape::detail
