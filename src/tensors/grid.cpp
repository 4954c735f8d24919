#include "tensors/grid.hpp"

#include <numeric>

#include "backend/host.hpp"

namespace eigenscape::detail {
namespace {

/// A panel of this many entries stays in the second cache.
constexpr Index entries_in_a_panel = 40'000;

/// The other axes, from the one that is nearest in memory.
Shape others_by_stride(const Grid& grid, Index axis) {
  Shape order;
  for (Index n = grid.axes() - 1; n >= 0; --n) {
    if (n != axis) {
      order.push_back(n);
    }
  }
  std::ranges::stable_sort(order, {}, [&](Index n) { return std::abs(grid.strides[n]); });
  return order;
}

/// Walks through the fibres of one part.
class PanelReader {
 public:
  PanelReader(const Grid& grid, Index axis, Index height, Index first)
      : grid_(grid),
        axis_(axis),
        order_(others_by_stride(grid, axis)),
        place_(grid.axes()),
        places_(height * grid.axes()),
        offsets_(height),
        keys_(height),
        stride_(height < 64 ? height : padded_stride<double>(height)),
        memory_(allocate_host(stride_ * grid.shape[axis] * sizeof(double))) {
    for (const Index n : order_) {
      place_[n] = static_cast<Coordinate>(first % grid.shape[n]);
      offset_ += place_[n] * grid.strides[n];
      first /= grid.shape[n];
    }
  }

  FibrePanel next(int part, Range fibres, bool keeps_holes) {
    const View<double> P{static_cast<double*>(memory_.get()), fibres.size(), grid_.shape[axis_], 1,
                         stride_};
    bool is_contiguous = true;
    for (Index j = 0; j < P.rows; ++j, advance()) {
      for (Index n = 0; n < grid_.axes(); ++n) {
        places_[j * grid_.axes() + n] = place_[n];
      }
      offsets_[j] = offset_;
      is_contiguous = is_contiguous && offset_ == offsets_[0] + j;
    }
    std::visit([&](const auto* data) { copy(data, is_contiguous, P); }, grid_.data);
    if (grid_.held_out) {
      hold_out(P);
    }
    for (Index i = 0; i < P.cols && !keeps_holes && grid_.has_holes; ++i) {
      std::for_each_n(&P(0, i), P.rows, [](double& x) { x = std::isnan(x) ? 0 : x; });
    }
    return {part, fibres, places_.data(), P};
  }

 private:
  void advance() {
    for (const Index n : order_) {
      offset_ += grid_.strides[n];
      if (++place_[n] < grid_.shape[n]) {
        return;
      }
      offset_ -= place_[n] * grid_.strides[n];
      place_[n] = 0;
    }
  }

  template <class T>
  void copy(const T* data, bool is_contiguous, View<double> P) const {
    // A gather keeps to so many fibres at a time, whose cache lines then serve the next entries.
    constexpr Index gathered = 8;
    // The pieces are too short for the processor to see what comes next.
    constexpr Index columns_ahead = 2;
    constexpr Index line = 64 / sizeof(T);
    const double scale = grid_.scale;
    const Index step = grid_.strides[axis_];
    for (Index i = 0; i < P.cols && is_contiguous; ++i) {
      const T* from = data + offsets_[0] + i * step;
      for (Index j = 0; j < P.rows && i + columns_ahead < P.cols; j += line) {
        __builtin_prefetch(from + columns_ahead * step + j);
      }
      std::transform(from, from + P.rows, &P(0, i), [scale](T x) { return scale * x; });
    }
    for_each_chunk({0, is_contiguous ? 0 : P.rows}, gathered, [&](Range rows) {
      for (Index i = 0; i < P.cols; ++i) {
        const T* from = data + i * step;
        __builtin_prefetch(from + offsets_[std::min(rows.last + i % gathered, P.rows - 1)]);
        for (Index j = rows.first; j < rows.last; ++j) {
          P(j, i) = scale * from[offsets_[j]];
        }
      }
    });
  }

  void hold_out(View<double> P) {
    const HeldOut& held = *grid_.held_out;
    for (Index j = 0; j < P.rows; ++j) {
      keys_[j] = 0;
      for (const Index n : order_) {
        keys_[j] += held.key(n, places_[j * grid_.axes() + n]);
      }
    }
    for (Index i = 0; i < P.cols; ++i) {
      std::transform(&P(0, i), &P(0, i) + P.rows, keys_.begin(), &P(0, i),
                     [own = held.key(axis_, i)](double x, std::uint32_t key) {
                       return HeldOut::has_key(key + own) ? std::numeric_limits<double>::quiet_NaN()
                                                          : x;
                     });
    }
  }

