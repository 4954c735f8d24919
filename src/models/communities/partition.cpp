#include "models/communities/partition.hpp"

#include <numeric>

#include "core/small.hpp"
#include "refine/clusters.hpp"

namespace eigenscape::detail {
namespace {

std::vector<double> squared_row_lengths(const Matrix<double>& V, Index columns) {
  std::vector<double> squares(V.rows());
  for (Index j = 0; j < columns; ++j) {
    for (Index i = 0; i < V.rows(); ++i) {
      squares[i] += V(i, j) * V(i, j);
    }
  }
  return squares;
}

/// The vectors' weight on a component is a whole number, unless a tie spreads one over several.
std::vector<Index> allot(const Network& graph, const Matrix<double>& V, Index k) {
  const std::vector<double> squares = squared_row_lengths(V, k);
  std::vector<double> weights;
  for (const std::vector<Index>& nodes : graph.components) {
    weights.push_back(std::transform_reduce(nodes.begin(), nodes.end(), 0.0, std::plus{},
                                            [&](Index node) { return squares[node]; }));
  }
  std::vector<Index> counts(weights.size());
  for (Index given = 0; given < k; ++given) {
    const auto heaviest = std::ranges::max_element(weights);
    ++counts[heaviest - weights.begin()];
    *heaviest -= 1;
  }
  return counts;
}

void number_by_size(Partition& found, Index k) {
  std::vector<Index> sizes(k);
  std::vector<Index> order;
  for (const Index label : found.labels) {
    if (label >= 0 && sizes[label]++ == 0) {
      order.push_back(label);
    }
  }
  std::ranges::stable_sort(order, std::greater{}, [&](Index label) { return sizes[label]; });
  std::vector<Index> numbers(k);
  for (const Index label : order) {
    numbers[label] = std::ssize(found.sizes);
    found.sizes.push_back(sizes[label]);
  }
  for (Index& label : found.labels) {
    label = label < 0 ? label : numbers[label];
  }
}

std::vector<Index> assign(const Matrix<double>& points, Index k, const CommunityOptions& options) {
  if (options.assignment == Assignment::kmeans) {
    return k_means(points, k, options.starts, {options.seed, Stream::refinement});
  }
  return options.assignment == Assignment::qr ? assign_by_qr(points, k) : discretise(points, k);
}

Partition cluster(const Network& graph, const std::vector<Index>& counts, Matrix<double> points,
                  const CommunityOptions& options) {
  const Index k = std::reduce(counts.begin(), counts.end());
  Partition found{
      std::vector<Index>(graph.size(), -1), {}, Matrix<double>(graph.size(), points.cols()), {}};
  Index first = 0;
  for (std::size_t c = 0; c < counts.size(); first += counts[c++]) {
    const std::vector<Index>& nodes = graph.components[c];
    if (counts[c] == 0) {
      continue;
    }
    Matrix<double> own(std::ssize(nodes), points.cols());
    for (Index j = 0; j < own.cols(); ++j) {
      for (Index i = 0; i < own.rows(); ++i) {
        found.embedding(nodes[i], j) = own(i, j) = points(nodes[i], j);
      }
    }
    const std::vector<Index> labels =
        counts[c] == 1 ? std::vector<Index>(nodes.size()) : assign(own, counts[c], options);
    for (std::size_t i = 0; i < nodes.size(); ++i) {
      found.labels[nodes[i]] = first + labels[i];
    }
  }
  number_by_size(found, k);
  found.quality = quality_of(graph, found.labels, k);
  return found;
}

}  // namespace

Partition partition(const Network& graph, const NormalisedAdjacency& A, const Matrix<double>& V,
                    Index k, const CommunityOptions& options) {
  const std::vector<Index> counts = allot(graph, V, k);
  const Index dimensions = options.dimensions.value_or(k);
  const auto used = [&] { return submatrix(V, 0, 0, V.rows(), dimensions); };
  if (options.assignment == Assignment::qr) {
    return cluster(graph, counts, used(), options);
  }
  Matrix<double> directions = used();
  std::vector<double> factors = squared_row_lengths(V, dimensions);
  std::ranges::for_each(factors,
                        [](double& entry) { entry = entry > 0 ? 1 / std::sqrt(entry) : 0; });
  for (Index j = 0; j < dimensions; ++j) {
    for (Index i = 0; i < V.rows(); ++i) {
      directions(i, j) *= factors[i];
    }
  }
  Partition found = cluster(graph, counts, std::move(directions), options);
  if (A.regularisation() > 0 || options.assignment == Assignment::discretise) {
    return found;
  }
  Partition by_walk = cluster(graph, counts, A.walk_coordinates(used()), options);
  return by_walk.quality.likelihood > found.quality.likelihood ? by_walk : found;
}

}  // namespace eigenscape::detail
