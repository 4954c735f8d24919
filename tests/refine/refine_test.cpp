#include "models/completion/entries.hpp"
#include "refine/als.hpp"
#include "refine/lbfgs.hpp"
#include "refine/vamp.hpp"
#include "support/cpus.hpp"
#include "support/reference.hpp"

namespace eigenscape::test {
namespace {

TEST(BesselRatioTest, MatchesTheStandardLibrary) {
  for (const double x : {0.0, 0.1, 1.0, 3.0, 10.0, 30.0, 100.0, 500.0}) {
    EXPECT_NEAR(detail::bessel_ratio(x), std::cyl_bessel_i(1.0, x) / std::cyl_bessel_i(0.0, x),
                3e-4);
  }
}

TEST(LbfgsTest, FollowsRosenbrocksValleyToItsEnd) {
  std::vector x{-1.2, 1.0};
  const auto loss = [](const double* at, double* gradient) {
    const double off = at[1] - at[0] * at[0];
    gradient[0] = -400 * off * at[0] - 2 * (1 - at[0]);
    gradient[1] = 200 * off;
    return 100 * off * off + (1 - at[0]) * (1 - at[0]);
  };
  detail::Budget budget({.max_products = 200});
  const auto found = detail::lbfgs_on_reals<double>(x, loss, 1, {1e-9, 0, 1e-3}, budget);
  EXPECT_EQ(found.ending, detail::Ending::target);
  EXPECT_NEAR(x[0], 1, 1e-8);
  EXPECT_NEAR(x[1], 1, 1e-8);
}

/// The largest entry of the gradient of the rows' objective, by plain loops.
double row_gradient(const detail::Als& als, double mean, const detail::Ridges& ridges) {
  using detail::column_side;
  using detail::row_side;
  const detail::Observations& seen = als.seen();
  double largest = 0;
  for (Index i = 0; i < seen.height; ++i) {
    std::vector<double> gradient(als.rank());
    double along_offset = ridges.offsets[row_side] * als.offsets(row_side)(i, 0);
    for (Index p = seen.offsets[i]; p < seen.offsets[i + 1]; ++p) {
      const Index j = seen.indices[p] - seen.height;
      double error =
          mean + als.offsets(row_side)(i, 0) + als.offsets(column_side)(j, 0) - seen.values[p];
      for (Index s = 0; s < als.rank(); ++s) {
        error += als.factor(row_side)(i, s) * als.factor(column_side)(j, s);
      }
      along_offset += error;
      for (Index s = 0; s < als.rank(); ++s) {
        gradient[s] += error * als.factor(column_side)(j, s);
      }
    }
    for (Index s = 0; s < als.rank(); ++s) {
      largest =
          std::max(largest, std::abs(gradient[s] + ridges.factors * als.factor(row_side)(i, s)));
    }
    largest =
        std::isnan(along_offset) ? detail::infinity : std::max(largest, std::abs(along_offset));
  }
  return largest;
}

TEST(AlsTest, EachRowSolvesItsNormalEquations) {
  const Matrix<double> draws = random_matrix<double>(21, 150, 1);
  const auto Y = tabulate<double>(21, 150, [&](Index i, Index j) {
    return (7 * j + i) % 20 < i ? draws(i, j) : std::nan("");  // From no entry to all.
  });
  const auto seen = detail::observed_entries(as_operator(Y), false);
  const detail::Ridges ridges{0.3, {2, 5}};
  on_every_cpu([&](const detail::Cpu& cpu) {
    for (const Index rank : {1, 3, 6, 7, 8, 15, 20, 33}) {
      detail::Als als(seen, rank, 0.25, cpu);
      const Matrix<double> L = random_matrix<double>(150, rank + 1, 2);
      for (Index j = 0; j < L.rows(); ++j) {
        als.offsets(detail::column_side)(j, 0) = L(j, rank);
        for (Index s = 0; s < rank; ++s) {
          als.factor(detail::column_side)(j, s) = L(j, s);
        }
      }
      als.fit(detail::row_side, ridges);
      EXPECT_LT(row_gradient(als, 0.25, ridges), 1e-9) << "rank " << rank;
    }
  });
}

}  // namespace
}  // namespace eigenscape::test
