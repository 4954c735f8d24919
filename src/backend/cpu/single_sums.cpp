#include "backend/cpu/single_sums.hpp"

#include <array>
#include <utility>

#include "backend/cpu/carry_plan.hpp"
#include "backend/cpu/row_copy.hpp"
#include "backend/cpu/scratch.hpp"

namespace eigenscape::detail {
namespace {

class SingleSums final : public StoredMatrix<float> {
 public:
  SingleSums(StoredPointer<float> plain, SparseRef<float> A, Cpu cpu)
      : plain_(std::move(plain)),
        A_(A),
        by_rows_(A.order == Order::row_major),
        lines_(std::ssize(A.offsets) - 1),
        cpu_(cpu) {}

  void multiply(MatrixRef<float> X, View<float> Y, Fusion fusion, bool hermitian) const override {
    if (hermitian || fusion.beta != 0 || fusion.gamma != 0) {
      plain_->multiply(X, Y, fusion, hermitian);
    } else {
      times(by_rows_, X, Y, fusion.alpha);
    }
  }

  void multiply_adjoint(MatrixRef<float> X, View<float> Y) const override {
    times(!by_rows_, X, Y, 1);
  }

  /// Two wide passes beat one narrow one, since the block and not the matrix sets their pace,
  /// unless that comes from a disk.
  bool multiply_gram(MatrixRef<float> X, View<float> Y, std::span<const float> weights,
                     bool of_adjoint) const override {
    return X.cols <= (cpu_.streams ? 8 : 4) && plain_->multiply_gram(X, Y, weights, of_adjoint);
  }

  [[nodiscard]] StoredPointer<float> precise() const override { return plain_->precise(); }

  [[nodiscard]] Hints hints() const override {
    return {.width = 8,
            .order = Order::row_major,
            .cost = plain_->hints().cost,
            .is_streamed = cpu_.streams};
  }
  [[nodiscard]] bool is_dense() const override { return false; }
  [[nodiscard]] HostArrays<float> on_host() const override { return A_; }
  void visit(const EntryVisitor<double>& visitor) const override { plain_->visit(visitor); }

 private:
  using Job = SparseJob<float, std::int32_t>;

  void times(bool gathers, MatrixRef<float> X, View<float> Y, double alpha) const {
    for_each_chunk({0, X.cols}, 16, [&](Range cols) {
      const Index width = cols.size() <= 8 ? 8 : 16;
      const auto packed = input_.borrow<float>(X.rows * width);
      for_rows(cpu_, X.rows, 2 * width, [&](Range rows) {
        const View<float> to{packed.data() + rows.first * width, rows.size(), cols.size(), width,
                             1};
        std::fill_n(to.data, to.rows * width, 0.0F);
        copy_rows<float>(to, row_range(X.columns(cols.first, cols.size()), rows));
      });
      const Job job{A_.offsets.data(),
                    A_.indices.data(),
                    A_.values.data(),
                    false,
                    0,
                    0,
                    width,
                    packed.data(),
                    0};
      const View<float> y = Y.columns(cols.first, cols.size());
      gathers ? gather(job, y, alpha) : scatter(job, y, alpha);
    });
  }

  /// The lines that start in one of `parts` even shares of the entries.
  [[nodiscard]] Range lines_of(int part, int parts) const {
    const auto cut = [&](int at) {
      const Index entry =
          A_.offsets.front() + Index{A_.offsets.back() - A_.offsets.front()} * at / parts;
      return at == parts ? lines_
                         : std::ranges::lower_bound(A_.offsets, entry) - A_.offsets.begin();
    };
    return {cut(part), cut(part + 1)};
  }

  static Job on(Job job, Range lines) {
    job.first = lines.first;
    job.last = lines.last;
    return job;
  }

  void gather(const Job& job, View<float> Y, double alpha) const {
    constexpr Index chunk = 128;
    const int parts = cpu_.parts_for(A_.offsets.back());
    run_parts(parts, [&](int part) {
      alignas(64) std::array<float, chunk * 16> buffer;
      for_each_chunk(lines_of(part, parts), chunk, [&](Range lines) {
        cpu_.table->gather_singles(on(job, lines), buffer.data(), alpha);
        copy_rows<float>(row_range(Y, lines), {buffer.data(), lines.size(), Y.cols, job.width, 1});
      });
    });
  }

  void scatter(const Job& job, View<float> Y, double alpha) const {
    const Index each = Y.rows * job.width;
    const int parts = static_cast<int>(
        std::min<Index>(cpu_.parts_for(A_.offsets.back()), 1 + A_.offsets.back() / (8 * each)));
    const auto singles = singles_.borrow<float>(parts * each);
    const CarryPlan& plan = plan_.of(A_);
    const Index of_hubs = plan.hubs() * job.width;
    const auto totals = doubles_.borrow<double>(parts * of_hubs);
    run_parts(parts, [&](int part) {
      float* mine = singles.data() + part * each;
      std::fill_n(mine, each, 0.0F);
      plan.scatter(cpu_, lines_of(part, parts), job.width, mine, totals.data() + part * of_hubs,
                   [&](Range lines) { cpu_.table->scatter_singles(on(job, lines), mine); });
    });
    store_fused<float>(cpu_, Y, Y, {alpha}, [&](Index i, Index j) {
      double sum = 0;
      for (int part = 0; part < parts; ++part) {
        sum += singles.data()[part * each + i * job.width + j];
      }
      return sum;
    });
  }

  StoredPointer<float> plain_;
  SparseRef<float> A_;
  bool by_rows_;
  Index lines_;
  Cpu cpu_;
  LazyCarryPlan plan_;
  Scratch input_;
  Scratch singles_;
  Scratch doubles_;
};

}  // namespace

StoredPointer<float> with_single_sums(StoredPointer<float> plain, SparseRef<float> A, Cpu cpu) {
  const Index length = A.order == Order::row_major ? A.cols : A.rows;
  // In a thinner matrix, packing the wide blocks would cost more than they save.
  constexpr Index thinnest = 128;
  const bool pays = A.rows != A.cols && has_long_lines(A) &&
                    thinnest * A.offsets.back() / std::ssize(A.offsets) > length;
  return pays ? std::make_shared<SingleSums>(std::move(plain), A, cpu) : plain;
}

}  // namespace eigenscape::detail
