// Threaded products for the peers, and Spectra behind a C interface.
#include <Spectra/SymEigsSolver.h>
#include <cblas.h>
#include <omp.h>

#include <algorithm>
#include <vector>

extern "C" {

/// CSR if `offsets` is set; AᵀDA for a row-major A if `weights` is; else dense and symmetric.
struct Problem {
  int rows;
  int size;
  const double* values;
  const int* offsets;
  const int* indices;
  const double* weights;
  Problem* first;  ///< If set, this is applied before the CSR matrix.
  long products;
};

void multiply(Problem* A, const double* x, double* y) {
  ++A->products;
  if (A->offsets != nullptr) {
    static std::vector<double> image;
    if (A->first != nullptr) {
      image.resize(A->size);
      multiply(A->first, x, image.data());
      x = image.data();
    }
    const int entries = A->offsets[A->rows];
#pragma omp parallel if (entries > 20'000)
    {
      const auto cut = [&](long part) {
        const long target = entries * part / omp_get_num_threads();
        const int* end = A->offsets + A->rows;
        return target == entries ? A->rows : std::lower_bound(A->offsets, end, target) - A->offsets;
      };
      const long last = cut(omp_get_thread_num() + 1);
      for (long i = cut(omp_get_thread_num()); i < last; ++i) {
        double sum = 0;
        for (int p = A->offsets[i]; p < A->offsets[i + 1]; ++p) {
          sum += A->values[p] * x[A->indices[p]];
        }
        y[i] = sum;
      }
    }
  } else if (A->weights != nullptr) {
    std::vector<double> image(A->rows);
    cblas_dgemv(CblasRowMajor, CblasNoTrans, A->rows, A->size, 1, A->values, A->size, x, 1, 0,
                image.data(), 1);
    std::transform(image.begin(), image.end(), A->weights, image.begin(), std::multiplies{});
    cblas_dgemv(CblasRowMajor, CblasTrans, A->rows, A->size, 1, A->values, A->size, image.data(), 1,
                0, y, 1);
  } else {
    cblas_dsymv(CblasColMajor, CblasLower, A->size, 1, A->values, A->size, x, 1, 0, y, 1);
  }
}

/// Returns how many pairs converged.
long spectra(Problem* A, int k, int basis, double tol, double* values, double* vectors) {
  struct Product {
    using Scalar = double;
    Problem* A;
    [[nodiscard]] Eigen::Index rows() const { return A->first != nullptr ? A->rows : A->size; }
    [[nodiscard]] Eigen::Index cols() const { return rows(); }
    void perform_op(const double* x, double* y) const { multiply(A, x, y); }
  } product{A};
  Spectra::SymEigsSolver<Product> solver(product, k, basis);
  solver.init();
  const long found = solver.compute(Spectra::SortRule::LargestAlge, 10'000, tol);
  Eigen::Map<Eigen::VectorXd>(values, found) = solver.eigenvalues();
  Eigen::Map<Eigen::MatrixXd>(vectors, product.rows(), found) = solver.eigenvectors();
  return found;
}
}
