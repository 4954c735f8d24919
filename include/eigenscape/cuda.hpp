// Needs a build with EIGENSCAPE_CUDA, and the CMake target eigenscape::cuda.
#pragma once

#include "eigenscape/device.hpp"

namespace eigenscape {

/// A GPU, and the `cudaStream_t` on which all work is queued. The stream must outlive the device
/// and its operators.
/// @throws InvalidArgument if there is no such GPU, or it or its driver is too old.
[[nodiscard]] Device cuda(int number = 0, void* stream = nullptr);

}  // namespace eigenscape
