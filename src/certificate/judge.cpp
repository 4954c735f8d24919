#include "certificate/judge.hpp"

#include "certificate/evidence.hpp"
#include "certificate/probes.hpp"
#include "certificate/single_probes.hpp"
#include "solvers/lanczos/tuning.hpp"

namespace eigenscape::detail {
namespace {

/// Of the failure probability. The start decides whether a run ends on the matrix or on its copy,
/// so each of those takes half of this.
constexpr double share_of_start_block = 0.5;
/// Its ceiling may lie below this many spares, which every block run has.
constexpr Index most_spares_under_a_ceiling = 4;
/// Excluding half the gap, and not just the slack, is what makes the angle bounds useful. Where
/// each product is dear, an eighth takes a quarter fewer.
constexpr double share_of_gap = 0.5;
constexpr double share_of_gap_when_dear = 0.125;
/// A rounded copy's error is added to the bound, and may take this much of the gap.
constexpr double share_of_gap_for_a_copy = 0.25;
/// Probes in single precision hide spares with residuals up to this share of the norm. Larger ones
/// would need a projection at every step.
constexpr double residual_hidden_from_singles = 1e-4;

/// One draw of probes against one set of pairs.
template <class T>
class Examination {
 public:
  /// `seen` is a rank that an earlier draw has found outside the pairs and their spares.
  Examination(Problem<T>& problem, const RitzPairs<T>& pairs, Question question, double seen,
              bool may_round)
      : problem_(problem),
        pairs_(pairs),
        question_(question),
        last_(problem.rank(pairs.values[problem.k - 1])),
        slack_(slack(problem, pairs)),
        next_(std::max(
            seen, pairs.count() > problem.k ? problem.rank(pairs.values[problem.k]) : -infinity)),
        blind_(blind_below(problem.filter, problem.both_ends)),
        is_rounded_(may_round && has_room_for_rounding()),
        B_(is_rounded_ ? *problem.rounded->copy : problem.A, problem.filter) {
    choose_spares(seen);
  }

  [[nodiscard]] bool shows_tie() const { return next_ >= last_ - slack_; }

  /// Returns nothing if the spares turn out to hinder, and `seen` then says what the probes found;
  /// or if a rounded copy has not sufficed.
  std::optional<Judgement<T>> run(RandomColumns draw, double probability, Index last_pass,
                                  double& seen) {
    const Index hidden = problem_.k + std::ssize(spares_);
    const double level = exclusion_level(probability / (problem_.both_ends ? 2 : 1), width(),
                                         problem_.space().size - hidden, is_complex<T>);
    const double excess = pairs_.excess(problem_.k, problem_.accuracy());
    const Index converged = pairs_.converged(problem_.k, problem_.accuracy());
    std::optional<Probes<T>> probes(std::in_place, B_, pairs_.vectors.columns(0, hidden), width(),
                                    draw);
    Budget& budget = *problem_.budget;
    const Index products = width() * problem_.filter.degree;

    Index next_test = 1;
    for (Index steps = 1; steps == 1 ? may_step(products, last_pass) : true; ++steps) {
      probes->step();
      budget.note_step(converged, excess, true);
      const bool is_last = !may_step(products, last_pass);
      if (steps < next_test && !is_last) {
        continue;
      }
      next_test = steps + 1 + steps / 24;
      const Evidence evidence(probes->records(), problem_.filter, problem_.both_ends, spares_,
                              level);
      const Verdict verdict = decide(evidence, is_last);
      if (verdict != Verdict::undecided || is_last) {
        Judgement<T> judgement{verdict, std::max(next_, evidence.estimate()), evidence.bound()};
        probes.reset();
        if (is_rounded_) {
          return in_exact_terms(std::move(judgement), is_last);
        }
        if (verdict == Verdict::saddle) {
          judgement.escapes = escapes(evidence, draw, steps);
        }
        return judgement;
      }
      const double t = threshold(evidence.estimate());
      if (coupling(spares_, t) > std::abs(t - evidence.estimate()) / 2) {
        seen = is_rounded_ ? seen : evidence.estimate();
        return std::nullopt;
      }
    }
    return Judgement<T>{Verdict::undecided, next_};
  }

