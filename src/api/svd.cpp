#include "eigenscape/svd.hpp"

#include "api/find.hpp"
#include "api/result.hpp"
#include "api/svd_route.hpp"
#include "operators/adjoint_map.hpp"
#include "operators/affine_map.hpp"
#include "operators/function_map.hpp"
#include "operators/gram_map.hpp"
#include "operators/matrix_map.hpp"

namespace eigenscape {
namespace detail {
namespace {

template <class T>
bool is_wide(const LinearMap<T>& A) {
  return A.range().size < A.domain().size;
}

template <class T>
TallForm<T> checked_tall_form(const MapPointer<T>& A, const SvdRequest<T>& request,
                              Budget& budget) {
  const std::optional<double> known = request.known.scale;
  const double scale = known ? *known : measure(A, request.seed, budget).scale;
  const MapPointer<T> tall = affine<T>(scale, is_wide(*A) ? std::make_shared<AdjointMap<T>>(A) : A);
  const bool is_opaque = !A->is_stored() && !known;
  if (is_opaque) {
    check_adjoint(*tall, request.seed);
  }
  return {.A = tall,
          .gram = std::make_shared<GramMap<T>>(tall, std::span<const Real<T>>{}),
          .scale = scale,
          .is_opaque = is_opaque,
          .k = request.k,
          .which = request.which,
          .demand = {tolerance_of<T>(request.tol), request.conventions.takes_noisy_products},
          .seed = request.seed,
          .budget = budget};
}

/// As right vectors of the tall form.
template <class T>
Tall<T> start_of(const LinearMap<T>& tall, MatrixRef<T> given, bool is_on_long_side) {
  if (!is_on_long_side) {
    return tall.domain().upload(given);
  }
  Tall<T> start = tall.domain().allocate(std::min(given.cols, tall.domain().size));
  tall.apply_adjoint(tall.range().upload(given.columns(0, start.cols)), start);
  return start;
}

/// Null unless it pays. Forming cannot be cut short, so a run with a limit of its own does without.
template <class T>
MapPointer<T> formed_gram(const LinearMap<T>& A, const TallForm<T>& tall,
                          const SvdRequest<T>& request) {
  if (request.known.gram || A.entries() == nullptr || request.max_products || request.time_limit) {
    return request.known.gram;
  }
  const auto G =
      std::make_shared<const Matrix<T>>(A.entries()->formed_gram(tall.scale, is_wide(A), tall.k));
  return G->rows() > 0 ? owning(matrix_map<T>(tall.A->domain().backend, G->view()), G) : nullptr;
}

template <class T>
Svd<T> as_svd(SingularSolution<T> found, const TallForm<T>& tall, bool is_adjoint,
              const SvdRequest<T>& request) {
  const LinearMap<T>& A = *tall.A;
  Triplets<T>& triplets = found.triplets;
  std::vector<Index> order(request.k);
  std::iota(order.begin(), order.end(), 0);
  if (request.which == Which::smallest) {
    std::ranges::reverse(order);
    triplets.left = A.range().gather(triplets.left, order);
    triplets.right = A.domain().gather(triplets.right, order);
  }
  found.squared.findings = found.findings(order);
  Eigenpairs<T> summary = summarise(found.squared, tall.budget.report(), request.certify);
  const Space<T>& left_space = is_adjoint ? A.domain() : A.range();
  const Space<T>& right_space = is_adjoint ? A.range() : A.domain();
  const Block<T> left = is_adjoint ? triplets.right : triplets.left;
  const Block<T> right = is_adjoint ? triplets.left : triplets.right;
  A.backend().scale_columns(left, make_largest_entries_positive<T>(
                                      right_space, right, request.conventions.has_sign_leeway));
  return {left_space.deliver(left, request.left_output),
          std::move(summary.values),
          right_space.whole().deliver(right, request.right_output),
          std::move(summary.residuals),
          std::move(summary.converged),
          std::move(summary.resolved),
          std::move(summary.certificate),
          std::move(summary.report),
          summary.lost};
}

}  // namespace

template <Scalar T>
void check_request(const Operator<T>& A, const SvdRequest<T>& request) {
  const TeamPointer& team = A.map()->domain().team;
  if (team) {
    team->require_same(settings_of("svd", request.k, request) +
                       setting("the number of start vectors", request.start.cols));
  }
  const Index n = std::min(A.rows(), A.cols());
  if (request.k < 1 || request.k > n) {
    refuse("k is ", request.k, ". For a ", A.rows(), " x ", A.cols(),
           " matrix, choose k from 1 to ", n, ".");
  }
  if (request.which == Which::magnitude) {
    refuse("singular values have no sign. Ask for the largest or the smallest.");
  }
  check_options(request);
  if (is_given(request.start)) {
    check_vectors(request.start, request.starts_on_left ? A.map()->range() : A.map()->domain(),
                  "start");
  }
  check_output<T>(request.left_output, A.map()->range().delivered_rows(), request.k, "left_output");
  check_output<T>(request.right_output, A.cols(), request.k, "right_output");
}

template <Scalar T>
Svd<T> find_triplets(const Operator<T>& A, const SvdRequest<T>& request, Budget& budget) {
  const LinearMap<T>& given = *A.map();
  const TallForm<T> tall = checked_tall_form(A.map(), request, budget);
  Strategy<T> strategy =
      strategy_of<T>(request, request.conventions, tall.cols(), request.k, budget);
  if (is_given(request.start)) {
    strategy.start = start_of(*tall.A, request.start, request.starts_on_left != is_wide(given));
  }
  if (request.which == Which::largest) {
    return as_svd(largest_triplets(tall, formed_gram(given, tall, request), std::move(strategy)),
                  tall, is_wide(given), request);
  }
  AugmentedSystem<T> system(given, tall.scale, *tall.A, budget.as_poll());
  return as_svd(smallest_triplets(tall, system, strategy), tall, is_wide(given), request);
}

template <Scalar T>
Svd<T> svd_within(Budget& budget, const Operator<T>& A, Index k, const SvdOptions<T>& options,
                  const KnownOfMatrix<T>& known) {
  SvdRequest<T> request{{options}, k, {}, known};
  request.max_products = budget.max_products();
  check_request(A, request);
  return find_triplets(A, request, budget);
}

}  // namespace detail

template <Scalar T>
Svd<T> svd(const Operator<T>& A, Index k, const SvdOptions<T>& options) {
  return detail::call_svd(A, detail::SvdRequest<T>{{options}, k});
}

#define INSTANTIATE(T)                                                                    \
  template Svd<T> svd(const Operator<T>&, Index, const SvdOptions<T>&);                   \
  template void detail::check_request(const Operator<T>&, const detail::SvdRequest<T>&);  \
  template Svd<T> detail::find_triplets(const Operator<T>&, const detail::SvdRequest<T>&, \
                                        detail::Budget&);                                 \
  template Svd<T> detail::svd_within(detail::Budget&, const Operator<T>&, Index,          \
                                     const SvdOptions<T>&, const detail::KnownOfMatrix<T>&);
EIGENSCAPE_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace eigenscape
