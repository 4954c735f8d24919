#include "models/communities/embedding.hpp"

#include "api/within.hpp"
#include "backend/host.hpp"
#include "core/text.hpp"
#include "operators/adjacency_map.hpp"
#include "solvers/deflation.hpp"
#include "solvers/orthonormalise.hpp"

namespace eigenscape::detail {
namespace {

constexpr double loosest_tol = 1e-5;
constexpr double tightest_tol = 1e-8;
constexpr double slack_in_tol = 2;
/// Below this size, one more solve takes too little time to be worth avoiding.
constexpr Index entries_that_are_cheap = 2'000'000;
/// The leading values of a graph so deep lie within about 1/depth² of each other, as on a mesh or
/// among the nearest neighbours of a curve.
constexpr Index depth_that_crowds = 30;

/// A residual far below the spread of the wanted values moves few points to another cluster.
double suited_tol(const std::vector<double>& values, const CommunityOptions& options) {
  const double spread = values.size() > 1 ? 1 - values.back() / values.front() : 1;
  return options.tol.value_or(std::clamp(0.01 * spread, tightest_tol, loosest_tol));
}

Eigenpairs<double> solve_counted(const MapPointer<double>& A, Index k,
                                 EigenpairOptions<double> solve, const CommunityOptions& job,
                                 Budget& budget, Index enough,
                                 const Conventions& conventions = {}) {
  solve.seed = job.seed;
  Budget run(budget, {.max_products = share_of(budget, enough)});
  return eigenpairs_within(run, Operator<double>(A), k, solve, conventions);
}

}  // namespace

NormalisedAdjacency::NormalisedAdjacency(const Network& graph, double regularisation)
    : graph_(graph), regularisation_(regularisation), scaling_(graph.degrees) {
  const double added = regularisation * graph.volume / static_cast<double>(graph.size());
  for (double& entry : scaling_) {
    entry = 1 / std::sqrt(entry + added);
  }
}

MapPointer<double> NormalisedAdjacency::whole() const {
  return adjacency_map(graph_.edges.view(), scaling_);
}

MapPointer<double> NormalisedAdjacency::half(const RandomColumns& signs, Index split, double side) {
  const RandomColumn draws(signs, split);
  SparseRef<double> A = graph_.edges.view();
  half_.resize(A.indices.size());
  for_rows(Cpu{}, A.rows, 1 + 8 * std::ssize(half_) / A.rows, [&](Range rows) {
    for (Index i = rows.first; i < rows.last; ++i) {
      for (Index p = A.offsets[i]; p < A.offsets[i + 1]; ++p) {
        const Index j = A.indices[p];
        const double draw = draws.at<double>(std::min(i, j) * A.rows + std::max(i, j));
        half_[p] = graph_.weight(p) * (1 + side * std::copysign(1.0, draw));
      }
    }
  });
  A.values = half_;
  return adjacency_map(A, scaling_);
}

Index NormalisedAdjacency::count_known(Index k) const {
  return regularisation_ == 0 ? std::min(k, std::ssize(graph_.components)) : 0;
}

Matrix<double> NormalisedAdjacency::known_vectors(Index k) const {
  Matrix<double> V(graph_.size(), k);
  for (Index c = 0; c < count_known(k); ++c) {
    double volume = 0;
    for (const Index node : graph_.components[c]) {
      volume += graph_.degrees[node];
    }
    for (const Index node : graph_.components[c]) {
      V(node, c) = std::sqrt(graph_.degrees[node] / volume);
    }
  }
  return V;
}

Eigenpairs<double> NormalisedAdjacency::with_known_first(Eigenpairs<double> pairs) const {
  const Index k = pairs.vectors.cols();
  const Index known = count_known(k);
  if (known == 0) {
    return pairs;
  }
  Matrix<double> V = known_vectors(k);
  const Space<double> space = cpu_space<double>(graph_.size());
  const Matrix<double> C = space.inner(pairs.vectors, V.view().columns(0, known));
  const Matrix<double> outside =
      submatrix(eigensystem(product(C, conjugate_transpose(C))).vectors, 0, 0, k, k - known);
  const Matrix<double> adjoint = conjugate_transpose(outside);
  const auto [negated, turns] =
      eigensystem(product(scaled_columns(adjoint, pairs.values), scaled(-1, outside)));
  const Block<double> rest = V.view().columns(known, k - known);
  space.backend->assign_product(rest, pairs.vectors, product(outside, turns));
  make_largest_entries_positive<double>(space, rest);
  pairs.vectors = std::move(V);
  std::fill_n(pairs.values.begin(), known, 1);
  std::ranges::transform(negated, pairs.values.begin() + known, std::negate{});
  return pairs;
}

Eigenpairs<double> NormalisedAdjacency::crowded(Index k, const CommunityOptions& options,
                                                Budget& budget, Index enough) const {
  SparseRef<double> A = graph_.edges.view();
  std::vector<double> values(A.indices.size());
  for (Index i = 0; i < A.rows; ++i) {
    for (Index p = A.offsets[i]; p < A.offsets[i + 1]; ++p) {
      values[p] = graph_.weight(p) * (scaling_[i] * scaling_[A.indices[p]]);
    }
  }
  A.values = values;
  return solve_counted(Operator<double>(A).map(), k,
                       {.tol = options.tol.value_or(tightest_tol), .certify = options.certify},
                       options, budget, enough, {.has_crowded_top = true});
}

Eigenpairs<double> NormalisedAdjacency::leading(Index k, const CommunityOptions& options,
                                                Budget& budget, Index enough) const {
  const Index known = count_known(k);
  if (known < k && graph_.depth >= depth_that_crowds) {
    return with_known_first(crowded(k, options, budget, enough));
  }
  Matrix<double> V = known_vectors(k);
  Eigenpairs<double> pairs;
  pairs.report.method = "components";
  pairs.report.message = "the connected components give every vector exactly";
  pairs.values.assign(known, 1);
  const MapPointer<double> A = whole();
  // No eigenvalue is below −1.
  const MapPointer<double> rest =
      known > 0 && known < k ? deflated(A, A->domain().upload(V.view().columns(0, known)), -1.01)
                             : A;
  // The values show what tolerance they need, and move as it tightens.
  for (double tol = options.tol.value_or(loosest_tol); known < k;
       tol = suited_tol(pairs.values, options) / 2) {
    pairs = solve_counted(
        rest, k - known,
        {.tol = tol,
         .start = pairs.vectors.cols() > 0 ? pairs.vectors.view() : MatrixRef<double>{},
         .certify = false},
        options, budget, enough);
    set_submatrix(V, 0, known, pairs.vectors);
    pairs.values.insert(pairs.values.begin(), known, 1.0);
    if (!pairs.ok() || tol <= slack_in_tol * suited_tol(pairs.values, options)) {
      break;
    }
  }
  pairs.vectors = std::move(V);
  return pairs;
}

Eigenpairs<double> NormalisedAdjacency::finished(Eigenpairs<double> pairs,
                                                 const CommunityOptions& options,
                                                 Budget& budget) const {
  const Index k = pairs.vectors.cols();
  if (count_known(k) == k || (pairs.ok() && (!options.certify || pairs.certificate))) {
    return pairs;
  }
  const double tol = options.tol.value_or(slack_in_tol * suited_tol(pairs.values, options));
  const Index enough = options.max_products.value_or(default_budget(graph_.size(), k));
  if (graph_.depth >= depth_that_crowds) {
    return leading(k, options, budget, enough);
  }
  return with_known_first(
      solve_counted(whole(), k, {.tol = tol, .start = pairs.vectors, .certify = options.certify},
                    options, budget, enough));
}

bool NormalisedAdjacency::is_worth_dropping(const std::vector<double>& values) const {
  if (std::ssize(graph_.edges.indices) < entries_that_are_cheap || graph_.components.size() > 1 ||
      !graph_.edges.values.empty()) {
    return true;
  }
  // Only damping that is more uneven than the values are spread can have reordered them.
  double mean = 0;
  double square = 0;
  for (Index i = 0; i < graph_.size(); ++i) {
    const double kept = graph_.degrees[i] * scaling_[i] * scaling_[i];
    mean += graph_.degrees[i] / graph_.volume * kept;
    square += graph_.degrees[i] / graph_.volume * kept * kept;
  }
  return std::pow(values.front() - values.back(), 2) < square - mean * mean;
}

std::vector<double> NormalisedAdjacency::edge_shares(const Matrix<double>& V) const {
  std::vector<double> shares(V.cols());
  for (Index j = 0; j < V.cols(); ++j) {
    double sum = 0;
    for (Index i = 0; i < graph_.size(); ++i) {
      const double square = V(i, j) * V(i, j);
      sum += square * square / graph_.neighbours(i);
    }
    shares[j] = 1 / (sum * static_cast<double>(graph_.edges.indices.size()));
  }
  return shares;
}

std::vector<double> NormalisedAdjacency::noise_edges(const Matrix<double>& V) const {
  std::vector<double> variances(graph_.size());
  for (Index i = 0; i < graph_.size(); ++i) {
    for (Index p = graph_.edges.offsets[i]; p < graph_.edges.offsets[i + 1]; ++p) {
      const double entry = scaling_[i] * graph_.weight(p) * scaling_[graph_.edges.indices[p]];
      variances[i] += entry * entry;
    }
  }
  std::vector<double> edges(V.cols());
  for (Index j = 0; j < V.cols(); ++j) {
    double mean = 0;
    for (Index i = 0; i < graph_.size(); ++i) {
      mean += V(i, j) * V(i, j) * variances[i];
    }
    edges[j] = 2 * std::sqrt(mean);
  }
  return edges;
}

Matrix<double> NormalisedAdjacency::walk_coordinates(Matrix<double> V) const {
  cpu_backend<double>()->scale_rows(V.view(), scaling_);
  return V;
}

Matrix<double> on_all_nodes(const Network& graph, const Matrix<double>& X) {
  Matrix<double> all(graph.all_nodes, X.cols());
  for (Index j = 0; j < X.cols(); ++j) {
    for (Index i = 0; i < X.rows(); ++i) {
      all(graph.origins[i], j) = X(i, j);
    }
  }
  return all;
}

void check_count(const Network& graph, Index k) {
  if (k < 1 || k > graph.size()) {
    refuse("k is ", k, ". For a graph in which ", graph.size(),
           " nodes have an edge, choose k from 1 to ", graph.size(), ".");
  }
}

}  // namespace eigenscape::detail
