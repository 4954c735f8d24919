#include "backend/cpu/rounded_copy.hpp"

#include <numeric>
#include <utility>

#include "core/host_memory.hpp"

namespace eigenscape::detail {
namespace {

constexpr Index rounded_up(Index count, Index multiple = 8) {
  return (count + multiple - 1) / multiple * multiple;
}

template <class W>
constexpr Index reals_in = sizeof(W) / sizeof(double);

/// Equal panels leave the least room unused.
constexpr Index even_height(Index rows, Index most) {
  const Index panels = (rows + most - 1) / most;
  return rounded_up((rows + panels - 1) / panels);
}

}  // namespace

template <class W>
RoundedCopy<W>::RoundedCopy(MatrixRef<W> S, bool hermitian, const Cpu& cpu)
    : kernels_(cpu.kernels<W>()),
      hermitian_(hermitian),
      rows_(S.rows),
      height_(hermitian ? panel_height<W> : even_height(S.rows, panel_height<W>)),
      panels_((S.rows - 1) / height_ + (hermitian ? 0 : 1)),
      length_(height_ * reals_in<W>) {
  lay_out(S.cols);
  const int parts = cpu.parts_for(S.rows * S.cols);
  std::vector<double> squares(parts);
  run_parts(parts, [&](int part) {
    const Range mine =
        hermitian ? share_of_triangle(S.cols, part, parts) : share(S.cols, part, parts);
    double sum = 0;
    for (Index j = mine.first; j < mine.last; ++j) {
      for (Index panel = 0; panel < panels_ && first_column(panel) <= j; ++panel) {
        const auto* entries = reinterpret_cast<const double*>(&S(panel * height_, j));
        const Rounding found = cpu.table->round(entries, rows_in(panel) * reals_in<W>,
                                                stretch(place(panel, j), j % 8));
        units_[8 * place(panel, j) + j % 8] = found.unit;
        sum += found.squared_norm;
      }
    }
    squares[part] = sum;
  });
  const double copies = hermitian ? 2 : 1;
  const double squared_units =
      std::inner_product(units_.begin(), units_.end(), units_.begin(), 0.0);
  norm_ = std::sqrt(copies * std::reduce(squares.begin(), squares.end()));
  // An entry moves by half a unit, and by a hair more through the rounding of the reciprocal.
  error_bound_ = 0.501 * std::sqrt(copies * static_cast<double>(length_) * squared_units);
}

/// Stretches of zeros fill the last band and, as the pipeline reads them, one before and after all.
template <class W>
void RoundedCopy<W>::lay_out(Index cols) {
  const Index margin = hermitian_ ? 0 : panels_;
  Index end = margin;
  for (Index panel = 0; panel < panels_; ++panel) {
    origins_.push_back(hermitian_ ? end - first_column(panel) / 8 : margin + panel);
    end += (rounded_up(cols) - first_column(panel)) / 8;
  }
  units_.resize(8 * (end + margin));
  stride_ = padded_stride<std::int32_t>((end + margin) * length_);
  integers_ = allocate_host(8 * stride_ * sizeof(std::int32_t));
  for (Index stream = 0; stream < 8; ++stream) {
    std::fill_n(stretch(0, stream), margin * length_, 0);
    std::fill_n(stretch(end, stream), margin * length_, 0);
    for (Index panel = 0; panel < panels_; ++panel) {
      std::fill_n(stretch(place(panel, cols - 1), stream), length_, 0);
    }
  }
}

template <class W>
RoundedJob<W> RoundedCopy<W>::band(Index panel, Index column, Index width, Columns<const W> x,
                                   Columns<W> y) const {
  const Index top = panel * height_;
  return {{stretch(place(panel, column), 0), stride_},
          8,
          rounded_up(rows_in(panel), 8 / reals_in<W>),
          width,
          {x.data + top, x.stride},
          {y.data + top, y.stride}};
}

template <class W>
void RoundedCopy<W>::add_panel(Index top, Range columns, Index width, Columns<const W> x,
                               Columns<W> y) const {
  const Index panel = top / height_;
  for (Index left = columns.first; left < columns.last; left += 8) {
    kernels_.rounded_mirrored(band(panel, left, width, x, y), &units_[8 * place(panel, left)],
                              left - top);
  }
}

/// Each band's dot products are taken while the band before it is added in.
template <class W>
void RoundedCopy<W>::add_gram(Range columns, const double* weights, Index width, Columns<const W> x,
                              Columns<W> y) const {
  Matrix<W> earlier(8, width);
  Matrix<W> dots(8, width);
  for (Index left = columns.first; left < columns.last + 8; left += 8) {
    for (Index panel = 0; panel < panels_; ++panel) {
      const double* units = &units_[8 * place(panel, left)];
      kernels_.rounded_pipelined(band(panel, left, width, x, y), units, units - 8 * panels_,
                                 panels_ * length_, {earlier.data(), 8}, {dots.data(), 8});
    }
    for (Index i = 0; i < 8; ++i) {
      const double weight = left + i >= columns.last ? 0
                            : weights != nullptr     ? weights[left + i]
                                                     : 1;
      for (Index j = 0; j < width; ++j) {
        earlier(i, j) = weight * std::exchange(dots(i, j), W{});
      }
    }
  }
}

template class RoundedCopy<double>;
template class RoundedCopy<std::complex<double>>;

}  // namespace eigenscape::detail
