#pragma once

#include <string>

#include "core/scalars.hpp"

namespace eigenscape::detail {

/// At this misfit the data count as fitted exactly.
template <Scalar T>
inline constexpr double exact_misfit = std::same_as<Real<T>, float> ? 1e-4 : 1e-6;

/// With fewer measurements for each unknown, spurious minima are common.
inline constexpr double ample_data = 4;

/// Why a local method ended.
enum class Ending {
  target,      ///< The misfit is as small as was asked.
  stationary,  ///< It falls no further.
  slow,        ///< It was still falling at the method's last iteration.
  ambiguous,   ///< It is stationary, but other starts end elsewhere.
  overfitted,  ///< It is stationary, but the data are too scarce to go without a ridge.
  useless,     ///< It is stationary, but predicts nothing.
  asymmetric,  ///< It fits only while its two sides differ.
  chance,      ///< It is stationary, but shuffled data are fitted as well.
  interrupted  ///< The budget knows why.
};

struct Refinement {
  Ending ending = Ending::stationary;
  double misfit = 0;
  Index iterations = 0;
  std::string method = {};
  bool is_determined = true;  ///< The data outnumber the unknowns, in every part.
  double spread = 0;  ///< How far from the answer, relatively, a confirming start has ended.
};

}  // namespace eigenscape::detail
