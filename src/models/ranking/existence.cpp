#include "models/ranking/existence.hpp"

#include "core/text.hpp"

namespace eigenscape::detail {
namespace {

/// What is left of a confounded covariate is the rounding of single precision, at most.
constexpr double confounded_below = 1e-6;

std::string listed(const Games& games, const std::vector<Index>& items) {
  constexpr Index most = 3;
  std::string words;
  for (Index at = 0; at < std::min(most, std::ssize(items)); ++at) {
    words += text(at == 0                       ? ""
                  : at + 1 == std::ssize(items) ? " and "
                                                : ", ",
                  games.name(items[at]));
  }
  return std::ssize(items) > most ? text(words, " and ", std::ssize(items) - most, " more") : words;
}

/// Whether the item has taken points from the other end or, if not `takes`, given some.
bool has_scored(const Games& games, Index item, LinkGraph::End end, bool takes) {
  const Tally tally = games.tally_of(end.link);
  return ((item < end.node) == takes ? tally.won() : tally.lost()) > 0;
}

/// Those who never lost, and those who never won.
std::string extremes(const Games& games) {
  std::string words;
  for (const bool takes : {false, true}) {
    std::vector<Index> items;
    for (Index item = 0; item < games.items(); ++item) {
      const auto scores = [&](LinkGraph::End end) { return has_scored(games, item, end, takes); };
      if (std::ranges::none_of(games.pairs.around(item), scores)) {
        items.push_back(item);
      }
    }
    if (!items.empty()) {
      words += text(words.empty() ? "" : ", and ", listed(games, items), " never ",
                    takes ? "won" : "lost");
    }
  }
  return words;
}

/// A set that won or lost all of its games with the rest of its group.
std::string one_sided_set(const Games& games, const Forest& groups, bool takes) {
  std::vector<bool> is_seen(games.items());
  std::vector<LinkGraph::End> reached;
  for (const auto [root, link] : groups.order) {
    if (link >= 0) {
      continue;
    }
    const Index before = std::ssize(reached);
    games.pairs.spread(root, is_seen, reached, [&](Index item, LinkGraph::End end) {
      return has_scored(games, item, end, takes);
    });
    const Index group = groups.components[root];
    if (const Index count = std::ssize(reached) - before; count < groups.sizes[group]) {
      const bool names_reached = 2 * count < groups.sizes[group];
      std::vector<Index> items;
      for (Index item = 0; item < games.items(); ++item) {
        if (groups.components[item] == group && is_seen[item] == names_reached) {
          items.push_back(item);
        }
      }
      return text(listed(games, items), names_reached == takes ? " never beat" : " never lost to",
                  " any of the others");
    }
  }
  return {};
}

/// What scores that explain a covariate on the spanning trees leave of it in each term.
Vector beyond_scores(const Games& games, const Forest& groups, Index c) {
  Vector x(games.items() + games.covariates());
  x[games.items() + c] = 1;
  for (const LinkGraph::End end : groups.order) {
    if (end.link >= 0) {
      const Index parent = games.pairs.other(end);
      const double z = games.z(games.terms_of(end.link).first)[c];
      x[end.node] = x[parent] + (parent < end.node ? z : -z);
    }
  }
  Vector left(games.terms.size());
  games.for_each(x, [&](Index term, Index, Index, double u) { left[term] = u; });
  return left;
}

}  // namespace

std::string why_no_maximum(const Games& games, const Forest& groups) {
  std::string cause = extremes(games);
  for (const bool takes : {true, false}) {
    cause = cause.empty() ? one_sided_set(games, groups, takes) : cause;
  }
  return cause;
}

void refuse_confounded(const Games& games, const Forest& groups) {
  std::vector<Vector> basis;
  for (Index c = 0; c < games.covariates(); ++c) {
    double whole = 0;
    for (Index term = 0; term < std::ssize(games.terms); ++term) {
      whole += games.z(term)[c] * games.z(term)[c];
    }
    Vector left = beyond_scores(games, groups, c);
    const double own = dot(left, left);
    for (const Vector& earlier : basis) {
      update(left, -dot(earlier, left), earlier);
    }
    const double rest = dot(left, left);
    if (const double least = std::pow(confounded_below, 2) * std::max(whole, own); rest <= least) {
      refuse(games.covariate_name(c),
             whole == 0     ? " is 0 in every game"
             : own <= least ? " is confounded with the items: their scores can explain all of it"
                            : " is confounded with the earlier covariates and the items",
             ", so its effect cannot be told. Leave it out.");
    }
    update(left, 0, left, 1 / std::sqrt(rest));
    basis.push_back(std::move(left));
  }
}

}  // namespace eigenscape::detail
