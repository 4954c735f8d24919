#include "models/synchronisation/robust.hpp"

#include <numeric>

#include "core/disjoint_sets.hpp"
#include "models/synchronisation/innovation.hpp"
#include "models/synchronisation/outvote.hpp"

namespace eigenscape::detail {
namespace {

/// Of χ²: the 99.9% quantile, and the mean once values are cut down to the median.
struct ChiSquared {
  double quantile;
  double cut_mean;
};

constexpr ChiSquared chi_squared(Index freedom) {
  return freedom == 1   ? ChiSquared{10.828, 0.2988}
         : freedom == 3 ? ChiSquared{16.266, 1.7934}
                        : ChiSquared{22.458, 4.3552};
}

/// In scales: an edge that costs less tells the noise.
constexpr double noise_within = 4;
/// An estimate of the noise from so few edges is widened fourfold, much as Student's quantile is.
constexpr double few_observations = 4;
/// Edges between trusted pieces place those, and must not bend them.
constexpr double joining_share = 1e-3;
/// Keeps the graph connected.
constexpr double least_share = 1e-10;
/// The weights have settled once no share changes by more than this part of itself.
constexpr double settled_change = 0.05;
constexpr Index most_reweightings = 200;
/// Of an edge's weight: a turn of about 13°. False edges can pass for noise at any wider scale, so
/// the scale first comes down to this, and rises again if the inliers ask for it.
constexpr double narrow_scale = 0.1;
/// Of an edge's weight: exact data leave residuals whose spread is no noise.
constexpr double least_scale = 1e-14;

constexpr Index most_turns = 30;
constexpr Index steps_between_turns = 10;

}  // namespace

FalseEdges::FalseEdges(const Component& part, ChordalCost& cost)
    : part_(part),
      cost_(cost),
      freedom_(cost.d * (cost.d - 1) / 2 + (cost.has_translations ? cost.d : 0)),
      recalls_(part.rows.size()) {
  // The weights of poses are inverse variances. A turn costs twice its squared angle.
  if (cost.has_translations && part.edges.weights.cols == 2) {
    stated_scale_ = 2 * chi_squared(freedom_).quantile / part.unit;
  }
  const std::vector<Link>& links = part.graph.links();
  DisjointSets pieces(part.graph.size());
  Index joins = 0;
  Vector weights;
  for (Index link = 0; link < std::ssize(links); ++link) {
    is_trusted_.push_back(!part.model.trusted.empty() && part.model.trusted[part.rows[link]]);
    const auto [i, j] = links[link];
    joins += is_trusted_[link] && part.weights[link].is_whole() && pieces.join(i, j) ? 1 : 0;
    weights.push_back(part.weights[link].rotation);
  }
  is_spanned_ = joins + 1 == part.graph.size();
  usual_weight_ = quantile_of(std::move(weights), 0.5);
  Vector shares(links.size());
  for (Index link = 0; link < std::ssize(links); ++link) {
    const bool joins_pieces = pieces.root(links[link].i) != pieces.root(links[link].j);
    shares[link] = is_trusted_[link] ? 1 : joins_pieces ? joining_share : 0;
  }
  cost.reweigh(shares);
}

void FalseEdges::set_first_scale(Newton& newton, const Stack& X, std::uint64_t seed) {
  const Vector residuals = cost_.residuals(X);
  std::vector<Index> doubtful;
  Vector costs;
  for (Index link = 0; link < std::ssize(residuals); ++link) {
    if (!is_trusted_[link]) {
      doubtful.push_back(link);
      costs.push_back(residuals[link]);
    }
  }
  if (is_spanned_) {
    // Most closures may be false, and a chain could bend to meet any few. So it starts low.
    const double low = quantile_of(innovations(cost_, newton, X, doubtful, seed), 0.25);
    scale_ = stated_scale_ ? std::min(*stated_scale_, widest_tails * low) : low;
  } else {
    scale_ = std::max(quantile_of(std::move(costs), 0.5), stated_scale_.value_or(0));
  }
  scale_ = std::max(scale_, least_scale * usual_weight_);
}

/// A fit absorbs the noise of a spanning tree, so only the other edges count as observations.
std::optional<double> FalseEdges::seen_scale(const Vector& residuals) const {
  Vector near;
  for (std::size_t link = 0; link < residuals.size(); ++link) {
    if (is_trusted_[link] || residuals[link] <= noise_within * scale_) {
      near.push_back(residuals[link]);
    }
  }
  const Index spare = std::ssize(near) - part_.graph.size() + 1;
  if (spare <= 0) {
    return std::nullopt;
  }
  std::ranges::nth_element(near, near.begin() + spare / 2, std::greater{});
  const double cut = near[spare / 2];
  double sum = 0;
  for (const double r : near) {
    sum += std::min(r, cut);
  }
  const ChiSquared law = chi_squared(freedom_);
  const auto count = static_cast<double>(spare);
  const double doubt = std::pow(1 + few_observations / count, 2);
  return std::max(doubt * sum / count / law.cut_mean * law.quantile, least_scale * usual_weight_);
}

double FalseEdges::target_scale(const Vector& residuals) const {
  const std::optional<double> seen = seen_scale(residuals);
  return stated_scale_ ? std::min(*stated_scale_, usual_tails * seen.value_or(infinity))
                       : seen.value_or(scale_);
}

void FalseEdges::settle(Newton& newton, Stack& X, Refinement& progress) {
  Vector shares(part_.rows.size());
  for (Index round = 0; round < most_reweightings; ++round) {
    const Vector residuals = cost_.residuals(X);
    const double target = round == 0 ? scale_ : target_scale(residuals);
    has_narrowed_ =
        has_narrowed_ || cost_.has_translations || scale_ <= narrow_scale * usual_weight_;
    bool has_settled = has_narrowed_ && std::abs(scale_ - target) <= settled_change * target;
    scale_ = has_narrowed_ ? std::clamp(target, scale_ / 2, 2 * scale_) : scale_ / 2;
    for (std::size_t link = 0; link < shares.size(); ++link) {
      const double share = is_trusted_[link] ? 1 : std::pow(scale_ / (scale_ + residuals[link]), 2);
      const double before = std::exchange(shares[link], share + least_share);
      has_settled = has_settled && std::abs(shares[link] - before) <= settled_change * before;
    }
    if (has_settled && !outvote(cost_, X, is_trusted_, dropped_beyond * scale_)) {
      return;
    }
    if (!has_settled) {
      cost_.reweigh(shares);
      newton.improve(X, progress);
    }
  }
}

std::vector<bool> FalseEdges::beyond_scale(const Vector& residuals) const {
  std::vector<Index> order(residuals.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {},
                           [&](Index link) { return is_trusted_[link] ? 0 : residuals[link]; });
  std::vector<bool> is_dropped(residuals.size());
  DisjointSets pieces(part_.graph.size());
  for (const Index link : order) {
    const auto [i, j] = part_.graph.links()[link];
    const bool is_needed = part_.weights[link].is_whole() && pieces.join(i, j);
    is_dropped[link] =
        !is_needed && !is_trusted_[link] && residuals[link] > dropped_beyond * scale_;
  }
  return is_dropped;
}

void FalseEdges::keep_only(const std::vector<bool>& is_dropped, Stack& X) {
  Vector shares(is_dropped.size());
  std::ranges::transform(is_dropped, shares.begin(), std::logical_not{});
  cost_.reweigh(shares);
  cost_.place_translations(X);
}

void FalseEdges::move_to_suit(const std::vector<bool>& is_dropped, Newton& newton, Stack& X,
                              Refinement& progress) {
  keep_only(is_dropped, X);
  newton.minimise(X, steps_between_turns, progress);
}

std::vector<bool> FalseEdges::find(Newton& newton, Stack& X, Refinement& progress,
                                   std::uint64_t seed) {
  set_first_scale(newton, X, seed);
  std::vector<bool> is_dropped;
  Index turn = 0;
  do {
    settle(newton, X, progress);
    is_dropped = beyond_scale(cost_.residuals(X));
    move_to_suit(is_dropped, newton, X, progress);
  } while (++turn < most_turns && recall(is_dropped, newton, X, progress, seed));
  scale_ = std::min(stated_scale_.value_or(scale_), widest_tails / usual_tails * scale_);
  for (turn = 0; turn < most_turns; ++turn) {
    std::vector<bool> still = beyond_scale(cost_.residuals(X));
    std::transform(still.begin(), still.end(), is_dropped.begin(), still.begin(),
                   std::logical_and{});
    if (std::exchange(is_dropped, still) == still) {
      break;
    }
    move_to_suit(is_dropped, newton, X, progress);
  }
  return is_dropped;
}

}  // namespace eigenscape::detail
