#pragma once

#include <string>
#include <utility>

#include "core/scalars.hpp"

namespace eigenscape::detail {

/// At this misfit the data count as fitted exactly.
template <Scalar T>
inline constexpr double exact_misfit = std::same_as<Real<T>, float> ? 1e-4 : 1e-6;

/// Why a local method ended.
enum class Ending {
  target,      ///< The misfit is as small as was asked.
  stationary,  ///< It falls no further.
  slow,        ///< It was still falling at the method's last iteration.
  rejected,    ///< It has ended, but a test of the answer has failed.
  interrupted  ///< The budget knows why.
};

struct Refinement {
  Ending ending = Ending::stationary;
  double misfit = 0;
  Index iterations = 0;
  std::string method = {};
  bool is_determined = true;  ///< If it is exact: no other answer is.
  bool is_tested = true;      ///< False if that was left open, to save time.
  double spread = 0;  ///< How far from the answer, relatively, a confirming start has ended.
  std::string objection = {};  ///< If it is rejected: why, and what to do about it.

  void reject(std::string why) {
    ending = Ending::rejected;
    objection = std::move(why);
  }

  template <Scalar T>
  [[nodiscard]] bool is_exact() const {
    return ending != Ending::interrupted && misfit <= exact_misfit<T>;
  }

  [[nodiscard]] bool has_settled() const {
    return ending == Ending::target || ending == Ending::stationary;
  }

  /// No higher rank is called for.
  template <Scalar T>
  [[nodiscard]] bool is_final() const {
    return is_exact<T>() || ending == Ending::target || ending == Ending::interrupted;
  }
};

}  // namespace eigenscape::detail
