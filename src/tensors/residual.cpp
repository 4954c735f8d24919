#include "tensors/residual.hpp"

#include <numeric>

#include "backend/host.hpp"

namespace eigenscape::detail {
namespace {

/// A listed entry takes as long as so many of a grid.
constexpr Index work_of_an_entry = 30;

/// What one thread keeps during a pass.
struct Comparer {
  Matrix<double> Z;
  Matrix<double> by_z;
  Matrix<double> by_rows;
  double squares = 0;

  /// With Z and a zero gradient for them.
  std::pair<View<double>, View<double>> begin(FibreModel& model, const FibreModel::Fibres& fibres) {
    const View<double> z{Z.data(), fibres.count, Z.cols()};
    model.spread(fibres, z);
    std::fill_n(by_z.data(), fibres.count * Z.cols(), 0);
    return {z, {by_z.data(), fibres.count, Z.cols()}};
  }
};

double sign_of(const RandomColumn& noise, Index at) {
  return std::copysign(1.0, noise.at<double>(at));
}

}  // namespace

ResidualPass::ResidualPass(const Seen& seen)
    : axis(seen.grid ? seen.grid->easiest_axis()
                     : std::ranges::max_element(seen.shape) - seen.shape.begin()),
      parts(seen.grid ? seen.grid->parts(axis)
                      : Cpu{}.parts_for(work_of_an_entry * seen.list_size())),
      seen_(seen) {}

double ResidualPass::run(FibreModel& model, MatrixRef<double> rows, View<double> by_rows,
                         const RandomColumn* noise) const {
  const Index rank = rows.rows;
  const Matrix<double> block(most_fibres, rank);
  std::vector<Comparer> comparers(parts, {block, block, Matrix<double>(rank, rows.cols)});
  if (seen_.grid) {
    // The panel becomes the data less the model, so the gradients change sign.
    Matrix<double> negated(rank, rows.cols);
    copy_rows<double>(negated.view(), rows);
    negated = scaled(-1, negated);
    const Matrix<double> columns = conjugate_transpose(negated);
    seen_.grid->for_panels(axis, true, [&](const FibrePanel& panel) {
      Comparer& mine = comparers[panel.part];
      const View<double> E = panel.entries;
      const FibreModel::Fibres fibres{panel.part, E.rows, panel.places};
      const auto [Z, by_z] = mine.begin(model, fibres);
      add_product(E, Z, negated);
      double squares = 0;
      for (Index i = 0; i < E.cols; ++i) {
        for (Index j = 0; j < E.rows && noise != nullptr; ++j) {
          E(j, i) = 0 * E(j, i) + sign_of(*noise, (panel.fibres.first + j) * E.cols + i);
        }
        if (seen_.grid->has_holes) {
          std::for_each_n(&E(0, i), E.rows, [](double& x) { x = std::isnan(x) ? 0 : x; });
        }
        add_inner({&squares, 1, 1}, E.columns(i, 1), E.columns(i, 1));
      }
      mine.squares += squares;
      add_inner(mine.by_rows.view(), Z, E);
      add_product(by_z, E, columns);
      model.gather(fibres, by_z);
    });
  } else {
    run_parts(parts, [&](int part) {
      Comparer& mine = comparers[part];
      for_each_chunk(share(seen_.list_size(), part, parts), most_fibres, [&](Range chunk) {
        const FibreModel::Fibres fibres{part, chunk.size(), seen_.place(chunk.first)};
        const auto [Z, by_z] = mine.begin(model, fibres);
        double squares = 0;
        for (Index j = 0, at = chunk.first; at < chunk.last; ++j, ++at) {
          const Index i = seen_.place(at)[axis];
          double error = seen_.values[at];
          for (Index r = 0; r < rank; ++r) {
            error -= Z(j, r) * rows(r, i);
          }
          error = noise != nullptr ? sign_of(*noise, at) : error;
          squares += error * error;
          for (Index r = 0; r < rank; ++r) {
            by_z(j, r) = -error * rows(r, i);
            mine.by_rows(r, i) += error * Z(j, r);
          }
        }
        mine.squares += squares;
        model.gather(fibres, by_z);
      });
    });
  }
  Matrix<double> sum(rank, rows.cols);
  double squares = 0;
  for (const Comparer& each : comparers) {
    sum = combination(1, std::move(sum), -1, each.by_rows);
    squares += each.squares;
  }
  copy_rows<double>(by_rows, sum);
  return squares;
}

}  // namespace eigenscape::detail
