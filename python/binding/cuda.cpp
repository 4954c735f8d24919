// The only module that depends on CUDA. The solvers stay in `_core`.
#include "eigenscape/cuda.hpp"

#include <nanobind/nanobind.h>

#include <bit>

NB_MODULE(_cuda, module) {
  module.def(
      "device",
      [](int number, std::uintptr_t stream, nanobind::handle /*owner*/) {
        return eigenscape::cuda(number, std::bit_cast<void*>(stream));
      },
      nanobind::arg("number"), nanobind::arg("stream"), nanobind::arg("owner").none(),
      nanobind::keep_alive<0, 3>());
}
