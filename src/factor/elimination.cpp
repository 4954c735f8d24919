#include "factor/elimination.hpp"

#include <algorithm>
#include <numeric>

#include "factor/dissection.hpp"
#include "factor/minimum_degree.hpp"

namespace eigenscape::detail {
namespace {

// Measured costs, in the units of `Hints::cost`, of which a second has about 5·10⁹.
constexpr double cost_of_multiplication = 0.15;
constexpr double cost_of_entry = 30;
constexpr double cost_of_row = 2500;
constexpr double planning_per_row = 2500;
constexpr double planning_per_entry = 200;
constexpr double dissection_per_node = 3e4;
constexpr double dissection_per_edge = 400;
/// Orders are compared by the factors and so many solves.
constexpr double usual_solves = 40;
/// Dissection is tried where the usual saving would repay it, and leaves at least a sixth.
constexpr double usual_saving = 0.35;
constexpr double least_cost_left = 1.0 / 6;

Fill fill_of(const Tree& tree, Index block) {
  Fill fill{.rows = static_cast<double>(std::ssize(tree.counts) * block)};
  double tallest = 0;
  for (const Index count : tree.counts) {
    for (Index j = 0; j < block; ++j) {
      const auto height = static_cast<double>(count * block - j);
      fill.entries += height;
      fill.multiplications += height * height / 2;
      tallest = std::max(tallest, height);
    }
  }
  // A sparse front stands beside what is left of its children. Fronts store a few zeros.
  const bool is_dense = tree.graph.offsets.empty();
  fill.peak_entries = is_dense ? 2 * fill.entries : 1.25 * fill.entries + tallest * tallest;
  return fill;
}

/// A front of this height costs as much to assemble as so many zeros of L do to make and read.
Index zeros_worth_a_front(Index height) { return 8 + height * height / (100 + height / 8); }

double usual_cost(const Fill& fill) { return fill.cost() + usual_solves * fill.cost_of_solve(); }

}  // namespace

double Fill::cost() const {
  return cost_of_multiplication * multiplications + cost_of_entry * entries + cost_of_row * rows;
}

double Fill::cost_of_solve() const { return 4 * entries + 40 * rows; }

double cost_of_planning(double rows, double entries) {
  return planning_per_row * rows + planning_per_entry * entries;
}

template <class W>
Elimination::Elimination(const Entries<W>& A, const Poll& poll) {
  Poller poller(poll);
  if (A.is_dense) {
    tree_ = dense_tree(A.size);
  } else if (std::optional<Graph> graph = pattern_of(A, poller)) {
    block_ = merge_blocks(*graph, poller);
    tree_ = tree_of(*graph, minimum_degree_places(*graph, poller), poller);
  } else {
    fill_ = {static_cast<double>(A.size), infinity, infinity, infinity};
    return;
  }
  fill_ = fill_of(tree_, block_);
  may_improve_ = !A.is_dense && usual_saving * usual_cost(fill_) > cost_of_dissection();
}

double Elimination::cost_of_dissection() const {
  return dissection_per_node * static_cast<double>(tree_.graph.size()) +
         dissection_per_edge * static_cast<double>(tree_.graph.neighbours.size());
}

double Elimination::least_cost() const {
  return may_improve_ ? cost_of_dissection() + least_cost_left * fill_.cost() : fill_.cost();
}

Elimination& Elimination::improve(const Poll& poll) {
  if (!may_improve_) {
    return *this;
  }
  Poller poller(poll);
  const Graph graph = renumbered(tree_.graph, nodes_by_place(tree_.places), poller);
  if (std::optional<Nodes> places = dissection_places(graph, poller)) {
    Tree other = tree_of(graph, *std::move(places), poller);
    if (const Fill fill = fill_of(other, block_); usual_cost(fill) < usual_cost(fill_)) {
      tree_ = std::move(other);
      fill_ = fill;
    }
  }
  may_improve_ = false;
  return *this;
}

Elimination Elimination::in_blocks(Index size) const {
  Elimination wider = *this;
  if (std::isfinite(fill_.entries)) {
    wider.block_ *= size;
    wider.fill_ = fill_of(tree_, wider.block_);
    wider.may_improve_ = !tree_.graph.offsets.empty() &&
                         usual_saving * usual_cost(wider.fill_) > cost_of_dissection();
  }
  return wider;
}

Nodes Elimination::places() const {
  Nodes places(tree_.places.size() * block_);
  for (Index i = 0; i < std::ssize(places); ++i) {
    places[i] = static_cast<std::int32_t>(tree_.places[i / block_] * block_ + i % block_);
  }
  return places;
}

/// A node joins the front of its last child while that adds few zeros.
std::vector<Index> Elimination::front_borders() const {
  const std::vector<Index>& counts = tree_.counts;
  std::vector<Index> borders{0};
  for (Index j = 1; j < std::ssize(counts); ++j) {
    const Index zeros = (j - borders.back()) * (counts[j] + 1 - counts[j - 1]) * block_ * block_;
    if (tree_.parents[j - 1] != j || zeros > zeros_worth_a_front((counts[j - 1] - 1) * block_)) {
      borders.push_back(j);
    }
  }
  borders.push_back(std::ssize(counts));
  return borders;
}

Fronts Elimination::fronts(Poller& poller) const {
  const Index n = std::ssize(tree_.counts);
  const bool is_dense = tree_.graph.offsets.empty();
  Fronts fronts{front_borders(), {0}, {}};
  std::vector<Index> taken_by(n, -1);
  std::vector<Index> orphans;  // In postorder, a front's children are the latest of these.
  for (Index p = 0; p < fronts.count(); ++p) {
    const Index first = fronts.first_column[p];
    const Index end = fronts.first_column[p + 1];
    const auto take = [&](Index row) {
      if (row >= first && std::exchange(taken_by[row], p) != p) {
        fronts.rows.push_back(static_cast<std::int32_t>(row));
      }
    };
    for (Index j = first; j < end; ++j) {
      if (take(j); !is_dense) {
        std::ranges::for_each(tree_.graph.around(j, poller), take);
      }
    }
    for (; !orphans.empty() && tree_.parents[fronts.first_column[orphans.back() + 1] - 1] < end;
         orphans.pop_back()) {
      const Index child = orphans.back();
      for (Index at = fronts.first_row[child]; at < fronts.first_row[child + 1]; ++at) {
        take(fronts.rows[at]);
      }
      poller.count(fronts.height(child));
    }
    orphans.push_back(p);
    std::sort(fronts.rows.begin() + fronts.first_row[p], fronts.rows.end());
    fronts.first_row.push_back(std::ssize(fronts.rows));
    poller.count(8 * fronts.height(p));
  }
  Nodes rows(fronts.rows.size() * block_);
  for (Index at = 0; at < std::ssize(fronts.rows); ++at) {
    std::iota(&rows[at * block_], &rows[at * block_] + block_, fronts.rows[at] * block_);
  }
  fronts.rows = std::move(rows);
  for (Index p = 0; p <= fronts.count(); ++p) {
    fronts.first_column[p] *= block_;
    fronts.first_row[p] *= block_;
  }
  return fronts;
}

template Elimination::Elimination(const Entries<double>&, const Poll&);
template Elimination::Elimination(const Entries<std::complex<double>>&, const Poll&);

}  // namespace eigenscape::detail
