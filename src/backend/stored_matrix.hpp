#pragma once

#include <variant>

#include "backend/backend.hpp"
#include "backend/octets.hpp"

namespace eigenscape::detail {

/// What makes an operator cheap to apply.
struct Hints {
  Index width = 4;  ///< The block that costs least per vector; 1 if blocks gain nothing.
  Order order = Order::column_major;  ///< The layout that it multiplies without repacking.
  /// The time of one pass, as the number of scalars that could be streamed in it. Infinite if
  /// unknown.
  double cost = infinity;
  /// No large terms cancel in a product, so its error is the rounding of the operator's norm.
  bool is_accurate = false;
  bool is_streamed = false;  ///< Each pass may have to read it from a disk.
  /// The rows of memory that must follow a row-major block, and that a product overwrites.
  Index spare_rows = 0;
  bool waits_for_arithmetic = false;  ///< So much, that four vectors cost twice what two do.

  /// Those of a map that works through this one on column-major blocks, with passes of this cost.
  [[nodiscard]] Hints wrapped(double new_cost, bool stays_accurate = false) const {
    return {width, Order::column_major, new_cost, is_accurate && stays_accurate, is_streamed,
            0,     waits_for_arithmetic};
  }
};

/// Changes some rows of an image AX in place, on the host, and returns their share of a sum. Its
/// columns are contiguous. Several threads call it at once, and it must not throw.
template <Scalar T>
using RowFilter = std::function<double(Index first_row, View<T> rows)>;

template <Scalar T>
using HostArrays = std::variant<std::monostate, MatrixRef<T>, SparseRef<T, std::int32_t>,
                                SparseRef<T, std::int64_t>>;

/// The one product that a rounded copy serves.
enum class Purpose { hermitian, gram, gram_of_adjoint };

struct CopyRequest {
  Purpose purpose;
  bool is_coarse = false;                ///< With 16 bits an entry, and not 32.
  std::span<const double> weights = {};  ///< Those that its Gram products will have.
};

/// A copy with fewer digits, which is faster to multiply by. It is null where none would pay.
template <class Pointer>
struct Rounded {
  Pointer copy = {};
  double typical_error = 0;  ///< Of a product, relative to one with a random vector.
  /// Bounds on the difference from the original in the spectral norm, and on that of the root of a
  /// semidefinite Gram product.
  double error_bound = infinity;
  double root_error = infinity;

  /// The most that an eigenvalue differs, if the original has this norm.
  [[nodiscard]] double error_at(double norm) const {
    return std::min(error_bound, root_error * (2 * std::sqrt(norm) + root_error));
  }

  /// Those of a map around the copy, whose errors are `gain` times as large.
  template <class Wrap>
  [[nodiscard]] auto wrapped(double gain, Wrap wrap) const -> Rounded<decltype(wrap(copy))> {
    if (!copy) {
      return {};
    }
    return {wrap(copy), typical_error, gain * error_bound, std::sqrt(gain) * root_error};
  }
};

/// A back end's kernels for one matrix. X and Y never overlap.
template <Scalar T>
class StoredMatrix {
 public:
  virtual ~StoredMatrix() = default;

  /// Y ← αAX + βX + γY. With `hermitian` the caller vouches for A = Aᴴ, so half may be read.
  virtual void multiply(ConstBlock<T> X, Block<T> Y, Fusion fusion, bool hermitian) const = 0;
  /// Y ← AᴴX.
  virtual void multiply_adjoint(ConstBlock<T> X, Block<T> Y) const = 0;
  /// Y ← Aᴴ diag(weights) AX in one pass over A or, with `of_adjoint`, the same for Aᴴ. Returns
  /// false if the storage does not allow that.
  virtual bool multiply_gram(ConstBlock<T> X, Block<T> Y, std::span<const Real<T>> weights,
                             bool of_adjoint) const = 0;
  /// Y ← Aᴴ filter(AX) in one pass over A. Returns the filter's sum, if the storage allows that.
  [[nodiscard]] virtual std::optional<double> multiply_through(
      ConstBlock<T> /*X*/, Block<T> /*Y*/, const RowFilter<T>& /*filter*/) const {
    return std::nullopt;
  }

  /// A faster equal for Hermitian products, or null. The caller vouches for A = Aᴴ.
  [[nodiscard]] virtual StoredPointer<T> hermitian_form() const { return nullptr; }
  [[nodiscard]] virtual Rounded<StoredPointer<T>> rounded(CopyRequest /*request*/) const {
    return {};
  }
  /// Those of factor · A and these vectors, if the storage has them. They must not outlive it.
  [[nodiscard]] virtual OctetsPointer octets(double /*factor*/, ConstBlock<T> /*vectors*/) const {
    return nullptr;
  }
  /// Whether a quick look at the entries suggests repeated eigenvalues.
  [[nodiscard]] virtual bool may_repeat_values() const { return false; }
  /// A slower view of the same arrays, or null. Each product, with its fused terms, is computed as
  /// if in twice the working precision, and rounded once.
  [[nodiscard]] virtual StoredPointer<T> precise() const { return nullptr; }
  /// (scale · A)ᴴ(scale · A), or the same for Aᴴ, if forming it is cheaper than finding k pairs by
  /// products. Otherwise an empty matrix.
  [[nodiscard]] virtual Matrix<T> formed_gram(double /*scale*/, bool /*of_adjoint*/,
                                              Index /*k*/) const {
    return {};
  }

  [[nodiscard]] virtual Hints hints() const = 0;
  [[nodiscard]] virtual bool is_dense() const = 0;
  /// The matrix itself if the host can read it, which is faster than `visit`.
  [[nodiscard]] virtual HostArrays<T> on_host() const { return {}; }
  /// Every `step`-th entry on the diagonal, if the matrix is on a device.
  [[nodiscard]] virtual std::vector<T> fetch_diagonal(Index /*step*/) const { return {}; }
  virtual void visit(const EntryVisitor<Wide<T>>& visitor) const = 0;
};

}  // namespace eigenscape::detail
