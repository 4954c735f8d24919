#include "backend/cpu/rounded_copy.hpp"

#include <array>
#include <numeric>

#include "backend/host_memory.hpp"

namespace eigenscape::detail {
namespace {

constexpr Index whole_tiles(Index count) { return (count + 7) / 8 * 8; }

template <class W>
constexpr Index reals_in = sizeof(W) / sizeof(double);

}  // namespace

template <class W>
RoundedCopy<W>::RoundedCopy(MatrixRef<W> S, bool hermitian, const Cpu& cpu)
    : kernels_(cpu.kernels<W>()),
      height_(hermitian ? panel_height<W> : S.rows),
      stride_(whole_tiles(height_ * reals_in<W>)) {
  const auto first_column = [&](Index panel) { return hermitian ? (panel + 1) * height_ : 0; };
  // Zero stretches fill each panel's last tile, and a tile before and after all.
  Index count = 8;
  for (Index panel = 0; panel * height_ < S.rows && first_column(panel) < S.cols; ++panel) {
    origins_.push_back(count - first_column(panel));
    count = place(panel, whole_tiles(S.cols));
  }
  const Index panels = std::ssize(origins_);
  units_.resize(count + 8);
  integers_ = allocate_host(units_.size() * stride_ * sizeof(std::int32_t));
  std::fill(stretch(0), stretch(8), 0);
  std::fill(stretch(count), stretch(count + 8), 0);
  for (Index panel = 0; panel < panels; ++panel) {
    std::fill(stretch(place(panel, S.cols)), stretch(place(panel, whole_tiles(S.cols))), 0);
  }

  const Index length = height_ * reals_in<W>;
  const int parts = cpu.parts_for(S.rows * S.cols);
  std::vector<double> squares(parts);
  run_parts(parts, [&](int part) {
    const Range mine =
        hermitian ? share_of_triangle(S.cols, part, parts) : share(S.cols, part, parts);
    double sum = 0;
    for (Index j = mine.first; j < mine.last; ++j) {
      for (Index panel = 0; panel < panels && first_column(panel) <= j; ++panel) {
        const auto* entries = reinterpret_cast<const double*>(&S(panel * height_, j));
        const Rounding found = cpu.table->round(entries, length, stretch(place(panel, j)));
        units_[place(panel, j)] = found.unit;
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
  error_bound_ = 0.501 * std::sqrt(copies * static_cast<double>(length) * squared_units);
}

template <class W>
void RoundedCopy<W>::add_panel(Index top, Range columns, Index width, Columns<const W> x,
                               Columns<W> y) const {
  const Index first = place(top / height_, columns.first);
  kernels_.rounded_mirrored({{stretch(first), stride_},
                             whole_tiles(columns.size()),
                             height_,
                             width,
                             {x.data + top, x.stride},
                             {y.data + top, y.stride}},
                            &units_[first], columns.first - top);
}

template <class W>
void RoundedCopy<W>::add_gram(Range columns, const double* weights, Index width, Columns<const W> x,
                              Columns<W> y) const {
  // With several groups of vectors, the columns should still be in cache for the later ones.
  constexpr Index most = 512;
  const Index together = width <= 2 || width == 4 ? most : 64;
  for_each_chunk(columns, together, [&](Range chunk) {
    const Index first = place(0, chunk.first);
    std::array<double, most> factors{};
    for (Index i = 0; i < chunk.size(); ++i) {
      factors[i] = units_[first + i] * units_[first + i] *
                   (weights != nullptr ? weights[chunk.first + i] : 1);
    }
    kernels_.rounded_gram(
        {{stretch(first), stride_}, whole_tiles(chunk.size()), stride_ / reals_in<W>, width, x, y},
        factors.data());
  });
}

template class RoundedCopy<double>;
template class RoundedCopy<std::complex<double>>;

}  // namespace eigenscape::detail
