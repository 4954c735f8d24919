// Passes Eigen matrices as they are, and checks the answers against Eigen's own solver.
#include <Eigen/Eigenvalues>
#include <eigenscape/eigen.hpp>
#include <iostream>

namespace es = eigenscape;

int main() try {
  const Eigen::MatrixXd noise = Eigen::MatrixXd::Random(400, 400);
  const Eigen::MatrixXd A = noise + noise.transpose();
  const Eigen::SparseMatrix<double> sparse = A.sparseView();

  const auto top = es::eigenpairs(A, 5);
  const auto again = es::eigenpairs(sparse, 5, {.start = top.vectors});

  const Eigen::SelfAdjointEigenSolver<Eigen::MatrixXd> all(A);
  const auto theirs = es::certify(A, es::view(all.eigenvectors().rightCols(5)));
  const double error = std::abs(again.values[4] - all.eigenvalues()(395));
  const double overlap = es::as_eigen(top.vectors).col(0).dot(all.eigenvectors().col(399));

  std::cout << "fifth eigenvalue " << again.values[4] << ", off by " << error << '\n'
            << "Eigen's own vectors are " << name(theirs.verdict) << '\n';
  return top.ok() && again.ok() && theirs.ok() && error < 1e-10 && std::abs(overlap) > 0.999999 ? 0
                                                                                                : 1;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 2;
}
