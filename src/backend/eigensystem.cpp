#include "backend/eigensystem.hpp"

#include <stdexcept>

#include "backend/cpu/eigensolver.hpp"
#include "backend/cpu/tridiagonal_ends.hpp"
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

Eigensystem<double> tridiagonal_pairs(std::span<const double> diagonal,
                                      std::span<const double> couplings, Range places, bool by_size,
                                      bool with_ends) {
  const TridiagonalEnds ends(diagonal, couplings, by_size);
  Eigensystem<double> found{ends.values(places, with_ends && !by_size), {}};
  if (const auto [least, most] = std::ranges::minmax(found.values);
      with_ends && by_size && (least > 0 || most < 0)) {
    const Index other = least > 0 ? std::ssize(diagonal) - 1 : 0;
    found.values.push_back(
        TridiagonalEnds(diagonal, couplings, false).values({other, other + 1})[0]);
  }
  std::ranges::sort(found.values);
  found.vectors = ends.vectors(found.values);
  return found;
}

template <class W>
Matrix<W> tridiagonal_solves(std::span<const double> diagonal, std::span<const double> couplings,
                             std::span<const double> values, Matrix<W> X) {
  TridiagonalEnds(diagonal, couplings, false).solve(values, X);
  return X;
}

using Reals = std::span<const double>;
template Matrix<double> tridiagonal_solves(Reals, Reals, Reals, Matrix<double>);
template Matrix<std::complex<double>> tridiagonal_solves(Reals, Reals, Reals,
                                                         Matrix<std::complex<double>>);
template Eigensystem<double> eigensystem(Matrix<double>);
template Eigensystem<std::complex<double>> eigensystem(Matrix<std::complex<double>>);

}  // namespace detail
}  // namespace eigenscape
