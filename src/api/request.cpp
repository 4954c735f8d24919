#include "api/request.hpp"

#include "api/symmetry.hpp"
#include "driver/methods.hpp"

namespace eigenscape::detail {
namespace {

template <class T>
void check_operands(const Request<T>& request, const Space<T>& space) {
  const Index n = space.size;
  for (const auto& [operand, role] : {std::pair{&request.mass, "the mass matrix"},
                                      {&request.mass_inverse, "the mass matrix's inverse"},
                                      {&request.inverse, "the inverse"},
                                      {&request.preconditioner, "the preconditioner"}}) {
    if (*operand && ((*operand)->rows() != n || (*operand)->cols() != n)) {
      refuse(role, " is ", (*operand)->rows(), " x ", (*operand)->cols(), ", but the matrix is ", n,
             " x ", n, ". Give both the same size.");
    }
    if (*operand && (*operand)->map()->backend().place() != space.backend->place()) {
      refuse(role, " is on another device or stream than the matrix. Put both on the same.");
    }
    if (*operand && ((*operand)->map()->domain().team != space.team ||
                     (*operand)->map()->domain().local_rows != space.local_rows)) {
      refuse(role,
             " is not spread over the ranks as the matrix is. Give each the same rows of both.");
    }
  }
  if (is_given(request.start) || request.starts_from_answer()) {
    check_vectors(request.start, space, request.starts_from_answer() ? "vectors" : "start");
  }
  check_output<T>(request.output, space.delivered_rows(), request.k, "output");
}

template <class T>
void check_agreement(const Request<T>& request) {
  if (request.near && !std::isfinite(*request.near)) {
    refuse("near is ", *request.near, ". Choose a finite shift.");
  }
  if (request.inverse && !request.near) {
    refuse("an inverse needs its shift. Set near to the sigma of (A - sigma B)^-1.");
  }
  if (request.preconditioner && (request.near || request.which == Which::magnitude)) {
    refuse(
        "a preconditioner serves one end of the spectrum. Ask for the smallest or the largest "
        "values, or leave it out.");
  }
  if (request.preconditioner && request.method != Method::automatic &&
      request.method != Method::lobpcg) {
    refuse(
        "only the method lobpcg takes a preconditioner. Leave out the method or the "
        "preconditioner.");
  }
  const std::string_view name =
      request.method == Method::lobpcg ? "lobpcg" : riemannian_name(request.method);
  if (!name.empty() && (request.near || request.which == Which::magnitude)) {
    refuse("the method ", name,
           " finds one end of the spectrum. Ask for the largest or the smallest values, or leave "
           "the method on auto.");
  }
  if (is_riemannian(request.method) && request.mass) {
    refuse("the method ", name, " takes no mass matrix. Leave the method on auto.");
  }
}

template <class T>
std::string settings_of_request(const Request<T>& request) {
  return settings_of(request.starts_from_answer() ? "certify" : "eigenpairs", request.k, request) +
         setting("the method's number", static_cast<int>(request.method)) +
         setting("near", request.near) +
         setting("the number of start vectors", request.start.cols) +
         setting("having a mass matrix", request.mass.has_value()) +
         setting("having an inverse", request.inverse.has_value()) +
         setting("having a preconditioner", request.preconditioner.has_value());
}

}  // namespace

template <Scalar T>
Request<T> request_of(const EigenpairOptions<T>& options, Index k, const Conventions& conventions) {
  if (options.near && options.which != Which::largest) {
    refuse(
        "near and which contradict each other: near finds the values closest to a shift, on "
        "either side. Leave one of them out.");
  }
  Request<T> request{{options}, k, conventions};
  // The values nearest to a shift are the largest of the inverse in magnitude.
  request.which = options.near ? Which::magnitude : options.which;
  return request;
}

template <Scalar T>
void check_request(const Operator<T>& A, const Request<T>& request) {
  const Space<T>& space = A.map()->domain();
  const Index n = A.rows();
  if (space.team) {
    space.team->require_same(settings_of_request(request));
    if (n != A.cols()) {
      refuse("the ranks have ", n, " rows in all, of ", A.cols(),
             " columns. Eigenpairs need a square "
             "matrix, of which each rank passes only its own rows.");
    }
  }
  check_shape(n, A.cols(), request.starts_from_answer() ? 1 : request.k);
  check_options(request);
  check_agreement(request);
  check_operands(request, space);
}

template <Scalar T>
Pencil<T> checked_pencil(const Operator<T>& A, const Request<T>& request, Budget& budget) {
  Space<T> space = A.map()->domain();
  // A callback's back end knows whether to leave the threads to it.
  for (const auto* other : {&request.mass, &request.inverse, &request.preconditioner}) {
    space = *other && (*other)->map()->entries() == nullptr ? (*other)->map()->domain() : space;
  }
  const bool needs_root =
      request.method == Method::direct || wants_most_of_space(space.size, request.k);
  Measured<T> matrix;
  Measured<T> mass;
  if (!request.inverse || request.conventions.checks_inverse) {
    matrix = check_hermitian(A.map(), request.demand(), request.seed, budget);
  }
  if (request.mass) {
    mass = check_hermitian(request.mass->map(), request.demand(), request.seed, budget,
                           {"mass ", 'B'});
    if (matrix.map) {
      check_hermitian_by_mass(A.map(), request.mass->map(), request.demand(), request.seed, budget);
    }
    if (space.team && (needs_root || space.size <= always_direct)) {
      refuse("over several ranks, a mass matrix needs an iterative method, and a size above ",
             always_direct, " and at least ", least_rows_per_pair,
             "k. Use one rank, or ask for fewer pairs.");
    }
  }
  const bool can_invert = request.which == Which::smallest && request.gain == 1 &&
                          request.method == Method::automatic && !request.preconditioner;
  // The certificate's own shares of its failure probability leave more than this unused.
  constexpr double share_for_mass = 1e-4;
  const bool may_defer_root =
      !request.conventions.proves_mass && !request.inverse &&
      (!is_given(request.start) || request.conventions.start_role == StartRole::hint) &&
      !is_given(request.excluded) && (request.near ? *request.near <= 0 : can_invert);
  return {space,
          std::move(matrix),
          std::move(mass),
          {.k = request.k,
           .demand = request.demand(),
           .seed = request.seed,
           .needs_root = needs_root,
           .may_be_singular = request.near || can_invert,
           .proves_mass = request.conventions.proves_mass,
           .risk_for_mass = may_defer_root ? share_for_mass * request.failure_probability : 0,
           .mass_inverse = request.mass_inverse ? request.mass_inverse->map() : nullptr,
           .excluded = request.excluded},
          budget};
}

template <Scalar T>
void check_down_to(double value, const Operator<T>& A, const Request<T>& request,
                   const Pencil<T>& pencil) {
  if (pencil.has_matrix()) {
    check_hermitian_down_to<T>(value, A.map(), pencil.matrix_scale(),
                               request.mass ? request.mass->map() : nullptr, request.demand(),
                               request.seed, pencil.budget());
  }
}

#define INSTANTIATE(T)                                                                          \
  template Request<T> request_of(const EigenpairOptions<T>&, Index, const Conventions&);        \
  template void check_request(const Operator<T>&, const Request<T>&);                           \
  template void check_down_to(double, const Operator<T>&, const Request<T>&, const Pencil<T>&); \
  template Pencil<T> checked_pencil(const Operator<T>&, const Request<T>&, Budget&);
EIGENSCAPE_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace eigenscape::detail
