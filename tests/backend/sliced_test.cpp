// Sparse matrices in slices, and the blocks of eight floats that run on them.
#include "support/cpus.hpp"
#include "support/reference.hpp"

namespace eigenscape::test {
namespace {

constexpr Index sliced_size = 203;

/// A band, then rows of many lengths with empty ones among them, and a hub.
bool has_entry(Index i, Index j) {
  const auto [low, high] = std::minmax(i, j);
  const bool is_empty = i % 50 == 49 || j % 50 == 49;
  return !is_empty && (high == sliced_size - 1 || (high < 60 && high - low < 3) ||
                       (low >= 60 && (low * high) % (3 + low % 5 + high % 11) == 1));
}

enum class Entries { any, ones, normalised };

template <class T>
Matrix<T> sliceable(Entries kind) {
  const auto values = plus_adjoint(random_matrix<T>(sliced_size, sliced_size, 1));
  const auto edges = tabulate<double>(sliced_size, sliced_size,
                                      [](Index i, Index j) { return i != j && has_entry(i, j); });
  const auto degrees = times(edges, filled(sliced_size, 1, 1.0));
  return tabulate<T>(sliced_size, sliced_size, [&](Index i, Index j) -> double {
    if (kind == Entries::any) {
      return has_entry(i, j) ? values(i, j) : 0;
    }
    return edges(i, j) == 0        ? 0
           : kind == Entries::ones ? 1
                                   : 1 / std::sqrt(degrees(i, 0) * degrees(j, 0));
  });
}

template <class T, class I, class Check>
void on_sliced_matrices(Check check) {
  for (const Entries kind : {Entries::any, Entries::ones, Entries::normalised}) {
    const Matrix<T> A = sliceable<T>(kind);
    const auto sparse = compressed<I>(A.view());
    on_every_cpu([&](detail::Cpu cpu) {
      const auto form = detail::cpu_matrix(sparse.view(), cpu)->hermitian_form();
      ASSERT_NE(form, nullptr);
      check(*form, wide(A));
    });
  }
}

template <class T>
void expect_fused_products(const detail::StoredMatrix<T>& form, const Matrix<double>& A) {
  const auto X = random_matrix<T>(sliced_size, 7, 2);
  const auto Z = random_matrix<T>(sliced_size, 7, 3);
  const auto AX = times(A, wide(X));
  for (const Index width : {1, 2, 3, 4, 7}) {
    auto Y = tabulate<T>(sliced_size, width, Z);
    form.multiply(X.view().columns(0, width), Y.view(), {2, 0.5, -1}, true);
    const auto expected = tabulate<double>(
        sliced_size, width, [&](Index i, Index j) { return 2 * AX(i, j) + X(i, j) / 2 - Z(i, j); });
    EXPECT_LT(distance(wide(Y), expected), 10 * epsilon<T>);
  }
}

TEST(Slices, MultiplyAsPlainLoopsDo) {
  on_sliced_matrices<double, std::int32_t>(expect_fused_products<double>);
  on_sliced_matrices<float, std::int64_t>(expect_fused_products<float>);
}

template <class T>
void expect_octets(const detail::StoredMatrix<T>& form, const Matrix<double>& A) {
  constexpr double close = 30 * epsilon<float>;
  const auto V = tabulate<T>(sliced_size, 5, [](Index i, Index j) {
    return i % 5 == j && i < 200 ? 1 / std::sqrt(40.0) : 0;
  });
  const detail::OctetsPointer octets = form.octets(-3, V);
  ASSERT_NE(octets, nullptr);
  const auto X = octets->allocate();
  const auto Y = octets->allocate();
  octets->fill_random(X, {});
  octets->multiply(X, Y);
  const auto x = wide(View<float>(X));
  const auto image = detail::scaled(-3, times(A, x));
  EXPECT_LT(distance(wide(View<float>(Y)), image), close);

  const detail::Octets::Numbers a{1, 2, 3, 4, 5, 6, 7, 8};
  const detail::Octets::Numbers b{8, 7, 6, 5, 4, 3, 2, 1};
  const auto squares = octets->combine(Y, a, X, b, Y);
  const auto sum = tabulate<double>(
      sliced_size, 8, [&](Index i, Index j) { return a[j] * image(i, j) + b[j] * x(i, j); });
  for (Index j = 0; j < 8; ++j) {
    EXPECT_NEAR(std::sqrt(squares[j]) / detail::column_norm(sum, j), 1, close);
  }

  octets->project_out(Y);
  const auto along = times(wide(V), times(adjoint(wide(V)), sum));
  EXPECT_LT(distance(wide(View<float>(Y)), detail::combination(1, sum, -1, along)), close);
}

TEST(Octets, MultiplyCombineAndProjectAsPlainLoopsDo) {
  on_sliced_matrices<double, std::int64_t>(expect_octets<double>);
  on_sliced_matrices<float, std::int32_t>(expect_octets<float>);
}

TEST(TwinRows, ShowInASymmetricGraphAlone) {
  const auto looks_repeated = [](Index pendant_at) {
    const auto ring = tabulate<double>(41, 41, [&](Index i, Index j) {
      const auto [low, high] = std::minmax(i, j);
      return high == 40 ? low == pendant_at : (high - low) % 38 == 1;
    });
    return detail::cpu_matrix(compressed(ring.view()).view(), {})->may_repeat_values();
  };
  EXPECT_TRUE(looks_repeated(-1));
  EXPECT_FALSE(looks_repeated(7));
}

}  // namespace
}  // namespace eigenscape::test
