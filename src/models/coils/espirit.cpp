#include "models/coils/espirit.hpp"

#include <atomic>
#include <numbers>

#include "backend/host.hpp"
#include "batch/tiny.hpp"
#include "solvers/orthonormalise.hpp"

namespace eigenscape::detail {
namespace {

using Complex = Calibration::W;

/// A second value above this belongs to a second object in the pixel.
constexpr double folded_level = 0.95;

/// A row for each window of the centre, conjugated: coil, then row, then column.
template <class T>
Matrix<Complex> windows_of(const Scan<T>& scan, Index size) {
  const Index side = scan.centre - size + 1;
  const Index width = scan.coils * size * size;
  require_memory(48 * static_cast<double>(width) * static_cast<double>(side * side),
                 "the calibration", "Choose a smaller size or calibration.");
  Matrix<Complex> B(side * side, width);
  for (Index j = 0; j < B.cols(); ++j) {
    const Index top = scan.top(scan.centre) + j / size % size;
    const Index left = scan.left(scan.centre) + j % size;
    for (Index i = 0; i < B.rows(); ++i) {
      B(i, j) = std::conj(scan.at(j / size / size, top + i / side, left + i % side));
    }
  }
  return B;
}

/// The signal's projector, summed along equal offsets and divided by size². It has a row for each
/// offset down, and a column for each entry of the coils' lower triangle and each offset across.
Matrix<Complex> offset_sums(const Calibration& calibration, Index vectors) {
  const Index size = calibration.size;
  const Index area = size * size;
  const Index offsets = 2 * size - 1;
  const Index coils = calibration.reference.rows();
  const Matrix<Complex>& V = calibration.pairs.vectors;
  const Matrix<Complex> rows = conjugate_transpose(submatrix(V, 0, 0, V.rows(), vectors));
  Matrix<Complex> sums(offsets, offsets * coils * (coils + 1) / 2);
  for (Index j = 0, first = 0; j < coils; first += coils - j++) {
    const Matrix<Complex> P = cpu_backend<Complex>()->inner(
        rows.view().columns(j * area, (coils - j) * area), rows.view().columns(j * area, area));
    for (Index q = 0; q < area; ++q) {
      for (Index p = 0; p < P.rows(); ++p) {
        const Index down = p % area / size - q / size + size - 1;
        const Index across = p % size - q % size + size - 1;
        sums(down, (first + p / area) * offsets + across) += P(p, q) / static_cast<double>(area);
      }
    }
  }
  return sums;
}

/// A row for each pixel along an axis, and a column for each offset.
template <class T>
Matrix<T> waves(Index length, Index size) {
  Matrix<T> E(length, 2 * size - 1);
  for (Index d = 0; d < E.cols(); ++d) {
    for (Index i = 0; i < length; ++i) {
      const Index turns = (i - length / 2) * (d - size + 1) % length;
      E(i, d) = static_cast<T>(std::polar(
          1.0, 2 * std::numbers::pi * static_cast<double>(turns) / static_cast<double>(length)));
    }
  }
  return E;
}

/// Makes each row's part along the reference positive.
template <class T>
void align_phases(View<T> maps, const Matrix<Complex>& reference) {
  for (Index p = 0; p < maps.rows; ++p) {
    Complex along;
    for (Index c = 0; c < maps.cols; ++c) {
      along += std::conj(Complex(maps(p, c))) * reference(c, 0);
    }
    const double size = std::sqrt(std::norm(along));
    const auto turn = static_cast<T>(size > 0 ? along / size : 1);
    for (Index c = 0; c < maps.cols; ++c) {
      maps(p, c) *= turn;
    }
  }
}

}  // namespace

Index Calibration::count_above(double threshold) const {
  return std::ranges::count_if(
      pairs.values, [&](double value) { return value > threshold * threshold * pairs.values[0]; });
}

template <Scalar T>
Calibration calibrate(const Scan<T>& scan, Index size, double threshold, FitJob& job) {
  const auto backend = cpu_backend<Complex>();
  const Matrix<Complex> centre = windows_of(scan, 1);
  Calibration found{size, {}, eigensystem(scaled(-1, backend->inner(centre, centre))).vectors};
  make_largest_entries_positive<Complex>(cpu_space<Complex>(scan.coils), found.reference.view());
  const Matrix<Complex> B = windows_of(scan, size);
  job.budget().spend(1);
  const bool is_formed = B.cols() <= 2 * B.rows();
  const Matrix<Complex> formed = is_formed ? backend->inner(B, B) : Matrix<Complex>();
  const Operator<Complex> G =
      is_formed ? Operator<Complex>(formed.view()) : weighted_gram(Operator<Complex>(B.view()));
  // An object that fills the view spans a little more than size² dimensions. Noise may span all.
  const Index all = std::min(B.rows(), B.cols());
  for (Index k = std::min(all, 2 * size * size);; k = std::min(all, 3 * k)) {
    found.pairs = pairs_for_job<Complex>(
        job.budget(), default_budget(G.rows(), k), G, k,
        {.certify = job.options().certify, .seed = job.options().seed}, {.seeks_digits = false});
    if (job.budget().has_ended()) {
      throw Interruption();
    }
    if (k == all || found.count_above(threshold) < k) {
      job.note_start(found.pairs.ok());
      return found;
    }
  }
}

template <Scalar T>
Sensitivities<T> sensitivities(const Scan<T>& scan, const Calibration& calibration, Index vectors,
                               Index sets, Budget& budget) {
  // Between two looks at the budget, about a twentieth of a second.
  constexpr Index work_at_once = 200'000'000;
  constexpr Index pixels_at_once = 64;
  const Index pixels = scan.pixels();
  const Index coils = scan.coils;
  const Index entries = coils * (coils + 1) / 2;
  const Matrix<Complex> sums = offset_sums(calibration, vectors);
  const Index offsets = sums.rows();
  const Matrix<Complex> down = waves<Complex>(scan.rows, calibration.size);
  const Matrix<T> across = waves<T>(scan.cols, calibration.size);
  Sensitivities<T> found{vectors, std::vector<T>(sets * coils * pixels),
                         std::vector<Real<T>>(sets * pixels)};
  const auto solve_row = [&](Index row) {
    const Matrix<Complex> wide = product(submatrix(down, row, 0, 1, offsets), sums);
    const std::vector<T> of_row(wide.data(), wide.data() + wide.cols());
    Index folded = 0;
    for_each_chunk({0, scan.cols}, pixels_at_once, [&](Range cols) {
      Matrix<T> triangles(cols.size(), entries);
      Cpu{}.kernels<T>().updates({{&across(cols.first, 0), across.rows()},
                                  offsets,
                                  cols.size(),
                                  entries,
                                  {},
                                  {triangles.data(), cols.size()}},
                                 {of_row.data(), offsets});
      const Index first = row * scan.cols + cols.first;
      const View<T> maps{&found.maps[first], cols.size(), sets * coils, 1, pixels};
      folded += solve_tiny<Real<T>>({coils,
                                     triangles,
                                     {&found.values[first], cols.size(), sets, 1, pixels},
                                     maps,
                                     folded_level});
      for (Index set = 0; set < sets; ++set) {
        align_phases(maps.columns(set * coils, coils), calibration.reference);
      }
    });
    return folded;
  };
  const Index row_work = scan.cols * sets * (coils * coils * coils + 1000);
  std::atomic<Index> folded = 0;
  for_each_chunk({0, scan.rows}, std::max<Index>(thread_count(), work_at_once / row_work),
                 [&](Range rows) {
                   budget.spend(1);
                   std::atomic<Index> next = rows.first;
                   run_parts(Cpu{}.parts_for(rows.size() * row_work), [&](int /*part*/) {
                     for (Index row = 0; (row = next++) < rows.last;) {
                       folded += solve_row(row);
                     }
                   });
                 });
  found.folded = folded;
  return found;
}

template <Scalar T>
double share_lost(const Scan<T>& scan, const Sensitivities<T>& found, double crop) {
  // A blurred edge has a quarter of the squares, so this lies within the object.
  constexpr double bright = 0.3;
  constexpr Index pixels_along = 48;
  const Index reach = (scan.centre + 1) / 2;
  const auto tapered = [&](Index length, std::vector<Index>& pixels) {
    for (Index i = 0; i < length; i += 1 + length / pixels_along) {
      pixels.push_back(i);
    }
    Matrix<Complex> E = select_columns(conjugate_transpose(waves<Complex>(length, reach)), pixels);
    for (Index p = 0; p < E.rows() * E.cols(); ++p) {
      const auto offset = static_cast<double>(p % E.rows() - reach + 1);
      E.data()[p] *= 1 + std::cos(std::numbers::pi * offset / static_cast<double>(reach));
    }
    return conjugate_transpose(E);
  };
  std::vector<Index> rows;
  std::vector<Index> cols;
  const Matrix<Complex> down = tapered(scan.rows, rows);
  const Matrix<Complex> across = tapered(scan.cols, cols);
  std::vector<double> squares(rows.size() * cols.size());
  Matrix<Complex> K(down.cols(), down.cols());
  for (Index coil = 0; coil < scan.coils; ++coil) {
    for (Index p = 0; p < K.rows() * K.cols(); ++p) {
      K.data()[p] =
          scan.at(coil, scan.top(K.rows()) + p % K.rows(), scan.left(K.rows()) + p / K.rows());
    }
    Matrix<Complex> wide(K.rows(), down.rows());
    copy_rows<Complex>(wide.view().transposed(), product(down, K));
    const Matrix<Complex> picture = product(across, wide);
    std::ranges::transform(squares, std::span(picture.data(), squares.size()), squares.begin(),
                           [](double sum, Complex z) { return sum + std::norm(z); });
  }
  const double least = bright * std::ranges::max(squares);
  double count = 0;
  double lost = 0;
  for (std::size_t p = 0; p < squares.size(); ++p) {
    const double value = found.values[rows[p / cols.size()] * scan.cols + cols[p % cols.size()]];
    count += squares[p] >= least ? 1 : 0;
    lost += squares[p] >= least && value <= crop ? 1 : 0;
  }
  return lost / count;
}

template <Scalar T>
std::vector<T> cropped(const Sensitivities<T>& found, Index pixels, double crop) {
  std::vector<T> maps = found.maps;
  const Index coils = std::ssize(maps) / std::ssize(found.values);
  for (Index plane = 0; plane < std::ssize(maps) / pixels; ++plane) {
    const Real<T>* values = &found.values[plane / coils * pixels];
    for (Index p = 0; p < pixels; ++p) {
      if (values[p] <= crop) {
        maps[plane * pixels + p] = 0;
      }
    }
  }
  return maps;
}

#define INSTANTIATE(T)                                                                      \
  template Calibration calibrate(const Scan<T>&, Index, double, FitJob&);                   \
  template Sensitivities<T> sensitivities(const Scan<T>&, const Calibration&, Index, Index, \
                                          Budget&);                                         \
  template double share_lost(const Scan<T>&, const Sensitivities<T>&, double);              \
  template std::vector<T> cropped(const Sensitivities<T>&, Index, double);
INSTANTIATE(std::complex<float>)
INSTANTIATE(std::complex<double>)

}  // namespace eigenscape::detail
