// Peers for a stack of small matrices, one at a time on each thread. Eigen's own products are used,
// as they are inlined for this processor.
#include <Spectra/SymEigsSolver.h>

#include <complex>
#include <vector>

template <class T, class R, class... Workspaces>
using Evr = void(const char* job, const char* range, const char* triangle, const int* n, T* a,
                 const int* lda, const R* low, const R* high, const int* first, const int* last,
                 const R* tol, int* found, R* values, T* vectors, const int* ldz, int* supports,
                 T* work, const int* lwork, Workspaces..., int* iwork, const int* liwork,
                 int* info);

extern "C" {
Evr<float, float> ssyevr_;
Evr<double, double> dsyevr_;
Evr<std::complex<double>, double, double*, const int*> zheevr_;
}

namespace {

struct Batch {
  int count;
  int n;
  int k;
  const void* stack;
  void* values;
  void* vectors;
};

template <class T>
void by_spectra(const Batch& batch, int basis, double tol, bool half) {
  struct Product {
    using Scalar = T;
    Eigen::Map<const Eigen::MatrixX<T>> A;
    bool half;
    [[nodiscard]] Eigen::Index rows() const { return A.rows(); }
    [[nodiscard]] Eigen::Index cols() const { return A.cols(); }
    void perform_op(const T* from, T* to) const {
      const Eigen::Map<const Eigen::VectorX<T>> x(from, cols());
      Eigen::Map<Eigen::VectorX<T>> y(to, rows());
      if (half) {
        y.noalias() = A.template selfadjointView<Eigen::Lower>() * x;
      } else {
        y.noalias() = A * x;
      }
    }
  };
  const long n = batch.n;
  const long k = batch.k;
#pragma omp parallel for schedule(dynamic, 16)
  for (long i = 0; i < batch.count; ++i) {
    Product product{{static_cast<const T*>(batch.stack) + i * n * n, n, n}, half};
    Spectra::SymEigsSolver<Product> solver(product, k, basis);
    solver.init();
    const long found = solver.compute(Spectra::SortRule::LargestAlge, 10'000, static_cast<T>(tol));
    Eigen::Map<Eigen::VectorX<T>>(static_cast<T*>(batch.values) + i * k, found) =
        solver.eigenvalues();
    Eigen::Map<Eigen::MatrixX<T>>(static_cast<T*>(batch.vectors) + i * k * n, n, found) =
        solver.eigenvectors();
  }
}

template <class T, class Routine>
void by_lapack(const Batch& batch, Routine routine) {
  using R = decltype(std::abs(T{}));
  const int n = batch.n;
  const int k = batch.k;
#pragma omp parallel for schedule(dynamic, 16)
  for (long i = 0; i < batch.count; ++i) {
    const int first = n - k + 1;
    const int room = 64 * n;
    const R zero = 0;
    const T* entries = static_cast<const T*>(batch.stack) + i * n * n;
    std::vector<T> A(entries, entries + long{n} * n);
    std::vector<T> work(room);
    std::vector<R> reals(std::same_as<T, R> ? n : n + room);
    std::vector<int> integers(room + 2L * n);
    int found = 0;
    int info = 0;
    const auto call = [&](auto... real_workspace) {
      routine("V", "I", "L", &n, A.data(), &n, &zero, &zero, &first, &n, &zero, &found,
              reals.data(), static_cast<T*>(batch.vectors) + i * k * n, &n, &integers[room],
              work.data(), &room, real_workspace..., integers.data(), &room, &info);
    };
    if constexpr (!std::same_as<T, R>) {
      call(&reals[n], &room);
    } else {
      call();
    }
    std::copy_n(reals.data(), k, static_cast<R*>(batch.values) + i * k);
  }
}

}  // namespace

extern "C" {

/// `scalar` is NumPy's letter, f or d. With `half`, products read one triangle.
void spectra_each(int scalar, int count, int n, int k, const void* stack, void* values,
                  void* vectors, int basis, double tol, int half) {
  (scalar == 'f' ? by_spectra<float> : by_spectra<double>)({count, n, k, stack, values, vectors},
                                                           basis, tol, half != 0);
}

void lapack_each(int scalar, int count, int n, int k, const void* stack, void* values,
                 void* vectors, int /*basis*/, double /*tol*/, int /*half*/) {
  const Batch batch{count, n, k, stack, values, vectors};
  if (scalar == 'f') {
    by_lapack<float>(batch, ssyevr_);
  } else if (scalar == 'd') {
    by_lapack<double>(batch, dsyevr_);
  } else {
    by_lapack<std::complex<double>>(batch, zheevr_);
  }
}
}
