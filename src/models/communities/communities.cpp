#include "eigenscape/communities.hpp"

#include <array>

#include "api/within.hpp"
#include "core/host_memory.hpp"
#include "core/text.hpp"
#include "estimate/error_bar.hpp"
#include "models/communities/count.hpp"
#include "models/communities/partition.hpp"

namespace eigenscape {
namespace detail {
namespace {

/// Tried in turn, for as long as a vector sits on a splinter.
constexpr std::array stronger = {0.3, 1.0};
/// A splinter has less than this part of an even share of the edges.
constexpr double splinter = 0.05;
/// Those strengths hide small groups, so they must raise the merit by more than chance does.
constexpr double clear_merit = 1.05;

struct Trial {
  double regularisation = 0;
  Eigenpairs<double> pairs;
  Partition found;
  bool has_splinter = false;
};

/// Parts of some size that hardly touch are the answer, whatever another split's merit.
bool falls_apart(const Trial& trial, Index nodes, Index k) {
  return trial.pairs.values[k - 1] > 0.998 && std::ssize(trial.found.sizes) == k &&
         trial.found.sizes.back() >= std::max<Index>(3, nodes / (25 * k));
}

/// Regularisation cures vectors that sit on splinters, and harms uneven groups. So the strength
/// rises only while that symptom lasts, and the labels' merit decides among those that were tried.
Trial best_trial(const Network& graph, Index k, const CommunityOptions& options, Budget& budget) {
  const Index vectors = std::max(k, options.dimensions.value_or(k));
  const auto attempt = [&](double regularisation) {
    const NormalisedAdjacency A(graph, regularisation);
    Eigenpairs<double> pairs = A.leading(vectors, options, budget, trial_budget(vectors));
    Partition found = partition(graph, A, pairs.vectors, k, options);
    const double least = std::ranges::min(A.edge_shares(pairs.vectors));
    return Trial{regularisation, std::move(pairs), std::move(found),
                 least * static_cast<double>(vectors) < splinter};
  };
  Trial best = attempt(options.regularisation.value_or(light_strength));
  if (options.regularisation) {
    return best;
  }
  bool has_splinter = best.has_splinter;
  if (NormalisedAdjacency(graph, light_strength).is_worth_dropping(best.pairs.values) &&
      budget.affords(vectors)) {
    Trial plain = attempt(0);
    if (falls_apart(plain, graph.size(), k)) {
      return plain;
    }
    if (plain.found.quality.merit > best.found.quality.merit) {
      best = std::move(plain);
    }
  }
  for (const double regularisation : stronger) {
    if (!has_splinter || !budget.affords(vectors)) {
      break;
    }
    Trial other = attempt(regularisation);
    has_splinter = other.has_splinter;
    if (other.found.quality.merit > clear_merit * best.found.quality.merit) {
      best = std::move(other);
    }
  }
  return best;
}

void check_dimensions(const Network& graph, Index k, const CommunityOptions& options) {
  const Index least = options.assignment == Assignment::kmeans ? 1 : k;
  if (const Index given = options.dimensions.value_or(k); given < least || given > graph.size()) {
    refuse("the embedding is to have ", given, " dimensions. For this assignment of ", k,
           " communities among ", graph.size(), " nodes with edges, choose from ", least, " to ",
           graph.size(), ".");
  }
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
  if (options.starts < 1) {
    refuse("starts is ", options.starts, ". Choose at least 1.");
  }
  Budget budget = budget_of(options);
  const Network edges(graph);
  check_count(edges, k.value_or(1));
  check_dimensions(edges, k.value_or(1), options);
  const Index widest = std::max(k.value_or(most_suggested), options.dimensions.value_or(1));
  require_memory(100 * static_cast<double>(edges.all_nodes) * static_cast<double>(widest),
                 "the embedding", "Choose a smaller k.");
  Communities result;
  result.notices = edges.notices;
  if (!k) {
    const SuggestedCount found = suggest_count(edges, options, budget);
    k = found.k;
    result.notices.push_back(
        text("the spectrum suggests k = ", found.k,
             found.is_clear ? "" : ", but it does not stand out, so try others"));
    check_dimensions(edges, found.k, options);
  }
  const Index count = *k;
  Trial best = best_trial(edges, count, options, budget);

  NormalisedAdjacency A(edges, best.regularisation);
  const std::vector<double> before = best.pairs.values;
  const bool had_converged = best.pairs.ok();
  Eigenpairs<double> pairs = A.finished(std::move(best.pairs), options, budget);
  const auto is_same = [](double a, double b) { return std::abs(a - b) <= 1e-9; };
  if (!had_converged || !std::ranges::equal(before, pairs.values, is_same)) {
    best.found = partition(edges, A, pairs.vectors, count, options);
  }
  if (options.error_bar && budget.affords(1)) {
    const Index most = std::min(std::max<Index>(48, 2 * pairs.vectors.cols()), edges.size() / 3);
    result.significance =
        significance<double>(A, pairs.vectors, most, edges.size(), options.seed, budget);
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
  count_whole_job(result.report, budget);
  return result;
}

}  // namespace eigenscape
