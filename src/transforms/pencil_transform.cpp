#include "transforms/pencil_transform.hpp"

#include "operators/affine_map.hpp"

namespace eigenscape::detail {

template <Scalar T>
void PencilTransform<T>::set_target(const Measured<T>& B, std::optional<double> pole,
                                    Ranking ranking, Tolerance tolerance) {
  const double offset = ranking.offset;
  const double gain = offset == 0 ? std::copysign(1.0, ranking.gain) : ranking.gain;
  Measured<T> ranked = B;
  ranked.map = affine(gain, B.map, offset);
  if (offset != 0) {
    ranked = measure(ranked.map, pencil_.setting().seed, pencil_.budget());
  }
  tolerance.backward_error /= std::abs(gain);
  this->target_ = {.A = std::move(ranked),
                   .k = pencil_.setting().k,
                   .which = ranking.which,
                   .tolerance = tolerance,
                   .value_map = {pole, pole ? gain : 1 / gain, offset},
                   .excluded = pencil_.excluded()};
}

template <Scalar T>
Solution<T> in_users_units(const Pencil<T>& pencil, Solution<T> solution) {
  Findings<T>& found = solution.findings;
  const double stretch = std::sqrt(pencil.mass_scale());
  for (Finding& pair : found.pairs) {
    pair.stated_residual *= stretch / pencil.matrix_scale();
  }
  const double unit = pencil.signed_unit();
  found.value_map.gain *= unit;
  if (found.value_map.pole) {
    *found.value_map.pole *= unit;
  }
  if (solution.path) {
    for (auto* list : {&solution.path->costs, &solution.path->gradient_norms}) {
      std::ranges::for_each(*list, [&](double& value) { value *= pencil.unit(); });
    }
  }
  if (pencil.has_mass()) {
    Judgement<T>& judgement = found.judgement;
    for (const Block<T> X : {solution.vectors, judgement.escapes}) {
      pencil.space().backend->scale_columns(X, std::vector<Wide<T>>(X.cols, stretch));
    }
    if (pencil.lacks_root() && judgement.verdict != Verdict::saddle) {
      found.is_only_screened = judgement.verdict != Verdict::undecided;
      judgement = {Verdict::undecided, judgement.estimate, infinity,
                   found.is_only_screened ? 0 : judgement.failure_probability};
    }
  }
  return solution;
}

#define INSTANTIATE(T)               \
  template class PencilTransform<T>; \
  template Solution<T> in_users_units(const Pencil<T>&, Solution<T>);
EIGENSCAPE_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace eigenscape::detail
