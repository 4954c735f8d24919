// The files of g2o, with the records EDGE_SE2 or EDGE_SE3:QUAT.
#pragma once

#include <filesystem>

#include "eigenscape/synchronisation.hpp"

namespace eigenscape {

struct PoseGraph {
  std::vector<Index> first;
  std::vector<Index> second;
  Matrix<double> relative;  ///< Poses, as `Group::pose` has them.
  /// The isotropic κ and τ that match the diagonal blocks of each information matrix.
  Matrix<double> weights;
  std::vector<std::string> notices;

  [[nodiscard]] Edges edges() const { return {first, second, relative, weights}; }
};

/// Gzipped or not. @throws InvalidArgument if the file is unreadable or malformed, or has no edge.
[[nodiscard]] PoseGraph read_pose_graph(const std::filesystem::path& path);
/// The same for a file's text.
[[nodiscard]] PoseGraph parse_pose_graph(std::string_view contents);

/// That text with the solved vertices, and without the outliers. In each component, the first
/// vertex that is fixed stays where it was, or else the first of all.
/// @throws InvalidArgument unless these are the poses of this text.
[[nodiscard]] std::string solved_pose_graph(std::string_view contents,
                                            const Synchronisation& solved);

}  // namespace eigenscape
