#include <set>

#include "core/text.hpp"
#include "models/coils/espirit.hpp"
#include "models/coils/picture.hpp"

namespace eigenscape {
namespace detail {
namespace {

/// ESPIRiT's usual settings, for maps without a picture.
constexpr double usual_threshold = 0.02;
constexpr double usual_crop = 0.95;
/// Zeros would predict the held-out samples with an error of 1.
constexpr double useless_error = 0.9;

enum Setting { of_ridge, of_threshold, of_crop, setting_count };
using Choice = std::array<Index, setting_count>;

/// Walks each setting along its grid while the held-out error falls, until none moves.
template <class T>
class Tuning {
 public:
  Tuning(const Scan<T>& scan, const Calibration& calibration, const CoilOptions& model, FitJob& job)
      : scan_(scan),
        calibration_(calibration),
        sets_(model.sets),
        budget_(job.budget()),
        reconstruction_(scan, model.sets, job.options().seed, job.budget()) {
    const auto grid = [](std::optional<double> given, Vector usual) {
      return given ? Vector{*given} : std::move(usual);
    };
    grids_ = {grid(model.ridge, {0.1, 0.03, 0.01, 0.003, 0.001, 3e-4, 1e-4}),
              grid(model.threshold, {usual_threshold, 0.05, 0.1}),
              grid(model.crop, {0.9, usual_crop, 0.98, 0.99})};
  }

  /// Returns the maps that it has chosen. @throws Interruption only before it has any.
  Sensitivities<T> run(CoilMaps<T>& result, Refinement& found) {
    best_ = maps_for(choice_);
    // A higher threshold hides a fold. But where most vectors count, noise looks like one.
    const bool sees_folds = 2 * best_.vectors <= calibration_.pairs.vectors.rows();
    const Index folded = sees_folds ? best_.folded : 0;
    try {
      improves(choice_);
      for (int setting = 0, unmoved = 0; unmoved < setting_count;
           setting = (setting + 1) % setting_count) {
        unmoved = walk(setting, 1) || walk(setting, -1) ? 1 : unmoved + 1;
      }
    } catch (const Interruption&) {
      // The best choice so far stands, and `finish` reports the interruption.
    }
    result.threshold = value(choice_, of_threshold);
    result.crop = value(choice_, of_crop);
    result.ridge = value(choice_, of_ridge);
    result.validation_error = std::isfinite(error_) ? std::optional(error_) : std::nullopt;
    other_ = {};
    result.maps = cropped(best_, scan_.pixels(), result.crop);
    found = reconstruction_.finish(result.maps, value(choice_, of_ridge), picture_);
    result.image.resize(sets_ * scan_.pixels());
    std::ranges::transform(picture_, reinterpret_cast<Real<T>*>(result.image.data()),
                           [&](double x) { return static_cast<Real<T>>(x / scan_.scale); });
    best_.folded = std::max(best_.folded, folded);
    return std::move(best_);
  }

 private:
  [[nodiscard]] double value(const Choice& choice, Setting setting) const {
    return grids_[setting][choice[setting]];
  }

  [[nodiscard]] Index vectors_for(const Choice& choice) const {
    return calibration_.count_above(value(choice, of_threshold));
  }

  Sensitivities<T> maps_for(const Choice& choice) {
    return sensitivities(scan_, calibration_, vectors_for(choice), sets_, budget_);
  }

  /// The outer samples do not show that a ridge also darkens the centre. This adds that, as a share
  /// of all outer frequencies.
  [[nodiscard]] double score(const Choice& choice, double error) const {
    const Index inside = scan_.centre * scan_.centre;
    const auto outside = static_cast<double>(std::ranges::count(scan_.is_sampled, 1) - inside);
    const double outer =
        scan_.outer_squares * static_cast<double>(scan_.pixels() - inside) / outside;
    const double ridge = value(choice, of_ridge);
    return std::hypot(
        error, outer > 0 ? ridge / (1 + ridge) * std::sqrt(scan_.centre_squares / outer) : 0);
  }

  bool improves(const Choice& choice) {
    // A smaller gain is within the error of the trials.
    constexpr double least_gain = 1e-3;
    if (!tried_.emplace(choice).second) {
      return false;
    }
    const bool is_other = vectors_for(choice) != best_.vectors;
    if (is_other && vectors_for(choice) != other_.vectors) {
      other_ = {};
      other_ = maps_for(choice);
    }
    Vector picture = picture_;
    const double error = reconstruction_.validate(
        cropped(is_other ? other_ : best_, scan_.pixels(), value(choice, of_crop)),
        value(choice, of_ridge), picture);
    budget_.note_step(0, error / useless_error, false);
    // While nothing is predicted, noise counts as signal, and only a higher threshold can help.
    const bool is_lost = error_ > useless_error && choice[of_threshold] > choice_[of_threshold];
    if (!(score(choice, error) < (1 - least_gain) * score(choice_, error_)) && !is_lost) {
      return false;
    }
    if (is_other) {
      std::swap(best_, other_);
    }
    choice_ = choice;
    error_ = error;
    picture_ = std::move(picture);
    return true;
  }

