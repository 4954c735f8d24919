#include "support/devices.hpp"
#include "support/sealed.hpp"

int main(int count, char** arguments) {
  testing::InitGoogleTest(&count, arguments);
  if (count > 1 && std::string_view(arguments[1]) == "--sealed") {
    eigenscape::test::device = eigenscape::test::sealed_device();
  }
  return RUN_ALL_TESTS();
}
