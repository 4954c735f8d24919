#pragma once

#include "factor/factors.hpp"

namespace eigenscape::detail {

/// The block [a b̄; b d], where b is not zero.
template <class W>
struct Pair {
  double a;
  W b;
  double d;

  /// Over |b|, so that it cannot underflow.
  [[nodiscard]] double determinant() const { return a / std::abs(b) * d - std::abs(b); }

  [[nodiscard]] Pair inverse() const {
    const double size = std::abs(b);
    const double det = determinant();
    return {d / size / det, -b / size / det, a / size / det};
  }
};

/// The factors of a pivoted elimination, recorded as it goes. They are the steps of a congruence
/// that takes the matrix to D, whose diagonal blocks have one or two rows. A row's name is its
/// place in the plan.
template <class W>
class Steps final : public Factors<W> {
 public:
  using Names = std::span<const std::int32_t>;

  /// The first step multiplies each row, by name, by its scale.
  explicit Steps(std::vector<double> scales) : scales_(std::move(scales)) {}

  void add_pivot(double pivot);
  void add_pivot(const Pair<W>& pivot);
  /// Columns of the unit triangle L, for the pivots added since the last panel.
  void add_panel(Names rows, MatrixRef<W> L);
  /// Takes M times the `carriers` from the `inner` rows.
  void add_mixing(Names inner, Names carriers, Matrix<W> M);
  /// Once every row has its pivot. `names` has that of each row of the matrix.
  void finish(Names names, Poller& poller);

  void act(Action action, View<W> X) const override;
  [[nodiscard]] const std::vector<std::int32_t>& places() const override { return places_; }
  [[nodiscard]] double cost() const override;
  [[nodiscard]] Index negative_pivots() const override { return negative_pivots_; }
  [[nodiscard]] Index entries() const { return entries_; }
  [[nodiscard]] Index zero_pivots() const { return zero_pivots_; }

 private:
  struct Mixing {
    std::vector<std::int32_t> inner;
    std::vector<std::int32_t> carriers;
    Matrix<W> M;
  };

  /// A mixing, which may be empty, and then panels that lie in one stretch of memory.
  struct Stage {
    Mixing mixing;
    Panels panels;
    W* values = nullptr;
  };

  void begin_stage(Mixing mixing);
  void forward(View<W> X) const;
  void backward(View<W> X) const;
  void divide(View<W> X) const;

  std::vector<double> scales_;
  std::vector<Stage> stages_;
  std::vector<double> pivots_;                    ///< One for the rows of a pair.
  std::vector<std::pair<Index, Pair<W>>> pairs_;  ///< The first row and the inverse of each.
  std::vector<std::int32_t> places_;
  std::vector<std::shared_ptr<void>> memory_;
  std::span<W> free_;
  Index entries_ = 0;
  Index negative_pivots_ = 0;
  Index zero_pivots_ = 0;
};

}  // namespace eigenscape::detail
