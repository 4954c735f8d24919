// Greedy elimination on the quotient graph, with the approximate degrees of Amestoy, Davis and Duff
// (1996). An eliminated node stands for the clique that it leaves among its neighbours.
#include "factor/minimum_degree.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <span>

namespace eigenscape::detail {
namespace {

using Node = std::int32_t;
constexpr Node no_node = -1;
/// Scores are rounded to be queued. Coarser ones tie more often, and make more fill.
constexpr int scores_per_degree = 4;

/// Nodes by a small whole score. Among equals, the latest comes first.
class ScoreQueue {
 public:
  ScoreQueue(Index nodes, Index scores) : links_(nodes), heads_(scores, no_node) {}

  void insert(Node node, Node score) {
    links_[node] = {no_node, heads_[score], score};
    if (heads_[score] != no_node) {
      links_[heads_[score]].before = node;
    }
    heads_[score] = node;
    least_ = std::min(least_, score);
  }

  void erase(Node node) {
    const auto [before, after, score] = links_[node];
    (before == no_node ? heads_[score] : links_[before].after) = after;
    if (after != no_node) {
      links_[after].before = before;
    }
  }

  Node pop() {
    while (heads_[least_] == no_node) {
      ++least_;
    }
    const Node node = heads_[least_];
    erase(node);
    return node;
  }

 private:
  struct Link {
    Node before;
    Node after;
    Node score;
  };

  std::vector<Link> links_;
  std::vector<Node> heads_;
  Node least_ = 0;
};

class QuotientGraph {
 public:
  QuotientGraph(const Graph& graph, const Nodes& held, Poller& poller)
      : held_(held), poller_(poller), queue_(graph.size(), scores_per_degree * graph.size() + 1) {
    const auto n = static_cast<Node>(graph.size());
    nodes_.reserve(n);
    members_.reserve(n);
    for (Node i = 0; i < n; ++i) {
      nodes_.push_back({.weight = graph.is_hub(i) ? 0 : 1, .next_twin = i});
      members_.emplace_back();
      remaining_ += nodes_[i].weight;
      poller.count(8);
    }
    for (const Node i : held) {
      nodes_[i].is_held = true;
    }
    lists_.reserve(graph.neighbours.size());
    for (Node i = 0; i < n; ++i) {
      nodes_[i].first = static_cast<Node>(lists_.size());
      std::ranges::copy_if(graph.around(i), std::back_inserter(lists_),
                           [&](Node j) { return j != i && nodes_[j].weight > 0; });
      nodes_[i].degree = nodes_[i].length = static_cast<Node>(lists_.size()) - nodes_[i].first;
      if (nodes_[i].weight > 0 && !nodes_[i].is_held) {
        queue_.insert(i, score(nodes_[i], 0));
      }
      poller.count(std::ssize(graph.around(i)));
    }
    marked_.resize(n);
    places_.assign(n, no_node);
  }

  std::vector<Node> places() && {
    while (remaining_ > std::ssize(held_)) {
      const Node pivot = queue_.pop();
      place(pivot);
      form_clique(pivot);
      measure_cliques(pivot);
      update_lists(pivot);
      merge_twins();
      rescore(pivot);
    }
    for (const Node i : held_) {
      places_[i] = placed_++;
    }
    for (Node& place : places_) {
      place = place == no_node ? placed_++ : place;
    }
    return std::move(places_);
  }

 private:
  /// A node is first a variable. It then joins a twin, or is eliminated and may become a clique.
  struct State {
    Node first = 0;    ///< Of a variable's list: its cliques, and then its other neighbours.
    Node cliques = 0;  ///< How many of the list are cliques.
    Node length = 0;
    Node weight = 0;  ///< How many nodes a variable stands for. Zero for anything else.
    /// A bound on the weight of a variable's neighbours. A clique's weight, or zero once absorbed.
    Node degree = 0;
    Node outside = 0;        ///< The weight of a clique's members outside the newest clique.
    Node seen_by = no_node;  ///< The last pivot that reached it.
    Node next_twin = 0;      ///< In a ring.
    bool is_held = false;    ///< It counts in degrees, but is not queued.
  };

  struct Signature {
    std::uint32_t sum;  ///< Of its list.
    Node variable;
  };

  [[nodiscard]] std::span<Node> list(const State& v) {
    return std::span(lists_).subspan(v.first, v.length);
  }

  /// The root of the fill that eliminating it would make for each node that it stands for (Rothberg
  /// and Eisenstat 1998). Its neighbours in the newest clique are joined already.
  static Node score(const State& v, double in_clique) {
    const double degree = v.degree;
    return static_cast<Node>(scores_per_degree *
                             std::sqrt((degree * degree - in_clique * in_clique) / v.weight));
  }

  void place(Node variable) {
    remaining_ -= std::exchange(nodes_[variable].weight, 0);
    for (Node i = variable; places_[i] == no_node; i = nodes_[i].next_twin) {
      places_[i] = placed_++;
    }
  }

  void absorb(Node clique) {
    nodes_[clique].degree = 0;
    members_[clique] = std::vector<Node>();
  }

