#include <array>
#include <bit>

#include "backend/cpu/carry_plan.hpp"
#include "backend/cpu/cpu_backend.hpp"
#include "backend/cpu/pattern.hpp"
#include "backend/cpu/precise_matrix.hpp"
#include "backend/cpu/row_copy.hpp"
#include "backend/cpu/scratch.hpp"
#include "backend/cpu/single_sums.hpp"
#include "backend/cpu/sliced_octets.hpp"
#include "backend/cpu/twins.hpp"
#include "backend/sparse_arrays.hpp"

namespace eigenscape::detail {
namespace {

constexpr Index widest = 8;

Index packed_width(Index cols) {
  return static_cast<Index>(std::bit_ceil(static_cast<std::uint64_t>(cols)));
}

template <class List>
auto* data_or_null(const List& list) {
  return list.empty() ? nullptr : list.data();
}

template <class T>
bool is_packed(View<T> X) {
  return X.row_stride == packed_width(X.cols) && X.row_stride == X.cols &&
         (X.col_stride == 1 || X.cols == 1);
}

template <class T, class I>
bool has_stray_index(const SparseRef<T, I>& A, const Cpu& cpu) {
  const Index length = A.order == Order::row_major ? A.cols : A.rows;
  const auto used = A.indices.subspan(A.offsets[0], A.offsets.back() - A.offsets[0]);
  const auto highest = static_cast<I>(std::min<Index>(length - 1, std::numeric_limits<I>::max()));
  const int parts = cpu.parts_for(std::ssize(used));
  std::vector<int> faults(parts);
  run_parts(parts, [&](int part) {
    const Range range = share(std::ssize(used), part, parts);
    int found = 0;
    for (Index p = range.first; p < range.last; ++p) {
      found |= static_cast<int>(used[p] < 0) | static_cast<int>(used[p] > highest);
    }
    faults[part] = found;
  });
  return std::ranges::max(faults) != 0;
}

/// The kernels see the arrays as the rows of a matrix S. A CSC matrix is Sᵀ.
template <Scalar T, SparseIndex I>
class CompressedMatrix final : public StoredMatrix<T> {
 public:
  using Slices = std::shared_ptr<const SlicedRows<Real<T>>>;

  /// With a form or slices it serves Hermitian products alone. With a form A may lack values, which
  /// are then ones.
  CompressedMatrix(SparseRef<T, I> A, Cpu cpu, PatternForm form = {}, Slices slices = {})
      : A_(A),
        by_rows_(A.order == Order::row_major),
        lines_(by_rows_ ? A.rows : A.cols),
        cpu_(cpu),
        form_(std::move(form)),
        slices_(std::move(slices)) {}

  void multiply(ConstBlock<T> X, Block<T> Y, Fusion fusion, bool hermitian) const override {
    in_packed_groups(X, Y, [&](SparseJob<T, I> job, ConstBlock<T> x, Block<T> y) {
      if (by_rows_ || hermitian) {
        gather(job, y, fusion);
      } else {
        scatter(job, x, y, fusion, kernels().scatter);
      }
    });
  }

  void multiply_adjoint(ConstBlock<T> X, Block<T> Y) const override {
    in_packed_groups(X, Y, [&](SparseJob<T, I> job, ConstBlock<T> x, Block<T> y) {
      if (by_rows_) {
        scatter(job, x, y, {}, kernels().scatter);
      } else {
        gather(job, y, {});
      }
    });
  }

  bool multiply_gram(ConstBlock<T> X, Block<T> Y, std::span<const Real<T>> weights,
                     bool of_adjoint) const override {
    if (by_rows_ == of_adjoint) {
      return false;
    }
    in_packed_groups(X, Y, [&](SparseJob<T, I> job, ConstBlock<T> x, Block<T> y) {
      scatter(job, x, y, {}, [&](const SparseJob<T, I>& part, Wide<T>* sums) {
        kernels().gram(part, weights.empty() ? nullptr : weights.data(), sums);
      });
    });
    return true;
  }

  [[nodiscard]] StoredPointer<T> hermitian_form() const override {
    if constexpr (!is_complex<T>) {
      std::optional<PatternForm> form = find_pattern_form(A_, cpu_);
      SparseRef<T, I> read = A_;
      read.values = form ? std::span<const T>{} : A_.values;
      if (Slices slices = SlicedRows<T>::of(read, cpu_); form || slices) {
        return std::make_shared<CompressedMatrix>(
            read, cpu_, std::move(form).value_or(PatternForm{}), std::move(slices));
      }
    }
    return nullptr;
  }

  [[nodiscard]] OctetsPointer octets(double factor, ConstBlock<T> vectors) const override {
    if constexpr (!is_complex<T>) {
      if (slices_) {
        return sliced_octets<T>(*slices_, terms_of({factor}), vectors, cpu_);
      }
    }
    return nullptr;
  }