  /// Nothing unless the operator has probes in single precision, and they settle the question.
  /// `share` is asked for their failure probability.
  template <class Share>
  std::optional<Judgement<T>> run_in_single(RandomColumns& draws, Share share, Index last_pass) {
    const double norm = problem_.accuracy().norm();
    const std::span<const Spare> hidden(
        spares_.begin(), std::ranges::find_if(spares_, [&](const Spare& spare) {
          return spare.residual > residual_hidden_from_singles * norm;
        }));
    const Index count = problem_.k + std::ssize(hidden);
    double t = threshold(-infinity);
    const double beyond = count < pairs_.count() ? problem_.rank(pairs_.values[count]) : -infinity;
    if (problem_.filter.is_active() || t - beyond < rounding_floor<float> * norm ||
        !problem_.budget->has_left(Octets::width)) {
      return std::nullopt;
    }
    OctetsPointer octets = problem_.A.octets(1, pairs_.vectors.columns(0, count));
    if (!octets) {
      return std::nullopt;
    }
    double residual = slack_;
    for (const Spare& spare : hidden) {
      residual = std::hypot(residual, spare.residual);
    }
    SingleProbes probes(std::move(octets), draws.take(1), norm, residual);
    const double level = probes.level(share() / (problem_.both_ends ? 2 : 1));
    const double excess = pairs_.excess(problem_.k, problem_.accuracy());
    const Index converged = pairs_.converged(problem_.k, problem_.accuracy());
    Budget& budget = *problem_.budget;
    if (!may_step(Octets::width, last_pass)) {
      return std::nullopt;
    }
    for (;;) {
      budget.count_pass(Octets::width);
      probes.step();
      budget.note_step(converged, excess, true);
      const Evidence evidence(probes.records(), {}, problem_.both_ends, hidden, level,
                              probes.error());
      if (!may_step(Octets::width, last_pass)) {
        return Judgement<T>{decide(evidence, true), std::max(next_, evidence.estimate()),
                            evidence.bound()};
      }
      // The estimate is dear, and matters only when the probes are about to end.
      if (!evidence.excludes(t) && !evidence.is_hopeless(t)) {
        continue;
      }
      t = threshold(evidence.estimate());
      if (evidence.excludes(t)) {
        const Verdict verdict = decide(evidence, false);
        const bool is_settled = verdict == Verdict::optimal || verdict == Verdict::tie;
        return is_settled
                   ? std::optional(Judgement<T>{verdict, std::max(next_, evidence.estimate()),
                                                evidence.bound_below(t)})
                   : std::nullopt;
      }
      if (evidence.is_hopeless(t)) {
        return std::nullopt;
      }
    }
  }

  /// Two probes need under half as many steps again as four.
  [[nodiscard]] Index width() const {
    const Hints hints = problem_.A.hints();
    return hints.waits_for_arithmetic ? tuning::narrow_width : hints.width;
  }

 private:
  [[nodiscard]] bool may_step(Index products, Index last_pass) const {
    return problem_.budget->passes() < last_pass && problem_.budget->affords(products);
  }

  [[nodiscard]] double copy_error() const {
    return problem_.rounded->error_at(problem_.accuracy().norm());
  }

  [[nodiscard]] bool has_room_for_rounding() const {
    const double gap = std::isfinite(next_) ? last_ - slack_ - next_ : std::abs(last_);
    return problem_.rounded && problem_.rounded->copy && !problem_.filter.is_active() &&
           copy_error() < share_of_gap_for_a_copy * gap;
  }

  /// No eigenvalue of the copy is further from the true one than the copy's error (Weyl).
  [[nodiscard]] std::optional<Judgement<T>> in_exact_terms(Judgement<T> judgement,
                                                           bool is_last) const {
    judgement.bound += copy_error();
    judgement.estimate = std::max(next_, judgement.estimate - copy_error());
    if (judgement.verdict != Verdict::optimal || !(judgement.bound < last_ - slack_)) {
      if (!is_last) {
        return std::nullopt;
      }
      judgement.verdict = Verdict::undecided;
    }
    return judgement;
  }

