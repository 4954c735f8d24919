#pragma once

#include <numeric>

#include "core/host_memory.hpp"
#include "core/range.hpp"
#include "factor/graph.hpp"

namespace eigenscape::detail {

/// Within √2 of the modulus, and much cheaper.
template <class W>
double rough_size(W entry) {
  return std::max(std::abs(std::real(entry)), std::abs(std::imag(entry)));
}

/// The lower triangle of a matrix whose rows have new names. A sparse one is copied by columns.
template <class W>
class Triangle {
 public:
  Triangle(const Entries<W>& A, const Nodes& names, Poller& poller) : A_(A) {
    if (A.is_dense) {
      return;
    }
    offsets_.resize(A.size + 2);
    A.for_each(poller, [&](Index i, Index j, W /*value*/) {
      offsets_[names[j] + 2] += names[i] >= names[j] ? 1 : 0;
    });
    std::partial_sum(offsets_.begin(), offsets_.end(), offsets_.begin());
    rows_ = std::static_pointer_cast<std::int32_t>(allocate_once(offsets_.back() * 4));
    values_ = std::static_pointer_cast<W>(allocate_once(offsets_.back() * sizeof(W)));
    A.for_each(poller, [&](Index i, Index j, W value) {
      if (names[i] >= names[j]) {
        const Index at = offsets_[names[j] + 1]++;
        rows_.get()[at] = names[i];
        values_.get()[at] = value;
      }
    });
  }

  /// Calls visit(i, j, value) for each term of these columns. A dense matrix has them all at once.
  template <class Visit>
  void for_each(Range columns, Poller& poller, Visit visit) const {
    if (A_.is_dense) {
      return A_.for_each(poller, [&](Index i, Index j, W value) {
        if (i >= j) {
          visit(i, j, value);
        }
      });
    }
    for (Index j = columns.first; j < columns.last; ++j) {
      for (Index at = offsets_[j]; at < offsets_[j + 1]; ++at) {
        visit(Index{rows_.get()[at]}, j, values_.get()[at]);
      }
      poller.count(1 + offsets_[j + 1] - offsets_[j]);
    }
  }

  /// Powers of two that bring the largest term of each row near one (Ruiz 2001). Pivots are then
  /// judged whatever the units of their rows.
  [[nodiscard]] std::vector<double> balancing_scales(Poller& poller) const {
    constexpr int most_sweeps = 12;  // Each halves the exponents that are left.
    std::vector<double> scales(A_.size, 1);
    std::vector<double> largest(A_.size);
    bool changed = true;
    for (int sweep = 0; sweep < most_sweeps && std::exchange(changed, false); ++sweep) {
      for_each({0, A_.size}, poller, [&](Index i, Index j, W value) {
        const double size = rough_size(value) * scales[i] * scales[j];
        largest[i] = std::max(largest[i], size);
        largest[j] = std::max(largest[j], size);
      });
      for (Index i = 0; i < A_.size; ++i) {
        if (const double size = std::exchange(largest[i], 0); std::isnormal(size)) {
          const int exponent = std::ilogb(size) / 2;
          scales[i] = std::ldexp(scales[i], -exponent);
          changed = changed || exponent != 0;
        }
        poller.count(2);
      }
    }
    return scales;
  }

  /// The size of the terms on the diagonal, or else of those beside it. An empty row counts as much
  /// as the least of the others.
  [[nodiscard]] std::vector<double> diagonal_sizes(Poller& poller) const {
    constexpr double size_of_nothing = 1e-15;
    std::vector<double> sizes(A_.size);
    std::vector<double> beside(A_.size);
    for_each({0, A_.size}, poller, [&](Index i, Index j, W value) {
      const double size = std::abs(std::real(value)) + std::abs(std::imag(value));
      (i == j ? sizes : beside)[i] += size;
      beside[j] += size;
    });
    double least = infinity;
    for (Index i = 0; i < A_.size; ++i) {
      sizes[i] = sizes[i] > 0 ? sizes[i] : beside[i];
      least = sizes[i] > 0 ? std::min(least, sizes[i]) : least;
    }
    std::ranges::replace(sizes, 0, std::isfinite(least) ? least : size_of_nothing);
    return sizes;
  }

 private:
  const Entries<W>& A_;
  std::vector<Index> offsets_;
  std::shared_ptr<std::int32_t> rows_;
  std::shared_ptr<W> values_;
};

}  // namespace eigenscape::detail
