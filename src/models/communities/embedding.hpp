#pragma once

#include "eigenscape/communities.hpp"
#include "models/communities/graph.hpp"
#include "models/sampled_surrogate.hpp"
#include "solvers/monitor.hpp"

namespace eigenscape::detail {

/// (D + τ)^−½ A (D + τ)^−½, with τ in mean degrees. Its samples are the edges.
class NormalisedAdjacency final : public SampledSurrogate<double> {
 public:
  NormalisedAdjacency(const Network& graph, double regularisation);

  [[nodiscard]] MapPointer<double> whole() const override;
  [[nodiscard]] MapPointer<double> half(const RandomColumns& signs, Index split,
                                        double side) override;

  [[nodiscard]] double regularisation() const { return regularisation_; }

  /// The k leading pairs, uncertified. Without regularisation, each component gives one exactly.
  [[nodiscard]] Eigenpairs<double> leading(Index k, const CommunityOptions& options,
                                           Monitor& monitor, Index enough) const;
  /// Those pairs, converged and, if the options say so, certified.
  [[nodiscard]] Eigenpairs<double> finished(Eigenpairs<double> pairs,
                                            const CommunityOptions& options,
                                            Monitor& monitor) const;
  /// Whether the regulariser damps the nodes so unevenly that it may have reordered these values.
  [[nodiscard]] bool may_be_too_strong(const Eigenpairs<double>& pairs) const;
  /// Whether a vector sits on nodes of low degree, as those of dangling trees do.
  [[nodiscard]] bool may_be_too_weak(const Eigenpairs<double>& pairs) const;
  /// The rows of V over the roots of the degrees, which are those of a random walk's eigenvectors.
  [[nodiscard]] Matrix<double> walk_coordinates(Matrix<double> V) const;

 private:
  [[nodiscard]] Index count_known(Index k) const;

  const Network& graph_;
  double regularisation_;
  std::vector<double> scaling_;
  std::vector<double> half_;
};

/// The rows of X for all the user's nodes, with zeros for the isolated ones.
Matrix<double> on_all_nodes(const Network& graph, const Matrix<double>& X);

/// The k smoothest eigenvectors of the random walk, as Laplacian eigenmaps use them.
Eigenpairs<double> laplacian_eigenmap(const Operator<double>& weights, Index k,
                                      const CommunityOptions& options);

/// @throws InvalidArgument unless the graph has room for k vectors.
void check_count(const Network& graph, Index k);

}  // namespace eigenscape::detail
