// What is found of a band, by either method.
#pragma once

#include "eigenscape/band.hpp"
#include "transforms/pencil.hpp"

namespace eigenscape::detail {

/// One pair. Its part along an eigenvector at the distance d is at most `tilt` + `spread` / d.
struct Mode {
  double value = 0;
  double error = 0;
  double spread = 0;
  double tilt = 0;
  double blur = 0;  ///< As in `Finding`.
  bool passes = false;
};

/// In the units of the scaled pencil.
template <Scalar T>
struct BandPairs {
  std::vector<Mode> modes = {};  ///< Ascending.
  Tall<T> vectors = {};          ///< The x of Ax = λMx, in its first columns.
  /// No other eigenvalue lies strictly between these, if that is proven.
  double below = -infinity;
  double above = infinity;
  bool is_proven = false;
  double failure_probability = 0;
  std::optional<Index> count = {};  ///< If inertia has told it.
  std::string method = {};
  std::string remark = {};  ///< For the report.
};

/// In the user's terms, with the bounds that follow. `band` is in the user's units.
template <Scalar T>
Eigenpairs<T> band_result(const Pencil<T>& pencil, BandPairs<T> found, Band band, bool certify);

}  // namespace eigenscape::detail
