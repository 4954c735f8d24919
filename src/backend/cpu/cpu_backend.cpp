#include "backend/cpu/cpu_backend.hpp"

#include <array>
#include <numeric>

#include "backend/cpu/host_block.hpp"
#include "backend/cpu/row_copy.hpp"
#include "backend/cpu/scratch.hpp"

namespace eigenscape::detail {
namespace {

template <class T>
Columns<T> from_row(View<T> X, Index row, Index col = 0) {
  return {X.data + row + col * X.col_stride, X.col_stride};
}

template <class T>
Matrix<T> narrowed(const Small<T>& C, double factor) {
  Matrix<T> narrow(C.rows(), C.cols());
  std::transform(C.data(), C.data() + C.rows() * C.cols(), narrow.data(),
                 [&](Wide<T> entry) { return static_cast<T>(factor * entry); });
  return narrow;
}

template <Scalar T>
class CpuBackend final : public Backend<T> {
 public:
  explicit CpuBackend(Cpu cpu) : cpu_(cpu), kernels_(cpu.kernels<T>()) {}

  [[nodiscard]] std::shared_ptr<const Backend<Real<T>>> for_reals() const override {
    return cpu_backend<Real<T>>(cpu_);
  }

  [[nodiscard]] StoredPointer<T> store(MatrixRef<T> A) const override {
    return cpu_matrix<T>(A, cpu_);
  }
  [[nodiscard]] StoredPointer<T> store(SparseRef<T, std::int32_t> A) const override {
    return cpu_matrix<T>(A, cpu_);
  }
  [[nodiscard]] StoredPointer<T> store(SparseRef<T, std::int64_t> A) const override {
    return cpu_matrix<T>(A, cpu_);
  }

  [[nodiscard]] Tall<T> allocate(Index rows, Index cols, Order order) const override {
    return host_block<T>(rows, cols, order);
  }

  void copy(Block<T> to, ConstBlock<T> from) const override {
    for_rows(cpu_, to.rows, to.cols,
             [&](Range rows) { copy_rows<T>(row_range(to, rows), row_range(from, rows)); });
  }

  [[nodiscard]] Tall<const T> resident(MatrixRef<T> X) const override { return {X, nullptr}; }
  void upload(Block<T> to, MatrixRef<T> from) const override { copy(to, from); }
  void download(View<T> to, ConstBlock<T> from) const override { copy(to, from); }

  void fill_random(Block<T> X, RandomColumns source, Index first_row) const override {
    for_each_piece(X, [&](Index j, Range rows, T* x) {
      const RandomColumn column(source, j);
      for (Index i = rows.first; i < rows.last; ++i) {
        x[i] = column.at<T>(first_row + i);
      }
    });
  }

  void fill_identity(Block<T> X, Index shift) const override {
    for_each_piece(X, [&](Index j, Range rows, T* x) {
      for (Index i = rows.first; i < rows.last; ++i) {
        x[i] = i == j + shift ? 1 : 0;
      }
    });
  }

  [[nodiscard]] Small<T> inner(ConstBlock<T> A, ConstBlock<T> B) const override {
    return sum_over_rows(A, B.cols, [&](Range rows, Small<T>& sum) {
      kernels_.dots(
          {from_row(A, rows.first), A.cols, rows.size(), B.cols, from_row(B, rows.first), {}},
          {sum.data(), A.cols});
    });
  }

  [[nodiscard]] std::vector<double> column_inner(ConstBlock<T> A, ConstBlock<T> B) const override {
    const Small<T> sums = sum_over_rows(A, 1, [&](Range rows, Small<T>& sum) {
      for (Index j = 0; j < A.cols; ++j) {
        kernels_.dots(
            {from_row(A, rows.first, j), 1, rows.size(), 1, from_row(B, rows.first, j), {}},
            {&sum(j, 0), 1});
      }
    });
    std::vector<double> real_parts(A.cols);
    for (Index j = 0; j < A.cols; ++j) {
      real_parts[j] = std::real(sums(j, 0));
    }
    return real_parts;
  }

