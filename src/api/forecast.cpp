// The weights of a random start's Ritz values tell how many eigenvalues each stands for. At a
// crowded end that number falls with a power of the steps (Weyl's law), and the iteration gets
// under way once it is down to the number wanted.
#include "api/forecast.hpp"

#include "certificate/probes.hpp"
#include "solvers/spectrum.hpp"

namespace eigenscape::detail {
namespace {

constexpr Index first_steps = 3;
/// Counts below a few are mostly noise, and a block finds as many values for the same price.
constexpr double least_crowd = 8;
/// The power is a mesh's dimension, and less if it is ill-conditioned.
constexpr double least_power = 0.25;
constexpr double greatest_power = 6;
/// Passes for each step that thins the crowd, and each digit; and for each pair beside those.
constexpr double passes_per_step_and_digit = 1.3;
constexpr double pairs_that_double_the_passes = 30;

/// The first Ritz value that stands for some of the unwanted eigenvalues too.
struct Crowd {
  double value = 0;
  double count = 0;
};

Crowd first_crowd(const Eigensystem<double>& ritz, double size, double wanted) {
  Crowd crowd;
  for (Index j = 0; j < std::ssize(ritz.values) && wanted > 0; ++j) {
    crowd = {ritz.values[j], std::max(1.0, size * std::pow(ritz.vectors(0, j), 2))};
    wanted -= crowd.count;
  }
  return crowd;
}

}  // namespace

template <Scalar T>
LowEnd forecast_low_end(const Measured<T>& A, Index k, double tol, std::uint64_t seed,
                        Budget& budget) {
  const WorkingMap<T> working(A.map, A.scale, budget);
  const auto size = static_cast<double>(working.domain().size);
  const auto wanted = static_cast<double>(k);
  const double few = std::max(wanted, least_crowd);
  Probes<T> probe(working, working.domain().allocate(0), 1, sample_columns(seed));
  Eigensystem<double> ritz;
  Crowd now;
  Crowd before;
  Index steps = 0;
  for (Index goal = first_steps; goal <= forecast_steps; goal *= 2) {
    for (; steps < goal; ++steps) {
      probe.step();
    }
    ritz = eigensystem(probe.records()[0].matrix());
    before = std::exchange(now, first_crowd(ritz, size, wanted));
    if (goal > first_steps && now.count <= few) {
      break;
    }
  }
  const double power = std::clamp(std::log2(before.count / now.count), least_power, greatest_power);
  const double stretch = std::max(1.0, std::pow(now.count / few, 1 / power));
  // A Ritz value's distance from a crowded end falls with the square of the steps.
  const double above_end = std::max(0.0, before.value - now.value) / 3;
  const double end = now.value - above_end;
  const double digits = -std::log10(std::max(tol, rounding_floor<T>));
  const double passes = passes_per_step_and_digit * static_cast<double>(steps) * stretch * digits *
                        (1 + wanted / pairs_that_double_the_passes);
  if (getenv("DBG"))
    fprintf(stderr, "F steps %ld count %.0f power %.2f mstar %.0f passes %.0f ", steps, now.count,
            power, steps * stretch, passes);
  return {ritz.values[0] / A.scale, std::min(ritz.values[0], end) / A.scale,
          (end + above_end / (stretch * stretch)) / A.scale, radius_of(ritz.values) / A.scale,
          passes};
}

#define INSTANTIATE(T) \
  template LowEnd forecast_low_end(const Measured<T>&, Index, double, std::uint64_t, Budget&);
EIGENSCAPE_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace eigenscape::detail
