#include "models/synchronisation/votes.hpp"

#include <numeric>
#include <queue>

#include "models/synchronisation/assignment.hpp"

namespace eigenscape::detail {
namespace {

/// Of a node's votes. A smaller gain is rounding, which could go round in circles.
constexpr double least_gain = 1e-12;

Index wrapped(Index value, Index modulus) { return (value % modulus + modulus) % modulus; }

}  // namespace

Votes::Votes(const Component& part, Budget& budget)
    : part_(part),
      budget_(budget),
      k_(part.width()),
      modulus_(part.model.modulus.value_or(0)),
      elements_(part.graph.size() * k_),
      is_placed_(part.graph.size(), true),
      proposed_(k_),
      poller_(budget.as_poll()) {
  for (Index at = 0; at < std::ssize(elements_); ++at) {
    elements_[at] = at % k_;
  }
}

std::span<const Index> Votes::proposal(Index node, LinkGraph::End end) {
  const bool is_second = part_.graph.links()[end.link].j == node;
  const std::span<const Index> other = (*this)[end.node];
  for (Index a = 0; a < k_; ++a) {
    const auto y = static_cast<Index>(part_.relative(end.link, a));
    if (modulus_ > 0) {
      proposed_[a] = wrapped(other[a] + (is_second ? y : -y), modulus_);
    } else {
      proposed_[is_second ? a : y] = other[is_second ? y : a];
    }
  }
  return proposed_;
}

Votes::Ballot Votes::vote_on_shift(Index node) {
  std::vector<std::pair<Index, double>> cast{{(*this)[node][0], 0}};
  for (const LinkGraph::End end : part_.graph.around(node)) {
    if (is_placed_[end.node]) {
      cast.emplace_back(proposal(node, end)[0], part_.weights[end.link].rotation);
    }
  }
  std::ranges::sort(cast);
  Ballot ballot{{cast[0].first}};
  double best = 0;
  double next = modulus_ > 1 ? 0 : -infinity;
  double present = 0;
  for (auto each = cast.begin(); each != cast.end();) {
    const Index shift = each->first;
    double sum = 0;
    for (; each != cast.end() && each->first == shift; ++each) {
      sum += each->second;
    }
    present = shift == (*this)[node][0] ? sum : present;
    next = modulus_ > 1 ? std::max(next, std::min(sum, best)) : next;
    ballot.winner[0] = sum > best ? shift : ballot.winner[0];
    best = std::max(best, sum);
  }
  ballot.gain = best - present - least_gain * best;
  ballot.margin = best - next;
  return ballot;
}

Votes::Ballot Votes::vote_on_permutation(Index node, bool needs_margin) {
  Matrix<double> support(k_, k_);
  for (const LinkGraph::End end : part_.graph.around(node)) {
    if (is_placed_[end.node]) {
      const std::span<const Index> images = proposal(node, end);
      for (Index a = 0; a < k_; ++a) {
        support(a, images[a]) += part_.weights[end.link].rotation;
      }
    }
  }
  Ballot ballot{best_assignment(support)};
  for (Index a = 0; a < k_; ++a) {
    ballot.gain += (1 - least_gain) * support(a, ballot.winner[a]) - support(a, (*this)[node][a]);
  }
  ballot.margin = needs_margin ? assignment_margin(support, ballot.winner) : 0;
  return ballot;
}

Votes::Ballot Votes::vote(Index node, bool needs_margin) {
  poller_.count(k_ * (k_ * k_ + 8 * std::ssize(part_.graph.around(node))));
  return modulus_ > 0 ? vote_on_shift(node) : vote_on_permutation(node, needs_margin);
}

void Votes::grow() {
  budget_.spend(1);
  is_placed_.assign(is_placed_.size(), false);
  std::vector<double> heard(is_placed_.size());
  // Among equals the earliest goes first, so that the placed part stays compact.
  std::priority_queue<std::tuple<double, Index, Index>> waiting;
  waiting.emplace(0, 0, 0);
  for (Index turn = 0; !waiting.empty();) {
    const Index node = std::get<2>(waiting.top());
    waiting.pop();
    if (is_placed_[node]) {
      continue;
    }
    std::ranges::copy(vote(node).winner, (*this)[node].begin());
    is_placed_[node] = true;
    for (const auto [other, link] : part_.graph.around(node)) {
      if (!is_placed_[other]) {
        waiting.emplace(heard[other] += part_.weights[link].rotation, --turn, other);
      }
    }
  }
}

Index Votes::settle() {
  std::vector<Index> due(part_.graph.size());
  std::iota(due.begin(), due.end(), 0);
  std::vector<bool> is_due(due.size(), true);
  Index sweeps = 0;
  for (; !due.empty(); ++sweeps) {
    budget_.spend(1);
    for (const Index node : std::exchange(due, {})) {
      is_due[node] = false;
      if (const Ballot ballot = vote(node); ballot.gain > 0) {
        std::ranges::copy(ballot.winner, (*this)[node].begin());
        for (const LinkGraph::End end : part_.graph.around(node)) {
          if (!is_due[end.node]) {
            is_due[end.node] = true;
            due.push_back(end.node);
          }
        }
      }
    }
    budget_.note_step(0, static_cast<double>(due.size()), false);
  }
  return sweeps;
}

std::vector<double> Votes::residuals() {
  std::vector<double> each;
  for (std::int32_t link = 0; link < std::ssize(part_.rows); ++link) {
    const auto [i, j] = part_.graph.links()[link];
    const std::span<const Index> images = proposal(j, {i, link});
    const double wrong = std::inner_product(images.begin(), images.end(), (*this)[j].begin(), 0.0,
                                            std::plus{}, std::not_equal_to{});
    each.push_back(wrong * part_.weights[link].rotation);
  }
  return each;
}

std::vector<double> Votes::margins() {
  std::vector<double> each;
  for (Index node = 0; node < part_.graph.size(); ++node) {
    const Ballot ballot = vote(node, true);
    each.push_back(ballot.gain > 0 ? -ballot.gain : ballot.margin);
  }
  return each;
}

Matrix<double> Votes::solution() {
  std::vector<Index> back(k_);
  for (Index a = 0; a < k_ && modulus_ == 0; ++a) {
    back[elements_[a]] = a;
  }
  Matrix<double> rows(part_.graph.size(), k_);
  for (Index at = 0; at < std::ssize(elements_); ++at) {
    rows(at / k_, at % k_) = static_cast<double>(
        modulus_ > 0 ? wrapped(elements_[at] - elements_[0], modulus_) : back[elements_[at]]);
  }
  return rows;
}

}  // namespace eigenscape::detail
