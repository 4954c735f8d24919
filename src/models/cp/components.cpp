#include "models/cp/components.hpp"

#include "backend/host.hpp"

namespace eigenscape::detail {

CpLayout::CpLayout(const Shape& lengths, Index components) : shape(lengths), rank(components) {
  for (const Index length : lengths) {
    first_rows.push_back(first_rows.back() + length);
  }
}

Vector CpLayout::packed(const std::vector<Matrix<double>>& factors) const {
  Vector x(size());
  for (Index n = 0; n < axes(); ++n) {
    copy_rows<double>(factor(x, n), factors[n]);
  }
  return x;
}

std::vector<Matrix<double>> CpLayout::unpacked(const Vector& x) const {
  CpFactors factors;
  for (Index n = 0; n < axes(); ++n) {
    copy_rows<double>(factors.emplace_back(shape[n], rank).view(), factor(x, n));
  }
  return factors;
}

std::vector<Matrix<double>> CpLayout::grams(const Vector& x) const {
  std::vector<Matrix<double>> all;
  for (Index n = 0; n < axes(); ++n) {
    all.push_back(cross_rows(factor(x, n), factor(x, n)));
  }
  return all;
}

Vector CpLayout::balance(Vector& x) const {
  const std::vector<Matrix<double>> squares = grams(x);
  Vector weights(rank, 1);
  for (Index r = 0; r < rank; ++r) {
    for (const Matrix<double>& G : squares) {
      weights[r] *= std::sqrt(G(r, r));
    }
    // A component with one zero column keeps the others, through which it may grow again.
    const double length = std::pow(weights[r], 1 / static_cast<double>(axes()));
    for (Index n = 0; n < axes() && length > 0; ++n) {
      const View<double> A = factor(x, n);
      const double gain = length / std::sqrt(squares[n](r, r));
      for (Index i = 0; i < A.rows; ++i) {
        A(i, r) *= gain;
      }
    }
  }
  return weights;
}

Shape cp_ranks(const Shape& shape, Index rank) {
  Shape ranks;
  std::ranges::transform(shape, std::back_inserter(ranks),
                         [&](Index n) { return std::min(n, rank); });
  return ranks;
}

CpFactors random_factors(const Shape& shape, Index rank, RandomColumns& random) {
  CpFactors factors;
  for (const Index length : shape) {
    Matrix<double>& A = factors.emplace_back(length, rank);
    cpu_space<double>(length).fill_random(A.view(), random);
    A = scaled(1 / std::sqrt(length), A);
  }
  return factors;
}

Matrix<double> hadamard(const std::vector<Matrix<double>>& grams, Index skipped,
                        Index also_skipped) {
  const Index rank = grams[0].rows();
  Matrix<double> all(rank, rank);
  const std::span entries(all.data(), rank * rank);
  std::ranges::fill(entries, 1);
  for (Index n = 0; n < std::ssize(grams); ++n) {
    if (n != skipped && n != also_skipped) {
      std::transform(entries.begin(), entries.end(), grams[n].data(), entries.begin(),
                     std::multiplies{});
    }
  }
  return all;
}

Matrix<double> cross_rows(MatrixRef<double> A, MatrixRef<double> B) {
  Matrix<double> columns(B.rows, B.cols);
  copy_rows<double>(columns.view(), B);
  Matrix<double> sum(A.cols, B.cols);
  add_product(sum.view(), A.transposed(), columns);
  return sum;
}

void add_turned_rows(View<double> Y, MatrixRef<double> A, const Matrix<double>& C) {
  add_product(Y.transposed(), conjugate_transpose(C), A.transposed());
}

Cancellation::Cancellation(const std::vector<Matrix<double>>& grams) {
  const Matrix<double> G = hadamard(grams);
  for (Index r = 0; r < G.rows(); ++r) {
    ratio += G(r, r);
    for (Index s = 0; s < G.rows(); ++s) {
      model_squares += G(r, s);
      congruence = std::fmin(congruence, G(r, s) / std::sqrt(G(r, r) * G(s, s)));
    }
  }
  ratio /= std::abs(model_squares);
}

}  // namespace eigenscape::detail
