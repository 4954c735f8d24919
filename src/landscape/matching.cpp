#include "landscape/matching.hpp"

#include <map>

namespace eigenscape::detail {
namespace {

/// Distinct places in `values` for the `targets`, with the least sum of squared differences. Both
/// descend, so the best matching keeps their order.
std::vector<Index> match_in_order(const std::vector<double>& targets,
                                  const std::vector<double>& values) {
  const Index r = std::ssize(targets);
  const Index spare = std::ssize(values) - r;
  // least(s, k): the cost of the targets from s on, once k values are skipped.
  Matrix<double> least(r + 1, spare + 1);
  const auto taking = [&](Index s, Index k) {
    return std::pow(targets[s] - values[s + k], 2) + least(s + 1, k);
  };
  for (Index k = spare; k >= 0; --k) {
    for (Index s = r; s-- > 0;) {
      least(s, k) = k < spare ? std::min(taking(s, k), least(s, k + 1)) : taking(s, k);
    }
  }
  std::vector<Index> places;
  for (Index s = 0, k = 0; s < r; ++s) {
    while (k < spare && least(s, k + 1) < taking(s, k)) {
      ++k;
    }
    places.push_back(s + k);
  }
  return places;
}

/// The first index and the count of the known values that equal value i.
template <class T>
std::pair<Index, Index> copies_of(const Spectrum<T>& spectrum, Index i) {
  Index first = i;
  Index last = i;
  while (first > 0 && spectrum.difference(first - 1, first) == 0) {
    --first;
  }
  while (last + 1 < spectrum.count() && spectrum.difference(last, last + 1) == 0) {
    ++last;
  }
  return {first, last - first + 1};
}

}  // namespace

template <Scalar T>
Tall<T> gather_columns(const Space<T>& space, ConstBlock<T> X, const std::vector<Index>& chosen) {
  Tall<T> part = space.allocate(std::ssize(chosen));
  for (Index j = 0; j < part.cols; ++j) {
    space.backend->copy(part.columns(j, 1), X.columns(chosen[j], 1));
  }
  return part;
}

template <Scalar T>
std::vector<std::optional<Index>> nearest_indices(const Space<T>& space,
                                                  const Spectrum<T>& spectrum,
                                                  const Point<T>& point) {
  const Index r = point.X.cols;
  const auto quotient = [&](Index s) { return std::real(point.A(s, s)); };
  const Small<T> overlaps = space.inner(spectrum.vectors, point.X);
  const double well_above_unknown =
      spectrum.values[spectrum.count() - r] - spectrum.errors[spectrum.count() - r];
  std::vector<Index> columns;
  for (Index s = 0; s < r; ++s) {
    if (std::pow(column_norm(overlaps, s), 2) >= 0.5 || quotient(s) >= well_above_unknown) {
      columns.push_back(s);
    }
  }
  std::ranges::stable_sort(columns, std::greater{}, quotient);
  std::vector<double> targets(columns.size());
  std::ranges::transform(columns, targets.begin(), quotient);
  // Copies of a value are made equal, so that the first is taken and not the luckiest.
  std::vector<double> values = spectrum.values;
  for (Index i = 1; i < spectrum.count(); ++i) {
    values[i] = spectrum.difference(i - 1, i) == 0 ? values[i - 1] : values[i];
  }

  const std::vector<Index> places = match_in_order(targets, values);
  std::vector<std::optional<Index>> indices(r);
  for (std::size_t p = 0; p < columns.size(); ++p) {
    indices[columns[p]] = places[p];
  }
  return indices;
}

template <Scalar T>
std::optional<double> distance_to_critical(const Stiefel<T>& manifold, const Spectrum<T>& spectrum,
                                           ConstBlock<T> X, const std::vector<Index>& indices) {
  std::map<std::pair<Index, Index>, std::vector<Index>> columns_by_eigenspace;
  for (Index s = 0; s < X.cols; ++s) {
    columns_by_eigenspace[copies_of(spectrum, indices[s])].push_back(s);
  }
  double squares = 0;
  for (const auto& [eigenspace, columns] : columns_by_eigenspace) {
    const auto [first, count] = eigenspace;
    if (first + count == spectrum.count() && !spectrum.is_separated) {
      return std::nullopt;
    }
    for (const double sine : manifold.sines(gather_columns<T>(manifold.space(), X, columns),
                                            spectrum.vectors.columns(first, count))) {
      squares += 2 * sine * sine / (1 + std::sqrt(1 - sine * sine));  // 2 − 2 cos θ.
    }
  }
  return std::sqrt(squares);
}

#define INSTANTIATE(T)                                                                           \
  template Tall<T> gather_columns<T>(const Space<T>&, ConstBlock<T>, const std::vector<Index>&); \
  template std::vector<std::optional<Index>> nearest_indices<T>(                                 \
      const Space<T>&, const Spectrum<T>&, const Point<T>&);                                     \
  template std::optional<double> distance_to_critical<T>(                                        \
      const Stiefel<T>&, const Spectrum<T>&, ConstBlock<T>, const std::vector<Index>&);
EIGENSCAPE_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace eigenscape::detail
