// libFuzzer's entry points. The first argument names the target: --matrix_market or
// --sparse_arrays.
#include <csignal>
#include <cstdint>

#include "fuzz/targets.hpp"

namespace eigenscape::fuzz {
namespace {

void (*chosen_target)(std::string_view) = nullptr;

}  // namespace

extern "C" int LLVMFuzzerInitialize(int* count, char*** arguments) {
  const std::string_view name = *count > 1 ? (*arguments)[1] : "";
  require(name == "--matrix_market" || name == "--sparse_arrays", "a target is named");
  chosen_target = name == "--matrix_market" ? matrix_market : sparse_arrays;
  // At the limit on processor time, libFuzzer is asked to stop after the input at hand.
  std::signal(SIGXCPU, [](int) { std::raise(SIGUSR1); });
  return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  chosen_target({reinterpret_cast<const char*>(data), size});
  return 0;
}

}  // namespace eigenscape::fuzz
