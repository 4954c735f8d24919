#pragma once

#include <memory>
#include <utility>

#include "eigenscape/matrix.hpp"

namespace eigenscape {

namespace detail {
struct Backends;
}

/// Where an operator keeps its matrix, and where the solvers then work. The default is the CPU;
/// `eigenscape/cuda.hpp` gives a GPU.
class Device {
 public:
  Device() = default;
  explicit Device(std::shared_ptr<const detail::Backends> backends)
      : backends_(std::move(backends)) {}

  [[nodiscard]] bool is_cpu() const { return backends_ == nullptr; }

  /// For a callback that works on arrays of its own: these copy a `Product`'s x out, and its y in.
  /// The array has the same shape and contiguous rows or columns, on the host or on this device.
  template <Scalar T>
  void download(View<T> array, std::type_identity_t<MatrixRef<T>> x) const;
  template <Scalar T>
  void upload(View<T> y, std::type_identity_t<MatrixRef<T>> array) const;

  /// Internal. Null for the CPU.
  [[nodiscard]] const detail::Backends* backends() const { return backends_.get(); }

 private:
  std::shared_ptr<const detail::Backends> backends_;
};

}  // namespace eigenscape
