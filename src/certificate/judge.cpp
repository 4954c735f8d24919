#include "certificate/judge.hpp"

#include "certificate/evidence.hpp"
#include "certificate/probes.hpp"

namespace eigenscape::detail {
namespace {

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
    const auto may_step = [&] {
      return budget.passes() < last_pass && budget.affords(width() * problem_.filter.degree);
    };

    Index next_test = 1;
    for (Index steps = 1; steps == 1 ? may_step() : true; ++steps) {
      probes->step();
      budget.note_step(converged, excess, true);
      const bool is_last = !may_step();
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

  [[nodiscard]] Index width() const { return problem_.A.hints().width; }

 private:
  [[nodiscard]] bool has_room_for_rounding() const {
    return problem_.rounded && problem_.rounded->copy && !problem_.filter.is_active() &&
           std::isfinite(next_) && 1000 * problem_.rounded->error_bound < last_ - slack_ - next_;
  }

  /// No eigenvalue of the copy is further from the true one than the copy's error (Weyl).
  [[nodiscard]] std::optional<Judgement<T>> in_exact_terms(Judgement<T> judgement,
                                                           bool is_last) const {
    judgement.bound += problem_.rounded->error_bound;
    judgement.estimate = std::max(next_, judgement.estimate - problem_.rounded->error_bound);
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
    return is_separated ? (std::max(next, blind_) + last_) / 2 : last_ + slack_;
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
      const bool suffices = question_ == Question::verdict_or_near_tie;
      return suffices || evidence.excludes(last_ + slack_) ? Verdict::tie : Verdict::undecided;
    }
    // Excluding half the gap, and not just the slack, is what makes the angle bounds useful.
    const double midpoint = (std::max(next, blind_) + last_) / 2;
    const double t = is_last ? std::max(midpoint, last_ - slack_) : midpoint;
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
                             [&](Index probe) { return evidence.best_end(probe).estimate; });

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
  const Index last_pass = problem_.budget->passes() + passes;
  double seen = -infinity;
  for (bool may_round = question != Question::anything_missed;; may_round = false) {
    Examination<T> examination(problem_, pairs, question, seen, may_round);
    if (question == Question::verdict_or_near_tie && examination.shows_tie()) {
      return {Verdict::tie};
    }
    // The shares 1/2, 1/6, 1/12, … of the failure probability sum to one.
    ++drawn_;
    const double share = failure_probability_ / (drawn_ * (drawn_ + 1.0));
    if (auto judgement =
            examination.run(draws_.take(examination.width()), share, last_pass, seen)) {
      judgement->failure_probability = failure_probability_;
      return *std::move(judgement);
    }
  }
}

#define INSTANTIATE(T) template class Judge<T>;
EIGENSCAPE_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace eigenscape::detail
