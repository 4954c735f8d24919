#include "backend/factor/pivoted.hpp"

#include <Eigen/LU>
#include <Eigen/SparseLU>
#include <new>
#include <numeric>

namespace eigenscape::detail {
namespace {

template <class W>
using Dense = Eigen::Matrix<W, Eigen::Dynamic, Eigen::Dynamic>;

template <class W, class Solver>
struct Lu final : Factors<W> {
  Solver solver;
  std::vector<std::int32_t> rows;
  double entries = 0;

  explicit Lu(Index n) : rows(n) { std::iota(rows.begin(), rows.end(), 0); }

  void act(Action /*action*/, View<W> X) const override {
    Eigen::Map<Dense<W>> transposed(X.data, X.cols, X.rows);
    const Dense<W> given = transposed.transpose();
    const Dense<W> solved = solver.solve(given);
    transposed = solved.transpose();
  }

  [[nodiscard]] const std::vector<std::int32_t>& places() const override { return rows; }
  [[nodiscard]] double cost() const override { return 8 * entries; }
};

template <class W>
std::shared_ptr<const Factors<W>> dense_lu(const Entries<W>& A) {
  Dense<W> matrix = Dense<W>::Zero(A.size, A.size);
  A.visit([&](Index i, Index j, W value) { matrix(i, j) += value; });
  const auto lu = std::make_shared<Lu<W, Eigen::PartialPivLU<Dense<W>>>>(A.size);
  lu->solver.compute(matrix);
  lu->entries = static_cast<double>(matrix.size());
  return (lu->solver.matrixLU().diagonal().array() != W{}).all() ? lu : nullptr;
}

template <class W>
std::shared_ptr<const Factors<W>> sparse_lu(const Entries<W>& A) {
  std::vector<Eigen::Triplet<W>> listed;
  A.visit([&](Index i, Index j, W value) { listed.emplace_back(i, j, value); });
  Eigen::SparseMatrix<W> matrix(A.size, A.size);
  matrix.setFromTriplets(listed.begin(), listed.end());
  listed = {};
  const auto lu = std::make_shared<Lu<W, Eigen::SparseLU<Eigen::SparseMatrix<W>>>>(A.size);
  lu->solver.compute(matrix);
  if (const std::string fault = lu->solver.lastErrorMessage(); !fault.empty()) {
    if (fault.find("SINGULAR") == std::string::npos) {
      throw std::bad_alloc();
    }
    return nullptr;
  }
  lu->entries = static_cast<double>(lu->solver.nnzL() + lu->solver.nnzU());
  return lu;
}

}  // namespace

std::vector<std::int32_t> minimum_degree_places(const Graph& graph) {
  const Index n = graph.size();
  Eigen::SparseMatrix<char> pattern(n, n);
  pattern.resizeNonZeros(std::ssize(graph.neighbours));
  std::ranges::copy(graph.offsets, pattern.outerIndexPtr());
  std::ranges::copy(graph.neighbours, pattern.innerIndexPtr());
  std::fill_n(pattern.valuePtr(), graph.neighbours.size(), 1);
  Eigen::PermutationMatrix<Eigen::Dynamic> order;
  Eigen::AMDOrdering<int>()(pattern.selfadjointView<Eigen::Lower>(), order);
  std::vector<std::int32_t> places(n);
  for (std::int32_t place = 0; place < n; ++place) {
    places[order.indices()[place]] = place;
  }
  return places;
}

template <class W>
std::shared_ptr<const Factors<W>> pivoted_lu(const Entries<W>& A, const Elimination& /*plan*/,
                                             const Poll& poll) {
  if (poll) {
    poll();
  }
  return A.is_dense ? dense_lu(A) : sparse_lu(A);
}

#define INSTANTIATE(W)                                                                         \
  template std::shared_ptr<const Factors<W>> pivoted_lu(const Entries<W>&, const Elimination&, \
                                                        const Poll&);
INSTANTIATE(double)
INSTANTIATE(std::complex<double>)

}  // namespace eigenscape::detail
