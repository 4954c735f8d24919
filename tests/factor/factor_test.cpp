#include <numbers>
#include <thread>

#include "core/jacobi.hpp"
#include "core/threads.hpp"
#include "eigenscape/runtime.hpp"
#include "factor/inertia.hpp"
#include "factor/ldl.hpp"
#include "support/reference.hpp"

namespace eigenscape::test {
namespace {

using detail::Action;

/// Hermitian, with about five entries beside the diagonal in a row.
template <class W>
Matrix<W> scattered(Index n, double diagonal) {
  const auto draws = random_matrix<W>(n, n, 1);
  const auto entry = [&](Index i, Index j) { return (i * i + 7 * j) % n < 3 ? draws(i, j) : W{}; };
  return tabulate<W>(n, n, [&](Index i, Index j) {
    return entry(i, j) + conjugate(entry(j, i)) + (i == j ? diagonal : 0.0);
  });
}

template <class W>
detail::Entries<W> entries_of(const Matrix<W>& A, bool is_dense) {
  return {A.rows(), is_dense, [&](const detail::EntryVisitor<W>& visit) {
            for (Index p = 0; p < A.rows() * A.cols(); ++p) {
              if (A.data()[p] != W{}) {
                visit(p % A.rows(), p / A.rows(), A.data()[p]);
              }
            }
          }};
}

template <class W>
Matrix<W> acted(const detail::Factors<W>& factors, Action action, Matrix<W> X) {
  factors.template apply<W>(action, X, X.view());
  return X;
}

/// A sparse Hermitian matrix, summed from its terms.
template <class W>
struct Assembly {
  Index size = 0;
  std::vector<std::tuple<Index, Index, W>> terms = {};

  /// And its mirror image.
  void add(Index i, Index j, W value) {
    terms.emplace_back(i, j, value);
    if (i != j) {
      terms.emplace_back(j, i, conjugate(value));
    }
  }

  [[nodiscard]] detail::Entries<W> entries(bool is_dense = false) const {
    return {size, is_dense, [this](const detail::EntryVisitor<W>& visit) {
              for (const auto& [i, j, value] : terms) {
                visit(i, j, value);
              }
            }};
  }

  [[nodiscard]] Matrix<W> times(const Matrix<W>& X) const {
    Matrix<W> Y(size, X.cols());
    for (const auto& [i, j, value] : terms) {
      for (Index c = 0; c < X.cols(); ++c) {
        Y(i, c) += value * X(j, c);
      }
    }
    return Y;
  }

