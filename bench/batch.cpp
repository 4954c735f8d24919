// Peers for a stack of small matrices, one at a time on each thread. Eigen's own products are used,
// as they are inlined for this processor.
#include <Spectra/SymEigsSolver.h>

#include <vector>

extern "C" {

void dsyevr_(const char* job, const char* range, const char* triangle, const int* n, double* a,
             const int* lda, const double* low, const double* high, const int* first,
             const int* last, const double* tol, int* found, double* values, double* vectors,
             const int* ldz, int* supports, double* work, const int* lwork, int* iwork,
             const int* liwork, int* info);

/// With `half`, products read one triangle.
void spectra_each(int count, int n, int k, const double* stack, double* values, double* vectors,
                  int basis, double tol, int half) {
  struct Product {
    using Scalar = double;
    Eigen::Map<const Eigen::MatrixXd> A;
    bool half;
    [[nodiscard]] Eigen::Index rows() const { return A.rows(); }
    [[nodiscard]] Eigen::Index cols() const { return A.cols(); }
    void perform_op(const double* from, double* to) const {
      const Eigen::Map<const Eigen::VectorXd> x(from, cols());
      Eigen::Map<Eigen::VectorXd> y(to, rows());
      if (half) {
        y.noalias() = A.selfadjointView<Eigen::Lower>() * x;
      } else {
        y.noalias() = A * x;
      }
    }
  };
#pragma omp parallel for schedule(dynamic, 16)
  for (long i = 0; i < count; ++i) {
    Product product{{stack + i * n * n, n, n}, half != 0};
    Spectra::SymEigsSolver<Product> solver(product, k, basis);
    solver.init();
    const long found = solver.compute(Spectra::SortRule::LargestAlge, 10'000, tol);
    Eigen::Map<Eigen::VectorXd>(values + i * k, found) = solver.eigenvalues();
    Eigen::Map<Eigen::MatrixXd>(vectors + i * k * n, n, found) = solver.eigenvectors();
  }
}

void lapack_each(int count, int n, int k, const double* stack, double* values, double* vectors,
                 int /*basis*/, double /*tol*/, int /*half*/) {
#pragma omp parallel for schedule(dynamic, 16)
  for (long i = 0; i < count; ++i) {
    const int first = n - k + 1;
    const int room = 64 * n;
    const double zero = 0;
    std::vector<double> A(stack + i * n * n, stack + (i + 1) * n * n);
    std::vector<double> work(room + n);
    std::vector<int> integers(room + 2L * n);
    int found = 0;
    int info = 0;
    dsyevr_("V", "I", "L", &n, A.data(), &n, &zero, &zero, &first, &n, &zero, &found, &work[room],
            vectors + i * k * n, &n, &integers[room], work.data(), &room, integers.data(), &room,
            &info);
    std::copy_n(&work[room], k, values + i * k);
  }
}
}