  const Grid& grid_;
  Index axis_;
  Shape order_;
  std::vector<Coordinate> place_;
  Index offset_ = 0;
  std::vector<Coordinate> places_;
  Shape offsets_;
  std::vector<std::uint32_t> keys_;
  Index stride_;
  std::shared_ptr<void> memory_;
};

}  // namespace

double cells_of(const Shape& shape) {
  return std::accumulate(shape.begin(), shape.end(), 1.0, [](double cells, Index length) {
    return cells * static_cast<double>(length);
  });
}

HeldOut::HeldOut(const Shape& shape, std::uint64_t seed) {
  for (const Index length : shape) {
    const RandomColumn draws({seed, Stream::input_check}, std::ssize(keys_));
    std::vector<std::uint32_t>& keys = keys_.emplace_back(length);
    for (Index i = 0; i < length; ++i) {
      keys[i] = static_cast<std::uint32_t>(std::ldexp(draws.at<double>(i) + 1, 31));
    }
  }
}

bool HeldOut::has(const Coordinate* place) const {
  std::uint32_t sum = 0;
  for (Index n = 0; n < std::ssize(keys_); ++n) {
    sum += key(n, place[n]);
  }
  return has_key(sum);
}

Shape Grid::usual_strides(const Shape& shape) {
  Shape strides(shape.size());
  std::exclusive_scan(shape.rbegin(), shape.rend(), strides.rbegin(), Index{1}, std::multiplies{});
  return strides;
}

Grid Grid::owning(Vector entries, const Shape& shape) {
  const auto owned = std::make_shared<const Vector>(std::move(entries));
  return {owned->data(), shape, usual_strides(shape), 1, owned};
}

Index Grid::fibres(Index axis) const { return std::llround(cells_of(shape)) / shape[axis]; }

Index Grid::easiest_axis() const {
  Shape ease = shape;
  for (Index n = 0; n < axes(); ++n) {
    ease[n] *= std::abs(strides[n]) == 1 ? 1 : 2;
  }
  return std::ranges::max_element(ease) - ease.begin();
}

int Grid::parts(Index axis) const { return Cpu{}.parts_for(fibres(axis) * shape[axis]); }

void Grid::for_panels(Index axis, bool keeps_holes,
                      const std::function<void(const FibrePanel&)>& visit) const {
  const Index count = fibres(axis);
  const Index usual = std::clamp<Index>(entries_in_a_panel / shape[axis] / 8 * 8, 8, 256);
  const Index height = std::min(usual, count);
  const int all = parts(axis);
  std::vector<PanelReader> readers;
  readers.reserve(all);
  for (int part = 0; part < all; ++part) {
    readers.emplace_back(*this, axis, height, count * part / all);
  }
  run_parts(all, [&](int part) {
    for_each_chunk({count * part / all, count * (part + 1) / all}, height,
                   [&](Range chunk) { visit(readers[part].next(part, chunk, keeps_holes)); });
  });
}

Grid Grid::times(Index axis, const Matrix<double>& U) const {
  const Index count = fibres(axis);
  require_memory(8 * static_cast<double>(count) * static_cast<double>(U.cols()),
                 "the projected array", "Choose lower ranks.");
  Vector entries(count * U.cols());
  const View<double> all{entries.data(), count, U.cols()};
  for_panels(axis, false, [&](const FibrePanel& panel) {
    add_product(row_range(all, panel.fibres), panel.entries, U);
  });
  Grid result = owning(std::move(entries), shape);
  result.shape[axis] = U.cols();
  Index stride = 1;
  for (const Index n : others_by_stride(*this, axis)) {
    result.strides[n] = std::exchange(stride, stride * shape[n]);
  }
  result.strides[axis] = stride;
  return result;
}

Vector Grid::in_usual_order() const {
  const Shape usual = usual_strides(shape);
  Vector entries(fibres(0) * shape[0]);
  for_panels(0, true, [&](const FibrePanel& panel) {
    for (Index j = 0; j < panel.entries.rows; ++j) {
      const Index offset =
          std::inner_product(usual.begin(), usual.end(), panel.places + j * axes(), Index{0});
      for (Index i = 0; i < shape[0]; ++i) {
        entries[offset + i * usual[0]] = panel.entries(j, i);
      }
    }
  });
  return entries;
}

void add_inner(View<double> out, MatrixRef<double> A, MatrixRef<double> B) {
  Cpu{}.kernels<double>().dots(
      {{A.data, A.col_stride}, A.cols, A.rows, B.cols, {B.data, B.col_stride}, {}},
      {out.data, out.col_stride});
}

void add_product(View<double> Y, MatrixRef<double> A, MatrixRef<double> C) {
  Cpu{}.kernels<double>().updates(
      {{A.data, A.col_stride}, A.cols, A.rows, Y.cols, {}, {Y.data, Y.col_stride}},
      {C.data, C.col_stride});
}

}  // namespace eigenscape::detail
