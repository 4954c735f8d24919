#include <gtest/gtest.h>

#include <algorithm>
#include <numbers>
#include <numeric>

#include "core/random.hpp"
#include "core/small.hpp"
#include "eigenscape/pose_graph.hpp"
#include "eigenscape/ranking.hpp"
#include "factor/inverse.hpp"
#include "models/synchronisation/assignment.hpp"

namespace eigenscape::test {
namespace {

Matrix<double> scattered(Index rows, Index cols, Index draw) {
  Matrix<double> A(rows, cols);
  for (Index at = 0; at < rows * cols; ++at) {
    A.data()[at] = detail::RandomColumn({}, draw).at<double>(at);
  }
  return A;
}

TEST(DefiniteInverse, UndoesTheMatrixAtEverySizeOfItsLastBlock) {
  using namespace detail;
  for (const Index n : {1, 24, 25, 61}) {
    const Matrix<double> B = scattered(n, 2 * n, 0);
    const Matrix<double> A = product(B, conjugate_transpose(B));
    const Matrix<double> inverse = definite_inverse(A).value_or(Matrix<double>(n, n));
    const Matrix<double> off = combination(1, product(A, inverse), -1, identity<double>(n));
    EXPECT_LT(frobenius_inner(off, off), 1e-24);
    EXPECT_FALSE(definite_inverse(scaled(-1, A)));
  }
}

TEST(Assignment, MatchesBruteForce) {
  for (Index draw = 0; draw < 20; ++draw) {
    const Matrix<double> gains = scattered(5, 5, draw);
    const auto total = [&](const std::vector<Index>& columns) {
      double sum = 0;
      for (Index row = 0; row < 5; ++row) {
        sum += gains(row, columns[row]);
      }
      return sum;
    };
    std::vector<double> totals;
    std::vector<Index> columns{0, 1, 2, 3, 4};
    do {
      totals.push_back(total(columns));
    } while (std::next_permutation(columns.begin(), columns.end()));
    std::ranges::sort(totals, std::greater{});
    const std::vector<Index> best = detail::best_assignment(gains);
    EXPECT_EQ(total(best), totals[0]);
    EXPECT_NEAR(detail::assignment_margin(gains, best), totals[0] - totals[1], 1e-14);
  }
}

/// Each node is joined to the next three.
std::pair<std::vector<Index>, std::vector<Index>> ring_of(Index nodes) {
  std::pair<std::vector<Index>, std::vector<Index>> ends;
  for (Index e = 0; e < 3 * nodes; ++e) {
    ends.first.push_back(e / 3);
    ends.second.push_back((e / 3 + 1 + e % 3) % nodes);
  }
  return ends;
}

TEST(Ranking, LevelItemsLeaveTheFirstsAdvantage) {
  // The larger ring is sampled, and not inverted.
  for (const Index n : {8, 3001}) {
    const auto [first, second] = ring_of(n);
    const std::vector<double> ones(first.size(), 1);
    const std::vector<double> shares(first.size(), 0.75);
    const Ranking found =
        ranking({first, second, shares, {}, {ones.data(), 3 * n, 1}}, {}, {.chooses_ridge = true});
    ASSERT_TRUE(found.ok()) << found.report.message;
    EXPECT_NEAR(found.scores.front(), 0, 1e-9);
    EXPECT_NEAR(found.coefficients[0], std::log(3), 1e-9);
    EXPECT_NEAR(found.coefficient_errors[0], 4 / std::sqrt(9 * n), 1e-6);
  }
}

TEST(Synchronise, FindsAFalseEdgeAndWritesTheRestBack) {
  const auto [first, second] = ring_of(12);
  std::string file = "VERTEX_SE3:QUAT 0 5 0 0 0 0 0 1\n";
  for (std::size_t e = 0; e < first.size(); ++e) {
    file += "EDGE_SE3:QUAT " + std::to_string(first[e]) + ' ' + std::to_string(second[e]) + ' ' +
            std::to_string(second[e] - first[e]) + (e == 7 ? " 3 0 1 0 0 0" : " 0 0 0 0 0 1") +
            " 99 0 0 0 0 0 99 0 0 0 0 99 0 0 0 99 0 0 99 0 99\n";
  }
  const PoseGraph graph = parse_pose_graph(file);
  const Synchronisation found = synchronise(graph.edges(), Group::pose, {}, {.robust = true});
  EXPECT_TRUE(found.optimal && found.outliers[7]);
  EXPECT_NEAR(found.solution(11, 3), 11, 1e-9);
  EXPECT_EQ(parse_pose_graph(solved_pose_graph(file, found)).first.size(), first.size() - 1);
}

TEST(Synchronise, BoundsPureNoiseFromBelow) {
  const auto [first, second] = ring_of(14);
  const Matrix<double> angles = detail::scaled(std::numbers::pi, scattered(42, 1, 1));
  const Synchronisation found = synchronise({first, second, angles}, Group::angle);
  EXPECT_LE(found.lower_bound, found.cost);
  EXPECT_GT(found.lower_bound, 0.9 * found.cost);
}

TEST(Synchronise, VotesOutAFalseShiftOrPermutation) {
  const auto [first, second] = ring_of(9);
  Matrix<double> swaps(27, 2);
  for (Index e = 0; e < 27; ++e) {
    swaps(e, 0) = static_cast<double>((first[e] + second[e] + (e == 4 ? 1 : 0)) % 2);
    swaps(e, 1) = 1 - swaps(e, 0);
  }
  const MatrixRef<double> shifts = swaps.view().columns(0, 1);
  EXPECT_EQ(synchronise({first, second, shifts}, Group::cyclic, {}, {.modulus = 2}).cost, 1);
  EXPECT_EQ(synchronise({first, second, swaps}, Group::permutation).cost, 2);
}

}  // namespace
}  // namespace eigenscape::test
