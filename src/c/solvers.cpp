#include <algorithm>
#include <array>
#include <limits>

#include "c/handle.hpp"
#include "eigenscape/eigenpairs.hpp"
#include "eigenscape/svd.hpp"

namespace eigenscape::detail {
namespace {

template <class T>
std::optional<Operator<T>> operand_of(const eigenscape_operator* handle, std::string_view role) {
  if (handle == nullptr) {
    return {};
  }
  const auto* typed = std::get_if<Operator<T>>(&handle->typed);
  if (typed == nullptr) {
    refuse(role, " and the matrix differ in number type. Give both the same.");
  }
  return *typed;
}

template <class Number>
std::optional<Number> unless_zero(Number value) {
  return value == 0 ? std::nullopt : std::optional(value);
}

/// An option that the call does not have is refused if it would change the problem, and else
/// ignored.
template <template <Scalar> class Options, class T>
Options<T> options_from(const eigenscape_options& given, const Operator<T>& A) {
  if (given.which < EIGENSCAPE_LARGEST || given.which > EIGENSCAPE_NEAR) {
    refuse("which is ", given.which, ". Pass EIGENSCAPE_LARGEST, or another of the four.");
  }
  const bool is_near = given.which == EIGENSCAPE_NEAR;
  if (given.shift != 0 && !is_near) {
    refuse("shift is ", given.shift, ", but which is not EIGENSCAPE_NEAR. Set both, or neither.");
  }
  constexpr std::array ends{Which::largest, Which::smallest, Which::magnitude, Which::largest};
  Options<T> options;
  options.which = ends.at(given.which);
  options.tol = unless_zero(given.tol);
  options.seed = given.seed;
  options.failure_probability =
      unless_zero(given.failure_probability).value_or(options.failure_probability);
  options.max_products = unless_zero<Index>(given.max_products);
  options.time_limit = unless_zero(given.time_limit);
  if constexpr (requires { options.mass; }) {
    options.near = is_near ? std::optional(given.shift) : std::nullopt;
    options.mass = operand_of<T>(given.mass, "mass");
    options.inverse = operand_of<T>(given.inverse, "inverse");
  } else if (is_near || given.mass || given.inverse || given.preconditioner) {
    refuse("singular values take no shift, mass, inverse or preconditioner. Leave them at zero.");
  }
  if constexpr (requires { options.preconditioner; }) {
    options.preconditioner = operand_of<T>(given.preconditioner, "preconditioner");
  }
  if constexpr (requires { options.start; }) {
    options.certify = given.skip_certificate == 0;
    if (given.start != nullptr || given.start_count != 0) {
      require_given(given.start, "start");
      options.start = {static_cast<const T*>(given.start), A.cols(), given.start_count};
    }
  }
  return options;
}

template <class Number>
void write_list(const std::vector<Number>& list, double* place) {
  if (place != nullptr) {
    std::ranges::copy(list, place);
  }
}

template <class T>
void write_vectors(const Matrix<T>& vectors, void* place) {
  if (place != nullptr) {
    std::copy_n(vectors.data(), vectors.rows() * vectors.cols(), static_cast<T*>(place));
  }
}

template <class T>
void export_certificate(const Certificate<T>& found, eigenscape_certificate* place) {
  if (place == nullptr) {
    return;
  }
  write_list(found.residuals, place->residuals);
  write_list(found.value_errors, place->value_errors);
  write_list(found.vector_errors, place->vector_errors);
  place->subspace_error = found.subspace_error;
  place->next_estimate = found.next_estimate;
  place->next_bound = found.next_bound;
  place->failure_probability = found.failure_probability;
  place->products = found.products;
  static_assert(EIGENSCAPE_OPTIMAL + static_cast<int>(Verdict::undecided) == EIGENSCAPE_UNDECIDED);
  place->verdict = EIGENSCAPE_OPTIMAL + static_cast<int>(found.verdict);
}

template <class T>
Certificate<T> without_bounds(std::size_t k) {
  constexpr double unknown = std::numeric_limits<double>::infinity();
  Certificate<T> blank;
  blank.value_errors = blank.vector_errors = std::vector(k, unknown);
  blank.subspace_error = blank.next_estimate = blank.next_bound = unknown;
  return blank;
}

/// What eigenpairs and singular triplets have in common.
template <template <Scalar> class Result, class T>
int write_outcome(const Result<T>& found, double* values, eigenscape_certificate* place) {
  const auto& [certificate, report] = std::tie(found.certificate, found.report);
  last_message = certificate && report.status == Status::converged
                     ? text(name(certificate->verdict), ": ", certificate->message)
                     : text(name(report.status), ": ", report.message);
  export_certificate(certificate.value_or(without_bounds<T>(found.values.size())), place);
  if (place != nullptr) {
    write_list(found.residuals, place->residuals);
    place->products = report.products;
    place->verdict = certificate ? place->verdict : 0;
  }
  write_list(found.values, values);
  return found.ok() ? EIGENSCAPE_OK : EIGENSCAPE_NOT_OK;
}

/// `solve` is given the typed operator and the options.
template <class Solve>
int solve_handle(const eigenscape_operator* A, const eigenscape_options* options,
                 const double* values, Solve solve) {
  return as_code([&] {
    require_given(A, "the operator");
    require_given(values, "values");
    const eigenscape_options given = options != nullptr ? *options : eigenscape_options{};
    return std::visit([&](const auto& typed) { return solve(typed, given); }, A->typed);
  });
}

}  // namespace
}  // namespace eigenscape::detail

int eigenscape_eigenpairs(const eigenscape_operator* A, int64_t k,
                          const eigenscape_options* options, double* values, void* vectors,
                          eigenscape_certificate* certificate) {
  using namespace eigenscape;
  return detail::solve_handle(A, options, values, [&](const auto& typed, const auto& given) {
    const auto found = eigenpairs(typed, k, detail::options_from<EigenpairOptions>(given, typed));
    const int code = detail::write_outcome(found, values, certificate);
    detail::write_vectors(found.vectors, vectors);
    return code;
  });
}

int eigenscape_svd(const eigenscape_operator* A, int64_t k, const eigenscape_options* options,
                   double* values, void* left, void* right, eigenscape_certificate* certificate) {
  using namespace eigenscape;
  return detail::solve_handle(A, options, values, [&](const auto& typed, const auto& given) {
    const auto found = svd(typed, k, detail::options_from<SvdOptions>(given, typed));
    const int code = detail::write_outcome(found, values, certificate);
    detail::write_vectors(found.left, left);
    detail::write_vectors(found.right, right);
    return code;
  });
}

int eigenscape_certify(const eigenscape_operator* A, int64_t k, const eigenscape_options* options,
                       const void* vectors, double* values, eigenscape_certificate* certificate) {
  using namespace eigenscape;
  const auto judge = [&]<class T>(const Operator<T>& typed, const eigenscape_options& given) {
    detail::require_given(vectors, "vectors");
    const Certificate<T> found = certify(typed, {static_cast<const T*>(vectors), typed.cols(), k},
                                         detail::options_from<CertifyOptions>(given, typed));
    detail::last_message = detail::text(name(found.verdict), ": ", found.message);
    detail::export_certificate(found, certificate);
    detail::write_list(found.values, values);
    return found.ok() ? EIGENSCAPE_OK : EIGENSCAPE_NOT_OK;
  };
  return detail::solve_handle(A, options, values, judge);
}

const char* eigenscape_message() { return eigenscape::detail::last_message.c_str(); }
