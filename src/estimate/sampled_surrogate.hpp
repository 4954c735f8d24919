#pragma once

#include <optional>

#include "operators/linear_map.hpp"

namespace eigenscape::detail {

/// [0 B; Bᴴ 0], by the taller of its two off-diagonal blocks.
template <Scalar T>
struct Dilation {
  MapPointer<T> block;
  bool is_adjoint;  ///< The block is Bᴴ.
};

/// What the pipeline knows of a model: a surrogate Y that is a sum over samples.
template <Scalar T>
class SampledSurrogate {
 public:
  virtual ~SampledSurrogate() = default;

  [[nodiscard]] virtual MapPointer<T> whole() const = 0;
  /// Y + side · E, where E is the same sum with each term signed as its draw in column `split` of
  /// `signs` is. For side = ±1 that is the surrogate of half the samples. It is valid until the
  /// next call.
  [[nodiscard]] virtual MapPointer<T> half(const RandomColumns& signs, Index split,
                                           double side) = 0;
  /// The map from Y's eigenvectors to the truth's. Null if they estimate those directly.
  [[nodiscard]] virtual MapPointer<T> lift() const { return nullptr; }
  /// Given only if Y has that form. It is valid until the next call.
  [[nodiscard]] virtual std::optional<Dilation<T>> as_dilation() { return std::nullopt; }
};

}  // namespace eigenscape::detail
