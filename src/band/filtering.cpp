// Lanczos on a window of the operator, without restarts (Fang and Saad 2012). Probes show that the
// window covers the spectrum, and that no value of it as large as those of the band is left.
#include "band/methods.hpp"
#include "band/window.hpp"
#include "certificate/bounds.hpp"
#include "certificate/evidence.hpp"
#include "certificate/probes.hpp"
#include "core/text.hpp"
#include "eigenscape/runtime.hpp"
#include "solvers/lanczos/forecast.hpp"
#include "solvers/orthonormalise.hpp"
#include "solvers/spectrum.hpp"
#include "transforms/mass.hpp"

namespace eigenscape::detail {
namespace {

/// They bound the spectrum within about a per cent.
constexpr Index bounding_steps = 60;
/// The band is widened by this share, so that its ends have known neighbours.
constexpr double band_margin = 0.01;
/// In shares of the window's least value on the band: the pairs that are kept end in a gap between
/// the first two, and a probe that passes the third has found a missed one.
constexpr double lowest_cut = 0.8;
constexpr double highest_cut = 0.9;
constexpr double missed_from = 0.95;
/// The basis for each value that the window's trace foretells, and beyond those.
constexpr double basis_per_value = 4;
constexpr Index least_extra_basis = 64;
constexpr Index trace_probes = 4;
/// A value that is absent after so many steps is left to the probes.
constexpr Index least_steps = 8;
/// Of the operator's residual, the share that the window's may cause.
constexpr double residual_share = 0.02;
constexpr Index widest_filtered = 64;

template <class T>
class Filtering {
 public:
  Filtering(const Pencil<T>& pencil, const Request<T>& request)
      : pencil_(pencil),
        request_(request),
        budget_(pencil.budget()),
        space_(pencil.space()),
        B_(forward_transform(pencil)->unranked()),
        A_(B_.map, B_.scale, budget_),
        locked_(space_.allocate(0)) {}

  void run(Band asked, BandPairs<T>& found) {
    bound_spectrum();
    const double to_working = B_.scale / pencil_.unit();
    const Band band{asked.low * to_working, asked.high * to_working};
    const double lowest = centre_ - radius_;
    const double highest = centre_ + radius_;
    const double margin =
        band_margin * std::max(0.0, std::min(band.high, highest) - std::max(band.low, lowest)) +
        std::sqrt(epsilon<T>) * norm() * band_margin;
    const Band hull{band.low - margin, band.high + margin};
    found.below = hull.low <= lowest ? -infinity : hull.low / B_.scale;
    found.above = hull.high >= highest ? infinity : hull.high / B_.scale;
    found.failure_probability = request_.failure_probability;
    if (hull.high >= lowest && hull.low <= highest) {
      const auto within = [&](double end) {
        return std::clamp((end - centre_) / radius_, -1.0, 1.0);
      };
      const Window window({within(hull.low), within(hull.high)});
      found.remark = text(", with a filter of degree ", window.degree());
      floor_ =
          std::max(floor_in_roundoffs, static_cast<double>(window.degree())) * epsilon<T> * norm();
      search(window, std::max({0.0, band.low, -band.high}));
      extract(band, hull, found);
    }
    found.is_proven = !pencil_.lacks_root();
  }

 private:
  [[nodiscard]] double norm() const { return std::abs(centre_) + radius_; }
  [[nodiscard]] Index probes() const { return std::min(A_.hints().width, tuning::usual_width); }

  /// The next of the shares 1/2, 1/6, 1/12, … of the failure probability, as a level for
  /// `Evidence`.
  double next_level(double ends) {
    ++drawn_;
    return exclusion_level(request_.failure_probability / (ends * drawn_ * (drawn_ + 1)), probes(),
                           space_.size - locked_.cols, is_complex<T>);
  }

  void afford(Index products) const {
    if (!budget_.affords(products)) {
      throw Interruption();
    }
  }

  void bound_spectrum() {
    afford(extent_steps + bounding_steps * probes());
    const Extent extent = extent_of(few_steps<T>(A_, extent_steps, random_));
    centre_ = (extent.lowest + extent.highest) / 2;
    const AffineMap<T> centred(1, MapPointer<T>(MapPointer<T>(), &A_), -centre_);
    Probes<T> run(centred, locked_, probes(), draws_.take(probes()));
    for (Index step = 0; step < bounding_steps; ++step) {
      run.step();
    }
    const double bound = Evidence(run.records(), {}, true, {}, next_level(2)).bound();
    radius_ = bound + std::sqrt(epsilon<T>) * std::max(std::abs(centre_) + bound, epsilon<T>);
  }

