#include "operators/adjacency_map.hpp"

#include "backend/host.hpp"

namespace eigenscape::detail {
namespace {

class AdjacencyMap final : public LinearMap<double> {
 public:
  AdjacencyMap(SparseRef<double> A, std::vector<double> scaling)
      : LinearMap(cpu_space<double>(A.rows), cpu_space<double>(A.rows)),
        matrix_(scaled_matrix(A, std::move(scaling))) {}

  void apply(MatrixRef<double> X, View<double> Y) const override { apply_fused(X, Y, {}); }

  void apply_fused(MatrixRef<double> X, View<double> Y, Fusion fusion) const override {
    matrix_->multiply(X, Y, fusion, true);
  }

  [[nodiscard]] OctetsPointer octets(double factor, MatrixRef<double> vectors) const override {
    return matrix_->octets(factor, vectors);
  }

  [[nodiscard]] bool may_repeat_values() const override { return matrix_->may_repeat_values(); }

  [[nodiscard]] Hints hints() const override { return matrix_->hints(); }

 private:
  StoredPointer<double> matrix_;
};

}  // namespace

MapPointer<double> adjacency_map(SparseRef<double> A, std::vector<double> scaling) {
  return std::make_shared<AdjacencyMap>(A, std::move(scaling));
}

}  // namespace eigenscape::detail
