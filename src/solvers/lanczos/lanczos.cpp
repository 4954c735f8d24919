#include "solvers/lanczos/lanczos.hpp"

#include "solvers/lanczos/basis.hpp"
#include "solvers/lanczos/coarse_policy.hpp"
#include "solvers/lanczos/filter_policy.hpp"
#include "solvers/lanczos/rounding_policy.hpp"

namespace eigenscape::detail {
namespace {

Index in_whole_blocks(Index count) {
  return (count + tuning::usual_width - 1) / tuning::usual_width * tuning::usual_width;
}

template <class T>
class Lanczos final : public Solver<T> {
 public:
  Lanczos(Problem<T>& problem, bool has_spares)
      : Solver<T>(problem, {"lanczos", default_width(problem.k, problem.A.hints())}),
        has_spares_(has_spares),
        width_(this->traits().width) {}

  RitzPairs<T> round(Round<T> round) override {
    const bool is_cold = round.earlier.count() == 0 && round.seeds.cols == 0;
    if (const auto trial = is_cold ? plan_trial(problem_) : std::nullopt) {
      this->set_width(1);
      return iterate(round, *trial);
    }
    if (is_cold && CoarsePolicy<T>::adopt(problem_)) {
      LanczosPlan plan = plan_lanczos(problem_, 0, problem_.k);
      plan.is_coarse = true;
      plan.keeps_images = false;
      round.witness = nullptr;  // Its sums have too few digits for that.
      this->set_width(plan.width);
      return iterate(round, plan);
    }
    if (const Index proving = default_width(problem_.k, problem_.A.hints(), !is_complex<T>);
        round.witness != nullptr && lanczos_fits(problem_, proving)) {
      this->set_width(width_ = proving);
    }
    const Index locked = round.earlier.converged(problem_.k, problem_.accuracy());
    return iterate(round, plan_lanczos(problem_, locked, width_for(round)));
  }

 private:
  using Solver<T>::problem_;

  /// Only a filter needs more than the norm, and it asks for that itself.
  void learn_from_random_vectors() override {
    if (problem_.budget->affords(norm_steps + problem_.k)) {
      problem_.observe(few_steps<T>(problem_.A, norm_steps, problem_.random).values);
    }
  }

  RitzPairs<T> iterate(Round<T>& round, const LanczosPlan& plan) {
    LanczosBasis<T> basis(problem_, round, plan, spares_for(plan));
    try {
      FilterPolicy<T> filter(problem_, plan, round.earlier.count() == 0);
      RoundingPolicy<T> rounding(problem_, round.earlier.count() == 0 && !plan.is_coarse);
      CoarsePolicy<T> coarse(problem_, plan.is_coarse);
      Forecast forecast = basis.new_forecast();
      while (problem_.budget->affords(basis.products_to_go_on())) {
        const LinearMap<T>* copy = plan.is_coarse ? coarse.take_copy() : rounding.copy();
        basis.krylov().expand(copy ? *copy : filter.map(), copy ? 0 : basis.tolerated_drift());
        const Assessment<T>* ritz = basis.note_step(forecast);
        if (ritz == nullptr) {
          continue;
        }
        if (coarse.is_exhausted(*ritz)) {
          basis.start_afresh(*ritz);
          forecast = basis.new_forecast();
          continue;
        }
        if (coarse.is_searching()) {
          forecast.test_after(1);
        }
        if (ritz->excess <= round.margin) {
          if (basis.has_finished(forecast)) {
            break;
          }
        } else if (filter.improve(*ritz, forecast)) {
          basis.start_afresh(*ritz);
          rounding.stop();
          forecast = basis.new_forecast();
          continue;
        } else if (basis.may_round() && rounding.consider(*ritz, forecast)) {
          basis.note_rounded();
        }
        if (ritz->is_full && plan.is_trial) {
          problem_.extent = extent_of(ritz->ritz);
          if (!basis.grow()) {
            break;
          }
        } else if (ritz->is_full) {
          basis.restart(*ritz);
        }
      }
    } catch (const Interruption&) {
      return basis.unmeasured_pairs();
    }
    return basis.measured_pairs();
  }

  /// Spares fill the closing products up to whole blocks.
  [[nodiscard]] Index spares_for(const LanczosPlan& plan) const {
    const Index k = problem_.k;
    const Index least = plan.checks_images ? tuning::spares_from_images
                        : plan.width == 1  ? tuning::least_spares_of_one_vector
                                           : tuning::usual_width;
    const bool is_screened = plan.checks_images || (plan.is_trial && k > 1);
    const bool is_probed = (has_spares_ && !plan.is_coarse) || is_screened;
    return std::min(is_probed ? in_whole_blocks(k + least) - k : 0,
                    problem_.space().size - 2 * k - 1);
  }

  [[nodiscard]] Index width_for(const Round<T>& round) const {
    const Hints hints = problem_.A.hints();
    if (!round.missed_copies || hints.width == 1 || hints.is_streamed) {
      return width_;
    }
    const Index widest =
        std::max(tuning::usual_widest_escape,
                 problem_.k / tuning::pairs_per_escape_block * tuning::usual_width);
    const Index wider =
        std::clamp(in_whole_blocks(*round.missed_copies), tuning::usual_width, widest);
    return lanczos_fits(problem_, wider) ? wider : width_;
  }

  bool has_spares_;
  Index width_;  ///< Of its blocks.
};

}  // namespace

template <Scalar T>
SolverPointer<T> lanczos(Problem<T>& problem, bool has_spares) {
  return std::make_unique<Lanczos<T>>(problem, has_spares);
}

#define INSTANTIATE(T) template SolverPointer<T> lanczos(Problem<T>&, bool);
EIGENSCAPE_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace eigenscape::detail
