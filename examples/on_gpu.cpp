// Solves on a GPU.
#include <eigenscape/cuda.hpp>
#include <eigenscape/eigenscape.hpp>
#include <iostream>

namespace es = eigenscape;

int main() {
  constexpr es::Index n = 500;
  es::Matrix<double> A(n, n);
  for (es::Index i = 0; i < n; ++i) {
    A(i, i) = static_cast<double>(i + 1);
  }
  try {
    // A is on the host, so it is copied over. A pointer into the GPU's memory would be viewed.
    const auto top = es::eigenpairs(es::Operator<double>(A.view(), es::cuda()), 2);
    std::cout << top.values[0] << ", " << top.values[1] << ": " << top.report.message << '\n';
    return top.ok() ? 0 : 1;
  } catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 2;
  }
}
