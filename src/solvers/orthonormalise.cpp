#include "solvers/orthonormalise.hpp"

#include <algorithm>
#include <utility>

namespace eigenscape::detail {
namespace {

/// Gram–Schmidt, repeated while it cancels. Slower than Cholesky QR, but it cannot break down.
template <class T>
Small<T> column_by_column(const Space<T>& space, ConstBlock<T> V, Block<T> W, double negligible,
                          RandomColumns& random) {
  Small<T> R(W.cols, W.cols);
  for (Index j = 0; j < W.cols; ++j) {
    const Block<T> w = W.columns(j, 1);
    bool replaced = false;
    double size = space.norms(w)[0];
    for (int pass = 1;; ++pass) {
      project_out(space, V, w);
      const Small<T> C = project_out<T>(space, W.columns(0, j), w);
      for (Index i = 0; i < j && !replaced; ++i) {
        R(i, j) += C(i, 0);
      }
      const double before = std::exchange(size, space.norms(w)[0]);
      if (!replaced && (size <= negligible || pass == 4)) {
        space.fill_random(w, random);
        size = space.norms(w)[0];
        replaced = true;
      } else if (!(size < 0.7 * before)) {
        break;
      }
    }
    R(j, j) = replaced ? 0 : size;
    const Wide<T> factor = 1 / size;
    space.backend->scale_columns(w, {&factor, 1});
  }
  return R;
}

/// By how much multiplying with `inverse` magnifies errors relative to columns of these sizes.
template <class W>
double amplification(const Matrix<W>& inverse, const std::vector<double>& squared_sizes) {
  double worst = 0;
  for (Index j = 0; j < inverse.cols(); ++j) {
    double sum = 0;
    for (Index i = 0; i <= j; ++i) {
      sum += squared_sizes[i] * std::norm(inverse(i, j));
    }
    worst = std::isnan(sum) ? infinity : std::max(worst, sum);
  }
  return std::sqrt(worst);
}

}  // namespace

template <Scalar T>
Small<T> project_out(const Space<T>& space, ConstBlock<T> V, Block<T> W) {
  if (V.cols == 0) {
    return {0, W.cols};
  }
  Small<T> C = space.inner(V, W);
  space.backend->subtract_product(W, V, C);
  return C;
}

template <Scalar T>
Small<T> orthonormalise(const Space<T>& space, ConstBlock<T> V, Block<T> W, double negligible,
                        RandomColumns& random) {
  Small<T> R = identity<Wide<T>>(W.cols);
  bool project = true;
  for (int pass = 0; pass < 3; ++pass) {
    const Small<T> C = project_out<T>(space, project ? V : V.columns(0, 0), W);
    const Small<T> G = space.inner(W, W);
    const auto factor = cholesky(G);
    if (!factor) {
      break;
    }
    std::vector<double> squared_sizes(W.cols);
    double least_pivot = infinity;
    for (Index j = 0; j < W.cols; ++j) {
      squared_sizes[j] = std::real(G(j, j)) + std::pow(column_norm(C, j), 2);
      least_pivot = std::min(least_pivot, std::real((*factor)(j, j)));
    }
    const Small<T> inverse = upper_inverse(*factor);
    const double loss = amplification(inverse, squared_sizes);
    // Multiplying by an ill-conditioned inverse would leave W = QR inexact.
    if (least_pivot <= negligible || loss > 300 || epsilon<T> * loss * loss > 1e-3) {
      break;
    }
    space.backend->assign_product(W, W, inverse);
    R = product(*factor, R);
    // Orthogonality within W suffers by loss², against V by loss.
    if (loss <= 3) {
      return R;
    }
    project = loss > 10;
    negligible = epsilon<T>;
  }
  return product(column_by_column(space, V, W, negligible, random), R);
}

#define INSTANTIATE(T)                                                                  \
  template Small<T> project_out<T>(const Space<T>&, ConstBlock<T>, Block<T>);           \
  template Small<T> orthonormalise<T>(const Space<T>&, ConstBlock<T>, Block<T>, double, \
                                      RandomColumns&);
EIGENSCAPE_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace eigenscape::detail
