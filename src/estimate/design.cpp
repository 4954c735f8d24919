#include "estimate/design.hpp"

#include "api/input.hpp"
#include "core/text.hpp"
#include "operators/affine_map.hpp"
#include "operators/composed_map.hpp"
#include "operators/compositions.hpp"
#include "operators/gram_map.hpp"
#include "operators/matrix_map.hpp"
#include "solvers/direct.hpp"

namespace eigenscape::detail {
namespace {

template <class T>
MapPointer<T> composed(const MapPointer<T>& A, const MapPointer<T>& W) {
  return std::make_shared<ComposedMap<T>>(A, W);
}

/// A further change z = Wz′, which makes the columns orthonormal.
template <class T>
Coordinates<T> changed(const Coordinates<T>& from, const MapPointer<T>& W,
                       const MapPointer<T>& inverse) {
  const MapPointer<T> to_signal = composed(from.to_signal, W);
  return {composed(from.Q, W), to_signal, composed(inverse, from.from_signal), true};
}

template <class T>
MapPointer<T> multiple_of_identity(const Space<T>& space, double factor) {
  return function_map<T>(space, {.cost = 0}, [=](ConstBlock<T> X, Block<T> Y) {
    space.backend->add_scaled(Y, X, std::vector(X.cols, factor), std::vector(X.cols, 0.0));
  });
}

template <class T>
MapPointer<T> stored_copy(const Space<T>& space, const Small<T>& A) {
  const auto copy = std::make_shared<Matrix<T>>(A.rows(), A.cols());
  std::transform(A.data(), A.data() + A.rows() * A.cols(), copy->data(),
                 [](Wide<T> entry) { return static_cast<T>(entry); });
  return owning(matrix_map<T>(space.backend, std::as_const(*copy).view()), copy);
}

}  // namespace

template <Scalar T>
Coordinates<T> scaled_coordinates(const MapPointer<T>& A, std::uint64_t seed, Budget& budget) {
  const Measured<T> measured = measure(A, seed, budget);
  if (measured.norm == 0) {
    refuse("A is zero, so it measures nothing. Check the matrix.");
  }
  const double factor = measured.scale / measured.norm;
  const MapPointer<T> W = multiple_of_identity(A->domain(), factor);
  Coordinates<T> scaled{composed(A, W), W, multiple_of_identity(A->domain(), 1 / factor), false,
                        factor};
  // Only the cost of a user's function is unknown.
  if (!std::isfinite(A->hints().cost)) {
    budget.count_pass(2);
    check_adjoint(*scaled.Q, seed);
  }
  return scaled;
}

template <Scalar T>
GramProbe<T> probe_gram(const Coordinates<T>& scaled, std::uint64_t seed, Budget& budget) {
  const Space<T>& space = scaled.Q->domain();
  const Index n = space.size;
  const Tall<T> probes = space.allocate(2);
  const Tall<T> images = space.allocate(2);
  RandomColumns random{seed, Stream::input_check};
  space.fill_random(probes, random);
  budget.count_pass(2);
  scaled.Q->apply_gram(probes, images, {});
  const Matrix<T> X = space.download(probes);
  const Matrix<T> Y = space.download(images);

  std::vector<Real<T>> roots(n);
  double xx = 0;
  double xy = 0;
  double yy = 0;
  double off_diagonal = 0;
  for (Index i = 0; i < n; ++i) {
    const Wide<T> x[]{X(i, 0), X(i, 1)};
    const Wide<T> y[]{Y(i, 0), Y(i, 1)};
    const double size = std::norm(x[0]) + std::norm(x[1]);
    const double along = std::real(conjugate(x[0]) * y[0] + conjugate(x[1]) * y[1]);
    off_diagonal += std::norm(y[0] - along / size * x[0]) + std::norm(y[1] - along / size * x[1]);
    roots[i] = static_cast<Real<T>>(std::sqrt(std::max(along / size, 0.0)));
    xx += size;
    xy += along;
    yy += std::norm(y[0]) + std::norm(y[1]);
  }
  GramProbe<T> found;
  const double gaussian = 1 + static_cast<double>(n) / static_cast<double>(scaled.Q->range().size);
  found.is_ill_conditioned = xx * yy > 1.25 * gaussian * xy * xy;
  if (off_diagonal <= std::pow(1e3 * epsilon<T>, 2) * yy) {
    std::vector<Real<T>> inverses(n);
    std::vector<Index> unmeasured;
    for (Index i = 0; i < n; ++i) {
      const bool is_measured = roots[i] * roots[i] > 1e3 * epsilon<T>;
      inverses[i] = is_measured ? 1 / roots[i] : 0;
      if (!is_measured) {
        unmeasured.push_back(i);
      }
    }
    found.diagonal =
        changed<T>(scaled, std::make_shared<DiagonalMap<T>>(space, std::move(inverses)),
                   std::make_shared<DiagonalMap<T>>(space, std::move(roots)));
    found.diagonal->unmeasured = std::move(unmeasured);
  }
  return found;
}

template <Scalar T>
std::optional<Coordinates<T>> factored_coordinates(const Coordinates<T>& scaled, Budget& budget) {
  const WorkingMap<T> gram(std::make_shared<GramMap<T>>(scaled.Q, std::span<const Real<T>>{}), 1,
                           budget);
  const Small<T> G = hermitian_part(form_matrix<T>(gram));
  const std::optional<Small<T>> R = cholesky(G);
  for (Index j = 0; R && j < G.rows(); ++j) {
    if (!(std::norm((*R)(j, j)) > 100 * epsilon<T> * std::real(G(j, j)))) {
      return std::nullopt;
    }
  }
  if (!R) {
    return std::nullopt;
  }
  return changed(scaled, stored_copy(gram.domain(), upper_inverse(*R)),
                 stored_copy(gram.domain(), *R));
}

template <Scalar T>
SignalPrior<T> isotropic_prior(const Coordinates<T>& orthonormal) {
  const Space<T>& space = orthonormal.Q->domain();
  const Tall<T> work = space.allocate(space.size);
  space.fill_identity(work, 0);
  const Tall<T> columns = orthonormal.from_signal->apply_to(work);
  std::vector<Wide<T>> factors;
  for (const double norm : space.norms(columns)) {
    factors.push_back(1 / (norm * std::sqrt(space.size)));
  }
  space.backend->scale_columns(columns, factors);
  const Matrix<T> rows = conjugate_transpose(space.download(columns));
  auto [values, vectors] = eigensystem(space.inner(rows, rows));
  for (double& value : values) {
    value = std::max(value, epsilon<T>);
  }
  space.backend->assign_product(work, work, vectors);
  return {space.download(work), std::move(values)};
}

#define INSTANTIATE(T)                                                                         \
  template SignalPrior<T> isotropic_prior(const Coordinates<T>&);                              \
  template Coordinates<T> scaled_coordinates<T>(const MapPointer<T>&, std::uint64_t, Budget&); \
  template GramProbe<T> probe_gram(const Coordinates<T>&, std::uint64_t, Budget&);             \
  template std::optional<Coordinates<T>> factored_coordinates(const Coordinates<T>&, Budget&);
EIGENSCAPE_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace eigenscape::detail