  void form_clique(Node pivot) {
    clique_.clear();
    const auto take = [&](std::span<const Node> variables) {
      for (const Node i : variables) {
        if (nodes_[i].weight > 0 && std::exchange(nodes_[i].seen_by, pivot) != pivot) {
          clique_.push_back(i);
          if (!nodes_[i].is_held) {
            queue_.erase(i);
          }
        }
      }
      poller_.count(8 + std::ssize(variables));
    };
    const State& p = nodes_[pivot];
    for (const Node clique : list(p).first(p.cliques)) {
      take(members_[clique]);
      absorb(clique);
    }
    take(list(p).subspan(p.cliques));
  }

  void measure_cliques(Node pivot) {
    for (const Node i : clique_) {
      const State& v = nodes_[i];
      for (const Node clique : list(v).first(v.cliques)) {
        State& c = nodes_[clique];
        c.outside = (std::exchange(c.seen_by, pivot) == pivot ? c.outside : c.degree) - v.weight;
      }
      poller_.count(8 + v.cliques);
    }
  }

  /// Drops from each member's list what the new clique covers, and bounds its degree outside that.
  void update_lists(Node pivot) {
    signatures_.clear();
    for (const Node i : clique_) {
      State& v = nodes_[i];
      const std::span<Node> old = list(v);
      Index degree = 0;
      std::uint32_t sum = 0;
      Node kept = 0;
      const auto keep = [&](Node j, Node weight) {
        old[kept++] = j;
        degree += weight;
        sum += j;
      };
      for (const Node clique : old.first(v.cliques)) {
        if (nodes_[clique].outside > 0) {
          keep(clique, nodes_[clique].outside);
        } else if (nodes_[clique].degree > 0) {
          absorb(clique);
        }
      }
      const Node cliques = kept;
      for (const Node j : old.subspan(v.cliques)) {
        if (nodes_[j].weight > 0 && nodes_[j].seen_by != pivot) {
          keep(j, nodes_[j].weight);
        }
      }
      poller_.count(v.length);
      if (kept == 0 && !v.is_held) {
        place(i);  // It makes no fill.
        continue;
      }
      // There is room, as the list has lost the pivot or one of the pivot's cliques.
      old[kept] = old[cliques];
      old[cliques] = old[0];
      old[0] = pivot;
      v.cliques = cliques + 1;
      v.length = kept + 1;
      v.degree = static_cast<Node>(std::min<Index>(v.degree, degree));
      signatures_.push_back({sum, i});
    }
  }

  /// Variables with the same list stay alike, so one can stand for them all.
  void merge_twins() {
    const std::size_t slots = std::bit_ceil(4 * signatures_.size());
    table_.assign(slots, {0, no_node});
    for (const Signature signature : signatures_) {
      State& v = nodes_[signature.variable];
      // Neighbouring lists have neighbouring sums, which an odd multiple spreads out.
      std::size_t slot = std::size_t{signature.sum} * 40503 & (slots - 1);
      for (; table_[slot].variable != no_node; slot = (slot + 1) & (slots - 1)) {
        State& w = nodes_[table_[slot].variable];
        if (table_[slot].sum == signature.sum && have_same_list(v, w)) {
          v.weight += std::exchange(w.weight, 0);
          std::swap(v.next_twin, w.next_twin);
          break;
        }
      }
      table_[slot] = signature;
    }
  }

  bool have_same_list(const State& v, const State& w) {
    poller_.count(v.length);
    if (v.length != w.length || v.cliques != w.cliques || v.is_held != w.is_held) {
      return false;
    }
    std::ranges::for_each(list(v), [&](Node j) { marked_[j] = 1; });
    const bool same = std::ranges::all_of(list(w), [&](Node j) { return marked_[j] != 0; });
    std::ranges::for_each(list(v), [&](Node j) { marked_[j] = 0; });
    return same;
  }

  void rescore(Node pivot) {
    std::erase_if(clique_, [&](Node i) { return nodes_[i].weight == 0; });
    Node weight = 0;
    for (const Node i : clique_) {
      weight += nodes_[i].weight;
    }
    for (const Node i : clique_) {
      State& v = nodes_[i];
      v.degree = std::min(v.degree + weight, remaining_) - v.weight;
      if (!v.is_held) {
        queue_.insert(i, score(v, weight - v.weight));
      }
    }
    nodes_[pivot].degree = weight;
    members_[pivot] = clique_;
  }

  const Nodes& held_;
  Poller& poller_;
  std::vector<State> nodes_;
  std::vector<Node> lists_;
  std::vector<std::vector<Node>> members_;  ///< Of each clique; some may be variables no longer.
  ScoreQueue queue_;
  std::vector<Node> clique_;           ///< The newest.
  std::vector<Signature> signatures_;  ///< Of its members.
  std::vector<Signature> table_;
  std::vector<std::uint8_t> marked_;
  std::vector<Node> places_;
  Node placed_ = 0;
  Node remaining_ = 0;  ///< The weight of all variables.
};

}  // namespace

Nodes minimum_degree_places(const Graph& graph, Poller& poller, const Nodes& held) {
  return QuotientGraph(graph, held, poller).places();
}

}  // namespace eigenscape::detail
