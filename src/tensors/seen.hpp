// The entries of a tensor that were seen, scaled to a mean square of one.
#pragma once

#include "estimate/fit_job.hpp"
#include "tensors/grid.hpp"

namespace eigenscape::detail {

/// With half or more seen, it is a grid and the list of its holes. Else it is the list of what was
/// seen. So a list is never the longer of the two.
struct Seen {
  Shape shape;
  Index run_axis = 0;  ///< The list has the places of each fibre along this axis together.
  std::optional<Grid> grid = {};
  std::vector<Coordinate> listed = {};  ///< One place after another.
  Vector values = {};                   ///< Without a grid.
  double unit = 1;                      ///< Of the user's.
  double count = 0;
  double squares = 0;
  std::vector<Vector> slice_counts = {};  ///< How many entries each slice along each axis has.

  /// Checks the user's data. A complete array is only viewed.
  static Seen of(const Tensor& X, FitJob& job);
  /// A complete array, in the units that it has.
  static Seen whole(const Grid& grid);

  [[nodiscard]] Index axes() const { return std::ssize(shape); }
  [[nodiscard]] Index list_size() const { return std::ssize(listed) / axes(); }
  [[nodiscard]] const Coordinate* place(Index at) const { return listed.data() + at * axes(); }
  /// By all coordinates but one.
  [[nodiscard]] std::strong_ordering compare_fibres(const Coordinate* a, const Coordinate* b,
                                                    Index axis) const {
    for (Index n = 0; n < axes(); ++n) {
      if (n != axis && a[n] != b[n]) {
        return a[n] <=> b[n];
      }
    }
    return std::strong_ordering::equal;
  }
  [[nodiscard]] double share() const { return count / cells_of(shape); }
  [[nodiscard]] bool is_complete() const { return grid && listed.empty(); }

  /// Whether a model with these squares over all cells has run away in the holes.
  [[nodiscard]] bool is_outgrown_by(double model_squares) const;
  void clear_empty_slices(std::vector<Matrix<double>>& factors) const;

  /// The same entries without their grid.
  [[nodiscard]] Seen as_list() const;
  /// Nine tenths of the entries, and the others.
  [[nodiscard]] std::pair<Seen, Seen> split(std::uint64_t seed) const;
  /// The notices of slices without entries, and with fewer than the rank along their axis. Returns
  /// whether there are none.
  bool note_thin_slices(const Shape& ranks, FitJob& job) const;
};

/// @throws InvalidArgument unless each row is a place within the shape.
void check_places(MatrixRef<Index> indices, const Shape& shape);

/// Such as "3 x 4 x 5".
std::string shape_in_words(const Shape& shape);

}  // namespace eigenscape::detail
