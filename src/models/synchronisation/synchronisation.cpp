#include "eigenscape/synchronisation.hpp"

#include "core/text.hpp"
#include "models/synchronisation/checks.hpp"

namespace eigenscape {
namespace detail {
namespace {

/// Of the heaviest weight. Products of lighter ones would underflow, so they count as none.
constexpr double lightest = 1e-100;

/// The user's edges, on the places of their nodes.
class Survey {
 public:
  Survey(const Edges& edges, const Numbering& numbering) : edges_(edges) {
    for (std::size_t e = 0; e < edges.first.size(); ++e) {
      links.push_back({numbering.place(edges.first[e]), numbering.place(edges.second[e])});
    }
    ids = close_gaps(links, numbering);
    for (Index at = 0; at < edges.weights.rows * edges.weights.cols; ++at) {
      unit = std::max(unit, edges.weights(at % edges.weights.rows, at / edges.weights.rows));
    }
    unit = unit > 0 ? std::ldexp(1.0, std::ilogb(unit)) : 1;
  }

  [[nodiscard]] EdgeWeight weight(Index e) const {
    const auto of = [&](Index column) {
      const double w = edges_.weights.cols > 0 ? edges_.weights(e, column) / unit : 1;
      return w >= lightest ? w : 0;
    };
    return {of(0), of(edges_.weights.cols - 1)};
  }

  [[nodiscard]] bool counts(Index e) const {
    return links[e].i != links[e].j && weight(e).rotation + weight(e).translation > 0;
  }

  /// Of those that count, and that `is_chosen`.
  template <class IsChosen>
  [[nodiscard]] LinkGraph graph(IsChosen is_chosen) const {
    std::vector<Link> chosen;
    for (Index e = 0; e < std::ssize(links); ++e) {
      if (counts(e) && is_chosen(e)) {
        chosen.push_back(links[e]);
      }
    }
    return {std::ssize(ids), std::move(chosen)};
  }

  std::vector<Link> links;
  std::vector<Index> ids;
  double unit = 0;

