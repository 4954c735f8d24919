#include "estimate/krylov.hpp"

#include "api/within.hpp"
#include "backend/host.hpp"
#include "operators/function_map.hpp"

namespace eigenscape::detail {
namespace {

const Backend<double>& host() {
  static const BackendPointer<double> backend = cpu_backend<double>();
  return *backend;
}

}  // namespace

double dot(const Vector& x, const Vector& y) {
  return host().column_inner(as_column<double>(x), as_column<double>(y))[0];
}

void update(Vector& y, double a, const Vector& x, double b) {
  host().add_scaled({y.data(), std::ssize(y), 1}, as_column<double>(x), {&a, 1}, {&b, 1});
}

CgResult conjugate_gradients(const Product& H, Vector b, const CgLimits& limits, Budget& budget,
                             const RoughInverse& inverse) {
  CgResult found{Vector(b.size()), false, infinity};
  Vector eased;
  const auto descent = [&]() -> const Vector& {
    if (inverse) {
      inverse(eased = b);
    }
    return inverse ? eased : b;
  };
  Vector direction = descent();
  Vector image(b.size());
  double squares = dot(b, direction);
  const double enough = squares * limits.residual * limits.residual;
  for (Index step = 0; squares > enough; ++step) {
    if (step == limits.most_steps || !budget.affords(H.cost)) {
      return found;
    }
    H.apply(direction, image);
    const double length = dot(direction, direction);
    const double curvature = dot(direction, image) / length;
    found.least = std::min(found.least, curvature);
    if (!(curvature > limits.shift)) {
      return found;
    }
    const double along = squares / length / (curvature - limits.shift);
    update(found.x, along, direction);
    update(b, -along, image);
    if (limits.shift != 0) {
      update(b, along * limits.shift, direction);
    }
    const Vector& next = descent();
    const double before = std::exchange(squares, dot(b, next));
    update(direction, 1, next, squares / before);
  }
  found.has_converged = std::isfinite(squares);
  return found;
}

std::optional<Eigenpairs<double>> extreme_pairs(const Product& H, Index size, Index k,
                                                EigenpairOptions<double> options, Budget& budget) {
  constexpr Index most_products = 20'000;
  constexpr Index outside_the_count = 4;  // The check of the symmetry, and the last residuals.
  const Index share = budget.left() / std::max<Index>(H.cost, 1) - outside_the_count - k;
  if (share < 1 && !budget.affords(budget.left() + 1)) {
    return std::nullopt;
  }
  Vector x(size);
  Vector y(size);
  const auto apply = [&](ConstBlock<double> X, Block<double> Y) {
    for (Index j = 0; j < X.cols; ++j) {
      std::copy_n(&X(0, j), size, x.begin());
      H.apply(x, y);
      std::ranges::copy(y, &Y(0, j));
    }
  };
  Budget run(budget, {.max_products = std::min(share, most_products),
                      .counts_products = false,
                      .must_stop = [&] { return !budget.affords(H.cost); }});
  options.certify = false;
  Eigenpairs<double> pairs = eigenpairs_within(
      run, Operator<double>(function_map<double>(cpu_space<double>(size), {.width = 1}, apply)), k,
      options);
  const bool is_cut_short = pairs.report.status == Status::product_limit && share < most_products;
  if (budget.has_ended() || (is_cut_short && !budget.affords(budget.left() + 1))) {
    return std::nullopt;
  }
  return pairs;
}

}  // namespace eigenscape::detail
