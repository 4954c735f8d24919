// A table of samples, made ready to be centred without losing digits.
#pragma once

#include "backend/host.hpp"
#include "eigenscape/pca.hpp"
#include "operators/linear_map.hpp"

namespace eigenscape::detail {

template <std::floating_point T>
struct Features {
  MapPointer<T> X;        ///< This process's rows of the user's matrix, or a changed copy.
  Standardiser standard;  ///< For that X. A constant feature has the factor zero.
  std::vector<double> means;
  std::vector<double> deviations;
  std::vector<std::string> notices;
};

/// X has this process's rows of `samples`.
/// @throws InvalidArgument if an entry is not finite, or is negative and must be a count.
template <std::floating_point T>
Features<T> prepare_features(const MapPointer<T>& X, const Space<T>& samples,
                             const PcaOptions& options);

}  // namespace eigenscape::detail
