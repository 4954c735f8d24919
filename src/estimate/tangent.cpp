#include "estimate/tangent.hpp"

#include "backend/host.hpp"

namespace eigenscape::detail {

Vector Tangent::draws(const RandomColumn& source) const {
  return random_vector(sizes.weights, source);
}

Vector Tangent::even_scores() const {
  Vector values = scores();
  const double spare_share = 1 - sizes.unknowns / sizes.numbers;
  std::ranges::fill(
      values, std::sqrt(dot(values, values) / spare_share / static_cast<double>(values.size())));
  return values;
}

Product Tangent::on_steps(void (Tangent::*product)(const Vector&, Vector&) const) const {
  return {[this, product](const Vector& step, Vector& result) {
            (this->*product)(step, result);
            remove_gauge(result);
          },
          sizes.cost};
}

Vector Tangent::unexplained(Vector weights, const CgLimits& limits, Budget& budget) const {
  if (!budget.affords(2 * sizes.cost)) {
    return weights;
  }
  Vector pull = back(weights);
  remove_gauge(pull);
  const Vector step = conjugate_gradients(on_steps(&Tangent::normal), pull, limits, budget).x;
  if (budget.affords(sizes.cost)) {
    update(weights, -1, forth(step));
  }
  return weights;
}

Vector random_vector(Index size, const RandomColumn& source) {
  Vector values(size);
  for_rows(Cpu{}, size, 4, [&](Range rows) {
    for (Index i = rows.first; i < rows.last; ++i) {
      values[i] = source.at<double>(i);
    }
  });
  return values;
}

Vector with_random_signs(Vector values, const Vector& draws) {
  std::ranges::transform(values, draws, values.begin(), [](double value, double draw) {
    return std::copysign(1.0, draw) * value;
  });
  return values;
}

}  // namespace eigenscape::detail
