#include "factor/factors.hpp"

#include <atomic>
#include <bit>

#include "backend/cpu/cpu.hpp"
#include "core/host_memory.hpp"
#include "factor/elimination.hpp"

namespace eigenscape::detail {

template <class W>
Factors<W>::Factors(std::vector<Part> parts, const Nodes& names, const std::vector<double>& scales)
    : rows_(std::ssize(names)) {
  Nodes place_of(names.size());
  std::int32_t placed = 0;
  for (const Part& part : parts) {
    for (const std::int32_t name : part.steps.order) {
      place_of[name] = placed++;
    }
  }
  for (const std::int32_t name : names) {
    places_.push_back(place_of[name]);
    scales_.push_back(scales.empty() ? 1 : scales[name]);
  }
  Nodes spare_of(names.size());
  for (Part& part : parts) {
    const Index first = std::ssize(pivots_);
    const std::vector<double> pivots = std::move(part.steps.pivots);
    pivots_.insert(pivots_.end(), pivots.begin(), pivots.end());
    for (const auto& [row, inverse] : part.steps.pairs) {
      pairs_.emplace_back(first + row, inverse);
    }
    entries_ += part.steps.entries;
    negative_pivots_ += part.steps.negative_pivots;
    add_piece(std::move(part), first, place_of, spare_of);
  }
  for (std::vector<Piece>& wave : waves_) {
    std::ranges::stable_sort(wave, std::greater{}, [](const Piece& p) { return p.steps.entries; });
  }
}

/// Turns its names into places. `spare_of` has the latest spare row of each name.
template <class W>
void Factors<W>::add_piece(Part part, Index first, const Nodes& place_of, Nodes& spare_of) {
  waves_.resize(std::max<std::size_t>(waves_.size(), part.wave + 1));
  Piece& piece = waves_[part.wave].emplace_back(Piece{std::move(part.steps), {}, rows_});
  for (std::int32_t& row : piece.steps.rows) {
    if (row >= part.end && spare_of[row] < piece.first_spare) {
      spare_of[row] = static_cast<std::int32_t>(rows_++);
      piece.shared.push_back(place_of[row]);
    }
    row = row >= part.end ? spare_of[row] : place_of[row];
  }
  Index carriers = 0;
  for (Panel<W>& panel : piece.steps.panels) {
    panel.first = static_cast<std::int32_t>(panel.is_mixing ? rows_ : first + panel.first);
    carriers = std::max<Index>(carriers, panel.is_mixing ? panel.width : 0);
  }
  rows_ += carriers + 8;  // Two threads must not write to one cache line.
}

template <class W>
double Factors<W>::cost() const {
  return Fill{static_cast<double>(size()), static_cast<double>(entries_)}.cost_of_solve();
}

template <class W>
void Factors<W>::sweep(bool is_adjoint, bool solves, View<W> X) const {
  const Cpu cpu;
  const auto kernel = is_adjoint ? cpu.kernels<W>().lower_adjoint : cpu.kernels<W>().lower;
  for (std::size_t turn = 0; turn < waves_.size(); ++turn) {
    const auto& wave = waves_[solves != is_adjoint ? turn : waves_.size() - 1 - turn];
    const auto count = static_cast<int>(wave.size());
    const int parts = count > 1 ? std::min(count, cpu.parts_for(count * wave[1].steps.entries)) : 1;
    std::atomic<int> next = 0;
    run_parts(parts, [&](int /*part*/) {
      for (int mine = 0; (mine = next++) < count;) {
        const auto& [steps, shared, first_spare] = wave[mine];
        for (Index i = 0; i < std::ssize(shared); ++i) {
          for (Index j = 0; j < X.cols; ++j) {
            X(first_spare + i, j) = is_adjoint ? X(shared[i], j) : W{};
          }
        }
        kernel({steps.panels.data(), std::ssize(steps.panels), steps.rows.data(), X.cols, X.data},
               solves);
      }
    });
    for (const auto& [steps, shared, first_spare] : wave) {
      for (Index i = 0; i < std::ssize(shared) && !is_adjoint; ++i) {
        for (Index j = 0; j < X.cols; ++j) {
          X(shared[i], j) += X(first_spare + i, j);
        }
      }
    }
  }
}

template <class W>
void Factors<W>::divide_by_pairs(View<W> X) const {
  for (const auto& [i, inverse] : pairs_) {
    const auto [a, b, d] = inverse;
    for (Index j = 0; j < X.cols; ++j) {
      const W first = X(i, j);
      X(i, j) = a * first + conjugate(b) * X(i + 1, j);
      X(i + 1, j) = b * first + d * X(i + 1, j);
    }
  }
}

template <class W>
void Factors<W>::act(Action action, View<W> X) const {
  const auto scale = [&](auto factor) {
    for_rows(Cpu{}, std::ssize(pivots_), X.cols, [&](Range rows) {
      for (Index i = rows.first; i < rows.last; ++i) {
        std::for_each_n(&X(i, 0), X.cols, [by = factor(pivots_[i])](W& entry) { entry *= by; });
      }
    });
  };
  const auto root = [](double pivot) { return std::sqrt(pivot); };
  const auto reciprocal_root = [](double pivot) { return pivot == 0 ? 0 : 1 / std::sqrt(pivot); };
  switch (action) {
    case Action::solve:
      sweep(false, true, X);
      scale([](double pivot) { return pivot == 0 ? 0 : 1 / pivot; });
      divide_by_pairs(X);
      return sweep(true, true, X);
    case Action::root:
      scale(root);
      return sweep(false, false, X);
    case Action::root_adjoint:
      sweep(true, false, X);
      return scale(root);
    case Action::solve_root:
      sweep(false, true, X);
      return scale(reciprocal_root);
    case Action::solve_root_adjoint:
      scale(reciprocal_root);
      return sweep(true, true, X);
  }
}

template <class W>
template <Scalar T>
void Factors<W>::apply(Action action, ConstBlock<T> X, Block<T> Y, Index x_row, Index y_row) const {
  const auto padded = [](Index cols) {
    return static_cast<Index>(std::bit_ceil<std::size_t>(cols));
  };
  const auto memory = allocate_host(rows_ * padded(std::min(X.cols, widest_solve)) * sizeof(W));
  for_each_chunk({0, X.cols}, widest_solve, [&](Range cols) {
    const Index width = padded(cols.size());
    const View<W> packed{static_cast<W*>(memory.get()), rows_, width, width, 1};
    std::fill_n(packed.data, X.rows < std::ssize(places_) ? rows_ * width : 0, W{});
    for_rows(Cpu{}, X.rows, width, [&](Range rows) {
      for (Index i = rows.first; i < rows.last; ++i) {
        W* const to = &packed(places_[x_row + i], 0);
        for (Index j = 0; j < width; ++j) {
          to[j] = j < cols.size() ? scales_[x_row + i] * W(X(i, cols.first + j)) : W{};
        }
      }
    });
    act(action, packed);
    for_rows(Cpu{}, Y.rows, width, [&](Range rows) {
      for (Index i = rows.first; i < rows.last; ++i) {
        const W* const from = &packed(places_[y_row + i], 0);
        for (Index j = 0; j < cols.size(); ++j) {
          Y(i, cols.first + j) = static_cast<T>(scales_[y_row + i] * from[j]);
        }
      }
    });
  });
}

template class Factors<double>;
template class Factors<std::complex<double>>;
#define INSTANTIATE(T) \
  template void Factors<Wide<T>>::apply<T>(Action, ConstBlock<T>, Block<T>, Index, Index) const;
EIGENSCAPE_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace eigenscape::detail
