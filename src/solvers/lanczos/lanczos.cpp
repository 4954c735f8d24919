#include "solvers/lanczos/lanczos.hpp"

#include "solvers/lanczos/basis.hpp"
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
        // Spares fill the closing products up to whole blocks.
        spares_(
            std::min(has_spares ? in_whole_blocks(problem.k + tuning::usual_width) - problem.k : 0,
                     problem.space().size - 2 * problem.k - 1)) {}

  RitzPairs<T> round(Round<T> round) override {
    LanczosBasis<T> basis(problem_, round, width_for(round), spares_);
    try {
      FilterPolicy<T> filter(problem_, basis.plan(), round.earlier.count() == 0);
      RoundingPolicy<T> rounding(problem_, round.earlier.count() == 0);
      Forecast forecast = basis.new_forecast();
      while (problem_.budget->affords(basis.products_to_go_on())) {
        const LinearMap<T>* copy = rounding.copy();
        basis.krylov().expand(copy ? *copy : filter.map(), copy ? 0 : basis.tolerated_drift());
        const Assessment<T>* ritz = basis.note_step(forecast);
        if (ritz == nullptr) {
          continue;
        }
        if (ritz->excess <= round.margin) {
          break;
        }
        if (filter.improve(*ritz, forecast)) {
          basis.start_afresh(*ritz);
          rounding.stop();
          forecast = basis.new_forecast();
          continue;
        }
        if (rounding.consider(*ritz, forecast)) {
          basis.krylov().drop_images();
        }
        if (ritz->is_full) {
          basis.restart(*ritz);
        }
      }
    } catch (const Interruption&) {
      return basis.unmeasured_pairs();
    }
    return basis.measured_pairs();
  }

 private:
  using Solver<T>::problem_;

  [[nodiscard]] Index width_for(const Round<T>& round) const {
    const Hints hints = problem_.A.hints();
    if (!round.missed_copies || hints.width == 1 || hints.is_streamed) {
      return this->traits().width;
    }
    const Index widest =
        std::max(tuning::usual_widest_escape,
                 problem_.k / tuning::pairs_per_escape_block * tuning::usual_width);
    const Index wider =
        std::clamp(in_whole_blocks(*round.missed_copies), tuning::usual_width, widest);
    return lanczos_fits(problem_, wider) ? wider : this->traits().width;
  }

  Index spares_;
};

}  // namespace

template <Scalar T>
SolverPointer<T> lanczos(Problem<T>& problem, bool has_spares) {
  return std::make_unique<Lanczos<T>>(problem, has_spares);
}

#define INSTANTIATE(T) template SolverPointer<T> lanczos(Problem<T>&, bool);
EIGENSCAPE_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace eigenscape::detail
