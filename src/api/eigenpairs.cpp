// `eigenpairs` and `certify`.
#include "eigenscape/eigenpairs.hpp"

#include "api/result.hpp"
#include "api/route.hpp"
#include "api/solve.hpp"
#include "comm/team.hpp"
#include "solvers/riemannian.hpp"

namespace eigenscape {
namespace detail {
namespace {

template <class T>
void check_operands(const Task<T>& task, const Space<T>& space) {
  const Index n = space.size;
  for (const auto& [operand, role] : {std::pair{&task.mass, "the mass matrix"},
                                      {&task.mass_inverse, "the mass matrix's inverse"},
                                      {&task.inverse, "the inverse"},
                                      {&task.preconditioner, "the preconditioner"}}) {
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
  if (is_given(task.start) || task.only_judges) {
    check_vectors(task.start, space, task.only_judges ? "vectors" : "start");
  }
  check_output<T>(task.output, space.delivered_rows(), task.k, "output");
}

template <class T>
void check_agreement(const Task<T>& task) {
  if (task.near && !std::isfinite(*task.near)) {
    refuse("near is ", *task.near, ". Choose a finite shift.");
  }
  if (task.inverse && !task.near) {
    refuse("an inverse needs its shift. Set near to the sigma of (A - sigma B)^-1.");
  }
  if (task.preconditioner && (task.near || task.which == Which::magnitude)) {
    refuse(
        "a preconditioner serves one end of the spectrum. Ask for the smallest or the largest "
        "values, or leave it out.");
  }
  if (task.preconditioner && task.method != Method::automatic && task.method != Method::lobpcg) {
    refuse(
        "only the method lobpcg takes a preconditioner. Leave out the method or the "
        "preconditioner.");
  }
  const std::string_view name =
      task.method == Method::lobpcg ? "lobpcg" : riemannian_name(task.method);
  if (!name.empty() && (task.near || task.which == Which::magnitude)) {
    refuse("the method ", name,
           " finds one end of the spectrum. Ask for the largest or the smallest values, or leave "
           "the method on auto.");
  }
  if (is_riemannian(task.method) && task.mass) {
    refuse("the method ", name, " takes no mass matrix. Leave the method on auto.");
  }
}

template <class T>
Eigenpairs<T> solve_for_user(const Operator<T>& A, Task<T> task) {
  return jointly(A.map()->domain().team, [&] {
    if (task.near && task.which != Which::largest) {
      refuse(
          "near and which contradict each other: near finds the values closest to a shift, on "
          "either side. Leave one of them out.");
    }
    // The values nearest to a shift are the largest of the inverse in magnitude.
    task.which = task.near ? Which::magnitude : task.which;
    return carry_out(A, task);
  });
}

template <class T>
std::string settings_of_task(const Task<T>& task) {
  return settings_of(task.only_judges ? "certify" : "eigenpairs", task.k, task.which, task.certify,
                     Request(task)) +
         setting("the method's number", static_cast<int>(task.method)) +
         setting("near", task.near) + setting("the number of start vectors", task.start.cols) +
         setting("having a mass matrix", task.mass.has_value()) +
         setting("having an inverse", task.inverse.has_value()) +
         setting("having a preconditioner", task.preconditioner.has_value());
}

}  // namespace

template <Scalar T>
Eigenpairs<T> carry_out(const Operator<T>& A, const Task<T>& task, Budget* given) {
  const Space<T>& space = A.map()->domain();
  const Index n = A.rows();
  if (space.team) {
    space.team->require_same(settings_of_task(task));
    if (n != A.cols()) {
      refuse("the ranks have ", n, " rows in all, of ", A.cols(),
             " columns. Eigenpairs need a square "
             "matrix, of which each rank passes only its own rows.");
    }
  }
  check_shape(n, A.cols(), task.only_judges ? 1 : task.k);
  check_request(Request(task));
  check_agreement(task);
  check_operands(task, space);
  const Index most_products = task.only_judges ? 10'000 + task.k : default_budget(n, task.k);
  Budget own({task.max_products.value_or(most_products), task.time_limit, task.callback, task.poll,
              vote_of(space.team), task.is_drop_in ? std::nullopt : task.max_products});
  Budget& budget = given != nullptr ? *given : own;
  Pencil<T> pencil(A, task, budget);
  const Solution<T> solution = solve_pencil(pencil, task, budget);
  Eigenpairs<T> result = summarise(solution, budget.report(), task.certify);
  make_largest_entries_positive<T>(pencil.plain_space(), solution.vectors, task.is_drop_in);
  result.vectors = space.deliver(solution.vectors, task.output);
  if (const Tall<T>& escapes = solution.findings.judgement.escapes;
      result.certificate && result.certificate->verdict == Verdict::saddle && escapes.cols > 0) {
    result.certificate->escape = space.deliver(escapes.columns(0, 1));
  }
  return result;
}

template <Scalar T>
Eigenpairs<T> eigenpairs_within(Budget& budget, const Operator<T>& A, Index k,
                                const EigenpairOptions<T>& options) {
  Task<T> task{options, k};
  task.max_products = budget.max_products();
  return carry_out(A, task, &budget);
}

}  // namespace detail

template <Scalar T>
Eigenpairs<T> scipy::eigsh(const Operator<T>& A, Index k, const EigshOptions<T>& options) {
  return detail::carry_out(
      A, detail::Task<T>{options, k, options.gain, options.offset, options.may_iterate,
                         options.mass_inverse, options.excluded, false, true});
}

template <Scalar T>
Eigenpairs<T> eigenpairs(const Operator<T>& A, Index k, const EigenpairOptions<T>& options) {
  return detail::solve_for_user<T>(A, {options, k});
}

template <Scalar T>
Certificate<T> certify(const Operator<T>& A, std::type_identity_t<MatrixRef<T>> vectors,
                       const CertifyOptions<T>& options) {
  detail::Task<T> task{{.which = options.which,
                        .near = options.near,
                        .mass = options.mass,
                        .inverse = options.inverse,
                        .tol = options.tol,
                        .start = vectors,
                        .seed = options.seed,
                        .failure_probability = options.failure_probability,
                        .max_products = options.max_products,
                        .time_limit = options.time_limit,
                        .callback = options.callback,
                        .poll = options.poll},
                       vectors.cols};
  task.only_judges = true;
  Eigenpairs<T> judged = detail::solve_for_user(A, std::move(task));
  Certificate<T> certificate = std::move(judged.certificate).value_or(Certificate<T>{});
  certificate.products = judged.report.products;
  return certificate;
}

#define INSTANTIATE(T)                                                                           \
  template Eigenpairs<T> detail::carry_out(const Operator<T>&, const detail::Task<T>&,           \
                                           detail::Budget*);                                     \
  template Eigenpairs<T> scipy::eigsh(const Operator<T>&, Index, const scipy::EigshOptions<T>&); \
  template Eigenpairs<T> detail::eigenpairs_within(detail::Budget&, const Operator<T>&, Index,   \
                                                   const EigenpairOptions<T>&);                  \
  template Eigenpairs<T> eigenpairs(const Operator<T>&, Index, const EigenpairOptions<T>&);      \
  template Certificate<T> certify<T>(const Operator<T>&, MatrixRef<T>, const CertifyOptions<T>&);
EIGENSCAPE_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace eigenscape
