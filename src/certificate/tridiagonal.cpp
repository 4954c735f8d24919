#include "certificate/tridiagonal.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>

namespace eigenscape::detail {

void Tridiagonal::append(double diagonal, double off_diagonal) {
  if (b_.empty() || b_.back() > 0) {
    a_.push_back(diagonal);
    b_.push_back(off_diagonal);
  }
}

Tridiagonal Tridiagonal::mirrored() const {
  Tridiagonal other = *this;
  std::ranges::transform(a_, other.a_.begin(), std::negate{});
  return other;
}

// The pivots of tI − T are bⱼpⱼ(t) / pⱼ₋₁(t), and all are positive exactly when t is above the top.

bool Tridiagonal::is_above_top(double t) const {
  double carried = 0;
  for (std::size_t j = 0; j < a_.size(); ++j) {
    const double pivot = t - a_[j] - carried;
    if (!(pivot > 0)) {
      return false;
    }
    carried = b_[j] * b_[j] / pivot;
  }
  return true;
}

bool Tridiagonal::excludes(double t, double level) const {
  double carried = 0;
  double p = 1;
  double sum = 1;
  for (std::size_t j = 0; j < a_.size(); ++j) {
    const double pivot = t - a_[j] - carried;
    if (!(pivot > 0)) {
      return false;
    }
    carried = b_[j] * b_[j] / pivot;
    if (sum < level) {
      p = b_[j] > 0 ? p * pivot / b_[j] : std::numeric_limits<double>::infinity();
      sum += p * p;
    }
  }
  return sum >= level;
}

// These are bₘ(tI − T)⁻¹ₘ₁ = 1 / pₘ(t), and the sum of the positive vector (tI − T)⁻¹e₁. With
// tI − T = LDLᵀ, that is (L⁻¹1)ᵀD⁻¹L⁻¹e₁.
Tridiagonal::Weight Tridiagonal::weight_above(double t) const {
  Weight weight{1, 0};
  double carried = 0;
  double of_ones = 1;
  for (std::size_t j = 0; j < a_.size(); ++j) {
    const double pivot = t - a_[j] - carried;
    if (!(pivot > 0)) {
      return {std::numeric_limits<double>::infinity(), std::numeric_limits<double>::infinity()};
    }
    const double reciprocal = 1 / pivot;
    const double multiple = b_[j] * reciprocal;
    weight.per_error += of_ones * weight.exact * reciprocal;
    weight.exact *= multiple;
    of_ones = 1 + multiple * of_ones;
    carried = b_[j] * multiple;
  }
  return weight;
}

Matrix<double> Tridiagonal::matrix() const {
  Matrix<double> T(std::ssize(a_), std::ssize(a_));
  for (Index j = 0; j < T.cols(); ++j) {
    T(j, j) = a_[j];
    if (j > 0) {
      T(j, j - 1) = b_[j - 1];
    }
  }
  return T;
}

double Tridiagonal::top() const {
  const double diagonal = std::ranges::max(a_);
  const double reach = 2 * std::ranges::max(b_);
  return least_passing(diagonal, diagonal + reach, [&](double t) { return is_above_top(t); });
}

std::vector<double> Tridiagonal::top_vector() const {
  // Inverse iteration. Just above the top, tI − T is positive definite and needs no pivoting.
  const double highest = top();
  const double t = highest + 1e-14 * (std::abs(highest) + std::ranges::max(b_)) + 1e-100;
  const std::size_t size = a_.size();
  std::vector<double> pivots(size);
  for (std::size_t j = 0; j < size; ++j) {
    pivots[j] = t - a_[j] - (j > 0 ? b_[j - 1] * b_[j - 1] / pivots[j - 1] : 0);
  }
  std::vector<double> x(size, 1);
  for (int iteration = 0; iteration < 3; ++iteration) {
    for (std::size_t j = 1; j < size; ++j) {
      x[j] += b_[j - 1] / pivots[j - 1] * x[j - 1];
    }
    for (std::size_t j = size; j-- > 0;) {
      x[j] = (x[j] + (j + 1 < size ? b_[j] * x[j + 1] : 0)) / pivots[j];
    }
    const double norm = std::sqrt(std::inner_product(x.begin(), x.end(), x.begin(), 0.0));
    std::ranges::transform(x, x.begin(), [&](double entry) { return entry / norm; });
  }
  return x;
}

}  // namespace eigenscape::detail
