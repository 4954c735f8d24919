// Counter-based random numbers: an entry depends on its position, not on threads or ranks.
#pragma once

#include <cmath>
#include <cstdint>

#include "core/scalars.hpp"

#ifdef __CUDACC__
#define EIGENSCAPE_ANYWHERE __host__ __device__
#else
#define EIGENSCAPE_ANYWHERE
#endif

namespace eigenscape::detail {

/// Independent sources under one seed. The certificate is valid only because it has its own.
enum class Stream : std::uint64_t {
  input_check,
  solver,
  certificate,
  simulation,
  error_bar,
  refinement,
  start_block
};

enum class Distribution { uniform, gaussian };

/// A position in an endless supply of random columns.
struct RandomColumns {
  std::uint64_t seed = 0;
  Stream stream = Stream::solver;
  Distribution distribution = Distribution::uniform;
  Index next = 0;

  RandomColumns take(Index count) {
    const RandomColumns taken = *this;
    next += count;
    return taken;
  }
};

/// One column of the supply. Entries have mean zero and a size near one.
class RandomColumn {
 public:
  EIGENSCAPE_ANYWHERE RandomColumn(const RandomColumns& source, Index column)
      : key_(hash(hash(hash(0, source.seed), static_cast<std::uint64_t>(source.stream)),
                  static_cast<std::uint64_t>(source.next + column))),
        gaussian_(source.distribution == Distribution::gaussian) {}

  template <class T>
  [[nodiscard]] EIGENSCAPE_ANYWHERE T at(Index row) const {
    const std::uint64_t bits = hash(key_, static_cast<std::uint64_t>(row));
    if constexpr (is_complex<T>) {
      const Pair parts = pair(bits);
      return T(static_cast<typename T::value_type>(parts.x),
               static_cast<typename T::value_type>(parts.y));
    } else {
      return static_cast<T>(gaussian_ ? pair(bits).x : centred(bits));
    }
  }

 private:
  struct Pair {
    double x;
    double y;
  };

  /// SplitMix64's output function (Steele, Lea and Flood 2014).
  EIGENSCAPE_ANYWHERE static std::uint64_t hash(std::uint64_t key, std::uint64_t counter) {
    std::uint64_t z = key + (counter + 1) * 0x9e3779b97f4a7c15U;
    z = (z ^ (z >> 30U)) * 0xbf58476d1ce4e5b9U;
    z = (z ^ (z >> 27U)) * 0x94d049bb133111ebU;
    return z ^ (z >> 31U);
  }

  /// Strictly between −1 and 1, and never zero.
  EIGENSCAPE_ANYWHERE static double centred(std::uint64_t bits) {
    return (static_cast<double>(static_cast<std::int64_t>(bits >> 12U)) + 0.5) * 0x1p-51 - 1;
  }

  /// A point of the unit disc or, by Marsaglia's polar method, two Gaussians.
  [[nodiscard]] EIGENSCAPE_ANYWHERE Pair pair(std::uint64_t bits) const {
    for (std::uint64_t draw = 0;; draw += 2) {
      const double x = centred(hash(bits, draw));
      const double y = centred(hash(bits, draw + 1));
      if (const double s = x * x + y * y; s < 1) {
        const double stretch = gaussian_ ? std::sqrt(-2 * std::log(s) / s) : 1;
        return {stretch * x, stretch * y};
      }
    }
  }

  std::uint64_t key_;
  bool gaussian_;
};

}  // namespace eigenscape::detail
