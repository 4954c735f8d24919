#include "eigenscape/ranking.hpp"

#include "../estimate.hpp"

namespace eigenscape::binding {
namespace {

using Words = std::vector<std::string>;

ResultOf<Ranking> fit_ranking(const AnyVector& first, const AnyVector& second,
                              const AnyVector& outcome, const AnyVector& weights,
                              const AnyMatrix& covariates, const Words& names,
                              const Words& covariate_names, const FitOptions& options,
                              const RankingOptions& model) {
  const Comparisons games{
      span_of<Index>(first),    span_of<Index>(second),      span_of<double>(outcome),
      span_of<double>(weights), view_of<double>(covariates), names,
      covariate_names};
  return {without_gil([&] { return ranking(games, options, model); })};
}

/// The items are known by their places.
Array predict_wins(const AnyVector& scores, const AnyVector& groups, const AnyVector& coefficients,
                   double ridge, const AnyVector& first, const AnyVector& second,
                   const AnyMatrix& covariates) {
  Ranking known;
  known.scores = vector_of<double>(scores);
  known.groups = vector_of<Index>(groups);
  known.coefficients = vector_of<double>(coefficients);
  known.ridge = ridge;
  while (known.items.size() < std::min(known.scores.size(), known.groups.size())) {
    known.items.push_back(std::ssize(known.items));
  }
  return to_numpy(
      known.predict(span_of<Index>(first), span_of<Index>(second), view_of<double>(covariates)));
}

void bind_ranking(nb::module_& module) {
  nb::class_<RankingOptions>(module, "RankingOptions")
      .def(nb::init<>())
      .def_rw("ridge", &RankingOptions::ridge)
      .def_rw("chooses_ridge", &RankingOptions::chooses_ridge)
      .def_rw("confidence", &RankingOptions::confidence);
  ResultClass<ResultOf<Ranking>>(module, "Ranking")
      .field(MEMBER(items))
      .field(MEMBER(scores))
      .field(MEMBER(errors))
      .field(MEMBER(lower))
      .field(MEMBER(upper))
      .field(MEMBER(best_rank))
      .field(MEMBER(worst_rank))
      .field(MEMBER(groups))
      .field(MEMBER(coefficients))
      .field(MEMBER(coefficient_errors))
      .field(MEMBER(ridge))
      .field(MEMBER(spectral))
      .field(MEMBER(report));
  module.def("ranking", fit_ranking);
  module.def("predict", predict_wins);
}

const Submodule ranking_submodule("ranking", bind_ranking);

}  // namespace
}  // namespace eigenscape::binding
