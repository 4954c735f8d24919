#pragma once

#include <span>
#include <variant>

#include "eigenscape/fit.hpp"

namespace eigenscape {

/// An element is a row of numbers: an angle in radians; a 2 × 2 or 3 × 3 rotation, or a homogeneous
/// 3 × 3 or 4 × 4 pose, row by row; a shift; or an arrangement of 0 … k − 1.
enum class Group { angle, rotation, pose, cyclic, permutation };

/// Edge e measures gᵢ⁻¹gⱼ, where i is first[e] and j is second[e]. The arrays are only viewed.
struct Edges {
  std::span<const Index> first = {};  ///< Any ids.
  std::span<const Index> second = {};
  MatrixRef<double> relative = {};  ///< An element for each edge.
  /// One column. For poses there may be two: of the rotation, and of the translation. Default: 1.
  MatrixRef<double> weights = {};
};

struct SynchronisationOptions {
  std::optional<Index> modulus = {};  ///< Of the cyclic group.
  /// Drops the edges that disagree with the rest. The votes of the discrete groups need no help.
  bool robust = false;
  std::vector<bool> trusted = {};  ///< With `robust`: the edges that are kept, and give the start.
};

struct Synchronisation {
  std::vector<Index> nodes;       ///< Ascending.
  Matrix<double> solution;        ///< An element for each. A component's first is the identity.
  std::vector<Index> components;  ///< From 0, largest first.
  double cost = 0;                ///< Of the edges that are not dropped.
  double lower_bound = 0;         ///< On the cost of any solution.
  bool optimal = false;           ///< The two differ by at most 1e-5 of the cost, or by rounding.
  std::vector<double> residuals;  ///< Each edge's weighted cost.
  std::vector<bool> outliers;     ///< Dropped or, in a discrete group, violated.
  /// In a discrete group: by how much the cost would rise if only this node changed.
  std::vector<double> margins;
  /// The largest component's warm start, which is complex for shifts.
  std::optional<std::variant<Eigenpairs<double>, Eigenpairs<std::complex<double>>>> spectral;
  FitReport report;  ///< Its misfit is the root of the mean cost of an edge.

  [[nodiscard]] bool ok() const { return report.status == Status::converged; }
};

/// The elements that agree best with the edges. Of the `FitOptions`, the surrogate, the error bar
/// and `tol` do not apply. In a continuous group, `certify` asks for the lower bound.
/// @throws InvalidArgument if lengths differ, a weight is negative, or a row is not in the group.
[[nodiscard]] Synchronisation synchronise(const Edges& edges, Group group,
                                          const FitOptions& options = {},
                                          const SynchronisationOptions& model = {});

}  // namespace eigenscape