  /// What the probes must exclude, once they have found a vector of rank `estimate`.
  [[nodiscard]] double threshold(double estimate) const {
    const double next = std::max(next_, estimate);
    const bool is_separated = next < last_ - slack_ && question_ != Question::anything_missed;
    return is_separated ? within_gap(next) : last_ + slack_;
  }

  [[nodiscard]] double within_gap(double next) const {
    const double gap = last_ - std::max(next, blind_);
    const double near = last_ - std::max(share_of_gap_when_dear * gap, 2 * slack_);
    return std::max(last_ - share_of_gap * gap, width() == 1 ? near : -infinity);
  }

  /// Hides as many spares as widen the gap that the probes must resolve. The next Ritz value
  /// stands in for what lies beyond them.
  void choose_spares(double seen) {
    const double t = threshold(seen);
    std::vector<Spare> candidates;
    for (Index i = problem_.k; i < pairs_.count(); ++i) {
      candidates.push_back({problem_.rank(pairs_.values[i]), pairs_.residuals[i]});
      const double beyond = problem_.rank(pairs_.values[std::min(i + 1, pairs_.count() - 1)]);
      if (4 * coupling(candidates, t) <= t - std::max({beyond, seen, blind_})) {
        spares_ = candidates;
      }
    }
  }

  /// The residuals of much larger values widen the slack, but hardly move the last value.
  [[nodiscard]] bool beats_last_pair(double next) const {
    const double lead = next - last_ - problem_.accuracy().floor();
    // Mirrored about the last value, the wanted pairs couple to the lead as spares do.
    std::vector<Spare> mirrored(problem_.k);
    for (Index i = 0; i < problem_.k; ++i) {
      mirrored[i] = {last_ - problem_.rank(pairs_.values[i]), pairs_.residuals[i]};
    }
    return coupling(mirrored, lead) < lead;
  }

  [[nodiscard]] Verdict decide(const Evidence& evidence, bool is_last) const {
    const double next = std::max(next_, evidence.estimate());
    if (next > last_ + slack_ || beats_last_pair(next)) {
      return Verdict::saddle;
    }
    if (question_ == Question::anything_missed) {
      return evidence.excludes(last_ + slack_) ? Verdict::optimal : Verdict::undecided;
    }
    if (next >= last_ - slack_) {
      return evidence.excludes(last_ + slack_) ? Verdict::tie : Verdict::undecided;
    }
    const double t = is_last ? std::max(within_gap(next), last_ - slack_) : within_gap(next);
    return evidence.excludes(t) ? Verdict::optimal : Verdict::undecided;
  }

  /// The Lanczos vectors were not kept, so the run is repeated to sum the Ritz vectors.
  Tall<T> escapes(const Evidence& evidence, RandomColumns draw, Index steps) {
    if (!problem_.budget->affords((steps - 1) * width() * problem_.filter.degree)) {
      return {};
    }
    Matrix<double> weights(width(), steps);
    std::vector<Index> finders;
    for (Index probe = 0; probe < width(); ++probe) {
      const Evidence::End& end = evidence.best_end(probe);
      const std::vector<double> ritz = end.record.top_vector();
      for (Index j = 0; j < std::ssize(ritz); ++j) {
        weights(probe, j) = end.mirrored && j % 2 == 1 ? -ritz[j] : ritz[j];
      }
      finders.push_back(probe);
    }
    std::ranges::stable_sort(finders, std::greater{},
                             [&](Index probe) { return evidence.best_end(probe).estimate(); });

    Tall<T> sums = problem_.space().allocate(width());
    Probes<T> probes(B_, pairs_.vectors.columns(0, problem_.k + std::ssize(spares_)), width(),
                     draw);
    for (Index j = 0; j < steps; ++j) {
      if (j > 0) {
        probes.step();
      }
      problem_.backend().add_scaled(sums, probes.current(),
                                    {&weights(0, j), static_cast<std::size_t>(width())},
                                    std::vector<double>(width(), j > 0 ? 1 : 0));
    }
    Small<T> arrangement = select_columns(identity<Wide<T>>(width()), finders);
    const std::vector<double> lengths = problem_.space().norms(sums);
    for (Index j = 0; j < width(); ++j) {
      arrangement(finders[j], j) = lengths[finders[j]] > 0 ? 1 / lengths[finders[j]] : 0;
    }
    problem_.backend().assign_product(sums, sums, arrangement);
    return sums;
  }

