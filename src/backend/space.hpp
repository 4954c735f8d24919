#pragma once

#include <functional>

#include "backend/backend.hpp"

namespace eigenscape::detail {

class Team;

/// Where vectors live. It owns every inner product, so solvers need not know about processes or a
/// mass matrix.
template <Scalar T>
struct Space {
  std::shared_ptr<const Backend<T>> backend;
  Index size = 0;
  Index local_rows = size;
  Index first_row = 0;
  std::shared_ptr<Team> team = {};  ///< The processes that share the rows; null for one.
  std::function<void(ConstBlock<T>, Block<T>)> mass = {};  ///< Y ← MX; empty for M = I.
  bool is_delivered_whole = false;  ///< Users get every row on every process.

  [[nodiscard]] Tall<T> allocate(Index cols) const {
    return backend->allocate(local_rows, cols, Order::column_major);
  }

  /// This process's rows, as a space of their own that still knows their numbers.
  [[nodiscard]] Space own_part() const { return {backend, local_rows, local_rows, first_row}; }

  /// The array has either all rows or this process's.
  [[nodiscard]] MatrixRef<T> own_rows(MatrixRef<T> X) const {
    X.data += X.rows == local_rows ? 0 : first_row * X.row_stride;
    X.rows = local_rows;
    return X;
  }

  [[nodiscard]] Tall<T> upload(MatrixRef<T> from) const {
    Tall<T> X = allocate(from.cols);
    backend->upload(X, own_rows(from));
    return X;
  }

  [[nodiscard]] Matrix<T> download(ConstBlock<T> X) const {
    Matrix<T> to(X.rows, X.cols);
    backend->download(to.view(), X);
    return to;
  }

  /// Hands X to the user: in `output` if that is given, and else as the result.
  [[nodiscard]] Matrix<T> deliver(ConstBlock<T> X, View<T> output = {}) const;
  [[nodiscard]] Index delivered_rows() const { return is_delivered_whole ? size : local_rows; }
  /// This space, with all rows delivered.
  [[nodiscard]] Space whole() const {
    Space same = *this;
    same.is_delivered_whole = true;
    return same;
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

  /// The columns of the identity from `first` on.
  void fill_identity(Block<T> X, Index first) const {
    backend->fill_identity(X, first - first_row);
  }

  /// Of a projection onto vectors of this space. Reads the lower triangle.
  [[nodiscard]] Eigensystem<Wide<T>> eigensystem_of(Small<T> H) const;

  /// The same with the product BZ in place of the vectors Z, or nothing if that would save little.
  [[nodiscard]] std::optional<Eigensystem<Wide<T>>> eigensystem_through(const Small<T>& B,
                                                                        const Small<T>& H) const;

  /// AᴴMB.
  [[nodiscard]] Small<T> inner(ConstBlock<T> A, ConstBlock<T> B) const;
  /// The real part of the diagonal of AᴴMB.
  [[nodiscard]] std::vector<double> column_inner(ConstBlock<T> A, ConstBlock<T> B) const;
  [[nodiscard]] std::vector<double> norms(ConstBlock<T> X) const;
  /// As `Backend::largest_entries`, over all processes and with global rows.
  [[nodiscard]] std::vector<Entry<T>> largest_entries(ConstBlock<T> X, double leeway = 0) const;
};

/// The first row of each process, and then the size.
std::vector<Index> borders_of(Team& team, Index local_rows);

/// The space in which this process has these many rows.
template <Scalar T>
Space<T> spread_space(BackendPointer<T> backend, const std::shared_ptr<Team>& team,
                      Index local_rows);

}  // namespace eigenscape::detail
