#include "certificate/evidence.hpp"

#include <numbers>

#include "certificate/probes.hpp"
#include "support/reference.hpp"

namespace eigenscape::test {
namespace {

TEST(Tridiagonal, TopPairMatchesTheClosedForm) {
  constexpr int n = 30;
  detail::Tridiagonal path;
  for (int j = 0; j < n; ++j) {
    path.append(0, 1);
  }
  const double angle = std::numbers::pi / (n + 1);
  EXPECT_NEAR(path.top(), 2 * std::cos(angle), 1e-14);
  EXPECT_NEAR(path.top_vector()[4], std::sqrt(2.0 / (n + 1)) * std::sin(5 * angle), 1e-12);
}

/// The share of draws in which the bound falls below a lone eigenvalue just above the bulk.
template <class T>
double failure_rate(double probability, Index probes) {
  constexpr Index n = 150;
  constexpr double hidden = 1.01;
  constexpr int draws = 500;
  const auto diagonal = tabulate<T>(n, n, [](Index i, Index j) {
    return i != j ? 0 : i == 0 ? hidden : 2 * static_cast<double>(i) / n - 1;
  });
  const auto S = compressed(diagonal.view());
  const auto A = as_operator(S);
  const double level = detail::exclusion_level(probability, probes, n, is_complex<T>);
  detail::RandomColumns source{1, detail::Stream::certificate, detail::Distribution::gaussian};
  int failures = 0;
  for (int draw = 0; draw < draws; ++draw) {
    detail::Probes<T> run(*A.map(), {nullptr, n, 0}, probes, source.take(probes));
    for (int step = 0; step < 40; ++step) {
      run.step();
      if (detail::Evidence(run.records(), {}, false, {}, level).excludes(hidden - 1e-9)) {
        ++failures;
        break;
      }
    }
  }
  return static_cast<double>(failures) / draws;
}

TEST(Evidence, FailsAboutAsOftenAsItSaysAndNoMore) {
  for (const double rate : {failure_rate<double>(0.1, 1), failure_rate<double>(0.1, 2),
                            failure_rate<std::complex<double>>(0.1, 1)}) {
    EXPECT_LT(rate, 0.135);  // 0.1 plus two and a half standard errors.
    EXPECT_GT(rate, 0.02);
  }
}

}  // namespace
}  // namespace eigenscape::test
