#pragma once

#include "eigenscape/fit.hpp"

namespace eigenscape {

/// How points of the embedding become labels: k-means++; the nearest of k orthogonal axes, from a
/// pivoted QR; or those axes, turned until they fit the labels. The last two draw nothing.
enum class Assignment { kmeans, qr, discretise };

/// As `EigenpairOptions`, where nothing else is said.
struct CommunityOptions {
  /// What is added to each degree, in mean degrees. Default: 0 or 0.1, or up to 1 if the vectors
  /// sit on splinters of the graph; whichever splits it best.
  std::optional<double> regularisation = {};
  Assignment assignment = Assignment::kmeans;
  bool error_bar = false;
  /// Default: 1e-5, or less where the k values crowd together.
  std::optional<double> tol = {};
  bool certify = true;
  std::uint64_t seed = 0;
  std::optional<Index> max_products = {};
  std::optional<double> time_limit = {};
  std::function<bool(const Progress&)> callback = {};
  std::function<void()> poll = {};
  /// How many eigenvectors are clustered. Default: k. Only k-means can do with fewer.
  std::optional<Index> dimensions = {};
  Index starts = 10;  ///< Of k-means.
};

struct Communities {
  /// From 0, largest first. −1 marks isolated nodes, and components too weak to get a community.
  std::vector<Index> labels;
  std::vector<Index> sizes;
  Matrix<double> embedding;    ///< The point that was clustered for each node; zero for label −1.
  std::vector<double> values;  ///< Of the regularised normalised adjacency.
  double regularisation = 0;
  double modularity = 0;
  std::optional<Significance> significance;  ///< With `error_bar`, if the budget allowed.
  /// Absent if `certify` is off, or the connected components give all the vectors exactly.
  std::optional<Certificate<double>> certificate;
  Report report;
  std::vector<std::string> notices;

  [[nodiscard]] bool ok() const {
    return report.status == Status::converged && (!certificate || certificate->ok());
  }
};

/// k communities, from a dense or sparse matrix of edge weights. Without k, the gaps in the
/// spectrum suggest one. Directed edges are made undirected, and self-loops are dropped.
/// @throws InvalidArgument if there is no edge, a weight is negative or not finite, or k exceeds
/// the nodes that have edges.
[[nodiscard]] Communities communities(const Operator<double>& graph, std::optional<Index> k = {},
                                      const CommunityOptions& options = {});

template <class M>
[[nodiscard]] Communities communities(const M& graph, std::optional<Index> k = {},
                                      const CommunityOptions& options = {}) {
  return communities(as_operator(graph), k, options);
}

/// The k smoothest eigenvectors of the random walk on the graph, the constant one included, with
/// zeros for isolated nodes (Belkin and Niyogi 2003). The options of the clustering are ignored.
/// @throws InvalidArgument as `communities` does.
[[nodiscard]] Eigenpairs<double> laplacian_eigenmap(const Operator<double>& graph, Index k,
                                                    const CommunityOptions& options = {});

}  // namespace eigenscape