  /// About how many values the window has that are kept.
  Index foretell(const LinearMap<T>& P, const Window& window) {
    afford(trace_probes * window.degree());
    const Tall<T> X = space_.allocate(trace_probes);
    space_.fill_random(X, random_);
    const Small<T> sums = space_.inner(X, P.apply_to(X));
    const Small<T> squares = space_.inner(X, X);
    double trace = 0;
    for (Index j = 0; j < trace_probes; ++j) {
      trace += std::real(sums(j, j) / squares(j, j)) / trace_probes;
    }
    return std::lround(std::max(0.0, trace) * static_cast<double>(space_.size));
  }

  /// Locks every vector whose value in the window is as large as those of the band.
  void search(const Window& window, double least_size) {
    const MapPointer<T> P = window.of<T>(A_, centre_, radius_);
    const Index expected = foretell(*P, window);
    if (!request_.max_products) {
      budget_.reserve(default_budget(space_.size, 0) +
                      window.degree() * default_budget(0, expected) / 16);
    }
    // A looser tolerance would leave it open which values lie in the band.
    const double tol = std::min(request_.demand().tol, tolerance_of<T>({}));
    const double allowed = std::max(residual_share * tol * least_size / norm(), epsilon<T>);
    // A block sees only as many copies of a value as it has vectors.
    for (Index width = probes(), count = expected;;
         count = width = std::min(2 * width, widest_filtered)) {
      const double residual = converge(*P, window, {width, count, allowed});
      if (locked_.cols == space_.size || excludes(*P, window, window.least() - residual)) {
        return;
      }
    }
  }

  struct Goal {
    Index width;
    Index expected;
    double allowed;  ///< Of each residual.
  };

  /// The top Ritz pairs, down to a gap.
  static std::vector<Index> above_cut(const RitzSystem<T>& ritz, double least) {
    const auto size = std::ssize(ritz.values);
    const auto value = [&](Index place) {
      return place < size ? ritz.values[size - 1 - place] : 0;
    };
    Index count = 0;
    while (value(count) > highest_cut * least) {
      ++count;
    }
    const auto gap = [&](Index at) {
      return (at > 0 ? std::min(value(at - 1), highest_cut * least) : highest_cut * least) -
             std::max(value(at), lowest_cut * least);
    };
    for (Index at = count + 1; value(at - 1) > lowest_cut * least; ++at) {
      count = gap(at) > gap(count) ? at : count;
    }
    std::vector<Index> chosen(count);
    std::iota(chosen.begin(), chosen.end(), size - count);
    return chosen;
  }

  Tall<T> workspace_for(Index columns, Index expected) const {
    require_memory(
        2.0 * static_cast<double>(space_.local_rows * columns) * sizeof(T),
        text("the band holds about ", expected, " eigenvalues, and finding their vectors"),
        "Ask for a narrower band at a time.");
    return space_.allocate(columns);
  }

  /// One run beside the locked vectors. Returns the norm of the residuals of those that it adds.
  double converge(const LinearMap<T>& P, const Window& window, Goal goal) {
    const Index known = locked_.cols;
    const Index room = space_.size - known;
    Index capacity =
        std::lround(basis_per_value * static_cast<double>(goal.expected)) + least_extra_basis;
    if (capacity + goal.width > room) {
      return take_all();
    }
    Tall<T> workspace = workspace_for(known + capacity + goal.width, known + goal.expected);
    space_.backend->copy(workspace.columns(0, known), locked_);
    Krylov<T> krylov(space_, workspace, known, goal.width, capacity, random_);
    krylov.start({});
    Forecast forecast(std::max(least_steps, goal.expected / goal.width));
    for (Index converged = 0;; budget_.note_step(known + converged, excess_, false)) {
      if (krylov.is_full()) {
        if ((capacity += capacity / 2) + goal.width > room) {
          return take_all();
        }
        const Tall<T> larger = workspace_for(known + capacity + goal.width, known + converged);
        space_.backend->copy(larger.columns(0, workspace.cols), workspace);
        krylov.move_to(workspace = larger, capacity);
      }
      afford(goal.width * window.degree());
      krylov.expand(P);
      if (forecast.count_step(); !forecast.is_test_due()) {
        continue;
      }
      const RitzSystem<T> ritz = krylov.ritz_values();
      const std::vector<Index> chosen = above_cut(ritz, window.least());
      converged = 0;
      excess_ = 0;
      for (const Index i : chosen) {
        converged += ritz.residuals[i] <= goal.allowed ? 1 : 0;
        excess_ = std::max(excess_, ritz.residuals[i] / goal.allowed);
      }
      if (excess_ <= 1) {
        if (!chosen.empty()) {
          krylov.shrink(krylov.ritz_system(), chosen);
          locked_ = space_.copy_of(workspace.columns(0, known + converged));
        }
        return std::sqrt(static_cast<double>(locked_.cols)) * (goal.allowed + floor_ / norm());
      }
      forecast.note_test(excess_, 1);
    }
  }

