#include <numbers>
#include <thread>

#include "support/devices.hpp"

namespace eigenscape::test {
namespace {

/// A reflected diagonal matrix: `top`, then a bulk that falls from 1 to −1.
template <class T>
struct Planted {
  Matrix<T> A;
  Matrix<T> vectors;

  explicit Planted(const std::vector<double>& top, Index n = 181) {
    const auto u = wide(random_matrix<T>(n, 1, 1));
    const double squared_norm = std::pow(detail::column_norm(u, 0), 2);
    const auto value = [&](Index i) {
      return i < std::ssize(top) ? top[i] : 1 - 2 * static_cast<double>(i) / static_cast<double>(n);
    };
    double mean = 0;
    for (Index i = 0; i < n; ++i) {
      mean += value(i) * std::norm(u(i, 0)) / squared_norm;
    }
    const auto outer = [&](Index i, Index j) {
      return 2.0 * u(i, 0) * conjugate(u(j, 0)) / squared_norm;
    };
    vectors =
        tabulate<T>(n, n, [&](Index i, Index j) { return (i == j ? 1.0 : 0.0) - outer(i, j); });
    A = tabulate<T>(n, n, [&](Index i, Index j) {
      return (i == j ? value(i) : 0.0) + (2 * mean - value(i) - value(j)) * outer(i, j);
    });
  }
};

template <class T>
void expect_values(const Eigenpairs<T>& result, const std::vector<double>& expected) {
  ASSERT_TRUE(result.ok()) << result.report.message;
  ASSERT_EQ(result.values.size(), expected.size());
  for (std::size_t i = 0; i < expected.size(); ++i) {
    EXPECT_NEAR(result.values[i], expected[i], 2000 * epsilon<T>) << "value " << i;
  }
  EXPECT_LT(departure_from_orthonormal(wide(result.vectors)), 100 * epsilon<T>);
}

template <class T>
Verdict verdict_of(const Eigenpairs<T>& result) {
  return result.certificate ? result.certificate->verdict : Verdict::undecided;
}

SparseMatrix<double> path_graph(int n) {
  SparseMatrix<double> A{n, n, {0}};
  for (int i = 0; i < n; ++i) {
    for (const int j : {i - 1, i + 1}) {
      if (j >= 0 && j < n) {
        A.indices.push_back(j);
        A.values.push_back(1);
      }
    }
    A.offsets.push_back(static_cast<int>(A.values.size()));
  }
  return A;
}

template <class T>
class EigenpairsTest : public testing::Test {};
TYPED_TEST_SUITE(EigenpairsTest, Scalars, );

TYPED_TEST(EigenpairsTest, FindsEveryCopyOfARepeatedEigenvalue) {
  const std::vector<double> top{5, 5, 5, 5, 5, 5, 5, 5, 5, 4, 3};
  const Planted<TypeParam> planted(top);
  for (const bool certify : {true, false}) {
    expect_values(
        eigenpairs(placed(planted.A), 11, {.certify = certify, .method = Method::lanczos}), top);
  }
}

TYPED_TEST(EigenpairsTest, BothMethodsFindEachEnd) {
  const Planted<TypeParam> planted({3, 2, -2.5, -4});
  for (const Method method : {Method::lanczos, Method::direct}) {
    expect_values(eigenpairs(placed(planted.A), 2, {.method = method}), {3, 2});
    expect_values(eigenpairs(placed(planted.A), 2, {.which = Which::smallest, .method = method}),
                  {-4, -2.5});
    expect_values(eigenpairs(placed(planted.A), 3, {.which = Which::magnitude, .method = method}),
                  {-4, 3, -2.5});
  }
}

TYPED_TEST(EigenpairsTest, TellsATieFromAGap) {
  const Planted<TypeParam> planted({4, 3, 3, 2});
  for (const Method method : {Method::lanczos, Method::direct}) {
    EXPECT_EQ(verdict_of(eigenpairs(placed(planted.A), 2, {.method = method})), Verdict::tie);
    EXPECT_EQ(verdict_of(eigenpairs(placed(planted.A), 3, {.method = method})), Verdict::optimal);
  }
}

TYPED_TEST(EigenpairsTest, EscapesFromAStartOnASaddle) {
  const Planted<TypeParam> planted({4, 3, 2, 1.5});
  const auto saddle = planted.vectors.view().columns(1, 3);

  const auto certificate = certify(placed(planted.A), saddle);
  ASSERT_EQ(certificate.verdict, Verdict::saddle);
  const auto z = wide(certificate.escape);
  EXPECT_NEAR(std::real(times(adjoint(z), times(wide(planted.A), z))(0, 0)),
              certificate.next_estimate, 1e-3);
  EXPECT_GT(certificate.next_estimate, 1.5);

  expect_values(eigenpairs(placed(planted.A), 3, {.start = saddle}), {4, 3, 2});
}

TYPED_TEST(EigenpairsTest, SurvivesBreakdown) {
  using T = TypeParam;
  for (const double value : {0.0, 1.0}) {
    const auto A = tabulate<T>(150, 150, [&](Index i, Index j) { return i == j ? value : 0; });
    const auto result = eigenpairs(placed(compressed(A.view())), 7, {.method = Method::lanczos});
    expect_values(result, std::vector<double>(7, value));
    EXPECT_EQ(verdict_of(result), Verdict::tie);
  }
}

TEST(Eigenpairs, FilterSolvesASlowSparseProblem) {
  constexpr int n = 1201;
  const auto result = eigenpairs(placed(path_graph(n)), 3, {.method = Method::lanczos});
  const auto exact = [](int i) { return 2 * std::cos(i * std::numbers::pi / (n + 1)); };
  expect_values(result, {exact(1), exact(2), exact(3)});
  EXPECT_GT(result.report.passes, 5 * std::ssize(result.report.history));
}

TEST(Eigenpairs, SpentBudgetReturnsTheBestSoFar) {
  for (const Index budget : {1, 14, 60}) {
    const auto result = eigenpairs(placed(path_graph(500)), 9, {.max_products = budget});
    EXPECT_EQ(result.report.status, Status::product_limit);
    EXPECT_EQ(verdict_of(result), Verdict::unconverged);
    EXPECT_LE(result.report.products, std::max<Index>(budget, 9 + 2));
    EXPECT_LT(departure_from_orthonormal(result.vectors), 1e-13);
  }
}

TEST(Eigenpairs, ThreadsSharingAnOperatorGetTheSameBits) {
  const Planted<double> planted({4, 3, 2});
  const auto A = placed(planted.A);
  Eigenpairs<double> theirs;
  std::thread other([&] { theirs = eigenpairs(A, 3); });
  const auto mine = eigenpairs(A, 3);
  other.join();
  EXPECT_EQ(distance(mine.vectors, theirs.vectors), 0);
}

TEST(Eigenpairs, RefusesBadInputByCauseAndPlace) {
  Matrix<double> A = Planted<double>({2}).A;
  EXPECT_TRUE(is_refused([&] { return eigenpairs(placed(A), 0); }, "choose k from 1 to 181"));
  EXPECT_TRUE(is_refused([&] { return eigenpairs(A.view().columns(0, 9), 1); }, "not square"));
  A(3, 17) += 1e-6;
  EXPECT_TRUE(is_refused([&] { return eigenpairs(placed(A), 1); }, "A[3, 17] = "));
  A(5, 2) = std::nan("");
  EXPECT_TRUE(
      is_refused([&] { return eigenpairs(placed(A), 1); }, "A[5, 2] (indices from 0) is NaN"));
}

TEST(Eigenpairs, PassesOnACallbacksException) {
  const Callback<double> failing{
      .rows = 300, .apply = [](const Product<double>&) { throw std::range_error("mine"); }};
  EXPECT_THROW(static_cast<void>(eigenpairs(placed(failing), 2)), std::range_error);
}

}  // namespace
}  // namespace eigenscape::test