 private:
  const Edges& edges_;
};

Forest components_of(const Survey& survey, FitJob& job) {
  Forest forest(survey.graph([](Index) { return true; }));
  if (forest.sizes[0] == 1) {
    refuse("no edge joins two different nodes, with a weight above 0. Check the input.");
  }
  if (Forest(survey.graph([&](Index e) { return survey.weight(e).is_whole(); })).sizes !=
      forest.sizes) {
    refuse(
        "some nodes are joined to the rest only by edges whose rotation or translation has no "
        "weight, so their poses are not determined. Give those edges both weights.");
  }
  if (const Index loops = std::ranges::count_if(survey.links, [](Link e) { return e.i == e.j; })) {
    job.notice(text("dropped ", counted(loops, "self-loop")));
  }
  if (forest.sizes.size() > 1) {
    job.notice(text("the graph has ", forest.sizes.size(),
                    " components, so each is solved apart, in the frame of its own first node"));
  }
  return forest;
}

void set_identity(Matrix<double>& solution, Index node, Group group) {
  const auto side = static_cast<Index>(std::lround(std::sqrt(solution.cols())));
  for (Index at = 0; at < solution.cols(); ++at) {
    const bool is_one = side > 1 && at % (side + 1) == 0;
    solution(node, at) = static_cast<double>(is_discrete(group) ? at : is_one ? 1 : 0);
  }
}

/// Adds a component's answer to the result.
void gather(const Component& part, std::span<const Index> nodes, Solved solved,
            Synchronisation& result) {
  double cost = 0;
  for (std::size_t link = 0; link < part.rows.size(); ++link) {
    result.residuals[part.rows[link]] = part.unit * solved.residuals[link];
    result.outliers[part.rows[link]] = solved.outliers[link];
    cost += solved.outliers[link] && !is_discrete(part.group) ? 0 : solved.residuals[link];
  }
  for (Index at = 0; at < std::ssize(nodes); ++at) {
    for (Index c = 0; c < part.width() && at > 0; ++c) {
      result.solution(nodes[at], c) = solved.solution(at, c);
    }
    if (is_discrete(part.group)) {
      result.margins[nodes[at]] = part.unit * solved.margins[at];
    }
  }
  result.cost += part.unit * cost;
  result.lower_bound += part.unit * std::min(solved.lower_bound, cost);
  if (result.components[nodes[0]] == 0) {
    result.spectral = std::move(solved.spectral);
  }
}

void note_doubts(const Survey& survey, Group group, const Synchronisation& result, FitJob& job) {
  const LinkGraph kept =
      survey.graph([&](Index e) { return is_discrete(group) || !result.outliers[e]; });
  const Forest forest(kept);
  if (const Index bridges = count_bridges(kept, forest)) {
    job.notice(
        text("no cycle checks ", counted(bridges, "edge"), ", so an error there would go unseen"));
  }
  if (const Index ties = std::ranges::count(result.margins, 0)) {
    job.notice(text("the vote is tied at ", counted(ties, "node")));
  }
  const Index dropped = std::ranges::count(result.outliers, true);
  const Index spare = std::ssize(kept.links()) - kept.size() + std::ssize(forest.sizes);
  if (!is_discrete(group) && dropped > spare) {
    job.notice(
        "most of the edges that close cycles are dropped; if they are not false, their "
        "weights overstate their precision, or a trusted edge is wrong");
  }
}

std::string_view why_unproved(Proof proof, Ending ending, bool is_robust) {
  if (ending == Ending::slow) {
    return ". Newton's method has stalled: check the units of the weights";
  }
  if (proof == Proof::hidden_by_rounding) {
    return ". Rounding hides the proof: the map is too large for the precision of its edges, or "
           "the weights differ too much";
  }
  return is_robust ? ". The noise is heavy, or false edges remain"
                   : ". The noise is heavy, or some edges are false: try robust";
}

std::string outcome_in_words(const Synchronisation& result, Group group, std::string_view cause,
                             Refinement& progress, const FitJob& job) {
  const std::string cost = text("a cost of ", digits(result.cost, 8));
  const Index outliers = std::ranges::count(result.outliers, true);
  if (is_discrete(group)) {
    return text(cost, ", with ", outliers, " of ", counted(std::ssize(result.outliers), "edge"),
                " violated");
  }
  const std::string dropped = outliers > 0 ? text(", without ", counted(outliers, "edge")) : "";
  if (result.optimal) {
    progress.ending = Ending::stationary;
    return text(cost, dropped, ", which is proved to be the global minimum");
  }
  if (job.options().certify && job.options().refine) {
    progress.reject(text("it is not proved to be the global minimum, which may be as low as ",
                         digits(result.lower_bound, 8), cause));
  }
  return text(cost, dropped, job.options().certify ? "" : ", not certified");
}

}  // namespace
}  // namespace detail

Synchronisation synchronise(const Edges& edges, Group group, const FitOptions& options,
                            const SynchronisationOptions& model) {
  using namespace detail;
  FitJob job(options);
  const Numbering numbering(edges.first, edges.second, "edge");
  check_edges(edges, group, model, job);
  const Survey survey(edges, numbering);
  const Forest forest = components_of(survey, job);

  const Index n = std::ssize(survey.ids);
  Synchronisation result;
  result.nodes = survey.ids;
  result.solution = Matrix<double>(n, edges.relative.cols);
  result.components = forest.components;
  result.residuals.resize(survey.links.size());
  result.outliers.resize(survey.links.size());
  result.margins.resize(is_discrete(group) ? n : 0, infinity);
  std::vector<std::vector<Index>> nodes(forest.sizes.size());
  std::vector<std::vector<Index>> rows(forest.sizes.size());
  std::vector<std::int32_t> places(n);
  for (Index node = 0; node < n; ++node) {
    places[node] = static_cast<std::int32_t>(nodes[forest.components[node]].size());
    nodes[forest.components[node]].push_back(node);
    set_identity(result.solution, node, group);
  }
  Index used = 0;
  for (Index e = 0; e < std::ssize(survey.links); ++e) {
    if (survey.counts(e)) {
      rows[forest.components[survey.links[e].i]].push_back(e);
      ++used;
    }
  }

  Proof proof = Proof::given;
  Refinement progress{.method = is_discrete(group) ? "votes" : "newton"};
  for (std::size_t c = 0; c < rows.size() && !rows[c].empty(); ++c) {
    Component part{edges, group, model, survey.unit, {}, std::move(rows[c]), {}};
    std::vector<Link> links;
    for (const Index e : part.rows) {
      links.push_back({places[survey.links[e].i], places[survey.links[e].j]});
      part.weights.push_back(survey.weight(e));
    }
    part.graph = LinkGraph(std::ssize(nodes[c]), std::move(links));
    Solved solved = (is_discrete(group) ? solve_discrete : solve_continuous)(part, progress, job);
    proof = std::max(proof, solved.proof);
    gather(part, nodes[c], std::move(solved), result);
  }
  result.optimal = proof == Proof::given;
  note_doubts(survey, group, result, job);
  used -= is_discrete(group) ? 0 : std::ranges::count(result.outliers, true);
  progress.misfit = std::sqrt(result.cost / static_cast<double>(used));
  const std::string outcome = outcome_in_words(
      result, group, why_unproved(proof, progress.ending, model.robust), progress, job);
  result.report = job.conclude(progress, outcome);
  return result;
}

}  // namespace eigenscape
