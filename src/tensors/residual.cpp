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

/// Neighbours in a list that lie in one fibre, and so share its z.
class Runs {
 public:
  explicit Runs(const Seen& seen) : seen_(seen) {
    firsts.reserve(ResidualPass::most_fibres + 1);
    places.reserve(ResidualPass::most_fibres * seen.axes());
  }

  /// From the front of these entries, unless there are none.
  bool take(Range& entries) {
    firsts.assign(1, entries.first);
    places.clear();
    while (entries.first < entries.last && std::ssize(firsts) <= ResidualPass::most_fibres) {
      const Coordinate* place = seen_.place(entries.first);
      places.insert(places.end(), place, place + seen_.axes());
      while (++entries.first < entries.last &&
             std::is_eq(seen_.compare_fibres(place, seen_.place(entries.first), seen_.run_axis))) {
      }
      firsts.push_back(entries.first);
    }
    return !places.empty();
  }

  Shape firsts;
  std::vector<Coordinate> places;

 private:
  const Seen& seen_;
};

double sign_of(const RandomColumn& noise, Index at) {
  return std::copysign(1.0, noise.at<double>(at));
}

}  // namespace

ResidualPass::ResidualPass(const Seen& seen)
    : axis(seen.grid ? seen.grid->easiest_axis() : seen.run_axis),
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
      Runs runs(seen_);
      Vector both(2 * rank);
      double* z = both.data();
      double* slope = z + rank;
      for (Range rest = share(seen_.list_size(), part, parts); runs.take(rest);) {
        const FibreModel::Fibres fibres{part, std::ssize(runs.firsts) - 1, runs.places.data()};
        const auto [Z, by_z] = mine.begin(model, fibres);
        double squares = 0;
        for (Index j = 0; j < fibres.count; ++j) {
          for (Index r = 0; r < rank; ++r) {
            z[r] = Z(j, r);
          }
          for (Index at = runs.firsts[j]; at < runs.firsts[j + 1]; ++at) {
            const Index i = seen_.place(at)[axis];
            const double* row = &rows(0, i);
            double* by_row = &mine.by_rows(0, i);
            const double error = noise != nullptr ? sign_of(*noise, at)
                                                  : seen_.values[at] - std::transform_reduce(
                                                                           row, row + rank, z, 0.0);
            squares += error * error;
            for (Index r = 0; r < rank; ++r) {
              slope[r] -= error * row[r];
              by_row[r] += error * z[r];
            }
          }
          for (Index r = 0; r < rank; ++r) {
            by_z(j, r) = std::exchange(slope[r], 0);
          }
        }
        mine.squares += squares;
        model.gather(fibres, by_z);
      }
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
