// Counter-based random numbers: an entry depends on its position, not on threads or ranks.
#pragma once

#include <cmath>
#include <cstdint>
#include <numbers>

#include "backend/scalars.hpp"

namespace eigenscape::detail {

/// Independent sources under one seed. The certificate is valid only because it has its own.
enum class Stream : std::uint64_t { input_check, solver, certificate, simulation };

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
  RandomColumn(const RandomColumns& source, Index column)
      : key_(hash(hash(hash(0, source.seed), static_cast<std::uint64_t>(source.stream)),
                  static_cast<std::uint64_t>(source.next + column))),
        gaussian_(source.distribution == Distribution::gaussian) {}

  template <class T>
  [[nodiscard]] T at(Index row) const {
    const std::uint64_t bits = hash(key_, static_cast<std::uint64_t>(row));
    const double u = unit(bits);
    if (!gaussian_ && !is_complex<T>) {
      return static_cast<Real<T>>(2 * u - 1);
    }
    const double radius = gaussian_ ? std::sqrt(-2 * std::log(u)) : u;
    const double angle = 2 * std::numbers::pi * unit(hash(bits, 0));
    if constexpr (is_complex<T>) {
      return T(std::polar(radius, angle));
    } else {
      return static_cast<T>(radius * std::cos(angle));
    }
  }

 private:
  /// SplitMix64's output function (Steele, Lea and Flood 2014).
  static std::uint64_t hash(std::uint64_t key, std::uint64_t counter) {
    std::uint64_t z = key + (counter + 1) * 0x9e3779b97f4a7c15U;
    z = (z ^ (z >> 30U)) * 0xbf58476d1ce4e5b9U;
    z = (z ^ (z >> 27U)) * 0x94d049bb133111ebU;
    return z ^ (z >> 31U);
  }

  /// Strictly between 0 and 1.
  static double unit(std::uint64_t bits) {
    return (static_cast<double>(static_cast<std::int64_t>(bits >> 12U)) + 0.5) * 0x1p-52;
  }

  std::uint64_t key_;
  bool gaussian_;
};

}  // namespace eigenscape::detail
