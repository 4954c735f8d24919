// Threaded products for the peers, and Spectra behind a C interface.
#include <Spectra/SymEigsSolver.h>
#include <cblas.h>
#include <omp.h>

#include <algorithm>
#include <complex>
#include <vector>

/// CSR if `offsets` is set; AᴴDA for a row-major A if `weights` is; else dense and Hermitian.
struct Problem {
  int scalar;  ///< NumPy's letter: f, d or D.
  int rows;
  int size;
  const void* values;
  const int* offsets;
  const int* indices;
  const void* weights;
  Problem* first;  ///< If set, this is applied before the CSR matrix.
  long products;
};

namespace {

using Complex = std::complex<double>;

template <class T>
void general(const Problem& A, CBLAS_TRANSPOSE how, const T* x, T* y) {
  const auto* a = static_cast<const T*>(A.values);
  const T one = 1;
  const T zero = 0;
  if constexpr (std::same_as<T, float>) {
    cblas_sgemv(CblasRowMajor, how, A.rows, A.size, one, a, A.size, x, 1, zero, y, 1);
  } else if constexpr (std::same_as<T, double>) {
    cblas_dgemv(CblasRowMajor, how, A.rows, A.size, one, a, A.size, x, 1, zero, y, 1);
  } else {
    cblas_zgemv(CblasRowMajor, how, A.rows, A.size, &one, a, A.size, x, 1, &zero, y, 1);
  }
}

template <class T>
void hermitian(const Problem& A, const T* x, T* y) {
  const auto* a = static_cast<const T*>(A.values);
  const T one = 1;
  const T zero = 0;
  if constexpr (std::same_as<T, float>) {
    cblas_ssymv(CblasRowMajor, CblasUpper, A.size, one, a, A.size, x, 1, zero, y, 1);
  } else if constexpr (std::same_as<T, double>) {
    cblas_dsymv(CblasRowMajor, CblasUpper, A.size, one, a, A.size, x, 1, zero, y, 1);
  } else {
    cblas_zhemv(CblasRowMajor, CblasUpper, A.size, &one, a, A.size, x, 1, &zero, y, 1);
  }
}

template <class T>
void sparse(const Problem& A, const T* x, T* y) {
  const auto* values = static_cast<const T*>(A.values);
  const int entries = A.offsets[A.rows];
#pragma omp parallel if (entries > 20'000)
  {
    const auto cut = [&](long part) {
      const long target = entries * part / omp_get_num_threads();
      const int* end = A.offsets + A.rows;
      return target == entries ? A.rows : std::lower_bound(A.offsets, end, target) - A.offsets;
    };
    const long last = cut(omp_get_thread_num() + 1);
    for (long i = cut(omp_get_thread_num()); i < last; ++i) {
      T sum = 0;
      for (int p = A.offsets[i]; p < A.offsets[i + 1]; ++p) {
        sum += values[p] * x[A.indices[p]];
      }
      y[i] = sum;
    }
  }
}

template <class T>
void product(Problem& A, const T* x, T* y) {
  ++A.products;
  static std::vector<T> image;
  if (A.first != nullptr) {
    image.resize(A.size);
    sparse(*A.first, x, image.data());
    sparse(A, image.data(), y);
  } else if (A.offsets != nullptr) {
    sparse(A, x, y);
  } else if (A.weights != nullptr) {
    image.resize(A.rows);
    general(A, CblasNoTrans, x, image.data());
    const auto* weights = static_cast<const decltype(std::abs(T{}))*>(A.weights);
    std::transform(image.begin(), image.end(), weights, image.begin(), std::multiplies{});
    general(A, CblasConjTrans, image.data(), y);
  } else {
    hermitian(A, x, y);
  }
}

template <class T>
long solve(Problem* A, int k, int basis, double tol, void* values, void* vectors) {
  struct Product {
    using Scalar = T;
    Problem* A;
    [[nodiscard]] Eigen::Index rows() const { return A->first != nullptr ? A->rows : A->size; }
    [[nodiscard]] Eigen::Index cols() const { return rows(); }
    void perform_op(const T* x, T* y) const { product(*A, x, y); }
  } map{A};
  Spectra::SymEigsSolver<Product> solver(map, k, basis);
  solver.init();
  const long found = solver.compute(Spectra::SortRule::LargestAlge, 10'000, static_cast<T>(tol));
  Eigen::Map<Eigen::VectorX<T>>(static_cast<T*>(values), found) = solver.eigenvalues();
  Eigen::Map<Eigen::MatrixX<T>>(static_cast<T*>(vectors), map.rows(), found) =
      solver.eigenvectors();
  return found;
}

}  // namespace

extern "C" {

void multiply(Problem* A, const void* x, void* y) {
  const auto as = [&]<class T>(T) { product(*A, static_cast<const T*>(x), static_cast<T*>(y)); };
  A->scalar == 'f' ? as(float{}) : A->scalar == 'd' ? as(double{}) : as(Complex{});
}

/// Returns how many pairs converged. The problem is real.
long spectra(Problem* A, int k, int basis, double tol, void* values, void* vectors) {
  return (A->scalar == 'f' ? solve<float> : solve<double>)(A, k, basis, tol, values, vectors);
}
}
