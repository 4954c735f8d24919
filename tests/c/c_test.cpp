#include <eigenscape.h>

#include <array>
#include <numbers>
#include <thread>

#include "support/reference.hpp"

namespace eigenscape::test {
namespace {

using Handle = std::unique_ptr<eigenscape_operator, decltype(&eigenscape_free)>;
constexpr Index rod_size = 150;

double rod_value(Index j) {
  return 2 - 2 * std::cos(std::numbers::pi * static_cast<double>(j) / (rod_size + 1));
}

template <class T>
Matrix<T> rod_matrix() {
  return tabulate<T>(rod_size, rod_size, [](Index i, Index j) {
    return i == j ? 2.0 : std::abs(i - j) == 1 ? -1.0 : 0.0;
  });
}

template <class T>
Handle dense_handle(const Matrix<T>& A) {
  const int type = (std::same_as<Real<T>, float> ? EIGENSCAPE_FLOAT : EIGENSCAPE_DOUBLE) +
                   (std::same_as<T, Real<T>> ? 0 : 2);
  eigenscape_operator* handle = nullptr;
  EXPECT_EQ(eigenscape_dense(type, A.rows(), A.cols(), A.data(), EIGENSCAPE_COLUMN_MAJOR, A.rows(),
                             &handle),
            EIGENSCAPE_OK);
  return {handle, eigenscape_free};
}

testing::AssertionResult is_invalid(int code, const std::string& words) {
  const std::string message = eigenscape_message();
  return testing::AssertionResult(code == EIGENSCAPE_INVALID_ARGUMENT &&
                                  message.find(words) != std::string::npos)
         << code << ": " << message;
}

template <class T>
void expect_top_of_rod() {
  const Matrix<T> A = rod_matrix<T>();
  std::array<double, 2> values{};
  std::array<double, 2> errors{};
  Matrix<T> vectors(rod_size, 2);
  eigenscape_certificate certificate{};
  certificate.value_errors = errors.data();
  ASSERT_EQ(eigenscape_eigenpairs(dense_handle(A).get(), 2, nullptr, values.data(), vectors.data(),
                                  &certificate),
            EIGENSCAPE_OK);
  for (const Index j : {0, 1}) {
    EXPECT_NEAR(values[j], rod_value(rod_size - j), errors[j]);
    EXPECT_LT(errors[j], 1e-3);
  }
  EXPECT_LT(departure_from_orthonormal(wide(vectors)), 1e-5);
}

TEST(FromC, EachNumberTypeIsSolved) {
  expect_top_of_rod<float>();
  expect_top_of_rod<double>();
  expect_top_of_rod<std::complex<float>>();
  expect_top_of_rod<std::complex<double>>();
}

TEST(FromC, TripletsOfPaddedRowsRebuildTheMatrix) {
  const Matrix<double> padded = random_matrix<double>(6, 9, 1);
  eigenscape_operator* A = nullptr;
  ASSERT_EQ(eigenscape_dense(EIGENSCAPE_DOUBLE, 9, 4, padded.data(), EIGENSCAPE_ROW_MAJOR, 6, &A),
            0);
  std::array<double, 4> values{};
  Matrix<double> left(9, 4);
  Matrix<double> right(4, 4);
  EXPECT_EQ(eigenscape_svd(A, 4, nullptr, values.data(), left.data(), right.data(), nullptr), 0);
  eigenscape_free(A);
  const auto scaled =
      tabulate<double>(9, 4, [&](Index i, Index j) { return left(i, j) * values[j]; });
  const auto expected = tabulate<double>(9, 4, [&](Index i, Index j) { return padded(j, i); });
  EXPECT_LT(distance(times(scaled, adjoint(right)), expected), 1e-12);
}

TEST(FromC, RowsFromOneTakeAShiftAndAMass) {
  auto rows = compressed<std::int64_t, double>(rod_matrix<double>());
  for (auto* list : {&rows.offsets, &rows.indices}) {
    std::ranges::for_each(*list, [](std::int64_t& i) { ++i; });
  }
  const auto make = [&](eigenscape_operator** A) {
    return eigenscape_csr64(EIGENSCAPE_DOUBLE, rod_size, rod_size, rows.offsets.data(),
                            rows.indices.data(), rows.values.data(), A);
  };
  eigenscape_operator* A = nullptr;
  ASSERT_EQ(make(&A), EIGENSCAPE_OK);
  const auto B =
      tabulate<double>(rod_size, rod_size, [](Index i, Index j) { return i == j ? 4.0 : 0.0; });
  const Handle mass = dense_handle(B);
  eigenscape_options options{};
  options.which = EIGENSCAPE_NEAR;
  options.shift = rod_value(40) / 4 + 1e-4;
  options.mass = mass.get();
  double value = 0;
  EXPECT_EQ(eigenscape_eigenpairs(A, 1, &options, &value, nullptr, nullptr), EIGENSCAPE_OK);
  EXPECT_NEAR(value, rod_value(40) / 4, 1e-12);
  EXPECT_TRUE(
      is_invalid(eigenscape_svd(A, 1, &options, &value, nullptr, nullptr, nullptr), "no shift"));
  eigenscape_free(A);

  rows.indices[3] = 0;
  EXPECT_TRUE(is_invalid(make(&A), "index 4 is 0"));
  EXPECT_EQ(A, nullptr);
  rows.offsets[5] = 2;
  EXPECT_TRUE(is_invalid(make(&A), "never fall"));
}

TEST(FromC, ASkippedCertificateClaimsNothing) {
  const Matrix<double> A = rod_matrix<double>();
  eigenscape_options options{};
  options.skip_certificate = 1;
  double value = 0;
  double error = 0;
  eigenscape_certificate certificate{};
  certificate.value_errors = &error;
  EXPECT_EQ(
      eigenscape_eigenpairs(dense_handle(A).get(), 1, &options, &value, nullptr, &certificate), 0);
  EXPECT_EQ(certificate.verdict, 0);
  EXPECT_TRUE(std::isinf(error));
}

/// A diagonal operator that fails once the products that its context counts are spent.
int failing_product(void* context, int64_t /*count*/, const void* x, int64_t /*ldx*/, void* y,
                    int64_t /*ldy*/) {
  for (Index i = 0; i < 2000; ++i) {
    static_cast<double*>(y)[i] = static_cast<double>(i) * static_cast<const double*>(x)[i];
  }
  return --*static_cast<int*>(context) < 0 ? 7 : 0;
}

TEST(FromC, AFailedCallbackWritesNothingAndASpentBudgetTheBestSoFar) {
  int products = 20;
  eigenscape_operator* A = nullptr;
  ASSERT_EQ(eigenscape_callback(EIGENSCAPE_DOUBLE, 2000, 2000, failing_product, nullptr, &products,
                                0, &A),
            0);
  double value = -1;
  EXPECT_EQ(eigenscape_eigenpairs(A, 1, nullptr, &value, nullptr, nullptr),
            EIGENSCAPE_CALLBACK_FAILED);
  EXPECT_STREQ(eigenscape_message(), "the callback returned 7.");
  EXPECT_EQ(value, -1);

  products = 1000;
  eigenscape_options options{};
  options.max_products = 40;
  EXPECT_EQ(eigenscape_eigenpairs(A, 1, &options, &value, nullptr, nullptr), EIGENSCAPE_NOT_OK);
  EXPECT_NEAR(value, 1999, 20);
  EXPECT_TRUE(
      is_invalid(eigenscape_svd(A, 1, nullptr, &value, nullptr, nullptr, nullptr), "no adjoint"));
  eigenscape_free(A);
}

TEST(FromC, BadInputHasACodeAndEachThreadItsOwnMessage) {
  const Matrix<double> entries = rod_matrix<double>();
  const Matrix<float> single = rod_matrix<float>();
  const Handle A = dense_handle(entries);
  const Handle other = dense_handle(single);
  eigenscape_operator* made = nullptr;
  double value = 0;
  const auto solve = [&](eigenscape_options options, Index k = 1) {
    return eigenscape_eigenpairs(A.get(), k, &options, &value, nullptr, nullptr);
  };
  const auto make = [&](int type, int order, Index stride) {
    return eigenscape_dense(type, 3, 3, entries.data(), order, stride, &made);
  };
  EXPECT_TRUE(is_invalid(make(0, EIGENSCAPE_ROW_MAJOR, 3), "type is 0"));
  EXPECT_TRUE(is_invalid(make(EIGENSCAPE_DOUBLE, 0, 3), "order is 0"));
  EXPECT_TRUE(is_invalid(make(EIGENSCAPE_DOUBLE, EIGENSCAPE_ROW_MAJOR, 2), "at least 3"));
  EXPECT_TRUE(
      is_invalid(eigenscape_eigenpairs(nullptr, 1, nullptr, &value, nullptr, nullptr), "null"));
  EXPECT_TRUE(is_invalid(solve({}, 0), "choose k from 1"));
  eigenscape_options options{};
  options.mass = other.get();
  EXPECT_TRUE(is_invalid(solve(options), "differ in number type"));
  options = {};
  options.shift = 1;
  EXPECT_TRUE(is_invalid(solve(options), "Set both"));

  std::thread([&] { EXPECT_EQ(solve({}), EIGENSCAPE_OK); }).join();
  EXPECT_TRUE(is_invalid(EIGENSCAPE_INVALID_ARGUMENT, "Set both"));
}

}  // namespace
}  // namespace eigenscape::test
