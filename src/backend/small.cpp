#include "backend/small.hpp"

#include <Eigen/Cholesky>
#include <stdexcept>

#include "backend/cpu/eigensolver.hpp"
#include "eigenscape/runtime.hpp"

namespace eigenscape {
namespace {

Lapack& lapack() {
  static Lapack routines;
  return routines;
}

}  // namespace

void use_lapack(const Lapack& routines) { lapack() = routines; }

namespace detail {
namespace {

// Below this size LAPACK gains less than waking its thread pool costs. Above the other, its
// workspace overflows a 32-bit count.
constexpr Index smallest_for_lapack = 700;
constexpr Index largest_for_lapack = 32'000;

template <class W>
using Dense = Eigen::Matrix<W, Eigen::Dynamic, Eigen::Dynamic>;

template <class W>
Eigen::Map<const Dense<W>> mapped(const Matrix<W>& A) {
  return {A.data(), A.rows(), A.cols()};
}

template <class W>
Eigen::Map<Dense<W>> mapped(Matrix<W>& A) {
  return {A.data(), A.rows(), A.cols()};
}

template <class W>
bool solve_with_lapack(Matrix<W>& A, double* values) {
  char job = 'V';
  char triangle = 'L';
  int n = static_cast<int>(A.rows());
  int info = 0;
  int real_count = 1 + 70 * n + 2 * n * n;
  int integer_count = 3 + 5 * n;
  std::vector<double> reals(real_count);
  std::vector<int> integers(integer_count);
  if constexpr (is_complex<W>) {
    int complex_count = 70 * n + n * n;
    std::vector<W> work(complex_count);
    lapack().zheevd(&job, &triangle, &n, A.data(), &n, values, work.data(), &complex_count,
                    reals.data(), &real_count, integers.data(), &integer_count, &info);
  } else {
    lapack().dsyevd(&job, &triangle, &n, A.data(), &n, values, reals.data(), &real_count,
                    integers.data(), &integer_count, &info);
  }
  return info == 0;
}

}  // namespace

bool has_lapack() { return lapack().dsyevd != nullptr && lapack().zheevd != nullptr; }

bool uses_lapack(Index size) {
  return has_lapack() && size >= smallest_for_lapack && size <= largest_for_lapack;
}

template <class W>
Eigensystem<W> eigensystem(Matrix<W> A) {
  const Index n = A.rows();
  if (!uses_lapack(n)) {
    return eigensystem_times(identity<W>(n), A);
  }
  std::vector<double> values(n);
  if (!solve_with_lapack(A, values.data())) {
    throw std::runtime_error("the dense eigensolver did not converge");
  }
  return {std::move(values), std::move(A)};
}

template <class W>
std::optional<Matrix<W>> cholesky(const Matrix<W>& G) {
  const Eigen::LLT<Dense<W>> factors(mapped(G));
  if (factors.info() != Eigen::Success) {
    return std::nullopt;
  }
  Matrix<W> R(G.rows(), G.cols());
  mapped(R) = factors.matrixU();
  return R;
}

template <class W>
Matrix<W> upper_inverse(const Matrix<W>& R) {
  Matrix<W> inverse = identity<W>(R.rows());
  mapped(R).template triangularView<Eigen::Upper>().solveInPlace(mapped(inverse));
  return inverse;
}

template <class W>
Matrix<W> product(const Matrix<W>& A, const Matrix<W>& B) {
  Matrix<W> C(A.rows(), B.cols());
  mapped(C).noalias() = mapped(A) * mapped(B);
  return C;
}

#define INSTANTIATE(W)                                          \
  template Eigensystem<W> eigensystem(Matrix<W>);               \
  template std::optional<Matrix<W>> cholesky(const Matrix<W>&); \
  template Matrix<W> upper_inverse(const Matrix<W>&);           \
  template Matrix<W> product(const Matrix<W>&, const Matrix<W>&);
INSTANTIATE(double)
INSTANTIATE(std::complex<double>)

}  // namespace detail
}  // namespace eigenscape
