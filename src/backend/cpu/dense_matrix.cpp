#include <numeric>

#include "backend/cpu/coarse_copy.hpp"
#include "backend/cpu/covariance.hpp"
#include "backend/cpu/cpu_backend.hpp"
#include "backend/cpu/precise_matrix.hpp"
#include "backend/cpu/rounded_copy.hpp"
#include "backend/cpu/row_copy.hpp"
#include "backend/cpu/scratch.hpp"

namespace eigenscape::detail {
namespace {

/// The kernels see memory as a column-major matrix S. A row-major A is Sᵀ, so its products are
/// those of Sᴴ with the blocks conjugated on the way in and out.
template <Scalar T>
class DenseMatrix final : public StoredMatrix<T> {
 public:
  using CopyPointer = std::shared_ptr<const RoundedCopy<Wide<T>>>;

  DenseMatrix(MatrixRef<T> A, Cpu cpu, CopyPointer copy = {})
      : by_rows_(A.row_stride != 1),
        S_(by_rows_ ? A.transposed() : A),
        cpu_(cpu),
        kernels_(cpu.kernels<T>()),
        copy_(std::move(copy)) {}

  void multiply(ConstBlock<T> X, Block<T> Y, Fusion fusion, bool hermitian) const override {
    if (hermitian) {
      times_half(X, Y, fusion);
    } else if (by_rows_) {
      times_adjoint_of_storage(X, Y, fusion);
    } else {
      times_storage(X, Y, fusion);
    }
  }

  void multiply_adjoint(ConstBlock<T> X, Block<T> Y) const override {
    if (by_rows_) {
      times_storage(X, Y, {});
    } else {
      times_adjoint_of_storage(X, Y, {});
    }
  }

  bool multiply_gram(ConstBlock<T> X, Block<T> Y, std::span<const Real<T>> weights,
                     bool of_adjoint) const override {
    if (by_rows_ != of_adjoint) {
      accumulate(
          X, Y, {}, [&](int part, int parts) { return share(S_.cols, part, parts); },
          [&](Range band, const Worker& worker) {
            if constexpr (is_wide) {
              if (copy_) {
                return copy_->add_gram(band, weights.empty() ? nullptr : weights.data(),
                                       worker.width, worker.x, worker.y);
              }
            }
            kernels_.gram(job(band, worker),
                          weights.empty() ? nullptr : weights.data() + band.first);
          },
          copy_ ? std::optional(S_.cols) : std::nullopt);
    } else {
      gram_by_panels(X, Y, weights);
    }
    return true;
  }

  /// A few rows at a time are used twice, the second time from cache.
  [[nodiscard]] std::optional<double> multiply_through(ConstBlock<T> X, Block<T> Y,
                                                       const RowFilter<T>& filter) const override {
    if (!by_rows_) {
      return std::nullopt;
    }
    const Index height = std::max<Index>(8, (1 << 17) / (S_.rows * Index{sizeof(T)}) / 8 * 8);
    std::vector<double> sums(cpu_.parts_for(S_.rows * S_.cols));
    accumulate(
        X, Y, {}, [&](int part, int parts) { return share(S_.cols, part, parts); },
        [&](Range band, const Worker& worker) {
          std::vector<Wide<T>> dots(std::min(height, band.size()) * X.cols);
          std::vector<T> image(dots.size());
          for_each_chunk(band, height, [&](Range rows) {
            const Index count = rows.size() * X.cols;
            std::fill_n(dots.begin(), count, Wide<T>{});
            kernels_.dots(job(rows, worker), {dots.data(), rows.size()});
            std::transform(dots.begin(), dots.begin() + count, image.begin(),
                           [](Wide<T> dot) { return static_cast<T>(conjugate(dot)); });
            sums[worker.part] += filter(rows.first, {image.data(), rows.size(), X.cols});
            std::transform(image.begin(), image.begin() + count, image.begin(), conjugate<T>);
            kernels_.updates(job(rows, worker), {image.data(), rows.size()});
          });
        });
    return std::reduce(sums.begin(), sums.end());
  }