  /// Where a basis would fill the space, the space itself serves.
  double take_all() {
    RandomColumns draws = random_.take(space_.size);
    locked_ = workspace_for(space_.size, space_.size);
    space_.fill_identity(locked_, 0);
    if (space_.mass) {
      make_orthonormal<T>(space_, locked_, draws);
    }
    return 0;
  }

  bool excludes(const LinearMap<T>& P, const Window& window, double level) {
    const double evidence_needed = next_level(1);
    Probes<T> run(P, locked_, probes(), draws_.take(probes()));
    for (;;) {
      afford(probes() * window.degree());
      run.step();
      budget_.note_step(locked_.cols, excess_, true);
      const Evidence evidence(run.records(), {}, false, {}, evidence_needed);
      if (evidence.excludes(level) || evidence.estimate() > missed_from * window.least()) {
        return evidence.excludes(level);
      }
    }
  }

  /// The window mixes the values on its two flanks, and the operator itself parts them again.
  void extract(Band band, Band hull, BandPairs<T>& found) {
    const Index count = locked_.cols;
    if (count == 0) {
      return;
    }
    const Tall<T> R = space_.allocate(count);
    for_each_chunk({0, count}, widest_group, [&](Range part) {
      afford(part.size());
      A_.apply(locked_.columns(part.first, part.size()), R.columns(part.first, part.size()));
    });
    const auto projected = space_.eigensystem_of(hermitian_part(space_.inner(locked_, R)));
    const std::vector<double>& values = projected.values;
    space_.backend->assign_product(locked_, locked_, projected.vectors);
    space_.backend->assign_product(R, R, projected.vectors);
    space_.backend->add_scaled(R, locked_, values, std::vector<double>(count, -1));
    const std::vector<double> residuals = space_.norms(R);
    const double together =
        std::sqrt(std::inner_product(residuals.begin(), residuals.end(), residuals.begin(), 0.0));
    const double floor = std::max(rounding_floor<T> * norm(), B_.noise);
    Index first = 0;
    for (Index i = 0; i < count; ++i) {
      const double gap = std::max(0.0, std::min(values[i] - hull.low, hull.high - values[i]));
      const double error = value_error(together, gap) + floor;
      if (values[i] < band.low - error) {
        first = i + 1;
        found.below = std::max(found.below, (values[i] + (gap > 0 ? error : -infinity)) / B_.scale);
      } else if (values[i] > band.high + error) {
        found.above = std::min(found.above, (values[i] - (gap > 0 ? error : -infinity)) / B_.scale);
      } else {
        const double allowed =
            std::max({request_.demand().tol * std::abs(values[i]), floor, floor_});
        found.modes.push_back({.value = values[i] / B_.scale,
                               .error = error / B_.scale,
                               .spread = (residuals[i] + floor) / B_.scale,
                               .passes = residuals[i] <= allowed});
      }
    }
    found.vectors = pencil_.from_working(locked_.columns(first, std::ssize(found.modes)));
  }

  const Pencil<T>& pencil_;
  const Request<T>& request_;
  Budget& budget_;
  const Space<T>& space_;
  Measured<T> B_;
  WorkingMap<T> A_;
  Tall<T> locked_;
  RandomColumns random_{request_.seed, Stream::solver};
  RandomColumns draws_{request_.seed, Stream::certificate, Distribution::gaussian};
  double drawn_ = 0;
  double centre_ = 0;  ///< Of an interval that holds the spectrum.
  double radius_ = 0;
  double floor_ = 0;  ///< A long recurrence rounds more than one product does.
  double excess_ = infinity;
};

}  // namespace

template <Scalar T>
BandPairs<T> band_by_filter(const Pencil<T>& pencil, const Request<T>& request, Band band) {
  BandPairs<T> found{.method = "filter"};
  try {
    Filtering<T>(pencil, request).run(band, found);
  } catch (const Interruption&) {  // NOLINT(bugprone-empty-catch): the budget has the status.
  }
  return found;
}

#define INSTANTIATE(T) \
  template BandPairs<T> band_by_filter(const Pencil<T>&, const Request<T>&, Band);
EIGENSCAPE_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace eigenscape::detail
