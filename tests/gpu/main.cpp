#include <cstdlib>
#include <iostream>

#include "eigenscape/cuda.hpp"
#include "support/devices.hpp"

int main(int count, char** arguments) {
  constexpr int skipped = 77;
  testing::InitGoogleTest(&count, arguments);
  try {
    if (std::getenv("EIGENSCAPE_OPENS_NO_GPU") == nullptr) {
      eigenscape::test::device = eigenscape::cuda();
    }
  } catch (const eigenscape::InvalidArgument& error) {
    std::cout << "Skipped the GPU's tests: " << error.what() << '\n';
    return skipped;
  }
  const int status = RUN_ALL_TESTS();
  eigenscape::test::device = {};
  return status;
}