  [[nodiscard]] Rounded<StoredPointer<T>> rounded(CopyRequest request) const override {
    const bool hermitian = request.purpose == Purpose::hermitian;
    const bool is_served = hermitian || by_rows_ == (request.purpose == Purpose::gram);
    if (!is_served || !is_worth_rounding(hermitian)) {
      return {};
    }
    const auto [lightest, heaviest] = request.weights.empty()
                                          ? std::ranges::minmax_result<double>{1, 1}
                                          : std::ranges::minmax(request.weights);
    try {
      if (!request.is_coarse) {
        return fine_copy(hermitian, std::max(-lightest, heaviest), lightest >= 0);
      }
      // A Hermitian product reads half the matrix, which saves too little to repay a second run.
      if constexpr (std::same_as<T, double>) {
        if (!hermitian && lightest >= 0) {
          return coarse_copy(S_, request.weights, cpu_);
        }
      }
    } catch (const std::bad_alloc&) {
      return {};
    }
    return {};
  }

  [[nodiscard]] StoredPointer<T> precise() const override { return precise_matrix(*this, cpu_); }

  [[nodiscard]] Matrix<T> formed_gram(double scale, bool of_adjoint, Index k) const override {
    if constexpr (!is_complex<T>) {
      const MatrixRef<T> A = of_adjoint ? matrix().transposed() : matrix();
      // Forming costs as much as n / 30 passes.
      if (A.rows >= 4 * A.cols && A.cols <= 400 + 25 * k && hints().cost > 1e6) {
        std::vector<Index> rows(A.rows);
        std::iota(rows.begin(), rows.end(), 0);
        const std::vector<double> zeros(A.cols);
        return form_covariance(A, rows, {zeros, zeros, std::vector(A.cols, scale)}, cpu_);
      }
    }
    return {};
  }

  [[nodiscard]] Hints hints() const override {
    return {.width = cpu_.streams ? 16 : 4,
            .cost = static_cast<double>(S_.rows) * static_cast<double>(S_.cols),
            .is_streamed = cpu_.streams,
            .waits_for_arithmetic = !cpu_.streams && bytes_read(true) >= cpu_.bytes_worth_rounding};
  }

  [[nodiscard]] bool is_dense() const override { return true; }
  [[nodiscard]] HostArrays<T> on_host() const override { return matrix(); }

  void visit(const EntryVisitor<Wide<T>>& visitor) const override {
    for (Index j = 0; j < S_.cols; ++j) {
      for (Index i = 0; i < S_.rows; ++i) {
        visitor(by_rows_ ? j : i, by_rows_ ? i : j, S_(i, j));
      }
    }
  }

 private:
  /// Of a column-major matrix whose rows are used twice.
  static constexpr Index panel_rows = 256;

  static constexpr bool is_wide = std::same_as<T, Wide<T>>;

  /// One thread's packed input and private outputs.
  struct Worker {
    int part;
    Index width;
    Columns<const T> x;
    Columns<T> y;
    Columns<Wide<T>> sums;  ///< The totals of y, or y itself if it needs none.
  };

  [[nodiscard]] MatrixRef<T> matrix() const { return by_rows_ ? S_.transposed() : S_; }

  [[nodiscard]] double bytes_read(bool hermitian) const {
    return static_cast<double>(S_.rows) * static_cast<double>(S_.cols) * sizeof(T) /
           (hermitian ? 2 : 1);
  }

  [[nodiscard]] bool is_worth_rounding(bool hermitian) const {
    const double bytes = bytes_read(hermitian);
    return is_wide && !cpu_.streams && bytes >= cpu_.bytes_worth_rounding &&
           bytes < installed_bytes() / 4 && allows_copies();
  }

