#include "backend/cpu/coarse_copy.hpp"

#include <array>
#include <stdexcept>

#include "backend/cpu/row_copy.hpp"
#include "backend/cpu/scratch.hpp"

namespace eigenscape::detail {
namespace {

/// A band is read twice, the second time from the cache.
constexpr Index bytes_in_a_band = 1 << 16;
/// Sums in single precision err by no more than this share of the norm.
constexpr double error_of_float_sums = 100 * epsilon<float>;

class CoarseCopy final : public StoredMatrix<double> {
 public:
  CoarseCopy(MatrixRef<double> S, std::span<const double> weights, const Cpu& cpu)
      : cpu_(cpu),
        length_((S.rows + coarse_padding - 1) / coarse_padding * coarse_padding),
        pairs_((S.cols + 3) / 4 * 2),
        band_(std::clamp<Index>(bytes_in_a_band / (8 * length_) * 2, 2, most_coarse_pairs)),
        words_(allocate_host(pairs_ * length_ * sizeof(std::int32_t))),
        factors_(2 * pairs_) {
    const int parts = cpu.parts_for(S.rows * S.cols);
    std::vector<std::array<double, 2>> totals(parts);
    run_parts(parts, [&](int part) {
      const Range mine = share(pairs_, part, parts);
      std::array<double, 2> sums{};
      for (Index pair = mine.first; pair < mine.last; ++pair) {
        // The last column stands in for those that are lacking, with no weight.
        const auto column = [&](Index r) { return &S(0, std::min(2 * pair + r, S.cols - 1)); };
        std::fill(words(pair) + S.rows, words(pair + 1), 0);
        const CoarsePair found = cpu.table->pack_pair(column(0), column(1), S.rows, words(pair));
        for (Index r = 0, j = 2 * pair; r < 2 && j < S.cols; ++r, ++j) {
          const double weight = weights.empty() ? 1 : weights[j];
          factors_[j] = weight * std::pow(found.units[r] * 0x1p-16, 2);
          sums[0] += weight * found.squared_errors[r];
          sums[1] += weight * found.squared_norms[r];
        }
      }
      totals[part] = sums;
    });
    for (const auto [errors, squares] : totals) {
      error_ = std::hypot(error_, std::sqrt(errors));
      norm_ = std::hypot(norm_, std::sqrt(squares));
    }
    scale_ = std::ranges::max(factors_);
    std::ranges::for_each(factors_, [&](double& factor) { factor /= scale_; });
  }

  /// Of the weighted S, in the Frobenius norm.
  [[nodiscard]] double error() const { return error_; }
  [[nodiscard]] double norm() const { return norm_; }
  [[nodiscard]] bool is_in_range() const {
    return std::isnormal(scale_) && std::isnormal(norm_ * norm_);
  }

  bool multiply_gram(MatrixRef<double> X, View<double> Y, std::span<const double> /*weights*/,
                     bool /*of_adjoint*/) const override {
    const int parts = cpu_.parts_for(pairs_ * length_);
    const Index stride = padded_stride<float>(length_);
    const Index each = stride * X.cols;
    const auto singles = singles_.borrow<float>((1 + parts) * each);
    const auto totals = totals_.borrow<double>(parts * each);
    double largest = std::numeric_limits<double>::min();
    for (Index j = 0; j < X.cols; ++j) {
      for (Index i = 0; i < X.rows; ++i) {
        largest = std::max(largest, std::abs(X(i, j)));
      }
    }
    for (Index j = 0; j < X.cols; ++j) {
      for (Index i = 0; i < stride; ++i) {
        singles.data()[i + j * stride] = i < X.rows ? static_cast<float>(X(i, j) / largest) : 0;
      }
    }
    run_parts(parts, [&](int part) {
      float* recent = singles.data() + (1 + part) * each;
      double* sums = totals.data() + part * each;
      std::fill_n(recent, each, 0.0F);
      std::fill_n(sums, each, 0.0);
      for_each_chunk(share(pairs_, part, parts), longest_run, [&](Range run) {
        for_each_chunk(run, band_, [&](Range band) {
          cpu_.table->coarse_gram({words(band.first),
                                   band.size(),
                                   length_,
                                   &factors_[2 * band.first],
                                   X.cols,
                                   {singles.data(), stride},
                                   {recent, stride}});
        });
        cpu_.kernels<float>().carry(recent, sums, each);
      });
    });
    store_fused<double>(cpu_, X, Y, {scale_ * largest}, [&](Index i, Index j) {
      double sum = 0;
      for (int part = 0; part < parts; ++part) {
        sum += totals.data()[part * each + i + j * stride];
      }
      return sum;
    });
    return true;
  }

  void multiply(MatrixRef<double> /*X*/, View<double> /*Y*/, Fusion /*fusion*/,
                bool /*hermitian*/) const override {
    refuse_other_use();
  }
  void multiply_adjoint(MatrixRef<double> /*X*/, View<double> /*Y*/) const override {
    refuse_other_use();
  }
  void visit(const EntryVisitor<double>& /*visitor*/) const override { refuse_other_use(); }

  [[nodiscard]] Hints hints() const override {
    return {.cost = static_cast<double>(pairs_ * length_)};
  }
  [[nodiscard]] bool is_dense() const override { return true; }

 private:
  [[noreturn]] static void refuse_other_use() {
    throw std::logic_error("a coarse copy serves Gram products alone");
  }

  [[nodiscard]] std::int32_t* words(Index pair) const {
    return static_cast<std::int32_t*>(words_.get()) + pair * length_;
  }

  Cpu cpu_;
  Index length_;
  Index pairs_;  ///< Of columns, an even number.
  Index band_;
  std::shared_ptr<void> words_;
  std::vector<double> factors_;  ///< For each column, its weight and squared unit over `scale_`.
  double scale_ = 0;
  double error_ = 0;
  double norm_ = 0;
  Scratch singles_;
  Scratch totals_;
};

}  // namespace

Rounded<StoredPointer<double>> coarse_copy(MatrixRef<double> S, std::span<const double> weights,
                                           const Cpu& cpu) {
  const auto copy = std::make_shared<const CoarseCopy>(S, weights, cpu);
  if (!copy->is_in_range()) {
    return {};
  }
  // Each of the two factors adds errors, which average out over many columns.
  const double share = std::min(1.0, static_cast<double>(S.rows) / static_cast<double>(S.cols));
  return {.copy = copy,
          .typical_error = std::sqrt(2 * share) * copy->error() / copy->norm(),
          .root_error = copy->error() + error_of_float_sums / 2 * copy->norm()};
}

}  // namespace eigenscape::detail