  [[nodiscard]] bool may_repeat_values() const override { return has_twin_rows(A_, form_.scaling); }

  [[nodiscard]] StoredPointer<T> precise() const override {
    const bool is_dressed = !form_.scaling.empty() || std::ssize(A_.values) < A_.offsets.back();
    return is_dressed ? nullptr : precise_matrix(*this, cpu_);
  }

  [[nodiscard]] Hints hints() const override {
    return {.width = cpu_.streams ? widest : 4,
            .order = Order::row_major,
            .cost = static_cast<double>(work_before(lines_) + 12 * std::ssize(form_.scaling)),
            .is_streamed = cpu_.streams};
  }

  [[nodiscard]] bool is_dense() const override { return false; }
  [[nodiscard]] HostArrays<T> on_host() const override { return A_; }

  void visit(const EntryVisitor<Wide<T>>& visitor) const override { visit_entries(A_, visitor); }

 private:
  [[nodiscard]] const SparseKernels<T, I>& kernels() const { return cpu_.sparse_kernels<T, I>(); }

  /// In scalars streamed: an entry costs about three, and a line as much as four entries.
  [[nodiscard]] Index work_before(Index line) const {
    return 3 * (Index{A_.offsets[line]} - A_.offsets[0] + 4 * line);
  }

  /// The lines of one of `parts` shares of equal work.
  [[nodiscard]] Range lines_of(int part, int parts) const {
    const auto cut = [&](int at) {
      const Index target = work_before(lines_) * at / parts;
      const auto lines = A_.offsets.first(lines_);
      return std::partition_point(
                 lines.begin(), lines.end(),
                 [&](const I& offset) { return work_before(&offset - lines.data()) < target; }) -
             lines.begin();
    };
    return {cut(part), cut(part + 1)};
  }

  /// Calls run(job, x, y) for groups of columns, with x laid out row by row in the job.
  template <class Run>
  void in_packed_groups(ConstBlock<T> X, Block<T> Y, Run run) const {
    const bool is_wide =
        is_packed(X) || (!slices_ && (X.cols == widest || has_long_lines(A_))) || cpu_.streams;
    for_each_chunk({0, X.cols}, is_wide ? widest : 4, [&](Range cols) {
      const ConstBlock<T> x = X.columns(cols.first, cols.size());
      const Index width = packed_width(x.cols);
      const bool serves = is_packed(x) && form_.scaling.empty();
      const auto packed = input_.borrow<T>(serves ? 0 : x.rows * width);
      if (!serves) {
        for_rows(cpu_, x.rows, 2 * width, [&](Range rows) {
          const View<T> to{packed.data() + rows.first * width, rows.size(), x.cols, width, 1};
          if (width > x.cols) {
            std::fill_n(to.data, to.rows * width, T{});
          }
          copy_rows<T>(to, row_range(x, rows));
          for (Index i = 0; i < to.rows && !form_.scaling.empty(); ++i) {
            const auto factor = static_cast<Real<T>>(form_.scaling[rows.first + i]);
            std::for_each_n(&to(i, 0), width, [&](T& entry) { entry *= factor; });
          }
        });
      }
      // Prefetching pays only where long rows jump about in a block that outgrows the cache.
      const bool prefetch =
          x.rows * width * Index{sizeof(T)} > (1 << 20) && A_.offsets.back() > 12 * lines_;
      run({A_.offsets.data(), A_.indices.data(), data_or_null(A_.values), !by_rows_, 0, 0, width,
           serves ? x.data : packed.data(), prefetch ? A_.offsets.back() : 0},
          x, Y.columns(cols.first, cols.size()));
    });
  }

  [[nodiscard]] GatherTerms terms_of(Fusion fusion) const {
    return {fusion.alpha * form_.factor,
            fusion.beta + fusion.alpha * form_.shift,
            fusion.gamma,
            fusion.alpha,
            data_or_null(form_.diagonal),
            data_or_null(form_.scaling)};
  }

  /// Calls compute(y) for these rows of Y, laid out row by row: in the buffer, unless they are.
  template <class Compute>
  static void compute_rows(Block<T> rows, Fusion fusion, T* buffer, Compute compute) {
    if (is_packed(rows)) {
      return compute(rows.data);
    }
    const View<T> y{buffer, rows.rows, rows.cols, packed_width(rows.cols), 1};
    if (fusion.gamma != 0) {
      std::fill_n(y.data, y.row_stride > y.cols ? y.rows * y.row_stride : 0, T{});
      copy_rows<T>(y, rows);
    }
    compute(y.data);
    copy_rows<T>(rows, y);
  }

