#pragma once

#include "transforms/inverter.hpp"
#include "transforms/pencil_transform.hpp"

namespace eigenscape::detail {

/// Rᴴ(A − σM)⁻¹R, whose largest values 1 / (λ − σ) are those nearest to the shift. Where the
/// root R is not yet made and A − σM = LLᴴ, it is L⁻¹ML⁻ᴴ, which has the same values.
template <Scalar T>
class ShiftInvert final : public PencilTransform<T> {
 public:
  struct Aim {
    double shift;
    double tol;
    Ranking ranking = {};
    bool is_below_spectrum = false;
    MatrixRef<T> answer = {};  ///< The user's vectors, if the way back must leave them as they are.
  };

  ShiftInvert(const Pencil<T>& pencil, Inverse<T> inverse, const Aim& aim);

  [[nodiscard]] const Inverse<T>& inverse() const { return inverse_; }
  [[nodiscard]] bool is_split() const { return is_split_; }
  /// The x of these working vectors.
  [[nodiscard]] Tall<T> from_working(ConstBlock<T> Y) const;
  [[nodiscard]] Solution<T> back(Solution<T> solution) const override;

 private:
  using PencilTransform<T>::pencil_;

  [[nodiscard]] MapPointer<T> between_halves() const;
  [[nodiscard]] Tall<T> vectors_of(const Solution<T>& solution) const;
  [[nodiscard]] bool shows_null_space(const Findings<T>& found) const;

  Inverse<T> inverse_;
  Aim aim_;
  bool is_split_ = pencil_.defers_root() && inverse_.definite;
  Measured<T> B_;
};

}  // namespace eigenscape::detail