  [[nodiscard]] std::vector<Entry<T>> largest_entries(ConstBlock<T> X,
                                                      double leeway) const override {
    std::vector<Entry<T>> largest(X.cols);
    const int parts = cpu_.parts_for(X.rows * X.cols);
    run_parts(parts, [&](int part) {
      for (Index j = part; j < X.cols; j += parts) {
        const T* x = X.data + j * X.col_stride;
        largest[j] = largest_entry(x, X.rows);
        const double enough = (1 - leeway) * std::abs(largest[j].value);
        const T* first = std::find_if(x, x + (leeway > 0 ? largest[j].row : 0),
                                      [&](T entry) { return std::abs(entry) >= enough; });
        largest[j] = leeway > 0 ? Entry<T>{first - x, *first} : largest[j];
      }
    });
    return largest;
  }

  void assign_product(Block<T> Y, ConstBlock<T> A, const Small<T>& C) const override {
    const Matrix<T> c = narrowed<T>(C, 1);
    const Index chunk = Y.cols <= 8 ? 512 : 256;
    const Index stride = padded_stride<T>(chunk);
    const int parts = cpu_.parts_for(A.rows * (A.cols + Y.cols));
    const auto buffers = scratch_.borrow<T>(parts * stride * Y.cols);
    run_parts(parts, [&](int part) {
      T* buffer = buffers.data() + part * stride * Y.cols;
      for_each_chunk(share(Y.rows, part, parts), chunk, [&](Range rows) {
        std::fill_n(buffer, stride * Y.cols, T{});
        kernels_.updates(
            {from_row(A, rows.first), A.cols, rows.size(), Y.cols, {}, {buffer, stride}},
            {c.data(), c.rows()});
        copy_rows<T>(row_range(Y, rows), {buffer, rows.size(), Y.cols, 1, stride});
      });
    });
  }

  void subtract_product(Block<T> Y, ConstBlock<T> A, const Small<T>& C) const override {
    const Matrix<T> c = narrowed<T>(C, -1);
    const int parts = cpu_.parts_for(A.rows * (A.cols + Y.cols));
    run_parts(parts, [&](int part) {
      for_each_chunk(share(Y.rows, part, parts), streaming_chunk, [&](Range rows) {
        kernels_.updates(
            {from_row(A, rows.first), A.cols, rows.size(), Y.cols, {}, from_row(Y, rows.first)},
            {c.data(), c.rows()});
      });
    });
  }

  void add_scaled(Block<T> Y, ConstBlock<T> X, std::span<const double> a,
                  std::span<const double> b) const override {
    for_rows(cpu_, Y.rows, 2 * Y.cols, [&](Range rows) {
      for (Index j = 0; j < Y.cols; ++j) {
        const auto of_x = static_cast<Real<T>>(a[j]);
        const auto of_y = static_cast<Real<T>>(b[j]);
        if (X.row_stride == 1 && Y.row_stride == 1 && of_y != 0) {  // This way it is vectorised.
          const T* x = &X(rows.first, j);
          T* y = &Y(rows.first, j);
          std::transform(x, x + rows.size(), y, y,
                         [=](T from, T to) { return of_x * from + of_y * to; });
          continue;
        }
        for (Index i = rows.first; i < rows.last; ++i) {
          Y(i, j) = of_y == 0 ? of_x * X(i, j) : of_x * X(i, j) + of_y * Y(i, j);
        }
      }
    });
  }

  void scale_columns(Block<T> X, std::span<const Wide<T>> factors) const override {
    for_each_piece(X, [&](Index j, Range rows, T* x) {
      const Wide<T> factor = factors[j];
      for (Index i = rows.first; i < rows.last; ++i) {
        x[i] = static_cast<T>(factor * Wide<T>(x[i]));
      }
    });
  }

  void scale_rows(Block<T> X, std::span<const Real<T>> factors) const override {
    for_each_piece(X, [&](Index /*j*/, Range rows, T* x) {
      for (Index i = rows.first; i < rows.last; ++i) {
        x[i] *= factors[i];
      }
    });
  }

