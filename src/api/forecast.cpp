// The weights of a random start's Ritz values tell how many eigenvalues each stands for. Below the
// lowest, their count is continued as a power of the distance from the end (Weyl's law).
#include "api/forecast.hpp"

#include <bit>

#include "certificate/probes.hpp"
#include "solvers/lanczos/tuning.hpp"
#include "solvers/spectrum.hpp"

namespace eigenscape::detail {
namespace {

constexpr Index first_steps = 6;
/// The power is half a mesh's dimension, and less if it is ill-conditioned.
constexpr double least_power = 0.15;
constexpr double greatest_power = 3;
/// Fitted to the times of meshes, solids, graphs and Hamiltonians: the passes and the sweeps over a
/// vector, for each pair and digit. The exponent would be a half for the passes alone, but long
/// runs make cheaper ones under a filter.
constexpr double passes_per_pair = 0.21;
constexpr double pairs_of_overhead = 33;
constexpr double sweeps_per_pair = 36;
constexpr double exponent_of_crowding = 0.4;
/// A dearer pass waits for the memory, as solves always do.
constexpr double pass_within_cache = 3e6;
constexpr double slowdown_beyond_cache = 1.8;
/// What is left of a stencil's cost, as its rows share their indices and read their neighbours.
constexpr double share_for_stencils = 0.4;

/// How many eigenvalues lie below each Ritz value.
class Counts {
 public:
  Counts(const Eigensystem<double>& ritz, double size, double end) : end_(end) {
    // Without reorthogonalisation, copies of a settled value appear, and share its weight.
    constexpr double copies_within = 1e-7;
    const double width = ritz.values.back() - end;
    std::vector<double> weights;
    for (Index j = 0; j < std::ssize(ritz.values); ++j) {
      if (j == 0 || ritz.values[j] - values_.back() > copies_within * width) {
        values_.push_back(ritz.values[j]);
        weights.push_back(0);
      }
      weights.back() += size * std::pow(ritz.vectors(0, j), 2);
    }
    for (double total = 0; const double weight : weights) {
      total += std::max(1.0, weight);
      below_.push_back(total - std::max(1.0, weight) / 2);
    }
  }

  /// Whether the lowest few Ritz values stand for hardly more than these.
  [[nodiscard]] bool resolves(double count) const {
    const auto next = std::ranges::lower_bound(below_, count / 2);
    return next != below_.end() && *next < count;
  }

  /// The value with this many below it.
  [[nodiscard]] double quantile(double count) const {
    const Index j = std::ranges::lower_bound(below_, count) - below_.begin();
    if (j == std::ssize(below_) || below_.size() < 3) {
      return values_.back();
    }
    if (j > 0) {
      return std::lerp(values_[j - 1], values_[j],
                       std::log(count / below_[j - 1]) / std::log(below_[j] / below_[j - 1]));
    }
    const double power =
        std::log(below_[2] / below_[0]) / std::log((values_[2] - end_) / (values_[0] - end_));
    return std::lerp(
        end_, values_[0],
        std::pow(count / below_[0], 1 / std::clamp(power, least_power, greatest_power)));
  }

 private:
  double end_;
  std::vector<double> values_;
  std::vector<double> below_;
};

/// Of some rows, the share that have the pattern of the one before, moved by a column.
template <class T>
double regular_share(const StoredMatrix<T>& A) {
  constexpr Index samples = 101;
  const auto share = [&]<class Arrays>(const Arrays& X) {
    Index regular = 0;
    if constexpr (requires { X.offsets; }) {
      const auto row = [&](Index i) {
        return X.indices.subspan(X.offsets[i], X.offsets[i + 1] - X.offsets[i]);
      };
      for (Index s = 0; s < samples; ++s) {
        const Index i = (s * s * 7919 + s * (X.rows / samples)) % (X.rows - 1);
        regular +=
            std::ranges::equal(row(i), row(i + 1), [](Index a, Index b) { return a + 1 == b; }) ? 1
                                                                                                : 0;
      }
    }
    return static_cast<double>(regular) / samples;
  };
  return std::visit(share, A.on_host());
}

/// `crowding` is the spectrum's width over that of the wanted values.
template <class T>
void add_costs(LowEnd& end, Passes<T> passes, double sweep, double pairs, double crowding,
               double tol) {
  // Getting under way, and the certificate, take as long as eight digits do.
  const double digits = (8 - std::log10(std::max(tol, rounding_floor<T>))) / 2;
  const double slowdown =
      std::clamp(std::sqrt(passes.cost / pass_within_cache), 1.0, slowdown_beyond_cache);
  const double share =
      std::pow(share_for_stencils, passes.entries ? regular_share(*passes.entries) : 0);
  const double work = passes_per_pair * (pairs + pairs_of_overhead) * slowdown * passes.cost +
                      sweeps_per_pair * pairs * sweep;
  end.cost = digits * share * work * std::pow(std::max(1.0, crowding), exponent_of_crowding);
  end.pace = share * slowdown;
}

}  // namespace

template <Scalar T>
LowEnd forecast_low_end(const Measured<T>& A, Passes<T> passes, Index k, double tol,
                        std::uint64_t seed, Budget& budget) {
  const WorkingMap<T> working(A.map, A.scale, budget);
  const auto size = static_cast<double>(working.domain().size);
  const auto in_block = static_cast<double>(k + tuning::usual_width);
  const Tall<T> nothing = working.domain().allocate(0);
  Probes<T> probe(working, nothing, 1, sample_columns(seed));
  double before = 0;
  for (Index steps = 1;; ++steps) {
    probe.step();
    if (steps % (first_steps / 2) != 0 ||
        !std::has_single_bit<std::size_t>(steps / (first_steps / 2))) {
      continue;
    }
    const Eigensystem<double> ritz = eigensystem(probe.records()[0].matrix());
    const double seen = ritz.values[0];
    // A Ritz value's distance from a crowded end falls with the square of the steps.
    const double end = seen - std::max(0.0, std::exchange(before, seen) - seen) / 3;
    const Counts counts(ritz, size, end);
    if (steps == forecast_steps || (steps >= first_steps && counts.resolves(in_block))) {
      const double norm = radius_of(ritz.values);
      const double crowding =
          (ritz.values.back() - end) / std::max(counts.quantile(in_block) - end, epsilon<T> * norm);
      const auto pairs = static_cast<double>(k);
      LowEnd found{seen / A.scale, end / A.scale, counts.quantile(pairs) / A.scale, norm / A.scale};
      add_costs(found, passes, size / A.map->backend().cost_model().over_host, pairs, crowding,
                tol);
      return found;
    }
  }
}

#define INSTANTIATE(T)                                                                          \
  template LowEnd forecast_low_end(const Measured<T>&, Passes<T>, Index, double, std::uint64_t, \
                                   Budget&);
EIGENSCAPE_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace eigenscape::detail
