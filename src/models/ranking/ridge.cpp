#include "models/ranking/ridge.hpp"

#include "models/ranking/covariance.hpp"

namespace eigenscape::detail {
namespace {

/// The grid has half-octaves from 1/64 to 16.
constexpr int lowest_rung = -12;
constexpr int highest_rung = 8;
/// The likelihood ratio's test at 95%.
constexpr double plausible_loss = 2;

/// The loss on each game after one Newton step without it (Rad and Maleki 2020).
double left_out_loss(Likelihood& fit, FitJob& job) {
  const std::optional<Vector> leverages = leverages_of(fit, job);
  if (!leverages) {
    return infinity;
  }
  return fit.games.sum(fit.point, [&](Index term, double u) {
    double sum = 0;
    const Tally& tally = fit.games.terms[term];
    const std::pair<double, double> chance = chances(u);
    const double h = (*leverages)[term];
    const auto add = [&](double games, double y) {
      if (games > 0) {
        const double one = std::min(games, 1.0);
        const double v = one * chance.first * chance.second;
        // The ridge alone keeps this much, whatever noise a sampled leverage has.
        const double rest = std::max(1 - v * h, fit.ridge / (fit.ridge + 2 * v));
        const double moved = u + one * h * (chance.first - y) / rest;
        sum += games * (surprise(moved) + (1 - y) * moved);
      }
    };
    add(tally.wins, 1);
    add(tally.losses, 0);
    add(tally.ties, 0.5);
    return sum;
  });
}

}  // namespace

double choose_ridge(Likelihood& fit, Refinement& progress, FitJob& job) {
  const auto ridge_at = [](int rung) { return first_ridge * std::exp2(rung / 2.0); };
  double least = left_out_loss(fit, job);
  Vector stronger{least};
  int best = 0;
  Vector best_point = fit.point;
  for (const int way : {-1, 1}) {
    for (int rung = way; best == rung - way && rung >= lowest_rung && rung <= highest_rung;
         rung += way) {
      fit.ridge = ridge_at(rung);
      fit.minimise(progress, true);
      const double loss = left_out_loss(fit, job);
      if (way > 0) {
        stronger.push_back(loss);
      }
      if (loss < least) {
        least = loss;
        best = rung;
        best_point = fit.point;
      }
    }
    fit.point = best_point;
  }
  fit.ridge = ridge_at(best);
  fit.minimise(progress);
  const auto weakest =
      std::ranges::find_if(stronger, [&](double loss) { return loss <= least + plausible_loss; });
  return ridge_at(std::min(best, static_cast<int>(weakest - stronger.begin())));
}

}  // namespace eigenscape::detail