  void gather(const SparseJob<T, I>& whole, Block<T> Y, Fusion fusion) const {
    const GatherTerms terms = terms_of(fusion);
    if constexpr (!is_complex<T>) {
      if (slices_ && whole.width < widest) {
        return gather_slices(whole, Y, fusion, terms);
      }
    }
    const int parts = cpu_.parts_for(work_before(lines_));
    // No model foretells what irregular lines cost, so threads help each other out.
    const int pieces_each = parts > 1 ? 8 : 1;
    run_pieces(parts, pieces_each, [&](int piece) {
      constexpr Index chunk = 256;
      alignas(64) std::array<T, chunk * widest> buffer;
      for_each_chunk(lines_of(piece, parts * pieces_each), chunk, [&](Range lines) {
        SparseJob<T, I> job = whole;
        job.first = lines.first;
        job.last = lines.last;
        compute_rows(row_range(Y, lines), fusion, buffer.data(),
                     [&](T* y) { kernels().gather(job, y, terms); });
      });
    });
  }

  void gather_slices(const SparseJob<T, I>& whole, Block<T> Y, Fusion fusion,
                     const GatherTerms& terms) const {
    const Index each = is_packed(Y) ? 0 : slices_->tallest_window() * whole.width;
    const auto buffers = output_.borrow<T>(slices_->parts() * each);
    run_pieces_by(slices_->parts(), slices_->windows_each(), [&](int part, int window) {
      const SlicedJob<T> job = slices_->job(window, slices_->values().data(), whole.width, whole.x);
      compute_rows(row_range(Y, slices_->rows_of(window)), fusion, buffers.data() + part * each,
                   [&](T* y) { cpu_.slices_kernel<T>()(job, y, terms); });
    });
  }

  /// Each thread adds into an output of its own, so there are only as many as the entries repay.
  template <class Kernel>
  void scatter(const SparseJob<T, I>& whole, ConstBlock<T> X, Block<T> Y, Fusion fusion,
               Kernel kernel) const {
    const Index each = Y.rows * whole.width;
    const Index repaid = std::max<Index>(1, A_.offsets.back() / std::max<Index>(1, 2 * each));
    const int parts =
        static_cast<int>(std::min<Index>(cpu_.parts_for(work_before(lines_)), repaid));
    // Sums in double precision are accurate enough for floats.
    const CarryPlan none;
    const CarryPlan& plan = std::same_as<T, Wide<T>> ? plan_.of(A_) : none;
    const Index of_hubs = plan.hubs() * whole.width;
    const auto sums = output_.borrow<Wide<T>>(parts * (each + of_hubs));
    run_parts(parts, [&](int part) {
      Wide<T>* mine = sums.data() + part * each;
      Wide<T>* totals = sums.data() + parts * each + part * of_hubs;
      std::fill_n(mine, each, Wide<T>{});
      plan.scatter(cpu_, lines_of(part, parts), whole.width, mine, totals, [&](Range lines) {
        SparseJob<T, I> job = whole;
        job.first = lines.first;
        job.last = lines.last;
        kernel(job, mine);
      });
    });
    store_fused<T>(cpu_, X, Y, fusion, [&](Index i, Index j) {
      Wide<T> sum = 0;
      for (int part = 0; part < parts; ++part) {
        sum += sums.data()[part * each + i * whole.width + j];
      }
      return sum;
    });
  }

  SparseRef<T, I> A_;
  bool by_rows_;
  Index lines_;
  Cpu cpu_;
  PatternForm form_;
  Slices slices_;
  LazyCarryPlan plan_;
  Scratch input_;
  Scratch output_;
};

}  // namespace

template <Scalar T, SparseIndex I>
std::shared_ptr<const StoredMatrix<T>> cpu_matrix(SparseRef<T, I> A, Cpu cpu) {
  check_offsets(A);
  if (has_stray_index(A, cpu)) {
    check_indices(A);
  }
  cpu.streams |=
      is_out_of_core(A.values.data(), static_cast<double>(A.offsets.back() - A.offsets.front()) *
                                          (sizeof(T) + sizeof(I)));
  auto matrix = std::make_shared<CompressedMatrix<T, I>>(A, cpu);
  if constexpr (std::same_as<T, float> && std::same_as<I, std::int32_t>) {
    return with_single_sums(std::move(matrix), A, cpu);
  }
  return matrix;
}

StoredPointer<double> scaled_matrix(SparseRef<double> A, std::vector<double> scaling) {
  return std::make_shared<CompressedMatrix<double, std::int32_t>>(
      A, Cpu{}, PatternForm{.scaling = std::move(scaling)}, SlicedRows<double>::of(A, Cpu{}));
}

#define INSTANTIATE(T)                                                                         \
  template std::shared_ptr<const StoredMatrix<T>> cpu_matrix(SparseRef<T, std::int32_t>, Cpu); \
  template std::shared_ptr<const StoredMatrix<T>> cpu_matrix(SparseRef<T, std::int64_t>, Cpu);
EIGENSCAPE_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace eigenscape::detail
