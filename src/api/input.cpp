#include "api/input.hpp"

#include <array>

#include "comm/team.hpp"
#include "solvers/orthonormalise.hpp"

namespace eigenscape::detail {
namespace {

template <class T>
[[noreturn]] void refuse_non_finite(const LinearMap<T>& A, Role role) {
  const std::string place = A.locate_non_finite();
  if (place.empty()) {
    if (A.range().team) {
      A.range().team->barrier();  // Another process may name the place.
    }
    refuse("the ", role.adjective,
           "matrix is so large that its products are not finite. Scale it down.");
  }
  refuse("the ", role.adjective, "matrix is not finite: ", role.letter, place,
         " (indices from 0) is NaN or infinite. Replace such entries, or drop their rows and "
         "columns.");
}

/// Names a pair of entries that disagree: (A − Aᴴ)x shows their row, and that row their column.
template <class T>
[[noreturn]] void refuse_asymmetry(const LinearMap<T>& A, std::uint64_t seed, Role role) {
  const char* property = is_complex<T> ? "Hermitian" : "symmetric";
  const char letter = role.letter;
  const std::string adjoint = text(letter, is_complex<T> ? "^H" : "^T");
  if (!A.is_stored()) {
    refuse("the ", role.adjective, "operator is not ", property, ": x.(", letter, "y) and (",
           letter, "x).y differ for random x and y. Check that it is linear and equals ", adjoint,
           ", or loosen tol if its products are inexact.");
  }
  const Space<T>& space = A.domain();
  const Tall<T> work = space.allocate(4);
  RandomColumns random{seed, Stream::input_check};
  space.fill_random(work.columns(3, 1), random);
  const auto widest_gap = [&](ConstBlock<T> vector) {
    const std::vector<double> half{0.5};
    const std::vector<double> minus_half{-0.5};
    A.apply(vector, work.columns(0, 1));
    A.apply_adjoint(vector, work.columns(1, 1));
    A.backend().copy(work.columns(2, 1), work.columns(0, 1));
    A.backend().add_scaled(work.columns(2, 1), work.columns(1, 1), minus_half, half);
    return space.largest_entries(work.columns(2, 1))[0].row;
  };
  const Index i = widest_gap(work.columns(3, 1));
  space.fill_identity(work.columns(3, 1), i);
  const Index j = widest_gap(work.columns(3, 1));
  space.fill_identity(work.columns(3, 1), j);
  const Small<T> row = space.inner(work.columns(3, 1), work.columns(0, 2));
  const T upper = static_cast<T>(conjugate(row(0, 1))) + T{};
  const auto lower = static_cast<T>(row(0, 0));
  const bool is_close = std::abs(upper - conjugate(lower)) < 1e-4 * std::abs(upper);
  const int count = is_close ? std::numeric_limits<Real<T>>::max_digits10 : 6;
  refuse("the ", role.adjective, "matrix is not ", property, ": ", letter, "[", i, ", ", j,
         "] = ", digits(upper, count),
         i == j ? " is not real"
                : text(" but ", letter, "[", j, ", ", i, "] = ", digits(lower, count)),
         " (indices from 0). If that is noise, pass (", letter, " + ", adjoint,
         ")/2; if only one triangle is stored, fill in the other.");
}

/// Brings each column's length near one. Its largest entry comes first, so that no square
/// overflows.
template <class T>
void balance_columns(const Space<T>& space, Block<T> V) {
  std::vector<Wide<T>> scales;
  for (const Entry<T>& entry : space.largest_entries(V)) {
    scales.push_back(reciprocal_scale<T>(std::abs(entry.value)));
  }
  space.backend->scale_columns(V, scales);
  if (space.mass) {  // The largest entries may have no mass.
    std::ranges::transform(space.norms(V), scales.begin(), reciprocal_scale<T>);
    space.backend->scale_columns(V, scales);
  }
}

}  // namespace

void check_shape(Index rows, Index cols, Index k) {
  if (rows != cols) {
    refuse("the matrix is ", rows, " x ", cols,
           ", not square. Eigenpairs need a square matrix; svd finds the singular values of any.");
  }
  if (k < 1 || k > rows) {
    refuse("k is ", k, ". For a matrix of size ", rows, ", choose k from 1 to ", rows, ".");
  }
}

std::string settings_of(std::string_view call, Index k, Which which, bool certify,
                        const Request& request) {
  constexpr std::array ends{"largest", "smallest", "magnitude"};
  return setting("the call", call) + setting("k", k) +
         setting("which", ends.at(static_cast<std::size_t>(which))) + setting("certify", certify) +
         setting("tol", request.tol) + setting("seed", request.seed) +
         setting("failure_probability", request.failure_probability) +
         setting("max_products", request.max_products);
}

void check_request(const Request& request) {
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
Measured<T> measure(const MapPointer<T>& A, std::uint64_t seed, Budget& budget, Role role) {
  const Space<T>& space = A->domain();
  const Tall<T> X = space.allocate(2);
  RandomColumns random{seed, Stream::input_check};
  space.fill_random(X, random);
  budget.count_pass(2);
  const Tall<T> Y = A->apply_to(X);

  double largest = 0;
  for (const Entry<T>& entry : A->range().largest_entries(Y)) {
    if (!is_finite(entry.value)) {
      refuse_non_finite(*A, role);
    }
    largest = std::max<double>(largest, std::abs(entry.value));
  }
  Measured<T> measured{A, reciprocal_scale<T>(largest)};
  A->backend().scale_columns(Y, std::vector<Wide<T>>(2, measured.scale));
  const double image = std::ranges::max(A->range().norms(Y));
  measured.norm = image / std::ranges::max(space.norms(X));
  if (A->range().size == space.size && image > 0) {
    // For random x and y, xᴴAy − (Ax)ᴴy is about ‖A − Aᴴ‖ and ‖Ax‖ about ‖A‖, in Frobenius norm.
    const Small<T> G = space.inner(X, Y);
    measured.asymmetry = std::max({std::abs(G(0, 1) - conjugate(G(1, 0))),
                                   std::abs(std::imag(G(0, 0))), std::abs(std::imag(G(1, 1)))}) /
                         image;
  }
  return measured;
}

template <Scalar T>
Measured<T> check_hermitian(const MapPointer<T>& A, const Request& request, Budget& budget,
                            Role role, bool is_lenient) {
  Measured<T> measured = measure(A, request.seed, budget, role);
  const bool is_stored = A->is_stored();
  const double rounding = std::max(100 * epsilon<T>, is_lenient ? 1e-6 : 1e-12);
  const double inexactness = is_lenient ? 1e-4 : request.tolerance<T>() / 100;
  if (measured.asymmetry > (is_stored ? rounding : std::max(rounding, inexactness))) {
    refuse_asymmetry<T>(*A, request.seed, role);
  }
  measured.noise = is_stored ? 10 * measured.asymmetry * measured.norm : 0;
  measured.map = as_hermitian(A);
  return measured;
}

template <Scalar T>
void check_adjoint(const LinearMap<T>& A, std::uint64_t seed) {
  RandomColumns random{seed, Stream::input_check};
  const Tall<T> x = A.domain().allocate(2);
  const Tall<T> y = A.range().allocate(2);
  const Tall<T> back = A.domain().allocate(2);
  A.domain().fill_random(x, random);
  A.range().fill_random(y, random);
  A.apply_adjoint(y, back);
  const Tall<T> forth = A.apply_to(x);
  const Small<T> gap = combination(1, A.range().inner(y, forth), -1, A.domain().inner(back, x));
  if (std::sqrt(frobenius_inner(gap, gap)) > 1e-3 * std::ranges::max(A.range().norms(forth))) {
    refuse(
        "the operator's two products do not match: y.(Ax) and (A^H y).x differ for random x and "
        "y. Check that the second (rmatvec, apply_adjoint) is the conjugate transpose.");
  }
}

template <Scalar T>
void check_vectors(MatrixRef<T> vectors, const Space<T>& space, std::string_view role) {
  const Index n = space.size;
  if ((vectors.rows != n && vectors.rows != space.local_rows) || vectors.cols < 1 ||
      vectors.cols > n) {
    refuse(role, " is ", vectors.rows, " x ", vectors.cols, ". Pass from 1 to ", n,
           " vectors of length ", n, ", as columns",
           space.team ? text(", or this rank's ", space.local_rows, " rows of them.") : ".");
  }
  const std::vector<Entry<T>> largest = space.largest_entries(space.upload(vectors));
  for (Index j = 0; j < vectors.cols; ++j) {
    if (!is_finite(largest[j].value)) {
      refuse(role, "[", largest[j].row, ", ", j,
             "] (indices from 0) is NaN or infinite. Pass finite vectors.");
    }
  }
}

template <Scalar T>
void check_output(MatrixRef<T> output, Index n, Index k, std::string_view role) {
  if (output.data != nullptr && (output.rows != n || output.cols != k)) {
    refuse(role, " is ", output.rows, " x ", output.cols, ". Make it ", n, " x ", k, ".");
  }
}

template <Scalar T>
std::optional<Index> make_orthonormal(const Space<T>& space, Block<T> V, RandomColumns& random) {
  balance_columns(space, V);
  const Small<T> R = orthonormalise<T>(space, V.columns(0, 0), V, epsilon<T>, random);
  for (Index j = 0; j < V.cols; ++j) {
    if (std::abs(R(j, j)) <= 100 * epsilon<T> * column_norm(R, j)) {
      return j;
    }
  }
  return std::nullopt;
}

#define INSTANTIATE(T)                                                                         \
  template Measured<T> measure<T>(const MapPointer<T>&, std::uint64_t, Budget&, Role);         \
  template Measured<T> check_hermitian<T>(const MapPointer<T>&, const Request&, Budget&, Role, \
                                          bool);                                               \
  template void check_adjoint<T>(const LinearMap<T>&, std::uint64_t);                          \
  template void check_vectors<T>(MatrixRef<T>, const Space<T>&, std::string_view);             \
  template void check_output<T>(MatrixRef<T>, Index, Index, std::string_view);                 \
  template std::optional<Index> make_orthonormal<T>(const Space<T>&, Block<T>, RandomColumns&);
EIGENSCAPE_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace eigenscape::detail