  /// DAD.
  [[nodiscard]] Assembly graded(const std::vector<double>& D) const {
    Assembly other = *this;
    for (auto& [i, j, value] : other.terms) {
      value *= D[i] * D[j];
    }
    return other;
  }
};

template <class W>
W phase(Index turn) {
  if constexpr (detail::is_complex<W>) {
    return std::polar(1.0, static_cast<double>(turn));
  } else {
    return turn % 3 == 0 ? -1 : 1;
  }
}

/// Its eigenvalues are the diagonal plus 2cos(πa / (side + 1)) + 2cos(πb / (side + 1)).
template <class W>
Assembly<W> square_grid(Index side, double diagonal) {
  Assembly<W> A{side * side};
  for (Index i = 0; i < A.size; ++i) {
    A.add(i, i, diagonal);
    for (const Index j : {i % side > 0 ? i - 1 : -1, i - side}) {
      if (j >= 0) {
        A.add(i, j, phase<W>(i) * conjugate(phase<W>(j)));
      }
    }
  }
  return A;
}

/// The same in three dimensions, for `parts` uncoupled unknowns at each node and with ties of zero
/// between them.
template <class W>
Assembly<W> cubic_grid(Index side, double diagonal, Index parts = 1) {
  Assembly<W> A{side * side * side * parts};
  for (Index i = 0; i < A.size; ++i) {
    const Index node = i / parts;
    A.add(i, i, diagonal);
    for (const Index step : {Index{1}, side, side * side}) {
      for (Index part = 0; part < parts && node / step % side > 0; ++part) {
        const Index j = (node - step) * parts + part;
        A.add(i, j, part == i % parts ? phase<W>(i) * conjugate(phase<W>(j)) : W{});
      }
    }
  }
  return A;
}

Index cubic_values_below(Index side, double shift) {
  const auto wave = [&](Index a) {
    return 2 * std::cos(std::numbers::pi * double(a % side + 1) / double(side + 1));
  };
  Index below = 0;
  for (Index i = 0; i < side * side * side; ++i) {
    below += wave(i) + wave(i / side) + wave(i / side / side) < shift ? 1 : 0;
  }
  return below;
}

/// [αI G; Gᴴ −βI], where G has a row for each edge of a grid and for one node, and full rank.
template <class W>
Assembly<W> saddle(Index side, double alpha, double beta) {
  Assembly<W> A{side * side};
  for (const auto& [i, j, value] : square_grid<W>(side, 0).terms) {
    if (i == j) {
      A.add(i, i, -beta);
    }
    if (i > j || i + j == 0) {
      A.add(A.size, A.size, alpha);
      A.add(A.size, i, phase<W>(i + j));
      A.add(A.size++, j, i == j ? W{} : -phase<W>(i + j));
    }
  }
  return A;
}

/// One quadrature point in each square of a grid, which leaves 2 · side − 1 null vectors and no
/// zero row. The shape functions' values there differ by up to `skew`.
template <class W>
Assembly<W> reduced_mass(Index side, double skew) {
  Assembly<W> M{side * side};
  const auto draws = random_matrix<W>(5, M.size, 4);
  for (Index i = side; i < M.size; ++i) {
    const std::array corners{i, i - 1, i - side, i - side - 1};
    const auto shape = [&](Index a) { return phase<W>(corners[a]) + skew * draws(a, i); };
    for (Index a = 0; a < 4 && i % side > 0; ++a) {
      for (Index b = 0; b <= a; ++b) {
        M.add(corners[a], corners[b], (1 + std::abs(draws(4, i))) * shape(a) * conjugate(shape(b)));
      }
    }
  }
  return M;
}

/// From 1e-10 to 1e6, in no order.
std::vector<double> wild_units(Index n) {
  std::vector<double> units(n);
  for (Index i = 0; i < n; ++i) {
    units[i] = std::pow(10.0, static_cast<double>(i * i % 17 - 10));
  }
  return units;
}

template <class W>
detail::Ldl<W> semidefinite_factors(const Assembly<W>& M, double rounding = detail::epsilon<W>) {
  return detail::semidefinite_ldl(M.entries(), detail::Elimination(M.entries()), rounding);
}

template <class W>
auto pivoted(const detail::Entries<W>& A, const detail::Poll& poll = {}) {
  return detail::pivoted_ldl(A, detail::Elimination(A, poll), poll);
}

/// Of RRᴴ from M, once the units of their rows are taken out.
template <class W>
double root_error(const detail::Ldl<W>& ldl, const Assembly<W>& M, std::vector<double> units = {}) {
  units.resize(M.size, 1);
  const auto unscaled = [&](const Matrix<W>& X) {
    return tabulate<W>(M.size, 1, [&](Index i, Index j) { return X(i, j) / units[i]; });
  };
  const auto X = unscaled(random_matrix<W>(M.size, 1, 5));
  const auto Y = acted(*ldl.factors, Action::root, acted(*ldl.factors, Action::root_adjoint, X));
  return distance(unscaled(Y), unscaled(M.times(X)));
}

/// The largest residual of a row over its size and the solution's, for a random right-hand side.
template <class W>
double solve_error(const detail::Factors<W>& factors, const Assembly<W>& A) {
  const auto B = random_matrix<W>(A.size, 3, 6);
  const auto X = acted(factors, Action::solve, B);
  const auto AX = A.times(X);
  std::vector<double> sizes(A.size);
  for (const auto& [i, j, value] : A.terms) {
    sizes[i] += std::abs(value);
  }
  double residual = 0;
  double solution = 0;
  for (Index p = 0; p < 3 * A.size; ++p) {
    residual = std::max(residual, std::abs(AX.data()[p] - B.data()[p]) / sizes[p % A.size]);
    solution = detail::is_finite(X.data()[p]) ? std::max(solution, std::abs(X.data()[p])) : NAN;
  }
  return residual / solution;
}

template <class W>
class FactorTest : public testing::Test {};
using WideScalars = testing::Types<double, std::complex<double>>;
TYPED_TEST_SUITE(FactorTest, WideScalars);

TYPED_TEST(FactorTest, EveryActionMatchesTheMatrix) {
  using W = TypeParam;
  const auto A = scattered<W>(150, 40);
  for (const bool is_dense : {false, true}) {
    const auto entries = entries_of(A, is_dense);
    const auto ldl = detail::definite_ldl(entries, detail::Elimination(entries));
    ASSERT_NE(ldl, nullptr);
    const auto& L = *ldl;
    for (const Index width : {1, 2, 3, 7, 9}) {
      const auto X = random_matrix<W>(150, width, 2);
      const auto AX = times(A, X);
      EXPECT_LT(distance(acted(L, Action::solve, AX), X), 1e-13);
      EXPECT_LT(distance(acted(L, Action::root, acted(L, Action::root_adjoint, X)), AX), 1e-13);
      EXPECT_LT(distance(acted(L, Action::solve_root_adjoint, acted(L, Action::solve_root, AX)), X),
                1e-13);
    }
  }
}

TYPED_TEST(FactorTest, PivotingSolvesWhatIsNotDefinite) {
  using W = TypeParam;
  const auto A = scattered<W>(90, 0.1);
  const auto X = random_matrix<W>(90, 3, 2);
  for (const bool is_dense : {false, true}) {
    const auto entries = entries_of(A, is_dense);
    EXPECT_EQ(detail::definite_ldl(entries, detail::Elimination(entries)), nullptr);
    EXPECT_LT(distance(acted(*pivoted(entries), Action::solve, times(A, X)), X), 1e-9);
  }
}

TYPED_TEST(FactorTest, PivotsCountTheEigenvaluesBelowAShift) {
  constexpr Index side = 20;
  const auto wave = [](Index a) {
    return 2 * std::cos(std::numbers::pi * double(a + 1) / (side + 1));
  };
  for (const double shift : {-2.3, 1e-9, 0.4, wave(3) + wave(8) + 1e-12}) {
    Index below = 0;
    for (Index i = 0; i < side * side; ++i) {
      below += wave(i / side) + wave(i % side) < shift ? 1 : 0;
    }
    const auto A = square_grid<TypeParam>(side, -shift);
    const auto factors = pivoted(A.entries());
    EXPECT_EQ(factors->negative_pivots(), below) << shift;
    EXPECT_LT(solve_error(*factors, A), 1e-14) << shift;
    EXPECT_EQ(pivoted(A.graded(wild_units(A.size)).entries())->negative_pivots(), below);
  }
}

TYPED_TEST(FactorTest, AnyNumberOfThreadsSolvesAndCounts) {
  using W = TypeParam;
  constexpr Index side = 13;
  const auto definite = cubic_grid<W>(side, 6.1);
  const auto loose = cubic_grid<W>(side, 0.37);
  const auto mixed = saddle<W>(40, 1e-6, 0);
  const detail::Elimination plan(definite.entries());
  const auto X = random_matrix<W>(definite.size, 5, 2);
  const int usual = thread_count();
  for (const int threads : {1, 2, 7}) {
    detail::set_thread_count(threads);
    const auto L = detail::definite_ldl(definite.entries(), plan);
    EXPECT_LT(
        distance(acted(*L, Action::root, acted(*L, Action::root_adjoint, X)), definite.times(X)),
        1e-12);
    EXPECT_LT(solve_error(*L, definite), 1e-14);
    const auto factors = detail::pivoted_ldl(loose.entries(), plan);
    EXPECT_EQ(factors->negative_pivots(), cubic_values_below(side, -0.37));
    EXPECT_LT(solve_error(*factors, loose), 3e-14);
    EXPECT_LT(solve_error(*pivoted(mixed.entries()), mixed), 1e-14);
  }
  detail::set_thread_count(usual);
}

TYPED_TEST(FactorTest, ZerosJoinTheCountThatIsNamed) {
  constexpr Index side = 11;  // Zero is an eigenvalue many times over.
  const auto A = cubic_grid<TypeParam>(side, 0);
  for (const auto& B : {A, A.graded(wild_units(A.size))}) {
    const detail::Elimination plan(B.entries());
    for (const auto& [zeros, shift] :
         {std::pair{detail::Zeros::positive, -1e-9}, {detail::Zeros::negative, 1e-9}}) {
      const auto inertia = detail::inertia_of(B.entries(), plan, zeros, 1e-14);
      EXPECT_EQ(inertia.value_or(detail::Inertia{}).negatives, cubic_values_below(side, shift));
    }
  }
}

TYPED_TEST(FactorTest, PivotingSolvesADenseMatrixWithAZeroDiagonal) {
  const auto draws = random_matrix<TypeParam>(270, 270, 7);
  Assembly<TypeParam> A{270};
  for (Index i = 0; i < A.size; ++i) {
    for (Index j = 0; j < i; ++j) {
      A.add(i, j, draws(i, j));
    }
  }
  EXPECT_LT(solve_error(*pivoted(A.entries(true)), A), 1e-14);
}

TYPED_TEST(FactorTest, PivotingKeepsTheDigitsOfRowsInOtherUnits) {
  auto A = square_grid<TypeParam>(20, 0.7);
  for (Index i = 0; i < 400; i += 7) {
    A.add(i, i, 1e12);
    A.add(A.size, A.size, 1e-20);
    A.add(A.size++, i + 1, 1e-20);
  }
  EXPECT_LT(solve_error(*pivoted(A.entries()), A), 1e-14);
}

TYPED_TEST(FactorTest, SaddlePointsStaySparseHoweverSmallTheirDiagonal) {
  constexpr Index side = 24;
  for (const auto& [alpha, beta] : {std::pair{1.0, 0.0}, {1e-2, 1e-15}, {1e-12, 1e-15}}) {
    const auto A = saddle<TypeParam>(side, alpha, beta);
    const auto factors = pivoted(A.entries());
    EXPECT_EQ(factors->negative_pivots(), side * side) << alpha;
    EXPECT_LT(solve_error(*factors, A), 1e-14) << alpha;
    // If the edges all waited for the last front, it alone would cost more than this.
    EXPECT_LT(factors->cost(), 2 * std::pow(A.size - 2 * side * side, 2)) << alpha;
  }
}

TYPED_TEST(FactorTest, TheLeavesOfHubsDoNotWaitForThem) {
  Assembly<TypeParam> A{2000};
  const auto draws = random_matrix<TypeParam>(A.size, 3, 8);
  for (Index i = 3; i < A.size; ++i) {
    A.add(i, i, 1e-9 * std::real(draws(i, 0)));
    A.add(i, i % 3, draws(i, 1));
    A.add(i, (i + 1) % 3, draws(i, 2));
  }
  const auto factors = pivoted(A.entries());
  EXPECT_LT(solve_error(*factors, A), 1e-14);
  EXPECT_LT(factors->cost(), 200 * A.size);
}

TYPED_TEST(FactorTest, PivotingGivesNoFactorsOfASingularOrInvalidMatrix) {
  Assembly<TypeParam> star{500};
  for (Index i = 1; i < star.size; ++i) {
    star.add(i, 0, 1);
  }
  EXPECT_EQ(pivoted(star.entries()), nullptr);
  auto A = square_grid<TypeParam>(5, 0.3);
  ++A.size;
  EXPECT_EQ(pivoted(A.entries(true)), nullptr);
  A.add(25, 3, NAN);
  EXPECT_EQ(pivoted(A.entries()), nullptr);
}

TYPED_TEST(FactorTest, MasslessRowsGetExactZeros) {
  std::vector<double> units = wild_units(100);
  for (Index i = 0; i < 100; i += 5) {
    units[i] = 0;
  }
  const auto M = square_grid<TypeParam>(10, 4).graded(units);
  const auto ldl = semidefinite_factors(M);
  ASSERT_NE(ldl.factors, nullptr);
  EXPECT_EQ(ldl.zero_pivots, 20);
  EXPECT_EQ(ldl.largest_change, 0);
  for (const Action action : {Action::root, Action::root_adjoint, Action::solve}) {
    const auto Y = acted(*ldl.factors, action, random_matrix<TypeParam>(100, 1, 9));
    for (Index i = 0; i < 100; ++i) {
      EXPECT_EQ(Y(i, 0) == TypeParam{}, units[i] == 0) << i;
    }
  }
  std::ranges::replace(units, 0, 1);
  EXPECT_LT(root_error(ldl, M, units), 1e-14);
}

TYPED_TEST(FactorTest, ReducedIntegrationShowsItsRankInAnyUnits) {
  constexpr Index side = 14;
  for (const auto& units : {std::vector<double>(side * side, 1), wild_units(side * side)}) {
    const auto M = reduced_mass<TypeParam>(side, 0).graded(units);
    const auto ldl = semidefinite_factors(M);
    ASSERT_NE(ldl.factors, nullptr);
    EXPECT_EQ(ldl.zero_pivots, 2 * side - 1);
    EXPECT_LT(root_error(ldl, M, units), 1e-13);
  }
}

TYPED_TEST(FactorTest, ASemidefiniteMatrixHasARootThoughItsPivotsMagnifyRounding) {
  constexpr Index side = 24;
  auto M = reduced_mass<TypeParam>(side, 0.8);
  for (const double rounding : {detail::epsilon<double>, detail::epsilon<float>}) {
    const auto ldl = semidefinite_factors(M, rounding);
    ASSERT_NE(ldl.factors, nullptr);
    EXPECT_TRUE(ldl.singular_row);
    EXPECT_LT(ldl.largest_change, 50 * rounding + 3e-13);
    EXPECT_LT(root_error(ldl, M), 3 * ldl.largest_change);
    for (auto& [i, j, value] : M.terms) {
      value = static_cast<
          std::conditional_t<detail::is_complex<TypeParam>, std::complex<float>, float>>(value);
    }
  }
}

TYPED_TEST(FactorTest, AnIndefiniteMatrixIsNotTakenForSemidefinite) {
  auto dented = reduced_mass<TypeParam>(12, 0);
  for (Index i = 0; i < dented.size; ++i) {
    dented.add(i, i, -1e-10);
  }
  auto tied = square_grid<TypeParam>(6, 4);
  tied.add(tied.size++, 3, 1e-3);
  for (const auto& M : {dented, dented.graded(wild_units(dented.size)), tied}) {
    const auto ldl = semidefinite_factors(M);
    EXPECT_EQ(ldl.factors, nullptr);
    EXPECT_TRUE(ldl.negative_row);
  }
}

TYPED_TEST(FactorTest, JacobiDecomposesAMatrixWithAZeroRow) {
  using W = TypeParam;
  const auto draws = random_matrix<W>(9, 9, 3);
  const auto A = tabulate<W>(9, 9, [&](Index i, Index j) { return i == 4 ? W{} : draws(i, j); });
  const auto [values, left, right] = detail::singular_system(A);
  EXPECT_LT(distance(times(detail::scaled_columns(left, values), adjoint(right)), A), 1e-14);
  EXPECT_LT(departure_from_orthonormal(left) + departure_from_orthonormal(right), 1e-13);
}

TEST(Elimination, CountsTheFillThatEliminationMakes) {
  constexpr Index n = 120;
  const auto A = scattered<double>(n, 40);
  const detail::Elimination plan(entries_of(A, false));
  Matrix<double> filled(n, n);
  entries_of(A, false).visit(
      [&](Index i, Index j, double) { filled(plan.places()[i], plan.places()[j]) = 1; });
  double count = 0;
  for (Index j = 0; j < n; ++j) {
    for (Index i = j; i < n; ++i) {
      count += filled(i, j);
      for (Index c = j + 1; c <= i && filled(i, j) != 0; ++c) {
        filled(i, c) = std::max(filled(i, c), filled(c, j));
      }
    }
  }
  EXPECT_EQ(plan.fill().entries, count);
}

TEST(Elimination, FillsNoTreeAndLittleOfAGrid) {
  Assembly<double> tree{3000};
  for (Index i = 1; i < tree.size; ++i) {
    tree.add(i, (i * i % 7919 + i / 2) % i, 1);
  }
  EXPECT_EQ(detail::Elimination(tree.entries()).fill().entries, 2 * tree.size - 1);
  // A band would hold 64 entries in each column.
  EXPECT_LT(detail::Elimination(square_grid<double>(64, 4).entries()).fill().entries, 18 * 64 * 64);
}

TEST(Elimination, NodesWithSeveralUnknownsStayTogether) {
  const auto A = cubic_grid<double>(11, 0.37, 3);
  const detail::Elimination plan(A.entries());
  const auto places = plan.places();
  for (Index i = 0; i < A.size; ++i) {
    ASSERT_EQ(places[i], places[i - i % 3] + i % 3);
  }
  const auto factors = detail::pivoted_ldl(A.entries(), plan);
  EXPECT_EQ(factors->negative_pivots(), 3 * cubic_values_below(11, -0.37));
  EXPECT_LT(solve_error(*factors, A), 3e-14);
}

TEST(Elimination, DissectionFillsLessOfASolidAndRepeats) {
  const auto A = cubic_grid<double>(32, 6, 3);
  const detail::Elimination plain(A.entries());
  detail::Elimination dissected = plain;
  if (dissected.improve().places() == plain.places()) {
    GTEST_SKIP() << "built without METIS";
  }
  EXPECT_LT(dissected.fill().multiplications, 0.9 * plain.fill().multiplications);
  EXPECT_EQ(detail::Elimination(plain).improve().places(), dissected.places());
  EXPECT_EQ(detail::nodes_by_place(detail::nodes_by_place(dissected.places())), dissected.places());
}

/// Stops the job at its first poll and at a later one, and returns how many it has. That number
/// depends on which thread takes what.
int count_stops(const std::function<void(const detail::Poll&)>& job) {
  struct Stop {};
  const auto caller = std::this_thread::get_id();
  int polls = 0;
  job([&] { ++polls; });
  for (const int last : {1, (polls + 3) / 4}) {
    int left = last;
    const auto poll = [&] {
      EXPECT_EQ(std::this_thread::get_id(), caller);
      if (--left == 0) {
        throw Stop{};
      }
    };
    EXPECT_THROW(job(poll), Stop);
  }
  return polls;
}

TEST(Elimination, EveryPhaseCanBeStopped) {
  const auto grid = square_grid<double>(70, 4);
  EXPECT_GT(count_stops([&](const auto& poll) { detail::Elimination(grid.entries(), poll); }), 2);
  // With so few entries, the polls have to come from the work on one dense block.
  const auto definite = square_grid<double>(24, 4.5);
  const auto loose = square_grid<double>(24, 0.5);
  const detail::Elimination plan(definite.entries(true));
  EXPECT_GT(count_stops([&](const auto& poll) {
              detail::definite_ldl(definite.entries(true), plan, poll);
            }),
            2);
  EXPECT_GT(
      count_stops([&](const auto& poll) { detail::pivoted_ldl(loose.entries(true), plan, poll); }),
      2);
  const auto mixed = saddle<double>(24, 1e-6, 0);
  EXPECT_GT(count_stops([&](const auto& poll) { pivoted(mixed.entries(), poll); }), 2);
}

}  // namespace
}  // namespace eigenscape::test
