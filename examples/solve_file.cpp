// Prints the largest eigenvalues of a Matrix Market file: solve_file FILE [K]
#include <algorithm>
#include <cstdlib>
#include <eigenscape/eigenscape.hpp>
#include <iomanip>
#include <iostream>

namespace es = eigenscape;

template <class T>
int solve(const char* path, es::Index k) {
  const auto A = es::read_matrix_market<T>(path);
  const auto top = es::eigenpairs(A, k, {.which = es::Which::largest});

  for (const double value : top.values) {
    std::cout << std::setprecision(15) << value << '\n';
  }
  if (top.certificate) {
    std::cout << name(top.certificate->verdict) << ": " << top.certificate->message << '\n';
  }
  return top.ok() ? 0 : 3;
}

int main(int argc, char** argv) try {
  if (argc < 2 || argc > 3) {
    std::cerr << "usage: solve_file FILE [K]\n";
    return 2;
  }
  const auto header = es::read_matrix_market_header(argv[1]);
  const es::Index k =
      argc == 3 ? std::strtoll(argv[2], nullptr, 10) : std::min<es::Index>(10, header.rows);
  return header.is_complex ? solve<std::complex<double>>(argv[1], k) : solve<double>(argv[1], k);
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 2;
}
