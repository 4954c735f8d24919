#include "refine/als.hpp"

#include <numeric>

#include "core/host_memory.hpp"

namespace eigenscape::detail {
namespace {

std::shared_ptr<void> zeroed_doubles(Index count) {
  require_memory(8 * static_cast<double>(count), "the completion", "Choose a smaller rank.");
  auto memory = allocate_host(count * sizeof(double));
  std::fill_n(static_cast<double*>(memory.get()), count, 0.0);
  return memory;
}

}  // namespace

Als::Als(const Observations& seen, Index rank, std::optional<double> mean, Cpu cpu)
    : seen_(seen),
      rank_(rank),
      mean_(mean),
      cpu_(cpu),
      stride_((rank + (mean ? 1 : 0) + 8) / 8 * 8),
      size_((seen.height + seen.width) * stride_),
      memory_(zeroed_doubles(size_)),
      data_(static_cast<double*>(memory_.get())) {}

View<double> Als::numbers(Side side) const {
  return side == row_side
             ? View<double>{data_, seen_.height, stride_, stride_, 1}
             : View<double>{data_ + seen_.height * stride_, seen_.width, stride_, stride_, 1};
}

LineFitErrors Als::fit(Side side, const Ridges& ridges, double relaxation) {
  return run(side, ridges, relaxation);
}

LineFitErrors Als::run(Side side, const Ridges& ridges, double relaxation) const {
  const Range lines = seen_.lines(side);
  // Column j is line j of a symmetric matrix, and otherwise comes after the rows, as its factor
  // does.
  double* columns = data_ + (seen_.is_symmetric ? seen_.height * stride_ : 0);
  const Index overhead = 4 + 2 * rank_;
  const int parts =
      cpu_.parts_for((seen_.offsets[seen_.height] + overhead * lines.size()) * stride_);
  const int pieces_each = parts > 1 ? 8 : 1;
  const Index pieces = Index{parts} * pieces_each;
  const Index work_each = (line_fit_chunk + stride_ + 2) * stride_;
  const auto work = zeroed_doubles(pieces * work_each);
  std::vector<LineFitErrors> errors(pieces);
  run_pieces(parts, pieces_each, [&](int piece) {
    const Range mine = seen_.piece(lines, overhead, piece, parts * pieces_each);
    errors[piece] = cpu_.table->fit_lines(
        {.offsets = seen_.offsets.data(),
         .fitted_ends = holds_out_ ? seen_.fitted_ends.data() : seen_.offsets.data() + 1,
         .indices = seen_.indices.data(),
         .values = seen_.values.data(),
         .first = mine.first,
         .last = mine.last,
         .rank = rank_,
         .has_offsets = mean_.has_value(),
         .stride = stride_,
         .fixed = side == row_side ? columns : data_,
         .free = side == row_side ? data_ : columns,
         .mean = mean_.value_or(0),
         .ridge = ridges.factors,
         .offset_ridge = ridges.offsets[side],
         .relaxation = relaxation,
         .solves = relaxation > 0,
         .measures = side == row_side,
         .work = static_cast<double*>(work.get()) + piece * work_each});
  });
  LineFitErrors total{0, 0};
  for (const LineFitErrors& part : errors) {
    total.fitted += part.fitted;
    total.held_out += part.held_out;
  }
  return total;
}

double Als::penalty(const Ridges& ridges) const {
  double sum = 0;
  for (const Side side : {row_side, column_side}) {
    const View<double> X = numbers(side);
    for (const double* x = X.data; x < X.data + X.rows * stride_; x += stride_) {
      sum += ridges.factors * std::transform_reduce(x, x + rank_, x, 0.0) +
             ridges.offsets[side] * x[rank_] * x[rank_];
    }
  }
  return sum;
}

void Als::centre() {
  if (mean_) {
    centre(row_side);
    centre(column_side);
  }
}

void Als::centre(Side side) {
  const View<double> own = numbers(side);
  const View<double> other = numbers(side == row_side ? column_side : row_side);
  for (Index s = 0; s < rank_; ++s) {
    double mean = 0;
    for (Index i = 0; i < own.rows; ++i) {
      mean += own(i, s) / static_cast<double>(own.rows);
    }
    for (Index i = 0; i < own.rows; ++i) {
      own(i, s) -= mean;
    }
    for (Index j = 0; j < other.rows; ++j) {
      other(j, rank_) += mean * other(j, s);
    }
  }
}

std::vector<double> Als::save() const { return {data_, data_ + size_}; }

void Als::restore(const std::vector<double>& saved) { std::ranges::copy(saved, data_); }

}  // namespace eigenscape::detail
