#pragma once

#include <memory>
#include <utility>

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

  /// Internal. Null for the CPU.
  [[nodiscard]] const detail::Backends* backends() const { return backends_.get(); }

 private:
  std::shared_ptr<const detail::Backends> backends_;
};

}  // namespace eigenscape
