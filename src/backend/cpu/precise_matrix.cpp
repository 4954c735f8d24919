#include "backend/cpu/precise_matrix.hpp"

#include <array>

#include "backend/cpu/scratch.hpp"
#include "backend/entries.hpp"

namespace eigenscape::detail {
namespace {

template <Scalar T>
class PreciseMatrix final : public StoredMatrix<T> {
  using W = Wide<T>;

 public:
  PreciseMatrix(const StoredMatrix<T>& plain, const Cpu& cpu)
      : arrays_(plain.on_host()), plain_hints_(plain.hints()), cpu_(cpu) {}
  PreciseMatrix(const PreciseMatrix& other)
      : arrays_(other.arrays_), plain_hints_(other.plain_hints_), cpu_(other.cpu_) {}

  void multiply(ConstBlock<T> X, Block<T> Y, Fusion fusion, bool hermitian) const override {
    times(hermitian ? Form::hermitian : Form::plain, X, Y, fusion);
  }

  void multiply_adjoint(ConstBlock<T> X, Block<T> Y) const override {
    times(Form::adjoint, X, Y, {});
  }

  bool multiply_gram(ConstBlock<T> /*X*/, Block<T> /*Y*/, std::span<const Real<T>> /*weights*/,
                     bool /*of_adjoint*/) const override {
    return false;
  }

  [[nodiscard]] StoredPointer<T> precise() const override {
    return std::make_shared<PreciseMatrix>(*this);
  }

  [[nodiscard]] Hints hints() const override {
    return {.width = precise_width,
            .cost = slowdown * plain_hints_.cost,
            .is_streamed = plain_hints_.is_streamed};
  }

  [[nodiscard]] bool is_dense() const override {
    return std::holds_alternative<MatrixRef<T>>(arrays_);
  }
  [[nodiscard]] HostArrays<T> on_host() const override { return arrays_; }
  void visit(const EntryVisitor<W>& visitor) const override { for_each_entry(*this, visitor); }

 private:
  enum class Form { plain, adjoint, hermitian };

  /// Roughly, against a plain product.
  static constexpr double slowdown = 4;
  /// The rows of the result whose sums stay in the first cache.
  static constexpr Index chunk = 256;
  /// The scalars in a row of sums.
  static constexpr Index sum_size = 2 * precise_width;

  /// For one group of columns.
  struct Product {
    Form form;
    const W* x;  ///< Row by row.
    Block<T> Y;
    Fusion fusion;
  };

  template <class From>
  static void widen(View<From> X, Range rows, W* to) {
    for (Index i = rows.first; i < rows.last; ++i) {
      for (Index j = 0; j < precise_width; ++j) {
        *to++ = j < X.cols ? W(X(i, j)) : W{};
      }
    }
  }

  void times(Form form, ConstBlock<T> X, Block<T> Y, Fusion fusion) const {
    const auto x = input_.borrow<W>(X.rows * precise_width);
    for_each_chunk({0, X.cols}, precise_width, [&](Range cols) {
      for_rows(cpu_, X.rows, 2 * precise_width, [&](Range rows) {
        widen(X.columns(cols.first, cols.size()), rows, x.data() + rows.first * precise_width);
      });
      const Product product{form, x.data(), Y.columns(cols.first, cols.size()), fusion};
      std::visit([&](const auto& A) { compute(A, product); }, arrays_);
    });
  }

  /// Rounds these rows of the result. Their sums may come in parts, each as long as the result.
  void finish(const Product& product, Range rows, const W* sums, int parts) const {
    const auto& [form, x, Y, fusion] = product;
    std::array<W, chunk * precise_width> y;
    if (fusion.gamma != 0) {
      widen(Y, rows, y.data());
    }
    cpu_.kernels<T>().precise_finish(
        {sums, rows.size(), parts, Y.rows, fusion.alpha, fusion.beta, fusion.gamma,
         fusion.beta != 0 ? x + rows.first * precise_width : nullptr},
        y.data());
    for (Index j = 0; j < Y.cols; ++j) {
      for (Index i = 0; i < rows.size(); ++i) {
        Y(rows.first + i, j) = static_cast<T>(y[i * precise_width + j]);
      }
    }
  }

  [[nodiscard]] int most_parts() const { return cpu_.parts_for(static_cast<Index>(hints().cost)); }

  /// Calls add(rows, sums) for chunks of the result, with sums that start at zero.
  void by_chunks(const Product& product, const std::function<void(Range, W*)>& add) const {
    constexpr int pieces_each = 4;  // Rows differ in cost, so threads help each other out.
    const int parts = most_parts();
    run_pieces(parts, pieces_each, [&](int piece) {
      alignas(64) std::array<W, chunk * sum_size> sums;
      for_each_chunk(share(product.Y.rows, piece, parts * pieces_each), chunk, [&](Range rows) {
        std::fill_n(sums.data(), rows.size() * sum_size, W{});
        add(rows, sums.data());
        finish(product, rows, sums.data(), 1);
      });
    });
  }

