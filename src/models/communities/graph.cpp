#include "models/communities/graph.hpp"

#include <array>
#include <span>

#include "backend/entries.hpp"
#include "core/text.hpp"
#include "operators/linear_map.hpp"

namespace eigenscape::detail {
namespace {

struct Census {
  std::vector<Index> numbers;  ///< Each node's among those that have an edge, or −1.
  Index entries = 0;
  Index loops = 0;
  double least = infinity;
  double most = 0;
  double imbalance = 0;  ///< xᵀ(A − Aᵀ)y for random x and y, as a share of what chance would give.
};

Census take_census(const StoredMatrix<double>& A, Index n) {
  Census found{std::vector<Index>(n, -1)};
  const RandomColumn x({}, 0);
  const RandomColumn y({}, 1);
  std::vector<std::array<double, 2>> probes(n);
  for (Index i = 0; i < n; ++i) {
    probes[i] = {x.at<double>(i), y.at<double>(i)};
  }
  double sum = 0;
  double sizes = 0;
  for_each_entry(A, [&](Index i, Index j, double weight) {
    if (!(weight >= 0 && weight < infinity)) {
      refuse("the edge [", i, ", ", j, "] (indices from 0) has the weight ", weight,
             ". Weights must be finite and not negative: drop such edges.");
    }
    found.loops += i == j && weight > 0 ? 1 : 0;
    if (i != j && weight > 0) {
      found.numbers[i] = found.numbers[j] = 0;
      ++found.entries;
      found.least = std::min(found.least, weight);
      found.most = std::max(found.most, weight);
      const double term =
          weight / 0x1p32 * (probes[i][0] * probes[j][1] - probes[j][0] * probes[i][1]);
      sum += term;
      sizes += std::abs(term);
    }
  });
  found.imbalance =
      sizes > 0 ? std::abs(sum) / sizes * std::sqrt(static_cast<double>(found.entries)) : 0;
  return found;
}

std::vector<std::vector<Index>> components_of(const Network& graph, Index& depth) {
  std::vector<std::pair<double, std::vector<Index>>> found;
  std::vector<bool> is_seen(graph.size());
  std::vector<Index> steps(graph.size());
  for (Index root = 0; root < graph.size(); ++root) {
    if (is_seen[root]) {
      continue;
    }
    auto& [volume, nodes] = found.emplace_back(0, std::vector{root});
    is_seen[root] = true;
    for (std::size_t next = 0; next < nodes.size(); ++next) {
      const Index node = nodes[next];
      volume += graph.degrees[node];
      for (Index p = graph.edges.offsets[node]; p < graph.edges.offsets[node + 1]; ++p) {
        if (const Index other = graph.edges.indices[p]; !is_seen[other]) {
          is_seen[other] = true;
          steps[other] = steps[node] + 1;
          nodes.push_back(other);
        }
      }
    }
    depth = std::max(depth, steps[nodes.back()]);
    std::ranges::sort(nodes);
  }
  std::ranges::stable_sort(found, std::greater{}, [](const auto& each) { return each.first; });
  std::vector<std::vector<Index>> components(found.size());
  std::ranges::transform(found, components.begin(),
                         [](auto& each) { return std::move(each.second); });
  return components;
}

double entropy_of(std::span<const double> shares) {
  double sum = 0;
  for (const double share : shares) {
    sum -= share > 0 ? share * std::log(share) : 0;
  }
  return sum;
}

}  // namespace

Network::Network(const Operator<double>& weights) : all_nodes(weights.rows()) {
  const StoredMatrix<double>* A = weights.undivided_map()->entries();
  if (A == nullptr || weights.rows() != weights.cols()) {
    refuse("the graph is ",
           A == nullptr ? "an operator" : text(weights.rows(), " x ", weights.cols()),
           ". Pass a square matrix of edge weights, dense or sparse.");
  }
  Census census = take_census(*A, all_nodes);
  const bool is_directed = census.imbalance > 1e-11;
  if (census.entries == 0) {
    refuse("the graph has no edge between two nodes, and so no communities. Check the input.");
  }
  if ((is_directed ? 2 : 1) * census.entries >= std::numeric_limits<std::int32_t>::max()) {
    refuse("the graph has ", census.entries, " entries. Thin it to fewer than 2^30 edges.");
  }
  for (Index node = 0; node < all_nodes; ++node) {
    if (census.numbers[node] == 0) {
      census.numbers[node] = std::ssize(origins);
      origins.push_back(node);
    }
  }
  unit = census.most;
  const bool is_weighted = census.least < census.most;
  const auto source = [&](auto add) {
    for_each_entry(*A, [&](Index i, Index j, double given) {
      if (i != j && given > 0) {
        const double value = std::max(given / unit, 1e-280);
        add(census.numbers[i], census.numbers[j], value);
        if (is_directed) {
          add(census.numbers[j], census.numbers[i], value);
        }
      }
    });
  };
  edges =
      compress<double, std::int32_t>(std::ssize(origins), std::ssize(origins), source,
                                     [&](double a, double b) { return is_weighted ? a + b : a; });
  // Both directions were added, and their mean keeps the user's scale.
  unit /= is_directed && is_weighted ? 2 : 1;
  if (!is_weighted) {
    edges.values = std::vector<double>();
  }
  degrees.resize(size());
  for (Index i = 0; i < size(); ++i) {
    for (Index p = edges.offsets[i]; p < edges.offsets[i + 1]; ++p) {
      degrees[i] += weight(p);
    }
    volume += degrees[i];
  }
  components = components_of(*this, depth);

  if (census.imbalance > 1e-6) {
    notices.push_back(
        text("the graph is directed, and is made undirected: an edge that goes both ways ",
             is_weighted ? "gets the mean of its weights" : "counts once"));
  }
  if (census.loops > 0) {
    notices.push_back(text("dropped ", counted(census.loops, "self-loop")));
  }
}

Quality quality_of(const Network& graph, const std::vector<Index>& labels, Index k) {
  Matrix<double> shares(k + 1, k + 1);
  std::vector<std::int32_t> groups(labels.size());
  std::ranges::transform(labels, groups.begin(), [k](Index label) {
    return static_cast<std::int32_t>(label < 0 ? k : label);
  });
  for (Index i = 0; i < graph.size(); ++i) {
    for (Index p = graph.edges.offsets[i]; p < graph.edges.offsets[i + 1]; ++p) {
      shares(groups[graph.edges.indices[p]], groups[i]) += graph.weight(p);
    }
  }
  shares = scaled(1 / graph.volume, shares);
  Quality quality;
  std::vector<double> totals(k + 1);
  for (Index b = 0; b <= k; ++b) {
    totals[b] = std::reduce(&shares(0, b), &shares(0, b) + k + 1);
    quality.modularity += shares(b, b) - totals[b] * totals[b];
  }
  // No edge leaves the unlabelled nodes.
  shares(0, 0) += shares(k, k);
  totals[0] += totals[k];
  for (Index b = 0; b < k; ++b) {
    for (Index a = 0; a < k; ++a) {
      const double share = shares(a, b);
      quality.likelihood += share > 0 ? share * std::log(share / totals[a] / totals[b]) : 0;
    }
  }
  std::vector<double> ends(k);
  for (Index i = 0; i < graph.size(); ++i) {
    ends[std::max<Index>(labels[i], 0)] += graph.neighbours(i);
  }
  for (double& share : ends) {
    share /= static_cast<double>(graph.edges.indices.size());
  }
  // A group too light to register in the sums leaves both terms of the share as rounding errors.
  const double entropy = std::max(entropy_of(std::span(totals).first(k)), 1e-10);
  quality.merit = quality.likelihood / entropy * std::sqrt(entropy_of(ends));
  return quality;
}

}  // namespace eigenscape::detail
