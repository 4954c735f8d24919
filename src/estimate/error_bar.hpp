// How far the leading eigenvectors of a surrogate may lie from the truth, from the data alone:
// random halves of the samples disagree by about twice that angle.
#pragma once

#include "core/budget.hpp"
#include "eigenscape/fit.hpp"
#include "estimate/sampled_surrogate.hpp"

namespace eigenscape::detail {

inline constexpr const char* no_error_bar = "the run ended before the error bar was found";

/// For the surrogate's leading eigenvectors X, before any lift. `noise_share` is below one if
/// the data are known to vary less than independent samples do. Nothing if the budget ends first.
template <Scalar T>
std::optional<ErrorBar> error_bar(SampledSurrogate<T>& surrogate, MatrixRef<T> X,
                                  double noise_share, std::uint64_t seed, Budget& budget);

/// The largest rank up to `most` whose error bar is no refusal, or 0. If the data vary along only
/// `dimension` axes, an exact rank of more than half that shows nothing.
template <Scalar T>
Index supported_rank(SampledSurrogate<T>& surrogate, Index most, std::uint64_t seed, Budget& budget,
                     Index dimension = std::numeric_limits<Index>::max());

/// The error bar of each of the leading eigenvectors X and of their span, and the supported rank.
template <Scalar T>
std::optional<Significance> significance(SampledSurrogate<T>& surrogate, MatrixRef<T> X, Index most,
                                         Index dimension, std::uint64_t seed, Budget& budget);

/// Orthonormal estimates of the truth's eigenvectors, each from X's columns up to its own.
template <Scalar T>
Tall<T> lifted(const SampledSurrogate<T>& surrogate, const Tall<T>& X);

}  // namespace eigenscape::detail
