#include <cstdlib>
#include <iostream>

#include "eigenscape/runtime.hpp"
#include "support/devices.hpp"
#include "support/sealed.hpp"

int main(int count, char** arguments) {
  constexpr int skipped = 77;
  testing::InitGoogleTest(&count, arguments);
  const char* wanted = std::getenv("EIGENSCAPE_INSTRUCTION_SET");
  if (wanted != nullptr && wanted != eigenscape::instruction_set()) {
    std::cout << "Skipped, as this machine lacks " << wanted << ".\n";
    return skipped;
  }
  if (count > 1 && std::string_view(arguments[1]) == "--sealed") {
    eigenscape::test::device = eigenscape::test::sealed_device();
  }
  return RUN_ALL_TESTS();
}
