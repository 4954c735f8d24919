#include "models/communities/partition.hpp"

#include <numeric>

#include "refine/clusters.hpp"

namespace eigenscape::detail {
namespace {

std::vector<double> squared_row_lengths(const Matrix<double>& V) {
  std::vector<double> squares(V.rows());
  for (Index j = 0; j < V.cols(); ++j) {
    for (Index i = 0; i < V.rows(); ++i) {
      squares[i] += V(i, j) * V(i, j);
    }
  }
  return squares;
}

/// The vectors' weight on a component is a whole number, unless a tie spreads one over several.
std::vector<Index> allot(const Network& graph, const Matrix<double>& V) {
  const std::vector<double> squares = squared_row_lengths(V);
  std::vector<double> weights;
  for (const std::vector<Index>& nodes : graph.components) {
    weights.push_back(std::transform_reduce(nodes.begin(), nodes.end(), 0.0, std::plus{},
                                            [&](Index node) { return squares[node]; }));
  }
  std::vector<Index> counts(weights.size());
  for (Index given = 0; given < V.cols(); ++given) {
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

Partition cluster(const Network& graph, const std::vector<Index>& counts, Matrix<double> points,
                  const CommunityOptions& options) {
  const Index k = points.cols();
  Partition found{std::vector<Index>(graph.size(), -1), {}, Matrix<double>(graph.size(), k), {}};
  Index first = 0;
  for (std::size_t c = 0; c < counts.size(); first += counts[c++]) {
    const std::vector<Index>& nodes = graph.components[c];
    if (counts[c] == 0) {
      continue;
    }
    Matrix<double> own(std::ssize(nodes), k);
    for (Index j = 0; j < k; ++j) {
      for (Index i = 0; i < own.rows(); ++i) {
        found.embedding(nodes[i], j) = own(i, j) = points(nodes[i], j);
      }
    }
    const std::vector<Index> labels =
        counts[c] == 1 ? std::vector<Index>(nodes.size())
        : options.assignment == Assignment::qr
            ? assign_by_qr(own, counts[c])
            : k_means(own, counts[c], {options.seed, Stream::refinement});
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
                    const CommunityOptions& options) {
  const std::vector<Index> counts = allot(graph, V);
  if (options.assignment == Assignment::qr) {
    return cluster(graph, counts, V, options);
  }
  Matrix<double> directions = V;
  std::vector<double> factors = squared_row_lengths(V);
  std::ranges::for_each(factors,
                        [](double& entry) { entry = entry > 0 ? 1 / std::sqrt(entry) : 0; });
  for (Index j = 0; j < V.cols(); ++j) {
    for (Index i = 0; i < V.rows(); ++i) {
      directions(i, j) *= factors[i];
    }
  }
  Partition found = cluster(graph, counts, std::move(directions), options);
  if (A.regularisation() > 0) {
    return found;
  }
  Partition by_walk = cluster(graph, counts, A.walk_coordinates(V), options);
  return by_walk.quality.likelihood > found.quality.likelihood ? by_walk : found;
}

}  // namespace eigenscape::detail
