// Threaded products for the peers, and Spectra behind a C interface.
#include <Spectra/SymEigsSolver.h>
#include <cblas.h>
#include <omp.h>

#include <algorithm>
#include <array>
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

template <long width = 1, class T>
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
      std::array<T, width> sums{};
      for (int p = A.offsets[i]; p < A.offsets[i + 1]; ++p) {
        for (long j = 0; j < width; ++j) {
          sums[j] += values[p] * x[A.indices[p] * width + j];
        }
      }
      std::ranges::copy(sums, y + i * width);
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

/// C ← op(A)B, all row-major. B and C have `width` columns.
template <class T>
void general_block(const Problem& A, CBLAS_TRANSPOSE how, int width, const T* x, T* y) {
  const auto* a = static_cast<const T*>(A.values);
  const auto rows = how == CblasNoTrans ? A.rows : A.size;
  const auto inner = how == CblasNoTrans ? A.size : A.rows;
  const auto call = [&](auto gemm, auto one, auto zero) {
    gemm(CblasRowMajor, how, CblasNoTrans, rows, width, inner, one, a, A.size, x, width, zero, y,
         width);
  };
  if constexpr (std::same_as<T, float>) {
    call(cblas_sgemm, 1.0F, 0.0F);
  } else if constexpr (std::same_as<T, double>) {
    call(cblas_dgemm, 1.0, 0.0);
  } else {
    const T one = 1;
    const T zero = 0;
    call(cblas_zgemm, &one, &zero);
  }
}

/// For row-major blocks of a width that the compiler knows.
template <int width, class T>
void block_product(Problem& A, const T* x, T* y) {
  static std::vector<T> image;
  if (A.first != nullptr) {
    image.resize(std::size_t{width} * A.size);
    sparse<width>(*A.first, x, image.data());
    sparse<width>(A, image.data(), y);
  } else if (A.offsets != nullptr) {
    sparse<width>(A, x, y);
  } else if (A.weights != nullptr) {
    image.resize(std::size_t{width} * A.rows);
    general_block(A, CblasNoTrans, width, x, image.data());
    const auto* weights = static_cast<const decltype(std::abs(T{}))*>(A.weights);
    for (std::size_t p = 0; p < image.size(); ++p) {
      image[p] *= weights[p / width];
    }
    general_block(A, CblasConjTrans, width, image.data(), y);
  } else {
    general_block(A, CblasNoTrans, width, x, y);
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

/// The blocks are row-major, of width 1 to 4.
void multiply(Problem* A, int width, const void* x, void* y) {
  const auto as = [&]<class T>(T) {
    constexpr std::array products{product<T>, block_product<2, T>, block_product<3, T>,
                                  block_product<4, T>};
    products.at(width - 1)(*A, static_cast<const T*>(x), static_cast<T*>(y));
  };
  A->scalar == 'f' ? as(float{}) : A->scalar == 'd' ? as(double{}) : as(Complex{});
}

/// Returns how many pairs converged. The problem is real.
long spectra(Problem* A, int k, int basis, double tol, void* values, void* vectors) {
  return (A->scalar == 'f' ? solve<float> : solve<double>)(A, k, basis, tol, values, vectors);
}
}
