// A core and orthonormal bases: Tucker's model, and the compression that CP starts from.
#pragma once

#include "refine/refinement.hpp"
#include "tensors/seen.hpp"

namespace eigenscape::detail {

struct Multilinear {
  std::vector<Matrix<double>> bases;
  Grid core;

  [[nodiscard]] Shape ranks() const { return core.shape; }
};

/// The axes, from the one that its rank shortens most.
Shape by_compression(const Shape& shape, const Shape& ranks);

/// The data in these bases. With holes, it is the best multiple of that.
/// @throws InvalidArgument if the core does not fit the memory.
Multilinear projected(const Seen& seen, std::vector<Matrix<double>> bases, Budget& budget);

/// The same model with orthonormal bases, and a core whose slices are orthogonal and descending.
/// Returns their lengths along each axis.
std::vector<Vector> make_canonical(Multilinear& model);

/// The residual's squares, as a share of the data's.
double cost_of(const Seen& seen, const Multilinear& model);

/// Fits the seen entries alone, which imputes the holes.
Refinement fit_around_holes(const Seen& seen, Multilinear& model, Index most_steps, Budget& budget);

}  // namespace eigenscape::detail
