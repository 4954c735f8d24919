// Leaves a saddle of a simulated sensing problem, and compares its landscape with the true one.
#include <eigenscape/eigenscape.hpp>
#include <iostream>

namespace es = eigenscape;
namespace ls = eigenscape::landscape;

int main() try {
  es::Matrix<double> F(20, 2);
  F(0, 0) = 2;
  F(1, 1) = 1;
  const auto data = ls::simulate(ls::Model::matrix_sensing, F, {.m = 5000});

  const auto saddle = ls::critical_point(data.surrogate, {0, 2});
  std::cout << name(ls::classify(data.surrogate, saddle.vectors).region) << '\n';

  const auto top = es::eigenpairs(data.surrogate, 2,
                                  {.start = saddle.vectors, .method = es::Method::trust_region});
  std::cout << name(ls::classify(data.surrogate, top.vectors).region) << '\n';

  const auto both = ls::compare(data.population, data.surrogate, 2);
  std::cout << both.message << '\n';
  return top.ok() && both.ok() ? 0 : 3;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 2;
}
