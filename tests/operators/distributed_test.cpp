#include "backend/cpu/cpu_backend.hpp"
#include "operators/chebyshev.hpp"
#include "operators/matrix_map.hpp"
#include "support/ranks.hpp"
#include "support/reference.hpp"

namespace eigenscape::test {
namespace {

template <class T>
MatrixRef<T> rows_between(const Matrix<T>& A, Index first, Index last) {
  return {A.data() + first, last - first, A.cols(), 1, A.rows()};
}

template <class T>
Matrix<T> thinned(Index rows, Index cols, Index one_in) {
  const auto full = random_matrix<T>(rows, cols, 3);
  return tabulate<T>(rows, cols, [&](Index i, Index j) {
    return (i * j + i + j) % one_in == 0 ? full(i, j) : T{};
  });
}

template <class T>
void check_products(const Matrix<T>& A, const Operator<T>& spread) {
  const detail::LinearMap<T>& map = *spread.map();
  const auto check = [](const detail::Space<T>& space, MatrixRef<T> Y, const Small<T>& expected) {
    EXPECT_LT(distance(wide(space.whole().deliver(Y)), expected), 100 * epsilon<T>);
  };
  for (const Index width : {1, 3, 4}) {
    const auto X = random_matrix<T>(A.cols(), width, 4);
    const Small<T> AX = times(wide(A), wide(X));
    const auto x = map.domain().upload(X);
    const auto y = map.apply_to(x);
    check(map.range(), y, AX);
    const auto back = map.domain().allocate(width);
    map.apply_adjoint(y, back);
    check(map.domain(), back, times(adjoint(wide(A)), AX));
    map.apply_gram(x, back, {});
    check(map.domain(), back, times(adjoint(wide(A)), AX));
    if (A.rows() == A.cols()) {
      // T₂(A − I) = 2A² − 4A + I, by the fused products on blocks in the map's own order.
      detail::FilteredMap<T>(map, {0, 2, 2}).apply(x, y);
      check(map.range(), y,
            detail::combination(1, detail::combination(2, times(wide(A), AX), -4, AX), 1, wide(X)));
    }
  }
}

template <class T>
void check_every_form() {
  on_ranks(4, [](const Communicator& comm, int rank) {
    for (const auto [rows, cols] : {std::array<Index, 2>{40, 40}, {200, 3}, {12, 60}}) {
      const Matrix<T> A = thinned<T>(rows, cols, cols == 3 ? 1 : 7);
      const std::array<Index, 5> borders{0, 1, 1, rows / 2, rows};
      const MatrixRef<T> own = rows_between(A, borders[rank], borders[rank + 1]);
      check_products(A, Operator<T>(own, comm));
      const auto sparse = compressed(own);
      check_products(A, Operator<T>(sparse.view(), comm));
    }
  });
}

TEST(Distributed, ProductsMatchPlainLoopsOnUnevenShares) {
  check_every_form<std::complex<float>>();
}

TEST(Distributed, ASparseProductSendsOnlyWhatTheRowsNeed) {
  const auto chain =
      tabulate<double>(30, 30, [](Index i, Index j) { return std::abs(i - j) == 1; });
  on_ranks(3, [&](const Communicator& comm, Index rank) {
    const auto own = compressed(rows_between(chain, 10 * rank, 10 * rank + 10));
    const Operator<double> A(own.view(), comm);
    const Traffic before = comm.team()->traffic();
    static_cast<void>(A.map()->apply_to(A.map()->domain().upload(Matrix<double>(30, 4))));
    const Index neighbours = rank == 1 ? 2 : 1;
    EXPECT_EQ(comm.team()->traffic().messages - before.messages, neighbours);
    EXPECT_EQ(comm.team()->traffic().bytes - before.bytes, neighbours * 4 * 8);
  });
}

TEST(Distributed, SolversAgreeWithOneProcess) {
  const auto A = plus_adjoint(thinned<double>(150, 150, 11));
  const auto serial = eigenpairs(A, 3, {.method = Method::direct});
  const auto components = pca(A, 2);
  on_ranks(3, [&](const Communicator& comm, int rank) {
    const std::array<Index, 4> borders{0, 0, 100, 150};
    const auto own = compressed<std::int64_t>(rows_between(A, borders[rank], borders[rank + 1]));
    const Operator<double> spread(own.view(), comm);
    const auto top = eigenpairs(spread, 3);
    EXPECT_TRUE(top.ok());
    EXPECT_LT(
        distance(top.vectors, wide(rows_between(serial.vectors, borders[rank], borders[rank + 1]))),
        1e-5);
    EXPECT_TRUE(certify(spread, top.vectors).ok());
    EXPECT_LT(distance(pca(spread, 2).components, components.components), 1e-5);
    EXPECT_TRUE(is_refused([&] { return svd(spread, 2 + rank / 2); }, "differ in k: 2 on rank 0"));
    EXPECT_TRUE(is_refused([&] { return communities(spread, 2); }, "spread over ranks"));
  });
}

TEST(Streamed, AMatrixOutOfCoreTakesFewerPasses) {
  const auto A = plus_adjoint(thinned<double>(500, 500, 23));
  const auto sparse = compressed(A.view());
  const auto compare = [](auto view) {
    const auto solve = [&](bool streams) {
      const auto backend = detail::cpu_backend<double>({.streams = streams});
      return eigenpairs(Operator<double>(detail::matrix_map<double>(backend, view)), 2);
    };
    const auto usual = solve(false);
    const auto streamed = solve(true);
    EXPECT_TRUE(streamed.ok());
    EXPECT_NEAR(streamed.values[1], usual.values[1], 1e-8);
    EXPECT_LT(streamed.report.passes, usual.report.passes);
  };
  compare(A.view());
  compare(sparse.view());
}

}  // namespace
}  // namespace eigenscape::test