  Problem<T>& problem_;
  const RitzPairs<T>& pairs_;
  Question question_;
  double last_;  ///< The rank of the last wanted value.
  double slack_;
  double next_;  ///< The best rank known beyond it.
  double blind_;
  bool is_rounded_;
  FilteredMap<T> B_;
  std::vector<Spare> spares_;
};

}  // namespace

template <Scalar T>
Judgement<T> Judge<T>::examine(const RitzPairs<T>& pairs, Question question, Index passes) {
  if (problem_.k == problem_.space().size) {
    return judge_against(problem_, pairs, -infinity);
  }
  if (auto judgement = by_start_block(pairs)) {
    return *std::move(judgement);
  }
  const Index last_pass = problem_.budget->passes() + passes;
  double seen = -infinity;
  for (bool is_first = true;; is_first = false) {
    Examination<T> examination(problem_, pairs, question, seen,
                               is_first && question != Question::anything_missed);
    if (question == Question::verdict_or_near_tie && examination.shows_tie()) {
      return {Verdict::tie};
    }
    const auto share = [&] { return next_share(); };
    auto judgement = is_first ? examination.run_in_single(draws_, share, last_pass) : std::nullopt;
    if (!judgement) {
      judgement = examination.run(draws_.take(examination.width()), share(), last_pass, seen);
    }
    if (judgement) {
      judgement->failure_probability = failure_probability_;
      return *std::move(judgement);
    }
  }
}

template <Scalar T>
double Judge<T>::next_share() {
  ++drawn_;
  const bool is_shared = start_block_ && start_block_->has_begun();
  return (is_shared ? 1 - share_of_start_block : 1) * failure_probability_ /
         (drawn_ * (drawn_ + 1.0));
}

template <Scalar T>
Witness<Wide<T>>* Judge<T>::witness() {
  // Single precision leaves the start too few digits, and with a mass it is not Gaussian.
  if (!std::same_as<T, Wide<T>> || problem_.space().mass || !problem_.fingerprint || start_block_ ||
      drawn_ > 0 || problem_.filter.is_active()) {
    return nullptr;
  }
  // The start shapes the answer, from which a user may make the next matrix. That gets another.
  return &start_block_.emplace(
      typename StartBlock<Wide<T>>::Question{problem_.k, problem_.k + most_spares_under_a_ceiling,
                                             problem_.both_ends,
                                             share_of_start_block / 2 * failure_probability_},
      seed_ ^ *problem_.fingerprint);
}

template <Scalar T>
std::optional<Judgement<T>> Judge<T>::by_start_block(const RitzPairs<T>& pairs) const {
  if (!start_block_ || !start_block_->ceiling() || start_block_->ceiling()->count > pairs.count()) {
    return std::nullopt;
  }
  const auto [count, level, beyond] = *start_block_->ceiling();
  const auto rank = [&](Index i) { return problem_.rank(pairs.values[i]); };
  const double last = rank(problem_.k - 1);
  const double margin = slack(problem_, pairs);
  std::vector<Spare> spares;
  double together = margin;
  for (Index i = problem_.k; i < count; ++i) {
    spares.push_back({rank(i), pairs.residuals[i]});
    together = std::hypot(together, pairs.residuals[i]);
  }
  // The pairs stand for all that lies above the ceiling, if they clear it by their residuals.
  const double rest = level + together;
  const auto excludes = [&](double t) { return t - coupling(spares, t) >= rest; };
  const double next = spares.empty() ? beyond : spares[0].rank;
  const bool is_tie = next >= last - margin;
  const double highest = is_tie ? last + margin : last - margin;
  if (!(rest < rank(count - 1)) || !excludes(highest)) {
    return std::nullopt;
  }
  return Judgement<T>{is_tie ? Verdict::tie : Verdict::optimal, next,
                      least_passing(next, highest, excludes), failure_probability_};
}

#define INSTANTIATE(T) template class Judge<T>;
EIGENSCAPE_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace eigenscape::detail
