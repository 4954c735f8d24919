#include "solvers/orthonormalise.hpp"

#include <algorithm>
#include <utility>

#include "solvers/accuracy.hpp"

namespace eigenscape::detail {
namespace {

/// A projection that leaves less than this share of a vector has cancelled, and is repeated
/// (Daniel, Gragg, Kaufman and Stewart 1976). One that still cancels after so many passes has left
/// only noise.
constexpr double least_share_left = 0.7;
constexpr int most_gram_schmidt_passes = 4;
/// Two passes of Cholesky QR suffice where it works at all, and one more may follow a projection.
constexpr int most_cholesky_passes = 3;
/// By how much a pass may magnify errors. Above the first, or if that leaves the Gram matrix fewer
/// than three digits, W = QR would be inexact. Below the others, no further pass and no further
/// projection is needed: orthogonality within W suffers by its square, and against V by itself.
constexpr double greatest_loss = 300;
constexpr double greatest_gram_error = 1e-3;
constexpr double harmless_loss = 3;
constexpr double loss_without_projection = 10;
/// Entries within this many √ε of each other may be equal but for a loose tolerance.
constexpr double leeway_over_root = 100;

/// Gram–Schmidt, repeated while it cancels. Slower than Cholesky QR, but it cannot break down.
template <class T>
Small<T> column_by_column(const Space<T>& space, ConstBlock<T> V, Block<T> W, double negligible,
                          RandomColumns& random, double& omitted) {
  Small<T> R(W.cols, W.cols);
  for (Index j = 0; j < W.cols; ++j) {
    const Block<T> w = W.columns(j, 1);
    bool replaced = false;
    double size = 0;
    for (int pass = 1;; ++pass) {
      const double along_given = column_norm(project_out(space, V, w), 0);
      const Small<T> C = project_out<T>(space, W.columns(0, j), w);
      for (Index i = 0; i < j && !replaced; ++i) {
        R(i, j) += C(i, 0);
      }
      omitted += replaced ? 0 : along_given;
      size = space.norms(w)[0];
      if (!replaced && (size <= negligible || pass == most_gram_schmidt_passes)) {
        omitted += size;
        space.fill_random(w, random);
        replaced = true;
      } else if (!(size < least_share_left * std::hypot(size, along_given, column_norm(C, 0)))) {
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
                        RandomColumns& random, double* omitted) {
  double unused = 0;
  double& lost = omitted != nullptr ? *omitted : unused;
  if (W.cols == 1) {
    return column_by_column(space, V, W, negligible, random, lost);
  }
  const auto size_of = [](const Small<T>& M) { return std::sqrt(frobenius_inner(M, M)); };
  Small<T> R = identity<Wide<T>>(W.cols);
  bool project = true;
  for (int pass = 0; pass < most_cholesky_passes; ++pass) {
    const Small<T> C = project_out<T>(space, project ? V : V.columns(0, 0), W);
    lost += omitted != nullptr ? size_of(product(C, R)) : 0;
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
    if (least_pivot <= negligible || loss > greatest_loss ||
        epsilon<T> * loss * loss > greatest_gram_error) {
      break;
    }
    space.backend->assign_product(W, W, inverse);
    R = product(*factor, R);
    if (loss <= harmless_loss) {
      return R;
    }
    project = loss > loss_without_projection;
    negligible = epsilon<T>;
  }
  double rest = 0;
  const Small<T> last = column_by_column(space, V, W, negligible, random, rest);
  lost += rest * size_of(R);
  return product(last, R);
}

template <Scalar T>
std::optional<Index> make_orthonormal(const Space<T>& space, Block<T> V, RandomColumns& random) {
  balance_columns(space, V);
  const Small<T> R = orthonormalise<T>(space, V.columns(0, 0), V, epsilon<T>, random);
  for (Index j = 0; j < V.cols; ++j) {
    if (std::abs(R(j, j)) <= rounding_floor<T> * column_norm(R, j)) {
      return j;
    }
  }
  return std::nullopt;
}

template <Scalar T>
std::vector<Wide<T>> make_largest_entries_positive(const Space<T>& space, Block<T> X, bool leeway) {
  std::vector<Wide<T>> phases;
  for (const Entry<T>& entry :
       space.largest_entries(X, leeway ? leeway_over_root * std::sqrt(epsilon<T>) : 0)) {
    const Wide<T> value = entry.value;
    phases.push_back(value == 0.0 ? 1 : conjugate(value) / std::abs(value));
  }
  space.backend->scale_columns(X, phases);
  return phases;
}

#define INSTANTIATE(T)                                                                             \
  template std::optional<Index> make_orthonormal<T>(const Space<T>&, Block<T>, RandomColumns&);    \
  template std::vector<Wide<T>> make_largest_entries_positive<T>(const Space<T>&, Block<T>, bool); \
  template Small<T> project_out<T>(const Space<T>&, ConstBlock<T>, Block<T>);                      \
  template Small<T> orthonormalise<T>(const Space<T>&, ConstBlock<T>, Block<T>, double,            \
                                      RandomColumns&, double*);
EIGENSCAPE_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace eigenscape::detail
