// One pass over the seen entries, for any model whose fibres along one axis are Uz.
#pragma once

#include "core/random.hpp"
#include "tensors/seen.hpp"

namespace eigenscape::detail {

/// A model's side of the pass. Several threads call it at once, each with its own part.
class FibreModel {
 public:
  /// Some fibres, by a place in each.
  struct Fibres {
    int part;
    Index count;
    const Coordinate* places;
  };

  virtual ~FibreModel() = default;

  /// Sets row j of Z to the z of fibre j.
  virtual void spread(const Fibres& fibres, View<double> Z) = 0;
  /// Takes the gradient with respect to the Z of the last call.
  virtual void gather(const Fibres& fibres, MatrixRef<double> by_z) = 0;
};

class ResidualPass {
 public:
  /// No call of the model has more fibres.
  static constexpr Index most_fibres = 256;

  explicit ResidualPass(const Seen& seen);

  /// Returns the residual's squares. `rows` is Uᵀ, with contiguous columns, and `by_rows` becomes
  /// the gradient of half of them with respect to it. With `noise`, its signs stand in for the
  /// residual.
  double run(FibreModel& model, MatrixRef<double> rows, View<double> by_rows,
             const RandomColumn* noise = nullptr) const;

  const Index axis;
  const int parts;

 private:
  const Seen& seen_;
};

}  // namespace eigenscape::detail
