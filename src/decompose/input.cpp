#include "decompose/input.hpp"

#include "backend/text.hpp"
#include "solvers/orthonormalise.hpp"

namespace eigenscape::detail {
namespace {

/// A power of two that brings `size` near one, and that T can hold with room to spare.
template <class T>
double reciprocal_scale(double size) {
  constexpr int widest = std::numeric_limits<Real<T>>::max_exponent - 12;
  return size > 0 ? std::ldexp(1.0, -std::clamp(std::ilogb(size), -widest, widest)) : 1;
}

template <class T>
[[noreturn]] void refuse_non_finite(const LinearMap<T>& A) {
  const std::string place = A.locate_non_finite();
  if (place.empty()) {
    refuse("the matrix is so large that its products are not finite. Scale it down.");
  }
  refuse("the matrix is not finite: ", place,
         " (indices from 0) is NaN or infinite. Replace such entries, or drop their rows and "
         "columns.");
}

/// Names a pair of entries that disagree: (A − Aᴴ)x shows their row, and that row their column.
template <class T>
[[noreturn]] void refuse_asymmetry(const LinearMap<T>& A, ConstBlock<T> x) {
  const char* property = is_complex<T> ? "Hermitian" : "symmetric";
  const char* adjoint = is_complex<T> ? "A^H" : "A^T";
  if (A.entries() == nullptr) {
    refuse("the operator is not ", property, ": x.(Ay) and (Ax).y differ for random x and y. ",
           "Check that it is linear and equals ", adjoint,
           ", or loosen tol if its products are inexact.");
  }
  const Space<T>& space = A.domain();
  const Tall<T> work = space.allocate(4);
  const auto widest_gap = [&](ConstBlock<T> vector) {
    const std::vector<double> half{0.5};
    const std::vector<double> minus_half{-0.5};
    A.apply(vector, work.columns(0, 1));
    A.apply_adjoint(vector, work.columns(1, 1));
    A.backend().copy(work.columns(2, 1), work.columns(0, 1));
    A.backend().add_scaled(work.columns(2, 1), work.columns(1, 1), minus_half, half);
    return space.largest_entries(work.columns(2, 1))[0].row;
  };
  const Index i = widest_gap(x);
  A.backend().fill_identity(work.columns(3, 1), i);
  const Index j = widest_gap(work.columns(3, 1));
  const Matrix<T> columns = space.download(work.columns(0, 2));
  const T upper = conjugate(columns(j, 1)) + T{};
  const T lower = columns(j, 0);
  const bool is_close = std::abs(upper - conjugate(lower)) < 1e-4 * std::abs(upper);
  const int count = is_close ? std::numeric_limits<Real<T>>::max_digits10 : 6;
  refuse("the matrix is not ", property, ": A[", i, ", ", j, "] = ", digits(upper, count),
         i == j ? " is not real" : text(" but A[", j, ", ", i, "] = ", digits(lower, count)),
         " (indices from 0). If that is noise, pass (A + ", adjoint,
         ")/2; if only one triangle is stored, fill in the other.");
}

}  // namespace

void check_request(Index rows, Index cols, const Request& request) {
  if (rows != cols) {
    refuse("the matrix is ", rows, " x ", cols,
           ", not square. Eigenpairs need a square matrix; those of A^H A give the singular values "
           "of A.");
  }
  if (request.k < 1 || request.k > rows) {
    refuse("k is ", request.k, ". For a matrix of size ", rows, ", choose k from 1 to ", rows, ".");
  }
  if (request.tol && !(*request.tol >= 0 && *request.tol < 1)) {
    refuse("tol is ", *request.tol, ". Choose it below 1, or 0 for all that rounding allows.");
  }
  if (!(request.failure_probability >= 1e-100 && request.failure_probability < 1)) {
    refuse("failure_probability is ", request.failure_probability,
           ". Choose it from 1e-100 to below 1.");
  }
  if (request.max_products && *request.max_products < 1) {
    refuse("max_products is ", *request.max_products, ". Choose a positive count.");
  }
  if (request.time_limit && !(*request.time_limit >= 0)) {
    refuse("time_limit is ", *request.time_limit, ". Choose zero or more seconds.");
  }
}

template <Scalar T>
Problem<T> pose_problem(const MapPointer<T>& A, const Request& request, Monitor& monitor) {
  const Space<T>& space = A->domain();
  const Tall<T> X = space.allocate(2);
  const Tall<T> Y = space.allocate(2);
  RandomColumns random{request.seed, Stream::input_check};
  space.fill_random(X, random);
  monitor.count_pass(2);
  A->apply(X, Y);

  double largest = 0;
  for (const Entry<T>& entry : space.largest_entries(Y)) {
    if (!is_finite(entry.value)) {
      refuse_non_finite(*A);
    }
    largest = std::max<double>(largest, std::abs(entry.value));
  }
  const double scale = reciprocal_scale<T>(largest);
  A->backend().scale_columns(Y, std::vector<Wide<T>>(2, scale));

  // For random x and y, xᴴAy − (Ax)ᴴy is about ‖A − Aᴴ‖ and ‖Ax‖ about ‖A‖, in Frobenius norm.
  const Small<T> G = space.inner(X, Y);
  const double asymmetry = std::max({std::abs(G(0, 1) - conjugate(G(1, 0))),
                                     std::abs(std::imag(G(0, 0))), std::abs(std::imag(G(1, 1)))});
  const double image = std::ranges::max(space.norms(Y));
  const double length = std::ranges::max(space.norms(X));
  const double tol = request.tol.value_or(std::same_as<Real<T>, float> ? 1e-4 : 1e-8);
  const double rounding = std::max(100 * epsilon<T>, 1e-12);
  const bool is_stored = A->entries() != nullptr;
  if (asymmetry > (is_stored ? rounding : std::max(rounding, tol / 100)) * image) {
    refuse_asymmetry<T>(*A, X.columns(0, 1));
  }

  const MapPointer<T> halved = A->hermitian_form();
  return {.A = {halved ? halved : A, request.which == Which::smallest ? -scale : scale, monitor},
          .monitor = monitor,
          .k = request.k,
          .both_ends = request.which == Which::magnitude,
          .accuracy = {.tol = tol,
                       .epsilon = epsilon<T>,
                       .norm = image / length,
                       .noise = is_stored ? 10 * asymmetry / length : 0},
          .random = {request.seed, Stream::solver}};
}

template <Scalar T>
void check_vectors(MatrixRef<T> vectors, Index n, std::string_view role) {
  if (vectors.rows != n || vectors.cols < 1 || vectors.cols > n) {
    refuse(role, " is ", vectors.rows, " x ", vectors.cols, ". Pass from 1 to ", n,
           " vectors of length ", n, ", as columns.");
  }
  for (Index j = 0; j < vectors.cols; ++j) {
    for (Index i = 0; i < n; ++i) {
      if (!is_finite(vectors(i, j))) {
        refuse(role, "[", i, ", ", j,
               "] (indices from 0) is NaN or infinite. Pass finite vectors.");
      }
    }
  }
}

template <Scalar T>
Basis<T> orthonormal_basis(Problem<T>& problem, MatrixRef<T> vectors) {
  const Space<T>& space = problem.space();
  const Tall<T> V = space.upload(vectors);
  std::vector<Wide<T>> scales;
  for (const Entry<T>& entry : space.largest_entries(V)) {
    scales.push_back(reciprocal_scale<T>(std::abs(entry.value)));
  }
  problem.backend().scale_columns(V, scales);
  const Small<T> R = orthonormalise<T>(space, V.columns(0, 0), V, epsilon<T>, problem.random);

  Basis<T> basis{V, std::nullopt};
  for (Index j = V.cols; j-- > 0;) {
    if (std::abs(R(j, j)) <= 100 * epsilon<T> * column_norm(R, j)) {
      basis.dependent_column = j;
    }
  }
  return basis;
}

template <Scalar T>
Span<T> pairs_in_span(Problem<T>& problem, MatrixRef<T> vectors) {
  const auto [V, dependent_column] = orthonormal_basis(problem, vectors);
  return {rayleigh_ritz<T>(problem, V, problem.space().allocate(V.cols), problem.k),
          dependent_column};
}

#define INSTANTIATE(T)                                                                 \
  template Problem<T> pose_problem<T>(const MapPointer<T>&, const Request&, Monitor&); \
  template void check_vectors<T>(MatrixRef<T>, Index, std::string_view);               \
  template Basis<T> orthonormal_basis<T>(Problem<T>&, MatrixRef<T>);                   \
  template Span<T> pairs_in_span<T>(Problem<T>&, MatrixRef<T>);
EIGENSCAPE_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace eigenscape::detail
