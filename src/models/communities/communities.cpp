#include "eigenscape/communities.hpp"

#include "backend/host_memory.hpp"
#include "backend/text.hpp"
#include "models/budget.hpp"
#include "models/communities/partition.hpp"
#include "models/error_bar.hpp"

namespace eigenscape {
namespace detail {
namespace {

constexpr Index most_suggested = 64;
constexpr double light = 0.1;
/// Above this size, another strength is tried only if the first one's vectors call for it.
constexpr Index entries_that_are_cheap = 2'000'000;

/// A strength that needs more products than this has crowded values, and is judged as it stands.
Index trial_budget(Index k) { return 4000 + 300 * k; }

/// Where the regularised spectrum has its widest gap.
Index suggest_count(const Network& graph, CommunityOptions options, Monitor& monitor,
                    std::vector<std::string>& notices) {
  const Index most = std::min(most_suggested, graph.size() / 2);
  if (most < 2) {
    return 1;
  }
  options.tol = 1e-2;
  const std::vector<double> values = NormalisedAdjacency(graph, options.regularisation.value_or(1))
                                         .leading(most + 1, options, monitor, trial_budget(most))
                                         .values;
  std::vector<double> gaps;
  for (Index k = 2; k <= most; ++k) {
    gaps.push_back(values[k - 1] > 0 ? values[k - 1] - values[k] : 0);
  }
  const auto widest = std::ranges::max_element(gaps);
  const Index k = widest - gaps.begin() + 2;
  const double width = std::exchange(*widest, 0);
  const bool is_clear = width > 2 * std::ranges::max(gaps) && width > 0.05 * values[0];
  notices.push_back(text("the widest gap in the spectrum suggests k = ", k,
                         is_clear ? "" : ", but it does not stand out, so try others"));
  return k;
}

struct Trial {
  double regularisation = 0;
  Eigenpairs<double> pairs;
  Partition found;
};

/// Parts of some size that hardly touch are the answer, though halving a large one is likelier.
bool falls_apart(const Trial& trial, Index nodes, Index k) {
  return trial.regularisation == 0 && trial.pairs.values.back() > 0.995 &&
         std::ssize(trial.found.sizes) == k &&
         trial.found.sizes.back() >= std::max<Index>(3, nodes / (25 * k));
}

Trial best_trial(const Network& graph, Index k, const CommunityOptions& options, Monitor& monitor) {
  const auto attempt = [&](double regularisation) {
    const NormalisedAdjacency A(graph, regularisation);
    Eigenpairs<double> pairs = A.leading(k, options, monitor, trial_budget(k));
    Partition found = partition(graph, A, pairs.vectors, options);
    return Trial{regularisation, std::move(pairs), std::move(found)};
  };
  Trial best = attempt(options.regularisation.value_or(light));
  if (options.regularisation) {
    return best;
  }
  const NormalisedAdjacency first(graph, light);
  const bool is_cheap = std::ssize(graph.edges.indices) < entries_that_are_cheap;
  const bool tries_none = is_cheap || first.may_be_too_strong(best.pairs) ||
                          graph.components.size() > 1 || !graph.edges.values.empty();
  const bool tries_full = is_cheap || first.may_be_too_weak(best.pairs);
  for (const auto& [regularisation, is_tried] : {std::pair{0.0, tries_none}, {1.0, tries_full}}) {
    if (!is_tried || !monitor.affords(k)) {
      continue;
    }
    Trial other = attempt(regularisation);
    if (falls_apart(other, graph.size(), k)) {
      return other;
    }
    if (other.found.quality.likelihood > best.found.quality.likelihood) {
      best = std::move(other);
    }
  }
  return best;
}

void note_unlabelled(const Network& graph, const Partition& found, Index k,
                     std::vector<std::string>& notices) {
  if (const Index isolated = graph.all_nodes - graph.size()) {
    notices.push_back(text(isolated, isolated == 1 ? " isolated node has" : " isolated nodes have",
                           " the label -1"));
  }
  if (const auto left = std::ranges::count(found.labels, -1)) {
    notices.push_back(text(
        left,
        " nodes in components that are too weak for a community of their own have the label -1"));
  }
  if (std::ssize(found.sizes) < k) {
    notices.push_back(text("the embedding tells only ", found.sizes.size(), " communities apart"));
  }
}

}  // namespace
}  // namespace detail

Communities communities(const Operator<double>& graph, std::optional<Index> k,
                        const CommunityOptions& options) {
  using namespace detail;
  if (const double given = options.regularisation.value_or(0); !(given >= 0 && given <= 1e6)) {
    refuse("regularisation is ", given, ". Choose it from 0 to 1e6 mean degrees.");
  }
  Monitor monitor = monitor_of(options);
  const Network edges(graph);
  check_count(edges, k.value_or(1));
  require_memory(
      100 * static_cast<double>(edges.all_nodes) * static_cast<double>(k.value_or(most_suggested)),
      "the embedding", "Choose a smaller k.");
  Communities result;
  result.notices = edges.notices;
  const Index count = k ? *k : suggest_count(edges, options, monitor, result.notices);
  Trial best = best_trial(edges, count, options, monitor);

  NormalisedAdjacency A(edges, best.regularisation);
  const std::vector<double> before = best.pairs.values;
  const bool had_converged = best.pairs.ok();
  Eigenpairs<double> pairs = A.finished(std::move(best.pairs), options, monitor);
  const auto is_same = [](double a, double b) { return std::abs(a - b) <= 1e-9; };
  if (!had_converged || !std::ranges::equal(before, pairs.values, is_same)) {
    best.found = partition(edges, A, pairs.vectors, options);
  }
  if (options.error_bar && monitor.affords(1)) {
    const Index most = std::min(std::max<Index>(48, 2 * count), edges.size() / 3);
    result.significance =
        significance<double>(A, pairs.vectors, most, edges.size(), options.seed, monitor);
  }
  note_unlabelled(edges, best.found, count, result.notices);
  if (options.error_bar && !result.significance) {
    result.notices.emplace_back(no_error_bar);
  }

  result.labels.assign(edges.all_nodes, -1);
  for (Index node = 0; node < edges.size(); ++node) {
    result.labels[edges.origins[node]] = best.found.labels[node];
  }
  result.sizes = std::move(best.found.sizes);
  result.embedding = on_all_nodes(edges, best.found.embedding);
  result.values = std::move(pairs.values);
  result.regularisation = best.regularisation;
  result.modularity = best.found.quality.modularity;
  result.certificate = std::move(pairs.certificate);
  result.report = std::move(pairs.report);
  count_whole_job(result.report, monitor);
  return result;
}

}  // namespace eigenscape