  [[nodiscard]] Rounded<StoredPointer<T>> fine_copy(bool hermitian, double heaviest,
                                                    bool is_semidefinite) const {
    if constexpr (is_wide) {
      const auto copy = std::make_shared<const RoundedCopy<T>>(S_, hermitian, cpu_);
      const double error = copy->error_bound();
      // Errors are uniform within their bounds.
      return {std::make_shared<DenseMatrix>(matrix(), cpu_, copy),
              (hermitian ? 1 : 2) * error / std::sqrt(3.0) / copy->norm(),
              hermitian ? error : heaviest * error * (2 * copy->norm() + error),
              !hermitian && is_semidefinite ? std::sqrt(heaviest) * error : infinity};
    }
    return {};
  }

  [[nodiscard]] DenseJob<T> job(Range band, const Worker& worker) const {
    return {{S_.data + band.first * S_.col_stride, S_.col_stride},
            band.size(),
            S_.rows,
            worker.width,
            worker.x,
            worker.y};
  }

  /// Runs add(band, worker) over the bands of each thread's range, then sums the threads' outputs.
  /// `add` writes to y, which is carried over after each band. If it `only_dots`, it writes each of
  /// the sums once instead.
  template <bool only_dots = false, class Split, class Add>
  void accumulate(ConstBlock<T> X, Block<T> Y, Fusion fusion, Split split, Add add,
                  std::optional<Index> band_size = {}) const {
    // A rounded copy errs by more than any sum does.
    const bool carries = !only_dots && !copy_;
    const Index height = band_size.value_or(kernels_.longest_band);
    const int parts = cpu_.parts_for(S_.rows * S_.cols);
    const Index ldx = padded_stride<T>(X.rows + 7);
    const Index ldy = padded_stride<T>(Y.rows + 7);
    const Index each = ldy * Y.cols;
    const auto input = input_.borrow<T>(ldx * X.cols + (carries ? parts * each : 0));
    const auto output = output_.borrow<Wide<T>>(parts * each);
    for (Index j = 0; j < X.cols; ++j) {
      for (Index i = 0; i < X.rows; ++i) {
        input.data()[i + j * ldx] = by_rows_ ? conjugate(X(i, j)) : X(i, j);
      }
      std::fill_n(input.data() + X.rows + j * ldx, ldx - X.rows, T{});
    }
    run_parts(parts, [&](int part) {
      Wide<T>* sums = output.data() + part * each;
      const Range mine = split(part, parts);
      const bool has_totals = carries && (!is_wide || mine.size() > height);
      T* y = has_totals ? input.data() + ldx * X.cols + part * each : reinterpret_cast<T*>(sums);
      std::fill_n(sums, each, Wide<T>{});
      std::fill_n(y, has_totals ? each : 0, T{});
      for_each_chunk(mine, height, [&](Range band) {
        add(band, Worker{part, Y.cols, {input.data(), ldx}, {y, ldy}, {sums, ldy}});
        if (has_totals) {
          kernels_.carry(y, sums, each);
        }
      });
    });
    store_fused<T>(cpu_, X, Y, fusion, [&](Index i, Index j) {
      Wide<T> sum = 0;
      for (int part = 0; part < parts; ++part) {
        sum += output.data()[part * each + i + j * ldy];
      }
      return by_rows_ ? conjugate(sum) : sum;
    });
  }

  void times_half(ConstBlock<T> X, Block<T> Y, Fusion fusion) const {
    // One or two vectors fit the caches well enough, and whole columns stream better.
    const Index height = X.cols > 2 || copy_ ? panel_height<T> : S_.rows;
    accumulate(
        X, Y, fusion, [&](int part, int parts) { return share_of_triangle(S_.cols, part, parts); },
        [&](Range band, const Worker& worker) {
          for (Index top = 0; top < band.last; top += height) {
            Range exact{std::max(band.first, top), band.last};
            if constexpr (is_wide) {
              if (copy_ && top + height < band.last) {
                exact.last = std::max(exact.first, top + height);
                copy_->add_panel(top, {exact.last, band.last}, worker.width, worker.x, worker.y);
              }
            }
            kernels_.hermitian({{&S_(top, top), S_.col_stride},
                                exact.last - top,
                                height,
                                worker.width,
                                {worker.x.data + top, worker.x.stride},
                                {worker.y.data + top, worker.y.stride}},
                               exact.first - top);
          }
        });
  }

