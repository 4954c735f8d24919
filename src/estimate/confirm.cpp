#include "estimate/confirm.hpp"

#include "backend/host.hpp"
#include "core/text.hpp"
#include "estimate/solution_bar.hpp"
#include "estimate/uniqueness.hpp"

namespace eigenscape::detail {
namespace {

/// Answers closer than this, relatively, are the same even without noise.
constexpr double same_answer = 1e-2;
/// A misfit that falls by this factor belongs to another minimum, however near.
constexpr double clear_gain = 0.95;
/// Up to this size, the tests of a noisy fit are quick.
constexpr double few_unknowns = 2000;
/// The columns that a lift adds.
constexpr Index most_added = 2;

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

/// Descends with further columns, where most spurious minima are saddles, and then drops them one
/// by one. Returns the misfit at the highest rank.
template <class T, class Datum>
double lift(Matrix<T>& X, const FactorModel<T, Datum>& model, RandomColumns& random) {
  constexpr double added_length = 0.3;
  const Index rank = X.cols();
  const Index added =
      std::min(most_added, std::min(model.stacking.rows, model.stacking.cols) - rank);
  Matrix<T> Y(X.rows(), rank + added);
  set_submatrix(Y, 0, 0, X);
  for (Index j = rank; j < Y.cols(); ++j) {
    const Matrix<T> column = perturbed(submatrix(X, 0, 0, X.rows(), 1), 0, random);
    cpu_backend<T>()->add_scaled(Y.view().columns(j, 1), column, std::vector{added_length},
                                 std::vector{0.0});
  }
  double lowest = infinity;
  while (Y.cols() > rank) {
    lowest = std::min(lowest, model.roughly(Y).misfit);
    Y = submatrix(orthogonalised(Y, model.stacking), 0, 0, Y.rows(), Y.cols() - 1);
  }
  X = std::move(Y);
  return lowest;
}

/// Basin hopping. The minimum near the truth draws back lifts and distant starts, and spurious ones
/// seldom do. Scarce data must confirm it three times. A benign fit needs no lift.
template <class T, class Datum>
void hop(Refinement& best, Matrix<T>& X, const FactorModel<T, Datum>& model, bool is_benign,
         std::uint64_t seed) {
  constexpr int most_restarts = 8;
  constexpr int most_lifts = 8;
  constexpr double cosine = 0.5;  // Out of a spurious basin, but not out of the true one.
  const bool is_scarce = model.is_scarce(X.cols());
  const int needed = is_scarce ? 3 : 1;
  // Ample data leave no spurious minimum nearby, but heavy noise roughens the true one.
  const double widest = is_scarce ? 0.3 : 0.6;
  // Further columns take no more than their share out of noise.
  const double share_left = 1 - model.unknowns(X.cols() + most_added) / model.numbers;
  const double least_lifted = model.is_rank_known && !is_scarce ? std::sqrt(share_left) / 2 : 0;
  RandomColumns random{seed, Stream::refinement};
  bool has_stood_a_lift = is_benign;
  int lifts = 0;
  int restarts = 0;
  int returns = 0;
  while (is_in_doubt<T>(best) && (returns < needed || !has_stood_a_lift)) {
    // With scarce data, lifts and restarts take turns.
    const bool is_lift = !has_stood_a_lift && (!is_scarce || lifts <= restarts);
    if (is_lift && lifts == most_lifts) {
      best.reject(
          "what is left is not noise, so this is a wrong minimum or the wrong model. Supply a "
          "start, or check the model");
      return;
    }
    if (!is_lift && restarts + needed - returns > most_restarts) {
      best.reject(
          "other starts end at other answers, so this is no recovery. Supply more data, or check "
          "the model");
      return;
    }
    ++(is_lift ? lifts : restarts);
    Matrix<T> Y = is_lift ? X : perturbed(X, cosine, random);
    const double lifted = is_lift ? lift(Y, model, random) : 0;
    Refinement other = is_lift ? model.settle(Y) : model.restart(Y);
    best.iterations = other.iterations += best.iterations;
    if (other.ending == Ending::interrupted) {
      best.ending = other.ending;
      return;
    }
    const double distance = relative_distance(X, Y, model.stacking);
    const bool is_same = distance <= std::min(widest, 3 * best.misfit) + same_answer;
    const bool is_lower = other.misfit < best.misfit;
    if (is_lower && (!is_same || other.misfit < clear_gain * best.misfit)) {
      returns = 0;
      has_stood_a_lift = false;
    } else if (is_lift) {
      has_stood_a_lift = lifted >= least_lifted * best.misfit;
    } else if (is_same) {
      ++returns;
    }
    if (is_lower && !(is_same && other.ending == Ending::slow)) {
      other.method = best.method;
      best = std::move(other);
      X = std::move(Y);
    }
    best.spread = is_same ? distance : best.spread;
  }
}

/// Near the threshold of recovery, wrong minima draw starts back too.
template <class T, class Datum>
void test_for_scarcity(Refinement& found, Index rank, const FactorModel<T, Datum>& model) {
  // No wrong minimum leaves less for each spare measurement.
  constexpr double faint_noise = 3e-4;
  const double plenty = model.numbers / model.unknowns(rank);
  if (is_in_doubt<T>(found) && plenty < model.fewest_to_confirm &&
      found.misfit > faint_noise * std::sqrt(1 - 1 / plenty)) {
    found.reject(too_few_to_confirm(plenty));
  }
}

/// Missing data keep their places.
template <class Datum>
void shuffle_data(std::span<Datum> data, const RandomColumn& draws) {
  for (Index i = 1; i < std::ssize(data); ++i) {
    const double place = std::abs(draws.at<double>(i)) * static_cast<double>(i + 1);
    if (Datum& other = data[std::min(i, static_cast<Index>(place))];
        is_finite(other) && is_finite(data[i])) {
      std::swap(data[i], other);
    }
  }
}

/// A permutation test of a stationary fit X.
template <class T, class Datum>
void test_against_chance(Refinement& found, const Matrix<T>& X, const FactorModel<T, Datum>& model,
                         std::uint64_t seed) {
  const std::span<Datum> data = model.data;
  const double spare = model.numbers - model.unknowns(X.cols());
  // Chance never comes this close to data that mostly are to spare.
  const bool is_clear = found.misfit < 0.1 && spare > 0.75 * static_cast<double>(data.size());
  if (found.ending != Ending::stationary || found.is_exact<T>() || is_clear) {
    return;
  }
  constexpr int most_shuffles = 4;
  // The end of a descent gains far less than this factor.
  constexpr double out_of_reach = 1.5;
  // Two chance fits differ by a share of about 0.7/√spare.
  const double margin = found.misfit * 2.5 / std::sqrt(std::max(spare, 1.0));
  const std::vector<Datum> kept(data.begin(), data.end());
  for (int shuffle = 1; shuffle <= most_shuffles; ++shuffle) {
    shuffle_data(data, {{seed, Stream::refinement}, -shuffle});
    Matrix<T> start = X;
    Refinement shuffled = model.roughly(start);
    if (shuffled.misfit < out_of_reach * found.misfit || model.is_scarce(X.cols())) {
      found.iterations += shuffled.iterations;
      shuffled = model.descend(start = X);
    }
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

template <class T, class Datum>
Refinement first_fit(Matrix<T>& X, const FactorModel<T, Datum>& model) {
  if (model.may_start_exact) {
    Matrix<T> near = X;
    if (Refinement local = model.settle(near); local.misfit <= exact_misfit<T>) {
      X = std::move(near);
      return local;
    }
  }
  return model.descend(X);
}

}  // namespace

std::string too_few_to_confirm(double plenty) {
  return text(
      "with only ", digits(plenty, 2),
      " measurements for each unknown, noise cannot be told from a wrong minimum. Supply more");
}

template <Scalar T, Scalar Datum>
Refinement refine_and_confirm(Matrix<T>& X, const FactorModel<T, Datum>& model,
                              const FitOptions& options, Budget& budget) {
  Refinement found = first_fit(X, model);
  const bool is_benign = is_in_doubt<T>(found) && !model.is_scarce(X.cols()) &&
                         budget.affords(X.cols()) && is_stiff(*model.tangent(X), options, budget);
  hop(found, X, model, is_benign, options.seed);
  test_against_chance(found, X, model, options.seed);
  test_for_scarcity(found, X.cols(), model);
  if (model.polish && found.ending == Ending::stationary) {
    const Refinement last = model.polish(X);
    found.ending = last.ending;
    found.misfit = last.misfit;
    found.iterations += last.iterations;
  }
  const double unknowns = model.unknowns(X.cols());
  const bool is_exact = found.is_exact<T>();
  found.is_tested = is_exact ? options.certify || unknowns <= many_unknowns
                             : options.certify && is_in_doubt<T>(found) && unknowns <= few_unknowns;
  found.is_determined = false;
  if (found.is_tested && budget.affords(2 * X.cols())) {
    const std::unique_ptr<Tangent> tangent = model.tangent(X);
    const Rigidity::Verdict verdict = test_uniqueness(*tangent, options, budget).verdict;
    found.is_determined = verdict == Rigidity::unique && model.is_determined;
    if (verdict != Rigidity::unique) {
      found.reject(verdict == Rigidity::flexible
                       ? "answers nearby fit as well. Supply more measurements, or a lower rank"
                       : "a quite different answer may fit as well. Supply other measurements");
    } else if (!is_exact && !is_benign && solution_bound(*tangent, {}, options.seed, budget) > 1) {
      found.reject("the noise leaves the answer open. Supply more measurements");
    }
  }
  if (budget.has_ended()) {
    found.ending = Ending::interrupted;
  }
  return found;
}

#define INSTANTIATE(T, Datum)                                                      \
  template Refinement refine_and_confirm(Matrix<T>&, const FactorModel<T, Datum>&, \
                                         const FitOptions&, Budget&);
EIGENSCAPE_FOR_EACH_MODEL(INSTANTIATE)

}  // namespace eigenscape::detail
