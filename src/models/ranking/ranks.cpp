#include "models/ranking/ranks.hpp"

#include <numeric>

namespace eigenscape::detail {
namespace {

/// Variances are rounded up by at most this factor, which leaves few different ones.
constexpr double variance_step = 1.05;

void count_by_pairs(const Likelihood& fit, const Matrix<double>& G, const Vector& multiples,
                    Standing& standing) {
  const std::vector<Index>& groups = fit.groups.components;
  for (Index j = 0; j < std::ssize(groups); ++j) {
    for (Index i = 0; i < j; ++i) {
      const double lead = fit.point[i] - fit.point[j];
      const double variance = G(i, i) + G(j, j) - 2 * G(i, j);
      if (groups[i] == groups[j] && lead * lead > std::pow(multiples[groups[i]], 2) * variance) {
        ++standing.ahead[lead > 0 ? j : i];
        ++standing.behind[lead > 0 ? i : j];
      }
    }
  }
}

/// Between two classes of like variance one margin holds, so a
/// single pass over their sorted scores counts all pairs.
void count_by_classes(const Likelihood& fit, const Vector& variances, const Vector& multiples,
                      Standing& standing) {
  struct Item {
    Index group;
    double level;
    double score;
    Index place;
  };
  std::vector<Item> items(fit.games.items());
  for (Index i = 0; i < std::ssize(items); ++i) {
    const double level = std::ceil(std::log(variances[i]) / std::log(variance_step));
    items[i] = {fit.groups.components[i], level, fit.point[i], i};
  }
  std::ranges::sort(items, {}, [](const Item& a) { return std::tie(a.group, a.level, a.score); });
  std::vector<std::vector<std::span<const Item>>> classes(fit.groups.sizes.size());
  for (auto first = items.begin(); first != items.end();) {
    const auto last = std::find_if(first, items.end(), [&](const Item& item) {
      return item.group != first->group || item.level != first->level;
    });
    classes[first->group].emplace_back(first, last);
    first = last;
  }
  for (const auto& of_group : classes) {
    for (const std::span<const Item> own : of_group) {
      for (const std::span<const Item> others : of_group) {
        const double margin =
            multiples[own[0].group] * std::sqrt(std::pow(variance_step, own[0].level) +
                                                std::pow(variance_step, others[0].level));
        auto low = others.begin();
        auto high = others.begin();
        for (const Item& item : own) {
          low = std::find_if(low, others.end(),
                             [&](const Item& other) { return other.score >= item.score - margin; });
          high = std::find_if(high, others.end(),
                              [&](const Item& other) { return other.score > item.score + margin; });
          standing.behind[item.place] += low - others.begin();
          standing.ahead[item.place] += others.end() - high;
        }
      }
    }
  }
}

}  // namespace

Standing standing_of(const Likelihood& fit, const Covariance& covariance, const Vector& multiples) {
  Standing standing{std::vector<Index>(fit.games.items()), std::vector<Index>(fit.games.items())};
  if (covariance.whole) {
    count_by_pairs(fit, *covariance.whole, multiples, standing);
  } else {
    count_by_classes(fit, covariance.shares, multiples, standing);
  }
  return standing;
}

}  // namespace eigenscape::detail
