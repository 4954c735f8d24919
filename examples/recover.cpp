// Recovers a signal from its intensities, and fills in a multiplication table.
#include <eigenscape/eigenscape.hpp>
#include <iostream>
#include <limits>
#include <random>

namespace es = eigenscape;

int main() try {
  std::mt19937 engine(1);
  std::normal_distribution<double> normal;
  es::Matrix<double> A(400, 50);
  std::vector<double> y(400);
  for (es::Index i = 0; i < A.rows(); ++i) {
    for (es::Index j = 0; j < A.cols(); ++j) {
      A(i, j) = normal(engine);
    }
    y[i] = (2 * A(i, 0) - A(i, 1)) * (2 * A(i, 0) - A(i, 1));
  }
  const auto signal = es::phase_retrieval(es::as_operator(A), y, {.error_bar = true});
  std::cout << signal.solution[0] << ", " << signal.solution[1] << ": " << signal.report.message
            << '\n';

  es::Matrix<double> table(10, 12);
  for (es::Index i = 0; i < table.rows(); ++i) {
    for (es::Index j = 0; j < table.cols(); ++j) {
      table(i, j) = (i + j) % 3 == 0 ? std::numeric_limits<double>::quiet_NaN()
                                     : static_cast<double>(i * j + i + j + 1);
    }
  }
  const auto filled = es::matrix_completion(es::as_operator(table), 1);
  const std::vector<es::Index> rows{5};
  const std::vector<es::Index> cols{7};
  std::cout << "6 times 8 is " << filled.solution.predict(rows, cols)[0] << '\n';
  return signal.ok() && filled.ok() ? 0 : 3;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 2;
}