  void compute(std::monostate /*none*/, const Product& /*product*/) const {}

  /// Memory is a column-major matrix S. A Hermitian product reads its upper triangle, as the plain
  /// one does, so both see the same matrix.
  void compute(MatrixRef<T> A, const Product& product) const {
    const SparseKernels<T, std::int32_t>& kernels = cpu_.kernels<T>().sparse32;
    const bool by_rows = A.row_stride != 1;
    const MatrixRef<T> S = by_rows ? A.transposed() : A;
    const bool is_adjoint = product.form == Form::adjoint;
    const bool is_half = product.form == Form::hermitian;
    const auto x = [&](Index i) { return product.x + i * precise_width; };
    const auto line = [&](Index j, Range rows, bool conjugate) {
      return Line<T, std::int32_t>{S.data + rows.first + j * S.col_stride, nullptr, rows.size(),
                                   conjugate};
    };
    by_chunks(product, [&](Range rows, W* sums) {
      if (is_half) {
        for (Index i = rows.first; i < rows.last; ++i) {
          W* sum = sums + (i - rows.first) * sum_size;
          const T diagonal = std::real(S(i, i));
          kernels.precise_gather(line(i, {0, i}, !by_rows), x(0), sum);
          kernels.precise_gather({&diagonal, nullptr, 1, false}, x(i), sum);
        }
        for (Index j = rows.first; j < S.cols; ++j) {
          kernels.precise_scatter(line(j, {rows.first, std::min(j, rows.last)}, by_rows), x(j),
                                  sums);
        }
      } else if (by_rows != is_adjoint) {
        for (Index i = rows.first; i < rows.last; ++i) {
          kernels.precise_gather(line(i, {0, S.rows}, is_adjoint), x(0),
                                 sums + (i - rows.first) * sum_size);
        }
      } else {
        for (Index j = 0; j < S.cols; ++j) {
          kernels.precise_scatter(line(j, rows, is_adjoint), x(j), sums);
        }
      }
    });
  }

  template <class I>
  void compute(const SparseRef<T, I>& A, const Product& product) const {
    const SparseKernels<T, I>& kernels = cpu_.sparse_kernels<T, I>();
    const bool by_rows = A.order == Order::row_major;
    const bool is_adjoint =
        product.form == Form::hermitian ? !by_rows : product.form == Form::adjoint;
    const auto line = [&](Index i) {
      return Line<T, I>{A.values.data() + A.offsets[i], A.indices.data() + A.offsets[i],
                        A.offsets[i + 1] - A.offsets[i], is_adjoint};
    };
    if (by_rows != is_adjoint) {
      return by_chunks(product, [&](Range rows, W* sums) {
        for (Index i = rows.first; i < rows.last; ++i) {
          kernels.precise_gather(line(i), product.x, sums + (i - rows.first) * sum_size);
        }
      });
    }
    // Each thread has sums of its own, so there are only as many as the entries repay.
    const Index each = product.Y.rows * sum_size;
    const int parts =
        static_cast<int>(std::min<Index>(most_parts(), 1 + A.offsets.back() / (each + 1)));
    const auto sums = output_.borrow<W>(parts * each);
    run_parts(parts, [&](int part) {
      W* mine = sums.data() + part * each;
      std::fill_n(mine, each, W{});
      const Range lines = share(std::ssize(A.offsets) - 1, part, parts);
      for (Index i = lines.first; i < lines.last; ++i) {
        kernels.precise_scatter(line(i), product.x + i * precise_width, mine);
      }
    });
    for_rows(cpu_, product.Y.rows, parts * sum_size, [&](Range mine) {
      for_each_chunk(mine, chunk, [&](Range rows) {
        finish(product, rows, sums.data() + rows.first * sum_size, parts);
      });
    });
  }

  HostArrays<T> arrays_;
  Hints plain_hints_;
  Cpu cpu_;
  Scratch input_;
  Scratch output_;
};

}  // namespace

template <Scalar T>
StoredPointer<T> precise_matrix(const StoredMatrix<T>& plain, const Cpu& cpu) {
  return std::make_shared<PreciseMatrix<T>>(plain, cpu);
}

#define INSTANTIATE(T) template StoredPointer<T> precise_matrix(const StoredMatrix<T>&, const Cpu&);
EIGENSCAPE_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace eigenscape::detail
