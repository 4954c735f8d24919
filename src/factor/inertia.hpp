#pragma once

#include "factor/elimination.hpp"

namespace eigenscape::detail {

/// Which count a zero eigenvalue joins.
enum class Zeros { positive, negative };

struct Inertia {
  Index negatives = 0;
  double share = 0;  ///< Of each row's size, by which its diagonal was moved.
};

/// Sylvester's count. The diagonal is first moved by more than the factors' error, and by at least
/// `least_share` of each balanced row. So an eigenvalue that is zero to rounding joins the count
/// that is named, and no other can leave it. Nothing if the factors are far from exact.
template <class W>
std::optional<Inertia> inertia_of(const Entries<W>& A, const Elimination& plan, Zeros zeros,
                                  double least_share, const Poll& poll = {});

}  // namespace eigenscape::detail
