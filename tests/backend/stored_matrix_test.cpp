#include "support/devices.hpp"

namespace eigenscape::test {
namespace {

/// Calls check(back end, matrix) for A in every storage.
template <class T, class Check>
void in_every_storage(const Matrix<T>& A, Check check) {
  const auto transpose = tabulate<T>(A.cols(), A.rows(), A.view().transposed());
  const auto csr = compressed<std::int32_t>(A.view());
  const auto of_transpose = compressed<std::int64_t>(transpose.view());
  const SparseRef<T, std::int64_t> csc{
      A.rows(),           A.cols(), of_transpose.offsets, of_transpose.indices, of_transpose.values,
      Order::column_major};
  on_every_backend<T>([&](const detail::Backend<T>& where) {
    check(where, *where.store(A.view()));
    check(where, *where.store(transpose.view().transposed()));
    check(where, *where.store(csr.view()));
    check(where, *where.store(csc));
  });
}

/// Random entries, with zeros and empty rows among them.
template <class T>
Matrix<T> patchy(Index rows, Index cols) {
  const auto A = random_matrix<T>(rows, cols, 1);
  return tabulate<T>(rows, cols, [&](Index i, Index j) {
    return (i + j) % 3 == 1 || i % 11 == 5 || j % 11 == 5 ? T{} : A(i, j);
  });
}

template <class T>
Matrix<T> unset(Index rows, Index cols) {
  return tabulate<T>(rows, cols,
                     [](Index, Index) { return std::numeric_limits<Real<T>>::quiet_NaN(); });
}

template <class T>
class StoredMatrixTest : public testing::Test {};
TYPED_TEST_SUITE(StoredMatrixTest, Scalars, );

TYPED_TEST(StoredMatrixTest, FusedHermitianProductsMatchPlainLoops) {
  using T = TypeParam;
  for (const auto& [n, width] : {std::array{1, 1}, {13, 3}, {45, 8}, {67, 11}, {29, 4}, {283, 2}}) {
    const auto A = plus_adjoint(patchy<T>(n, n));
    const auto X = random_matrix<T>(n, width, 2);
    const auto Z = random_matrix<T>(n, width, 3);
    const auto AX = times(wide(A), wide(X));
    const auto expected = tabulate<Wide<T>>(n, width, [&](Index i, Index j) {
      return 2.0 * AX(i, j) + 0.5 * Wide<T>(X(i, j)) - Wide<T>(Z(i, j));
    });
    const auto X_by_rows = tabulate<T>(width, n, X.view().transposed());
    in_every_storage(
        A, [&](const detail::Backend<T>& where, const detail::StoredMatrix<T>& matrix) {
          for (const bool hermitian : {false, true}) {
            const auto Y = put(where, Z);
            matrix.multiply(put(where, X), Y, {2, 0.5, -1}, hermitian);
            EXPECT_LT(distance(get(where, Y), expected), 30 * epsilon<T>);
          }
          if (where.place().is_host() || matrix.hints().order == Order::row_major) {
            const auto Y = put(where, tabulate<T>(Z.cols(), Z.rows(), Z.view().transposed()));
            matrix.multiply(put(where, X_by_rows).transposed(), Y.transposed(), {2, 0.5, -1}, true);
            EXPECT_LT(distance(get(where, Y.transposed()), expected), 30 * epsilon<T>);
          }
        });
  }
}

TYPED_TEST(StoredMatrixTest, RectangularAndGramProductsMatchPlainLoops) {
  using T = TypeParam;
  for (const auto& [m, n, width] :
       {std::array{1, 3, 1}, {41, 19, 7}, {23, 37, 4}, {811, 21, 3}, {2100, 5, 2}}) {
    const auto A = patchy<T>(m, n);
    const auto X = random_matrix<T>(n, width, 2);
    const auto U = random_matrix<T>(m, width, 3);
    const auto weights = random_matrix<Real<T>>(m, 1, 4);
    const auto AX = times(wide(A), wide(X));
    const auto AhU = times(adjoint(wide(A)), wide(U));
    const auto gram = times(adjoint(wide(A)), tabulate<Wide<T>>(m, width, [&](Index i, Index j) {
                              return double{weights(i, 0)} * AX(i, j);
                            }));
    in_every_storage(
        A, [&](const detail::Backend<T>& where, const detail::StoredMatrix<T>& matrix) {
          auto Y = put(where, unset<T>(A.rows(), X.cols()));
          matrix.multiply(put(where, X), Y, {}, false);
          EXPECT_LT(distance(get(where, Y), AX), 30 * epsilon<T>);

          Y = put(where, unset<T>(A.cols(), X.cols()));
          matrix.multiply_adjoint(put(where, U), Y);
          EXPECT_LT(distance(get(where, Y), AhU), 30 * epsilon<T>);

          Y = put(where, unset<T>(A.cols(), X.cols()));
          if (matrix.multiply_gram(put(where, X), Y, detail::as_span(weights.view()), false)) {
            EXPECT_LT(distance(get(where, Y), gram), 50 * epsilon<T>);
          }
        });
  }
}

/// The worst case for a long sum: every addition rounds the same way.
template <class T>
void check_constant_products(Index m, Index n, Index width) {
  const T a = off_the_grid<T>(0.7);
  const T x = off_the_grid<T>(0.3);
  const auto rows = static_cast<double>(m);
  const auto cols = static_cast<double>(n);
  in_every_storage(
      filled(m, n, a), [&](const detail::Backend<T>& where, const detail::StoredMatrix<T>& matrix) {
        const auto X = put(where, filled(n, width, x));
        const auto U = put(where, filled(m, width, x));
        const auto Y = put(where, unset<T>(m, width));
        const auto V = put(where, unset<T>(n, width));
        const auto error = [&](detail::ConstBlock<T> found, Wide<T> factor) {
          return distance(get(where, found), filled(found.rows, width, factor * Wide<T>(x))) /
                 epsilon<T>;
        };
        const double square = rows * cols * std::norm(Wide<T>(a));
        matrix.multiply(X, Y, {}, false);
        EXPECT_LT(error(Y, cols * Wide<T>(a)), 30);
        matrix.multiply_adjoint(U, V);
        EXPECT_LT(error(V, rows * conjugate(Wide<T>(a))), 30);
        if (matrix.multiply_gram(X, V, {}, false)) {
          EXPECT_LT(error(V, square), 50);
        }
        if (matrix.multiply_gram(U, Y, {}, true)) {
          EXPECT_LT(error(Y, square), 50);
        }
      });
}

TYPED_TEST(StoredMatrixTest, LongSumsOfEqualTermsStayAccurate) {
  check_constant_products<TypeParam>(20'011, 2, 1);
  check_constant_products<TypeParam>(3, 5003, 4);
}

TEST(StoredMatrix, LongSumsInSinglePrecisionStayAccurate) {
  check_constant_products<float>(2003, 70, 5);
}

TEST(StoredMatrix, ALongHermitianProductStaysAccurate) {
  constexpr Index n = 1500;
  const auto A = filled(n, n, 0.7);
  on_every_backend<double>([&](const detail::Backend<double>& where) {
    const auto Y = put(where, unset<double>(n, 1));
    where.store(A.view())->multiply(put(where, filled(n, 1, 0.3)), Y, {}, true);
    EXPECT_LT(distance(get(where, Y), filled(n, 1, n * 0.7 * 0.3)), 30 * epsilon<double>);
  });
}

/// Whole numbers with three quarters of T's digits: their products are inexact in T.
template <class T>
Matrix<T> whole_numbers(Index rows, Index cols, unsigned seed) {
  const auto A = random_matrix<T>(rows, cols, seed);
  const auto whole = [](Real<T> x) {
    return std::round(std::ldexp(x, std::numeric_limits<Real<T>>::digits * 3 / 4));
  };
  return tabulate<T>(rows, cols, [&](Index i, Index j) {
    if constexpr (is_complex<T>) {
      return T(whole(A(i, j).real()), whole(A(i, j).imag()));
    } else {
      return whole(A(i, j));
    }
  });
}

TYPED_TEST(StoredMatrixTest, PreciseProductsKeepWhatCancellationLeaves) {
  using T = TypeParam;
  // A = [B B; B B] + I and X = [U; −U + E] give AX − X = [BE; BE], and E picks columns of B.
  constexpr Index h = 141;
  constexpr Index width = 6;
  const auto B = plus_adjoint(whole_numbers<T>(h, h, 1));
  const auto U = whole_numbers<T>(h, width, 2);
  const auto A = tabulate<T>(2 * h, 2 * h,
                             [&](Index i, Index j) { return B(i % h, j % h) + T(i == j ? 1 : 0); });
  const auto X = tabulate<T>(2 * h, width, [&](Index i, Index j) {
    return i < h ? U(i, j) : T(i - h == j ? 1 : 0) - U(i - h, j);
  });
  const auto expected = [&](double of_b, double of_x) {
    return tabulate<Wide<T>>(2 * h, width, [&](Index i, Index j) {
      return of_b * Wide<T>(B(i % h, j)) + of_x * Wide<T>(X(i, j));
    });
  };
  in_every_storage(A, [&](const detail::Backend<T>& where, const detail::StoredMatrix<T>& matrix) {
    const auto precise = matrix.precise();
    ASSERT_TRUE(precise);
    for (const bool hermitian : {false, true}) {
      const auto Y = put(where, X);
      precise->multiply(put(where, X), Y, {3, -1, -2}, hermitian);
      EXPECT_EQ(distance(get(where, Y), expected(3, 0)), 0);
    }
    const auto Y = put(where, unset<T>(2 * h, width));
    precise->multiply_adjoint(put(where, X), Y);
    EXPECT_EQ(distance(get(where, Y), expected(1, 1)), 0);
  });
}

TYPED_TEST(StoredMatrixTest, PreciseRectangularProductsMatchPlainLoops) {
  using T = TypeParam;
  for (const auto& [m, n, width] : {std::array{1, 3, 1}, {23, 37, 4}, {1811, 21, 7}}) {
    const auto A = patchy<T>(m, n);
    const auto X = random_matrix<T>(n, width, 2);
    const auto U = random_matrix<T>(m, width, 3);
    in_every_storage(
        A, [&](const detail::Backend<T>& where, const detail::StoredMatrix<T>& matrix) {
          const auto precise = matrix.precise();
          const auto Y = put(where, unset<T>(A.rows(), X.cols()));
          const auto back = put(where, unset<T>(A.cols(), X.cols()));
          precise->multiply(put(where, X), Y, {}, false);
          precise->multiply_adjoint(put(where, U), back);
          EXPECT_LT(distance(get(where, Y), times(wide(A), wide(X))), 30 * epsilon<T>);
          EXPECT_LT(distance(get(where, back), times(adjoint(wide(A)), wide(U))), 30 * epsilon<T>);
        });
  }
}

TYPED_TEST(StoredMatrixTest, AMatrixOnADeviceGivesItsDiagonal) {
  using T = TypeParam;
  const auto A = patchy<T>(70, 70);
  in_every_storage(A, [&](const detail::Backend<T>& where, const detail::StoredMatrix<T>& matrix) {
    ASSERT_EQ(matrix.on_host().index() != 0, where.place().is_host());
    if (where.place().is_host()) {
      return;
    }
    for (const Index step : {1, 3, 69}) {
      std::vector<T> expected;
      for (Index i = 0; i < A.rows(); i += step) {
        expected.push_back(A(i, i));
      }
      EXPECT_EQ(matrix.fetch_diagonal(step), expected);
    }
  });
}

TEST(StoredMatrix, LongLinesInSinglePrecisionMatchPlainLoops) {
  for (const auto& [m, n, width] : {std::array{1301, 131, 19}, {140, 601, 8}}) {
    const auto A = patchy<float>(m, n);
    const auto X = random_matrix<float>(n, width, 2);
    const auto U = random_matrix<float>(m, width, 3);
    const auto AX = detail::scaled(2, times(wide(A), wide(X)));
    const auto AhU = times(adjoint(wide(A)), wide(U));
    const auto sparse = compressed(A.view());
    on_every_backend<float>([&](const detail::Backend<float>& where) {
      const auto matrix = where.store(sparse.view());
      const auto Y = put(where, unset<float>(A.rows(), X.cols()));
      const auto back = put(where, unset<float>(A.cols(), X.cols()));
      matrix->multiply(put(where, X), Y, {2}, false);
      matrix->multiply_adjoint(put(where, U), back);
      EXPECT_LT(distance(get(where, Y), AX), 30 * epsilon<float>);
      EXPECT_LT(distance(get(where, back), AhU), 30 * epsilon<float>);
    });
  }
}

TEST(StoredMatrix, HermitianProductReadsOneTriangle) {
  const auto A =
      tabulate<double>(21, 21, [](Index i, Index j) { return i <= j ? 1 : std::nan(""); });
  const auto ones = tabulate<double>(21, 1, [](Index, Index) { return 1; });
  Matrix<double> y(21, 1);
  detail::cpu_matrix<double>(A.view())->multiply(ones, y.view(), {}, true);
  EXPECT_EQ(distance(y, tabulate<double>(21, 1, [](Index, Index) { return 21; })), 0);
}

TEST(StoredMatrix, PrefetchingStaysWithinTheArrays) {
  constexpr int n = 70'001;
  constexpr int per_row = 13;
  SparseMatrix<double> A{n, n, {0}};
  for (int i = 0; i < n; ++i) {
    for (int p = 1; p <= per_row; ++p) {
      A.indices.push_back((i * p + p) % n);
      A.values.push_back(p);
    }
    A.offsets.push_back((i + 1) * per_row);
  }
  A.indices.shrink_to_fit();
  const auto X = random_matrix<double>(n, 4, 1);
  const auto expected = tabulate<double>(n, 4, [&](Index i, Index j) {
    double sum = 0;
    for (int p = 1; p <= per_row; ++p) {
      sum += p * X((i * p + p) % n, j);
    }
    return sum;
  });
  on_every_cpu([&](detail::Cpu cpu) {
    Matrix<double> Y(n, 4);
    detail::cpu_matrix<double>(A.view(), cpu)->multiply(X, Y.view(), {}, false);
    EXPECT_LT(distance(Y, expected), 1e-14);
  });
}

}  // namespace
}  // namespace eigenscape::test
