#include "estimate/confirm.hpp"

#include "backend/host.hpp"

namespace eigenscape::detail {
namespace {

/// Answers closer than this, relatively, are the same even without noise.
constexpr double same_answer = 1e-2;

/// Each column turned in a random direction, by the angle of this cosine.
template <class T>
Matrix<T> perturbed(const Matrix<T>& X, double cosine, RandomColumns& random) {
  const Space<T> space = cpu_space<T>(X.rows());
  Matrix<T> Y(X.rows(), X.cols());
  space.fill_random(Y.view(), random);
  std::vector<double> gains = space.norms(X);
  const std::vector<double> noise = space.norms(Y);
  for (Index j = 0; j < X.cols(); ++j) {
    gains[j] *= std::sqrt(1 - cosine * cosine) / noise[j];
  }
  space.backend->add_scaled(Y.view(), X, std::vector<double>(X.cols(), cosine), gains);
  return Y;
}

template <class T>
bool is_in_doubt(const Refinement& found) {
  return found.ending == Ending::stationary && found.misfit > exact_misfit<T>;
}

/// Basin hopping: the minimum near the truth draws distant starts back, and spurious ones seldom
/// do. Scarce data must confirm it three times.
template <class T, class Datum>
Refinement descend_with_restarts(Matrix<T>& X, const FactorModel<T, Datum>& model,
                                 std::uint64_t seed) {
  constexpr int most_restarts = 8;
  constexpr double cosine = 0.5;  // Out of a spurious basin, but not out of the true one.
  const bool is_scarce = model.numbers / model.unknowns < ample_data;
  const int needed = is_scarce ? 3 : 1;
  // Ample data leave no spurious minimum nearby, but heavy noise roughens the true one.
  const double widest = is_scarce ? 0.3 : 0.6;
  RandomColumns random{seed, Stream::refinement};
  Refinement best = model.descend(X);
  for (int restart = 0, returns = 0; is_in_doubt<T>(best) && returns < needed; ++restart) {
    if (needed - returns > most_restarts - restart) {
      best.reject(
          "other starts end at other answers, so this is no recovery. Supply more data, or check "
          "the model");
      break;
    }
    Matrix<T> Y = perturbed(X, cosine, random);
    Refinement other = model.descend(Y);
    best.iterations = other.iterations += best.iterations;
    if (other.ending == Ending::interrupted) {
      best.ending = other.ending;
      break;
    }
    const double distance = relative_distance(X, Y, model.stacking);
    const bool is_same = distance <= std::min(widest, 3 * best.misfit) + same_answer;
    const bool is_lower = other.misfit < best.misfit;
    returns = is_same ? returns + 1 : is_lower ? 0 : returns;
    if (is_lower && !(is_same && other.ending == Ending::slow)) {
      best = std::move(other);
      X = std::move(Y);
    }
    best.spread = is_same ? distance : best.spread;
  }
  return best;
}

/// A permutation test of a stationary fit X.
template <class T, class Datum>
void test_against_chance(Refinement& found, const Matrix<T>& X, const FactorModel<T, Datum>& model,
                         std::uint64_t seed) {
  const std::span<Datum> data = model.data;
  const double spare = model.numbers - model.unknowns;
  // Chance never comes this close to data that mostly are to spare.
  const bool is_clear = found.misfit < 0.1 && spare > 0.75 * static_cast<double>(data.size());
  if (found.ending != Ending::stationary || found.is_exact<T>() || is_clear) {
    return;
  }
  constexpr int most_shuffles = 4;
  // Two chance fits differ by a share of about 0.7/√spare.
  const double margin = found.misfit * 2.5 / std::sqrt(std::max(spare, 1.0));
  const std::vector<Datum> kept(data.begin(), data.end());
  for (int shuffle = 1; shuffle <= most_shuffles; ++shuffle) {
    const RandomColumn draws({seed, Stream::refinement}, -shuffle);
    for (Index i = 1; i < std::ssize(data); ++i) {
      const double place = std::abs(draws.at<double>(i)) * static_cast<double>(i + 1);
      std::swap(data[i], data[std::min(i, static_cast<Index>(place))]);
    }
    Matrix<T> start = X;
    const Refinement shuffled = model.descend(start);
    std::ranges::copy(kept, data.begin());
    found.iterations += shuffled.iterations;
    const double lead = shuffled.misfit - found.misfit;
    if (shuffled.ending == Ending::interrupted) {
      found.ending = shuffled.ending;
    } else if (lead < margin) {
      found.reject(
          "shuffled measurements are fitted as well. Supply more, and check that their order "
          "matches the design");
    }
    // One descent may stop at a poor minimum, so only a wide lead settles it early.
    if (found.ending != Ending::stationary || lead > 3 * margin) {
      return;
    }
  }
}

/// An exact fit X is not determined if a descent from a random start ends at another one.
template <class T, class Datum>
void test_uniqueness(Refinement& found, const Matrix<T>& X, const FactorModel<T, Datum>& model,
                     std::uint64_t seed) {
  RandomColumns random{seed, Stream::refinement};
  Matrix<T> Y = perturbed(X, 0, random);
  const Refinement other = model.descend(Y);
  found.iterations += other.iterations;
  if (other.ending == Ending::interrupted) {
    found.ending = other.ending;
  } else if (other.is_exact<T>() && relative_distance(X, Y, model.stacking) > same_answer) {
    found.is_determined = false;
  }
}

template <class T, class Datum>
Refinement best_fit(Matrix<T>& X, const FactorModel<T, Datum>& model, std::uint64_t seed) {
  if (model.shortcut) {
    Matrix<T> near = X;
    if (Refinement local = model.shortcut(near); local.misfit <= exact_misfit<T>) {
      X = std::move(near);
      return local;
    }
  }
  Refinement found = descend_with_restarts(X, model, seed);
  test_against_chance(found, X, model, seed);
  if (model.polish && found.ending == Ending::stationary) {
    const Refinement last = model.polish(X);
    found.ending = last.ending;
    found.misfit = last.misfit;
    found.iterations += last.iterations;
  }
  return found;
}

}  // namespace

template <Scalar T, Scalar Datum>
Refinement refine_and_confirm(Matrix<T>& X, const FactorModel<T, Datum>& model,
                              const FitOptions& options) {
  Refinement found = best_fit(X, model, options.seed);
  found.is_determined = model.is_determined;
  if (options.certify && found.is_determined && found.is_exact<T>()) {
    test_uniqueness(found, X, model, options.seed);
  }
  return found;
}

#define INSTANTIATE(T, Datum)                                                      \
  template Refinement refine_and_confirm(Matrix<T>&, const FactorModel<T, Datum>&, \
                                         const FitOptions&);
INSTANTIATE(float, float)
INSTANTIATE(double, double)
INSTANTIATE(std::complex<float>, float)
INSTANTIATE(std::complex<double>, double)
INSTANTIATE(std::complex<float>, std::complex<float>)
INSTANTIATE(std::complex<double>, std::complex<double>)

}  // namespace eigenscape::detail
