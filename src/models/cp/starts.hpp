#pragma once

#include "models/cp/descent.hpp"
#include "tensors/multilinear.hpp"

namespace eigenscape::detail {

/// Points to descend from. With half or more seen, they are fitted to the data's core first.
class CpStarts {
 public:
  /// `bases` are the leading vectors along each axis. @throws Interruption, as `next` does.
  CpStarts(CpCost& cost, std::vector<Matrix<double>> bases, bool is_nonnegative,
           std::uint64_t seed);

  /// The first is the spectral one. The others are random, or with holes of other kinds.
  Vector next();

 private:
  [[nodiscard]] Vector from_core();
  void revive(Vector& x);

  CpCost& cost_;
  std::vector<Matrix<double>> bases_;
  bool is_nonnegative_;
  RandomColumns random_;
  std::optional<Seen> core_;
  bool may_hide_more_ = false;
  Index made_ = 0;
};

}  // namespace eigenscape::detail
