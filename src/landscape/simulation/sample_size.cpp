#include "backend/host.hpp"
#include "landscape/simulation/factor.hpp"

namespace eigenscape::landscape {
namespace {

using namespace detail;

/// What the formulas need to know of M = FFᴴ, in units of its largest eigenvalue.
struct Shape {
  double trace = 0;
  double gap = 0;
  double incoherence = 0;
};

template <class T>
Shape shape_of(MatrixRef<T> F) {
  const Space<T> space = cpu_space<T>(F.rows);
  const Tall<T> V = space.upload(F);
  auto [values, Q] = eigensystem(space.inner(V, V));
  const double largest = values.back();
  const double rounding = 100 * epsilon<T> * largest;
  if (values.front() <= rounding) {
    refuse(
        "the factor's columns are dependent to within rounding, so d_min is zero and the theorems "
        "do not apply. "
        "Pass as many columns as M has rank.");
  }
  Shape shape{.trace = std::reduce(values.begin(), values.end()) / largest, .gap = 1};
  double below = 0;
  for (double& value : values) {
    shape.gap = value - below > rounding ? std::min(shape.gap, (value - below) / largest) : 0;
    below = std::exchange(value, 1 / std::sqrt(value));
  }
  // The incoherence is that of the unit eigenvectors, not of F.
  space.backend->assign_product(V, V, scaled_columns(Q, values));
  const Matrix<T> vectors = space.download(V);
  for (Index i = 0; i < F.rows; ++i) {
    double row = 0;
    for (Index j = 0; j < F.cols; ++j) {
      row += std::norm(vectors(i, j));
    }
    shape.incoherence = std::max(shape.incoherence, row);
  }
  shape.incoherence *= static_cast<double>(F.rows) / static_cast<double>(F.cols);
  return shape;
}

}  // namespace

template <Scalar T>
double sample_size(Model model, std::type_identity_t<MatrixRef<T>> factor,
                   std::optional<double> delta) {
  check_factor(model, factor);
  if (delta && !(*delta > 0 && *delta < 1)) {
    refuse("delta is ", *delta, ". Choose the relative noise between 0 and 1.");
  }
  const auto [trace, d, mu] = shape_of(factor);
  if (!delta && d == 0) {
    refuse(
        "two eigenvalues of M are equal, so d_min is zero and the theorems do not apply. "
        "Pass delta for the size that brings the noise down to it.");
  }
  const auto n = static_cast<double>(factor.rows);
  const auto r = static_cast<double>(factor.cols);
  const double log_n = std::log(n);
  const auto square = [](double x) { return x * x; };
  switch (model) {
    case Model::matrix_sensing:
      return std::ceil((delta ? r / square(*delta) : std::pow(r, 5) / square(d)) * n * log_n);
    case Model::matrix_completion:
      return std::max(1.0, delta ? square(r * mu / *delta) : std::pow(r, 5) * square(mu / d)) *
             log_n / n;
    case Model::phase_retrieval:
      return std::ceil(n * log_n / square(delta.value_or(1)));
    case Model::quadratic_sensing:
      break;
  }
  return std::ceil((delta ? r / square(*delta) : square(r * r * trace / d)) * n * square(log_n));
}

#define INSTANTIATE(T) template double sample_size<T>(Model, MatrixRef<T>, std::optional<double>);
EIGENSCAPE_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace eigenscape::landscape
