#include "support/reference.hpp"

namespace eigenscape::test {
namespace {

Matrix<double> in_full(const GraphMatrix& A) {
  return as_operator(A) * detail::identity<double>(A.cols);
}

TEST(GraphTest, AdjacencyMirrorsEdgesAddsRepeatsAndDropsLoops) {
  const GraphMatrix W = adjacency(4, std::vector<Edge>{{2, 0, 3}, {0, 1}, {0, 2, 4}, {1, 1, 9}});
  EXPECT_EQ(W.offsets, (std::vector<std::int64_t>{0, 2, 3, 4, 4}));
  EXPECT_EQ(W.indices, (std::vector<std::int64_t>{1, 2, 0, 0}));
  EXPECT_EQ(W.values, (std::vector<double>{1, 7, 1, 7}));
}

TEST(GraphTest, MatricesFollowTheirFormulasInEveryStorage) {
  // It is directed and has loops, and node 6 is isolated.
  const Matrix<double> draws = random_matrix<double>(7, 7, 1);
  const auto W = tabulate<double>(7, 7, [&](Index i, Index j) {
    return std::max(i, j) < 6 ? std::max(draws(i, j) + 1, 0.0) : 0;
  });
  const Matrix<double> d = times(W, filled(7, 1, 1.0));
  const auto L =
      tabulate<double>(7, 7, [&](Index i, Index j) { return (i == j ? d(i, 0) : 0) - W(i, j); });
  const auto N = tabulate<double>(7, 7, [&](Index i, Index j) {
    return W(i, j) == 0 ? 0 : W(i, j) / std::sqrt(d(i, 0) * d(j, 0));
  });
  const auto by_rows = compressed<std::int32_t, double>(W);
  const auto transpose = compressed<std::int64_t, double>(W.view().transposed());
  auto by_columns = transpose.view();
  by_columns.order = Order::column_major;
  for (const auto& weights : {as_operator(W), as_operator(by_rows), as_operator(by_columns)}) {
    EXPECT_LT(distance(in_full(laplacian(weights)), L), 1e-15);
    EXPECT_LT(distance(in_full(normalised_adjacency(weights)), N), 1e-15);
  }
}

TEST(GraphTest, NormalisingKeepsSymmetryExactly) {
  const Matrix<double> draws = plus_adjoint(random_matrix<double>(9, 9, 2));
  const auto W = tabulate<double>(9, 9, [&](Index i, Index j) { return std::abs(draws(i, j)); });
  const Matrix<double> N = in_full(normalised_adjacency(as_operator(W)));
  EXPECT_EQ(distance(N, adjoint(N)), 0);
}

TEST(GraphTest, TheLargestComponentIgnoresDirectionsAndStoredZeros) {
  // 0 ─ 2, and 5 → 1 ← 3. Only a zero joins them.
  const SparseMatrix<double> W{6, 6, {0, 2, 2, 3, 4, 4, 5}, {1, 2, 0, 1, 1}, {0, 1, 1, 2, 3}};
  const Subgraph kept = largest_component(as_operator(W));
  EXPECT_EQ(kept.nodes, (std::vector<Index>{1, 3, 5}));
  EXPECT_EQ(kept.weights.offsets, (std::vector<std::int64_t>{0, 0, 1, 2}));
  EXPECT_EQ(kept.weights.indices, (std::vector<std::int64_t>{0, 0}));
  EXPECT_EQ(kept.weights.values, (std::vector<double>{2, 3}));
}

TEST(GraphTest, RefusesWhatIsNoGraph) {
  const auto of_edge = [](Edge edge) { return [edge] { return adjacency(2, {&edge, 1}); }; };
  EXPECT_TRUE(is_refused(of_edge({0, 2}), "joins 0 and 2"));
  EXPECT_TRUE(is_refused(of_edge({-1, 1}), "joins -1 and 1"));
  EXPECT_TRUE(is_refused(of_edge({0, 1, detail::infinity}), "the weight inf"));
  EXPECT_TRUE(is_refused([] { return adjacency(0, {}); }, "0 nodes"));
  const auto normalising = [](Index cols, double weight) {
    return [=] { return normalised_adjacency(as_operator(filled(2, cols, weight))); };
  };
  EXPECT_TRUE(is_refused(normalising(3, 1), "square matrix"));
  EXPECT_TRUE(is_refused(normalising(2, -1), "node 0 has the negative degree -2"));
  EXPECT_TRUE(is_refused(normalising(2, 1e308), "add up to infinity"));
  EXPECT_TRUE(is_refused(normalising(2, std::nan("")), "Make it finite"));
  const Matrix<double> A = filled(2, 2, 1.0);
  EXPECT_TRUE(is_refused([&] { return laplacian(weighted_gram(as_operator(A))); }, "this is none"));
}

}  // namespace
}  // namespace eigenscape::test