  bool walk(int setting, Index way) {
    bool has_moved = false;
    for (Choice next = choice_;; has_moved = true) {
      next[setting] += way;
      if (next[setting] < 0 || next[setting] == std::ssize(grids_[setting]) || !improves(next)) {
        return has_moved;
      }
    }
  }

  const Scan<T>& scan_;
  const Calibration& calibration_;
  Index sets_;
  Budget& budget_;
  Reconstruction<T> reconstruction_;
  std::array<Vector, setting_count> grids_;
  std::set<Choice> tried_;
  Choice choice_{};
  double error_ = infinity;
  Vector picture_;
  Sensitivities<T> best_;
  Sensitivities<T> other_;
};

template <class T>
void judge_maps(const Scan<T>& scan, const Sensitivities<T>& found, const CoilMaps<T>& result,
                FitJob& job, Refinement& ended) {
  // The rim of an object that only touches its own fold has fewer.
  constexpr double notable_share = 0.01;
  // A higher one is the user's or the tuning's choice, and may trim the edge.
  const double lost = share_lost(scan, found, std::min(result.crop, usual_crop));
  constexpr double most_lost = 0.05;
  // No fold covers all of the view.
  constexpr double most_folded = 0.9;
  const double folded = static_cast<double>(found.folded) / static_cast<double>(scan.pixels());
  if (folded > notable_share) {
    job.notice(text(
        std::lround(100 * folded),
        "% of the pixels have a further eigenvalue near 1. If the object folds over, try sets=",
        result.sets + 1, "; if the scan is noisy, a higher threshold"));
  }
  if (scan.is_off_centre) {
    ended.reject("most of the signal lies outside the centre. Check that this is centred k-space");
  } else if (result.validation_error > useless_error) {
    ended.reject(
        "the maps do not predict samples that were held out. Check the data's layout and noise");
  } else if (lost > most_lost) {
    ended.reject(text("the maps are zero in ", std::lround(100 * lost),
                      "% of the object. Choose a smaller size, threshold or crop"));
  } else if (folded > most_folded) {
    ended.reject("noise counts as signal, so the maps mean nothing. Choose a higher threshold");
  }
}

}  // namespace
}  // namespace detail

template <Scalar T>
CoilMaps<T> coil_maps(const KSpace<T>& kspace, const FitOptions& options,
                      const CoilOptions& model) {
  using namespace detail;
  FitJob job(options);
  const Scan<T> scan(kspace, model, job);
  CoilMaps<T> result;
  std::tie(result.sets, result.coils, result.rows, result.cols) =
      std::tuple(model.sets, scan.coils, scan.rows, scan.cols);
  result.size = scan.size;
  result.calibration = scan.centre;
  result.threshold = model.threshold.value_or(usual_threshold);
  result.crop = model.crop.value_or(usual_crop);
  Refinement ended{Ending::stationary, std::nan(""), 0, "spectral"};
  try {
    Calibration calibration = calibrate(scan, scan.size, result.threshold, job);
    Sensitivities<T> found;
    if (options.refine) {
      found = Tuning<T>(scan, calibration, model, job).run(result, ended);
    } else {
      found = sensitivities(scan, calibration, calibration.count_above(result.threshold),
                            model.sets, job.budget());
      result.maps = cropped(found, scan.pixels(), result.crop);
    }
    judge_maps(scan, found, result, job, ended);
    result.values = std::move(found.values);
    result.spectral = std::move(calibration.pairs);
  } catch (const Interruption&) {
    result.values.resize(model.sets * scan.pixels());
    result.maps.resize(result.values.size() * scan.coils);
    result.image.resize(options.refine ? result.values.size() : 0);
  }
  result.report =
      job.conclude(ended, result.validation_error
                              ? text("held-out samples are predicted with a relative error of ",
                                     digits(*result.validation_error, 3))
                              : text("maps from a centre ", scan.centre, " wide"));
  return result;
}

template <Scalar T>
std::vector<T> CoilMaps<T>::predict() const {
  using namespace detail;
  const Index pixels = rows * cols;
  if (image.empty() || std::ssize(image) != sets * pixels || maps.size() != image.size() * coils) {
    refuse("these maps have no picture. Leave refine on.");
  }
  Encoding<T> encoding(coils, rows, cols, sets);
  const auto* parts = reinterpret_cast<const Real<T>*>(image.data());
  std::vector<T> kspace(coils * pixels);
  encoding.through(
      maps, Vector(parts, parts + 2 * image.size()),
      [&](Index coil, T* spectrum) {
        encoding.for_frequencies([&](Index plain, Index centred, std::complex<double> phase) {
          kspace[coil * pixels + centred] = spectrum[plain] * static_cast<T>(phase);
        });
      },
      false);
  return kspace;
}

#define INSTANTIATE(T)         \
  template struct CoilMaps<T>; \
  template CoilMaps<T> coil_maps(const KSpace<T>&, const FitOptions&, const CoilOptions&);
INSTANTIATE(std::complex<float>)
INSTANTIATE(std::complex<double>)

}  // namespace eigenscape
