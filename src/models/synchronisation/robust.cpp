#include "models/synchronisation/robust.hpp"

#include <numeric>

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

/// In scales: an edge that costs more is dropped, and one that costs less tells the noise.
constexpr double dropped_beyond = 2;
constexpr double noise_within = 4;
/// Edges between trusted pieces place those, and must not bend them.
constexpr double joining_share = 1e-3;
/// Keeps the graph connected.
constexpr double least_share = 1e-10;
/// The weights have settled once no share changes by more than this part of itself.
constexpr double settled_change = 0.05;
constexpr Index most_rounds = 200;
/// Of an edge's weight: a turn of about 13°. False edges can pass for noise at any wider scale, so
/// the scale first comes down to this, and rises again if the inliers ask for it.
constexpr double narrow_scale = 0.1;
/// Of an edge's weight: exact data leave residuals whose spread is no noise.
constexpr double least_scale = 1e-14;

double median_of(Vector values) {
  const auto middle = values.begin() + std::ssize(values) / 2;
  std::ranges::nth_element(values, middle);
  return values.empty() ? 0 : *middle;
}

class DisjointSets {
 public:
  explicit DisjointSets(Index size) : parents_(size) {
    std::iota(parents_.begin(), parents_.end(), 0);
  }

  Index root(Index node) {
    while (parents_[node] != node) {
      node = parents_[node] = parents_[parents_[node]];
    }
    return node;
  }

  /// Whether they were apart.
  bool join(Link link) {
    const Index other = root(link.j);
    return std::exchange(parents_[root(link.i)], other) != other;
  }

 private:
  std::vector<Index> parents_;
};

}  // namespace

FalseEdges::FalseEdges(const Component& part) : part_(part) {
  const Index d = dimension_of(part.group, part.width());
  freedom_ = d * (d - 1) / 2 + (part.group == Group::pose ? d : 0);
  // The weights of poses are inverse variances. A turn costs twice its squared angle.
  if (part.group == Group::pose && part.edges.weights.cols == 2) {
    known_scale_ = 2 * chi_squared(freedom_).quantile / part.unit;
  }
  const std::vector<Link>& links = part.graph.links();
  DisjointSets pieces(part.graph.size());
  for (Index link = 0; link < std::ssize(links); ++link) {
    is_trusted_.push_back(!part.model.trusted.empty() && part.model.trusted[part.rows[link]]);
    if (is_trusted_.back() && part.weights[link].is_whole()) {
      pieces.join(links[link]);
    }
  }
  for (const auto [i, j] : links) {
    is_spanned_.push_back(pieces.root(i) == pieces.root(j));
  }
}

Vector FalseEdges::shares_at_start() const {
  Vector shares(is_trusted_.size());
  for (std::size_t link = 0; link < shares.size(); ++link) {
    shares[link] = is_trusted_[link] ? 1 : is_spanned_[link] ? 0 : joining_share;
  }
  return shares;
}

/// A fit absorbs the noise of a spanning tree, so only the other edges count as observations.
double FalseEdges::scale_of_inliers(const Vector& residuals, double scale) const {
  Vector near;
  std::ranges::copy_if(residuals, std::back_inserter(near),
                       [&](double r) { return r <= noise_within * scale; });
  const Index spare = std::ssize(near) - part_.graph.size() + 1;
  if (spare <= 0) {
    return 0;
  }
  std::ranges::nth_element(near, near.begin() + spare / 2, std::greater{});
  const double cut = near[spare / 2];
  double sum = 0;
  for (const double r : near) {
    sum += std::min(r, cut);
  }
  const ChiSquared law = chi_squared(freedom_);
  return sum / static_cast<double>(spare) / law.cut_mean * law.quantile;
}

std::vector<bool> FalseEdges::beyond(const Vector& residuals, double limit) const {
  std::vector<Index> order(residuals.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {},
                           [&](Index link) { return is_trusted_[link] ? 0 : residuals[link]; });
  std::vector<bool> is_dropped(residuals.size());
  DisjointSets pieces(part_.graph.size());
  for (const Index link : order) {
    const bool is_needed = part_.weights[link].is_whole() && pieces.join(part_.graph.links()[link]);
    is_dropped[link] = !is_needed && !is_trusted_[link] && residuals[link] > limit;
  }
  return is_dropped;
}

std::vector<bool> FalseEdges::find(ChordalCost& cost, Newton& newton, Stack& X,
                                   Refinement& progress) const {
  Vector residuals = cost.residuals(X);
  Vector doubtful;
  Vector weights;
  for (std::size_t link = 0; link < residuals.size(); ++link) {
    weights.push_back(part_.weights[link].rotation);
    if (!is_trusted_[link] && !(known_scale_ && is_spanned_[link])) {
      doubtful.push_back(residuals[link]);
    }
  }
  const double usual_weight = median_of(std::move(weights));
  const double floor = known_scale_.value_or(least_scale * usual_weight);
  const double narrow = part_.group == Group::pose ? infinity : narrow_scale * usual_weight;
  bool has_narrowed = false;
  double scale = std::max(median_of(std::move(doubtful)), floor);
  Vector shares(residuals.size());
  for (Index round = 0; round < most_rounds; ++round) {
    const double target =
        known_scale_ ? floor : std::max(scale_of_inliers(residuals, scale), floor);
    has_narrowed = has_narrowed || scale <= narrow;
    bool has_settled = has_narrowed && std::abs(scale - target) <= settled_change * target;
    scale = has_narrowed ? std::clamp(target, scale / 2, 2 * scale) : scale / 2;
    for (std::size_t link = 0; link < shares.size(); ++link) {
      const double c = known_scale_ && is_spanned_[link] ? floor : scale;
      const double share = is_trusted_[link] ? 1 : std::pow(c / (c + residuals[link]), 2);
      const double before = std::exchange(shares[link], share + least_share);
      has_settled = has_settled && std::abs(shares[link] - before) <= settled_change * before;
    }
    if (has_settled) {
      break;
    }
    cost.reweigh(shares);
    newton.improve(X, progress);
    residuals = cost.residuals(X);
  }
  return beyond(residuals, dropped_beyond * scale);
}

}  // namespace eigenscape::detail
