#include "operators/adjacency_map.hpp"

#include <array>
#include <bit>

#include "backend/cpu/cpu_backend.hpp"
#include "backend/cpu/row_copy.hpp"
#include "backend/cpu/scratch.hpp"

namespace eigenscape::detail {
namespace {

class AdjacencyMap final : public LinearMap<double> {
 public:
  AdjacencyMap(SparseRef<double> A, std::vector<double> scaling)
      : LinearMap(cpu_space<double>(A.rows), cpu_space<double>(A.rows)),
        A_(A),
        scaling_(std::move(scaling)) {}

  void apply(MatrixRef<double> X, View<double> Y) const override { apply_fused(X, Y, {}); }

  void apply_fused(MatrixRef<double> X, View<double> Y, Fusion fusion) const override {
    for_each_chunk({0, X.cols}, X.cols == widest ? widest : 4, [&](Range cols) {
      apply_packed(X.columns(cols.first, cols.size()), Y.columns(cols.first, cols.size()), fusion);
    });
  }

  [[nodiscard]] Hints hints() const override {
    return {.cost = static_cast<double>((A_.values.empty() ? 2 : 3) * std::ssize(A_.indices) +
                                        24 * A_.rows)};
  }

 private:
  static constexpr Index widest = 8;
  static constexpr Index chunk = 256;

  void apply_packed(MatrixRef<double> X, View<double> Y, Fusion fusion) const {
    const Index n = A_.rows;
    const auto width = static_cast<Index>(std::bit_ceil(static_cast<std::uint64_t>(X.cols)));
    const auto packed = scratch_.borrow<double>(n * width);
    for_rows(cpu_, n, 2 * width, [&](Range rows) {
      alignas(64) std::array<double, 512 * widest> scaled;
      for (Index j = 0; j < width; ++j) {
        for (Index i = 0; i < rows.size(); ++i) {
          scaled[i + j * rows.size()] =
              j < X.cols ? scaling_[rows.first + i] * X.data[rows.first + i + j * X.col_stride] : 0;
        }
      }
      copy_rows<double>({packed.data() + rows.first * width, rows.size(), width, width, 1},
                        {scaled.data(), rows.size(), width});
    });
    const int parts = cpu_.parts_for(3 * std::ssize(A_.indices));
    constexpr int pieces_each = 16;
    run_pieces(parts, pieces_each, [&](int piece) {
      alignas(64) std::array<double, chunk * widest> sums;
      for_each_chunk(share(n, piece, parts * pieces_each), chunk, [&](Range rows) {
        const SparseJob<double, std::int32_t> job{A_.offsets.data(),
                                                  A_.indices.data(),
                                                  A_.values.data(),
                                                  false,
                                                  rows.first,
                                                  rows.last,
                                                  width,
                                                  packed.data(),
                                                  n * width > (1 << 18) ? A_.offsets.back() : 0};
        if (A_.values.empty()) {
          cpu_.table->sum_neighbours(job, sums.data());
        } else {
          cpu_.kernels<double>().sparse32.gather(job, sums.data(), 1, 0, 0);
        }
        for (Index j = 0; j < X.cols; ++j) {
          for (Index i = rows.first; i < rows.last; ++i) {
            const double kept = (fusion.beta != 0 ? fusion.beta * X(i, j) : 0) +
                                (fusion.gamma != 0 ? fusion.gamma * Y(i, j) : 0);
            Y(i, j) = fusion.alpha * scaling_[i] * sums[(i - rows.first) * width + j] + kept;
          }
        }
      });
    });
  }

  SparseRef<double> A_;
  std::vector<double> scaling_;
  Cpu cpu_;
  Scratch scratch_;
};

}  // namespace

MapPointer<double> adjacency_map(SparseRef<double> A, std::vector<double> scaling) {
  return std::make_shared<AdjacencyMap>(A, std::move(scaling));
}

}  // namespace eigenscape::detail