  [[nodiscard]] std::optional<ThreeTerms> recur(ConstBlock<T> last, Block<T> w) const override {
    using R = Real<T>;
    struct alignas(64) Sums {
      std::array<double, 3> of{};
    };
    const Index length = w.rows * (is_complex<T> ? 2 : 1);
    const int parts = cpu_.parts_for(2 * length);
    std::vector<Sums> sums(parts);
    const auto sweep = [&](auto visit) {
      run_parts(parts, [&](int part) {
        const auto [first, end] = share(length, part, parts);
        visit({reinterpret_cast<const R*>(last.data) + first,
               reinterpret_cast<const R*>(&last(0, last.cols - 1)) + first,
               reinterpret_cast<R*>(w.data) + first, end - first},
              sums[part].of.data());
      });
    };
    const auto total = [&](int i) {
      return std::transform_reduce(sums.begin(), sums.end(), 0.0, std::plus{},
                                   [i](const Sums& part) { return part.of[i]; });
    };
    using Job = ThreeTermJob<R>;
    sweep([&](const Job& job, double* mine) { kernels_.three_term.dots(job, mine); });
    ThreeTerms found{last.cols > 1 ? total(0) : 0, total(1)};
    sweep([&](const Job& job, double* mine) {
      kernels_.three_term.update(job, static_cast<R>(found.older), static_cast<R>(found.newer),
                                 mine + 2);
    });
    found.length = std::sqrt(total(2));
    const auto factor = static_cast<R>(found.length > 0 ? 1 / found.length : 0);
    sweep([&](const Job& job, double* /*mine*/) {
      kernels_.three_term.scale(job.w, job.length, factor);
    });
    return found;
  }

 private:
  /// Long enough for the hardware prefetcher.
  static constexpr Index streaming_chunk = 2048;

  static Entry<T> largest_entry(const T* x, Index n) {
    Entry<T> best;
    Real<T> size = 0;
    for (Index i = 0; i < n; ++i) {
      // The sum is a cheap upper bound on the modulus, and also lets NaN through.
      if (!(std::abs(std::real(x[i])) + std::abs(std::imag(x[i])) <= size)) {
        if (!is_finite(x[i])) {
          return {i, x[i]};
        }
        if (std::abs(x[i]) > size) {
          best = {i, x[i]};
          size = std::abs(x[i]);
        }
      }
    }
    return best;
  }

  template <class Visit>
  void for_each_piece(Block<T> X, Visit visit) const {
    for_rows(cpu_, X.rows, X.cols, [&](Range rows) {
      for (Index j = 0; j < X.cols; ++j) {
        visit(j, rows, X.data + j * X.col_stride);
      }
    });
  }

  template <class Add>
  Small<T> sum_over_rows(ConstBlock<T> A, Index cols, Add add) const {
    const int parts = cpu_.parts_for(A.rows * (A.cols + cols));
    if (parts == 1 && A.rows <= streaming_chunk) {
      Small<T> sum(A.cols, cols);
      add({0, A.rows}, sum);
      return sum;
    }
    std::vector<Small<T>> sums(parts, Small<T>(A.cols, cols));
    std::vector<Small<T>> recent = sums;
    run_parts(parts, [&](int part) {
      for_each_chunk(share(A.rows, part, parts), streaming_chunk, [&](Range rows) {
        add(rows, recent[part]);
        cpu_.kernels<Wide<T>>().carry(recent[part].data(), sums[part].data(), A.cols * cols);
      });
    });
    for (int part = 1; part < parts; ++part) {
      std::transform(sums[0].data(), sums[0].data() + A.cols * cols, sums[part].data(),
                     sums[0].data(), std::plus{});
    }
    return std::move(sums[0]);
  }

  Cpu cpu_;
  const Kernels<T>& kernels_;
  Scratch scratch_;
};

}  // namespace

template <Scalar T>
std::shared_ptr<const Backend<T>> cpu_backend(Cpu cpu) {
  return std::make_shared<CpuBackend<T>>(cpu);
}

#define INSTANTIATE(T) template std::shared_ptr<const Backend<T>> cpu_backend<T>(Cpu);
EIGENSCAPE_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace eigenscape::detail