  void times_storage(ConstBlock<T> X, Block<T> Y, Fusion fusion) const {
    accumulate(
        X, Y, fusion, [&](int part, int parts) { return share(S_.cols, part, parts); },
        [&](Range band, const Worker& worker) {
          kernels_.updates(job(band, worker), {worker.x.data + band.first, worker.x.stride});
        });
  }

  void times_adjoint_of_storage(ConstBlock<T> X, Block<T> Y, Fusion fusion) const {
    accumulate<true>(
        X, Y, fusion, [&](int part, int parts) { return share(S_.cols, part, parts); },
        [&](Range band, const Worker& worker) {
          kernels_.dots(job(band, worker), {worker.sums.data + band.first, worker.sums.stride});
        });
  }

  /// A column-major matrix has no contiguous rows, so each panel of rows is used twice, the second
  /// time from cache.
  void gram_by_panels(ConstBlock<T> X, Block<T> Y, std::span<const Real<T>> weights) const {
    const Index each = panel_rows * X.cols;
    std::vector<T> images(cpu_.parts_for(S_.rows * S_.cols) * each);
    std::vector<Wide<T>> image_totals(images.size());
    accumulate(
        X, Y, {}, [&](int part, int parts) { return share(S_.rows, part, parts); },
        [&](Range band, const Worker& worker) {
          T* image = images.data() + worker.part * each;
          Wide<T>* totals = image_totals.data() + worker.part * each;
          const auto panel = [&](Range cols) {
            return DenseJob<T>{{&S_(band.first, cols.first), S_.col_stride},
                               cols.size(),
                               band.size(),
                               X.cols,
                               {image, panel_rows},
                               {image, panel_rows}};
          };
          std::fill_n(image, each, T{});
          std::fill_n(totals, each, Wide<T>{});
          for_each_chunk({0, S_.cols}, kernels_.longest_band, [&](Range cols) {
            kernels_.updates(panel(cols), {worker.x.data + cols.first, worker.x.stride});
            kernels_.carry(image, totals, each);
          });
          for (Index j = 0; j < X.cols; ++j) {
            for (Index i = 0; i < band.size(); ++i) {
              const double weight = weights.empty() ? 1 : weights[band.first + i];
              image[i + j * panel_rows] = static_cast<T>(weight * totals[i + j * panel_rows]);
            }
          }
          if constexpr (is_wide) {
            kernels_.dots(panel({0, S_.cols}), worker.y);
          } else {
            kernels_.dots(panel({0, S_.cols}), worker.sums);
          }
        },
        panel_rows);
  }

  bool by_rows_;
  MatrixRef<T> S_;
  Cpu cpu_;
  const Kernels<T>& kernels_;
  CopyPointer copy_;
  Scratch input_;
  Scratch output_;
};

}  // namespace

template <Scalar T>
std::shared_ptr<const StoredMatrix<T>> cpu_matrix(MatrixRef<T> A, Cpu cpu) {
  cpu.streams |=
      is_out_of_core(A.data, static_cast<double>(A.rows) * static_cast<double>(A.cols) * sizeof(T));
  return std::make_shared<DenseMatrix<T>>(A, cpu);
}

#define INSTANTIATE(T) \
  template std::shared_ptr<const StoredMatrix<T>> cpu_matrix(MatrixRef<T>, Cpu);
EIGENSCAPE_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace eigenscape::detail
