// Householder's reduction and the implicit QL method, on the kernels. LAPACK's own threads would
// spin against ours after every call.
#include "backend/cpu/eigensolver.hpp"

#include <numeric>
#include <stdexcept>

#include "backend/cpu/householder.hpp"

namespace eigenscape::detail {
namespace {

/// One step with Wilkinson's shift on the block from `first` to `last`. Returns the rotations'
/// reach.
Chase chase_bulge(double* d, double* e, Index first, Index last, std::vector<Rotation>& rotations) {
  const double half = (d[first + 1] - d[first]) / (2 * e[first]);
  double lead =
      d[last] - d[first] + e[first] / (half + std::copysign(std::sqrt(1 + half * half), half));
  double cosine = 1;
  double sine = 1;
  double moved = 0;
  Index j = last;
  for (; j > first; --j) {
    const double bulge = sine * e[j - 1];
    const double coupling = cosine * e[j - 1];
    const double squared = bulge * bulge + lead * lead;
    if (squared < 1e-290) {
      lead = 0;  // The block has split here.
      e[j - 1] = coupling;
      break;
    }
    e[j] = std::sqrt(squared);
    // The root and the reciprocal take longest, and this way neither waits for the other.
    const double reciprocal = e[j] * (1 / squared);
    sine = bulge * reciprocal;
    cosine = lead * reciprocal;
    const double lower = d[j] - moved;
    const double mixed = (d[j - 1] - lower) * sine + 2 * coupling * cosine;
    moved = sine * mixed;
    d[j] = lower + moved;
    lead = cosine * mixed - coupling;
    rotations.push_back({cosine, sine});
  }
  d[j] -= moved;
  e[j] = lead;
  e[last] = 0;
  return {j, last};
}

/// Diagonalises the tridiagonal matrix, and hands its rotations to `apply` in batches.
void diagonalise(std::vector<double>& d, std::vector<double>& e,
                 const std::function<void(RotationJob)>& apply) {
  const Index n = std::ssize(d);
  std::vector<Chase> chases;
  std::vector<Rotation> rotations;
  const auto flush = [&] {
    apply({chases.data(), std::ssize(chases), rotations.data(), 0});
    chases.clear();
    rotations.clear();
  };
  for (Index first = 0, turns = 0; first + 1 < n;) {
    Index last = first;
    while (last + 1 < n && std::abs(e[last]) > negligible_coupling + epsilon<double> / 2 *
                                                                         (std::abs(d[last]) +
                                                                          std::abs(d[last + 1]))) {
      ++last;
    }
    if (last == first) {
      ++first;
      continue;
    }
    if (++turns > 60 * n) {
      throw std::runtime_error("the dense eigensolver did not converge");
    }
    chases.push_back(chase_bulge(d.data(), e.data(), first, last, rotations));
    if (std::ssize(rotations) > std::max<Index>(8000, 16 * n)) {
      flush();
    }
  }
  flush();
}

}  // namespace

template <class W>
Eigensystem<W> eigensystem_times(const Matrix<W>& B, const Matrix<W>& A, const Cpu& cpu) {
  const Index n = A.rows();
  Reduction<W> reduced(A, cpu.kernels<W>());

  // Each row of BQ turns on its own, so they go in panels that stay in cache.
  constexpr Index height = rotation_panel * sizeof(double) / sizeof(W);
  const Index count = (B.rows() + height - 1) / height;
  const auto memory = allocate_host(count * n * height * sizeof(W));
  const auto panel = [&](Index p) {
    return View<W>{static_cast<W*>(memory.get()) + p * n * height,
                   std::min(height, B.rows() - p * height), n, 1, height};
  };
  const int parts = static_cast<int>(std::min<Index>(count, cpu.parts_for(B.rows() * n * n / 8)));
  const auto for_panels = [&](auto visit) {
    run_parts(parts, [&](int part) {
      for (Index p = part; p < count; p += parts) {
        visit(part, p * height, panel(p));
      }
    });
  };
  const Tall<W> adjoints = padded_zeros<W>(n, std::min(parts * height, B.rows()));
  for_panels([&](int part, Index top, View<W> rows) {
    const View<W> X = adjoints.columns(part * height, rows.rows);
    for (Index j = 0; j < n; ++j) {
      for (Index i = 0; i < rows.rows; ++i) {
        X(j, i) = conjugate(B(top + i, j));
      }
    }
    reduced.reflect(X);
    for (Index j = 0; j < n; ++j) {
      for (Index i = 0; i < height; ++i) {
        rows.data[i + j * height] = i < rows.rows ? conjugate(X(j, i)) : W{};
      }
    }
  });
  diagonalise(reduced.diagonal, reduced.couplings, [&](RotationJob job) {
    for_panels([&](int /*part*/, Index /*top*/, View<W> rows) {
      RotationJob mine = job;
      mine.rows = rows.rows * rotation_panel / height;
      cpu.table->rotate(mine, reinterpret_cast<double*>(rows.data));
    });
  });

  std::vector<Index> order(n);
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, [&](Index j) { return reduced.diagonal[j]; });
  Eigensystem<W> found{{}, Matrix<W>(B.rows(), n)};
  for (Index j = 0; j < n; ++j) {
    found.values.push_back(reduced.scale * reduced.diagonal[order[j]]);
    for (Index p = 0; p < count; ++p) {
      std::copy_n(&panel(p)(0, order[j]), panel(p).rows, &found.vectors(p * height, j));
    }
  }
  return found;
}

#define INSTANTIATE(W) \
  template Eigensystem<W> eigensystem_times(const Matrix<W>&, const Matrix<W>&, const Cpu&);
INSTANTIATE(double)
INSTANTIATE(std::complex<double>)

}  // namespace eigenscape::detail
