#pragma once

#include "core/budget.hpp"
#include "eigenscape/communities.hpp"
#include "estimate/sampled_surrogate.hpp"
#include "models/communities/graph.hpp"

namespace eigenscape::detail {

/// The strength that is tried first. It is seldom far from the best.
inline constexpr double light_strength = 0.1;

/// A strength that needs more products than this has crowded values, and is judged as it stands.
inline Index trial_budget(Index k) { return 4000 + 300 * k; }

/// (D + τ)^−½ A (D + τ)^−½, with τ in mean degrees. Its samples are the edges.
class NormalisedAdjacency final : public SampledSurrogate<double> {
 public:
  NormalisedAdjacency(const Network& graph, double regularisation);

  [[nodiscard]] MapPointer<double> whole() const override;
  [[nodiscard]] MapPointer<double> half(const RandomColumns& signs, Index split,
                                        double side) override;

  [[nodiscard]] double regularisation() const { return regularisation_; }

  /// The k leading pairs, as a rule uncertified. Without regularisation, each component gives one
  /// exactly.
  [[nodiscard]] Eigenpairs<double> leading(Index k, const CommunityOptions& options, Budget& budget,
                                           Index enough) const;
  /// Those pairs, converged and, if the options say so, certified.
  [[nodiscard]] Eigenpairs<double> finished(Eigenpairs<double> pairs,
                                            const CommunityOptions& options, Budget& budget) const;
  /// Whether no regularisation is worth a solve too, given the wanted values at this strength.
  [[nodiscard]] bool is_worth_dropping(const std::vector<double>& values) const;
  /// The share of the graph's edges that each vector is spread over: its participation ratio.
  [[nodiscard]] std::vector<double> edge_shares(const Matrix<double>& V) const;
  /// For each vector, where the spectrum of a random graph on its nodes ends, by the semicircle
  /// law.
  [[nodiscard]] std::vector<double> noise_edges(const Matrix<double>& V) const;
  /// The rows of V over the roots of the degrees, which are those of a random walk's eigenvectors.
  [[nodiscard]] Matrix<double> walk_coordinates(Matrix<double> V) const;

 private:
  [[nodiscard]] Index count_known(Index k) const;
  /// k columns: those that the components give, and then zeros.
  [[nodiscard]] Matrix<double> known_vectors(Index k) const;
  /// A weak link ties a further value with theirs, so a solver may return any mixture. This keeps
  /// the Ritz pairs of the rest of the span.
  [[nodiscard]] Eigenpairs<double> with_known_first(Eigenpairs<double> pairs) const;
  /// On the entries themselves, which may be factorised. It certifies while the factors are there.
  [[nodiscard]] Eigenpairs<double> crowded(Index k, const CommunityOptions& options, Budget& budget,
                                           Index enough) const;

  const Network& graph_;
  double regularisation_;
  std::vector<double> scaling_;
  std::vector<double> half_;
};

/// The rows of X for all the user's nodes, with zeros for the isolated ones.
Matrix<double> on_all_nodes(const Network& graph, const Matrix<double>& X);

/// @throws InvalidArgument unless the graph has room for k vectors.
void check_count(const Network& graph, Index k);

}  // namespace eigenscape::detail
