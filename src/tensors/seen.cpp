#include "tensors/seen.hpp"

#include <numeric>

#include "backend/host.hpp"
#include "core/text.hpp"
#include "solvers/orthonormalise.hpp"

namespace eigenscape::detail {
namespace {

std::string place_in_words(const auto& coordinate, Index axes) {
  std::string words;
  for (Index n = 0; n < axes; ++n) {
    words += text(n == 0 ? "[" : ", ", coordinate(n));
  }
  return words + "]";
}

[[noreturn]] void refuse_infinite(const std::string& place) {
  refuse("the entry at ", place, " is infinite. If it is missing, make it NaN.");
}

void check_tensor_shape(const Shape& shape) {
  if (std::ssize(shape) < 3 || std::ssize(shape) > most_axes) {
    refuse("the array has ", shape.size(), shape.size() == 1 ? " axis" : " axes",
           ", but a tensor has 3 to ", most_axes, ".",
           shape.size() < 3 ? " For a matrix, use svd, pca or matrix_completion." : "");
  }
  if (std::ranges::min(shape) < 1 ||
      std::ranges::max(shape) > std::numeric_limits<Coordinate>::max()) {
    refuse("the array is ", shape_in_words(shape), ". Give each axis from 1 to 2^31 - 1 slices.");
  }
  // A fit keeps some dozens of numbers for each slice.
  require_memory(256 * std::reduce(shape.begin(), shape.end(), 0.0),
                 text("an array of ", shape_in_words(shape)),
                 "Number the slices along each axis from 0, without gaps.");
}

/// The places and the values of the entries that `is_wanted`, in the order of the memory.
Seen listed_where(const Grid& grid, bool keeps_values, const auto& is_wanted) {
  const Index axis = grid.easiest_axis();
  std::vector<Seen> parts(grid.parts(axis), Seen{grid.shape, axis});
  grid.for_panels(axis, true, [&](const FibrePanel& panel) {
    Seen& mine = parts[panel.part];
    std::array<Coordinate, most_axes> place{};
    for (Index j = 0; j < panel.entries.rows; ++j) {
      std::copy_n(panel.places + j * grid.axes(), grid.axes(), place.begin());
      for (Coordinate& i = place[axis]; i < panel.entries.cols; ++i) {
        if (is_wanted(panel.entries(j, i), place.data())) {
          mine.listed.insert(mine.listed.end(), place.begin(), place.begin() + grid.axes());
          mine.values.resize(mine.values.size() + (keeps_values ? 1 : 0), panel.entries(j, i));
        }
      }
    }
  });
  Seen all = std::move(parts[0]);
  for (const Seen& part : std::span(parts).subspan(1)) {
    all.listed.insert(all.listed.end(), part.listed.begin(), part.listed.end());
    all.values.insert(all.values.end(), part.values.begin(), part.values.end());
  }
  return all;
}

struct Sums {
  double count = 0;
  double squares = 0;
  double largest = 0;
};

Sums sums_of(const Grid& grid) {
  const Index axis = grid.easiest_axis();
  std::vector<Sums> parts(grid.parts(axis));
  grid.for_panels(axis, true, [&](const FibrePanel& panel) {
    Sums& mine = parts[panel.part];
    for (Index i = 0; i < panel.entries.cols; ++i) {
      const View<double> column = panel.entries.columns(i, 1);
      Index count = 0;
      double largest = mine.largest;
      for (double& x : std::span(column.data, column.rows)) {
        count += std::isnan(x) ? 0 : 1;
        x = std::isnan(x) ? 0 : x;
        largest = std::max(largest, std::abs(x));
      }
      add_inner({&mine.squares, 1, 1}, column, column);
      mine = {mine.count + static_cast<double>(count), mine.squares, largest};
    }
  });
  return std::accumulate(parts.begin(), parts.end(), Sums{}, [](Sums a, Sums b) {
    return Sums{a.count + b.count, a.squares + b.squares, std::max(a.largest, b.largest)};
  });
}

void check_sums(const Sums& sums) {
  if (sums.largest == 0) {
    refuse("all entries are ", sums.count == 0 ? "missing" : "zero",
           ", so there is nothing to decompose. Check the data.");
  }
}

Seen with_counts(Seen seen) {
  const double cells = seen.grid ? cells_of(seen.shape) : 0;
  const double each = seen.grid ? -1 : 1;
  seen.count = cells + each * static_cast<double>(seen.list_size());
  seen.slice_counts.clear();
  for (Index n = 0; n < seen.axes(); ++n) {
    Vector& counts =
        seen.slice_counts.emplace_back(seen.shape[n], cells / static_cast<double>(seen.shape[n]));
    for (Index at = 0; at < seen.list_size(); ++at) {
      counts[seen.place(at)[n]] += each;
    }
  }
  if (!seen.grid) {
    seen.squares =
        std::inner_product(seen.values.begin(), seen.values.end(), seen.values.begin(), 0.0);
  }
  return seen;
}

Seen with_holes(const Grid& grid, double squares) {
  const auto is_hole = [](double x, const Coordinate* /*place*/) { return std::isnan(x); };
  Seen seen = grid.has_holes ? listed_where(grid, false, is_hole) : Seen{grid.shape};
  seen.grid = grid;
  seen.squares = squares;
  return with_counts(std::move(seen));
}

Seen from_grid(Grid grid) {
  Sums sums = sums_of(grid);
  if (std::isinf(sums.largest)) {
    const Seen bad = listed_where(grid, false, [](double x, auto) { return std::isinf(x); });
    refuse_infinite(place_in_words([&](Index n) { return bad.place(0)[n]; }, grid.axes()));
  }
  check_sums(sums);
  constexpr int safe_exponent = 300;  // The squares stay in range.
  if (std::abs(std::ilogb(sums.largest)) > safe_exponent) {
    grid.scale = reciprocal_scale<double>(sums.largest);
    sums = sums_of(grid);
  }
  grid.scale /= std::sqrt(sums.squares / sums.count);
  const double cells = cells_of(grid.shape);
  grid.has_holes = sums.count < cells;
  require_memory(
      std::min(sums.count, cells - sums.count) * static_cast<double>(8 * grid.axes() + 16),
      "the list of the array's holes", "Fit a part of it.");
  Seen seen =
      2 * sums.count >= cells ? with_holes(grid, sums.count) : Seen{grid.shape, 0, grid}.as_list();
  seen.unit = 1 / grid.scale;
  return seen;
}

/// In the order of their places, so that the order of the user's rows does not matter.
Seen merged(const TensorEntries& X, double scale, FitJob& job) {
  const Index longest = std::ranges::max_element(X.shape) - X.shape.begin();
  const auto compare = [&](Index a, Index b) {
    Index n = 0;
    while (n < X.indices.cols && (n == longest || X.indices(a, n) == X.indices(b, n))) {
      ++n;
    }
    n = n < X.indices.cols ? n : longest;
    return X.indices(a, n) <=> X.indices(b, n);
  };
  Shape order;
  for (Index at = 0; at < X.indices.rows; ++at) {
    order.resize(order.size() + (std::isnan(X.values[at]) ? 0 : 1), at);
  }
  std::ranges::stable_sort(order, [&](Index a, Index b) { return std::is_lt(compare(a, b)); });
  Seen seen{X.shape, longest};
  Index repeated = 0;
  for (std::size_t first = 0, last = 0; first < order.size(); first = last) {
    double sum = 0;
    for (; last < order.size() && std::is_eq(compare(order[first], order[last])); ++last) {
      sum += scale * X.values[order[last]];
    }
    repeated += last - first > 1 ? 1 : 0;
    seen.values.push_back(sum / static_cast<double>(last - first));
    for (Index n = 0; n < seen.axes(); ++n) {
      seen.listed.push_back(static_cast<Coordinate>(X.indices(order[first], n)));
    }
  }
  if (repeated > 0) {
    job.notice(text("averaged the values at ", counted(repeated, "place"), " with several"));
  }
  return with_counts(std::move(seen));
}

Seen seen_in(const TensorEntries& X, FitJob& job) {
  if (X.indices.rows != std::ssize(X.values)) {
    refuse("there are ", counted(X.indices.rows, "row"), " of indices, but ",
           counted(X.values.size(), "value"), ". Give one to each.");
  }
  check_places(X.indices, X.shape);
  Sums sums;
  for (Index at = 0; at < X.indices.rows; ++at) {
    if (std::isinf(X.values[at])) {
      refuse_infinite(place_in_words([&](Index n) { return X.indices(at, n); }, X.indices.cols));
    }
    sums.count += std::isnan(X.values[at]) ? 0 : 1;
    sums.largest = std::fmax(sums.largest, std::abs(X.values[at]));
  }
  check_sums(sums);
  const double scale = reciprocal_scale<double>(sums.largest);
  Seen seen = merged(X, scale, job);
  check_sums({seen.count, seen.squares, seen.squares});
  if (seen.share() >= 0.5) {
    const Shape strides = Grid::usual_strides(X.shape);
    Vector all(std::llround(cells_of(X.shape)), std::nan(""));
    for (Index at = 0; at < seen.list_size(); ++at) {
      all[std::inner_product(strides.begin(), strides.end(), seen.place(at), Index{0})] =
          seen.values[at];
    }
    seen = from_grid(Grid::owning(std::move(all), X.shape));
  } else {
    seen.unit = std::sqrt(seen.squares / seen.count);
    update(seen.values, 1 / seen.unit, seen.values, 0);
    seen.squares = seen.count;
  }
  seen.unit /= scale;
  return seen;
}

template <class T>
Seen seen_in(const TensorRef<T>& X, FitJob& /*job*/) {
  if (X.data == nullptr || !(X.strides.empty() || X.strides.size() == X.shape.size())) {
    refuse("the array lacks its data, or a stride for each axis. Fill in the TensorRef.");
  }
  return from_grid({X.data, X.shape, X.strides.empty() ? Grid::usual_strides(X.shape) : X.strides});
}

}  // namespace

Seen Seen::of(const Tensor& X, FitJob& job) {
  return std::visit(
      [&](const auto& given) {
        check_tensor_shape(given.shape);
        return seen_in(given, job);
      },
      X);
}

Seen Seen::whole(const Grid& grid) {
  const double squares = sums_of(grid).squares;
  return with_holes(grid, squares);
}

bool Seen::is_outgrown_by(double model_squares) const {
  // Of mean squares. Only holes that hide the peaks of heavy tails pass it rightly.
  constexpr double most_growth = 10;
  return !is_complete() && model_squares * share() > most_growth * squares;
}

void Seen::clear_empty_slices(std::vector<Matrix<double>>& factors) const {
  for (Index n = 0; n < axes(); ++n) {
    for (Index i = 0; i < shape[n]; ++i) {
      for (Index r = 0; r < factors[n].cols() && slice_counts[n][i] == 0; ++r) {
        factors[n](i, r) = 0;
      }
    }
  }
}

Seen Seen::as_list() const {
  const auto is_seen = [](double x, const Coordinate* /*place*/) { return !std::isnan(x); };
  return grid ? with_counts(listed_where(*grid, true, is_seen)) : *this;
}

std::pair<Seen, Seen> Seen::split(std::uint64_t seed) const {
  const auto held = std::make_shared<const HeldOut>(shape, seed);
  if (grid) {
    Seen tenth = with_counts(listed_where(*grid, true, [&](double x, const Coordinate* at) {
      return held->has(at) && !std::isnan(x);
    }));
    Grid rest = *grid;
    rest.held_out = held;
    rest.has_holes = true;
    return {with_holes(rest, squares - tenth.squares), std::move(tenth)};
  }
  std::pair<Seen, Seen> both{Seen{shape, run_axis}, Seen{shape, run_axis}};
  for (Index at = 0; at < list_size(); ++at) {
    Seen& side = held->has(place(at)) ? both.second : both.first;
    side.listed.insert(side.listed.end(), place(at), place(at) + axes());
    side.values.push_back(values[at]);
  }
  return {with_counts(std::move(both.first)), with_counts(std::move(both.second))};
}

bool Seen::note_thin_slices(const Shape& ranks, FitJob& job) const {
  bool has_none = true;
  for (Index n = 0; n < axes() && !is_complete(); ++n) {
    const auto note = [&](double least, double most, const std::string& what) {
      const auto is_thin = [&](double each) { return least <= each && each <= most; };
      const Vector& counts = slice_counts[n];
      if (const Index thin = std::ranges::count_if(counts, is_thin); thin > 0) {
        job.notice(text("axis ", n, " has ", counted(thin, "slice"), " with ", what, " (",
                        thin > 1 ? "the first is " : "", "number ",
                        std::ranges::find_if(counts, is_thin) - counts.begin(), ", from 0)"));
        has_none = false;
      }
    };
    note(0, 0, "no entry, and so with zero factors");
    note(1, static_cast<double>(ranks[n] - 1), "fewer entries than the rank, too few to fit");
  }
  return has_none;
}

void check_places(MatrixRef<Index> indices, const Shape& shape) {
  if (indices.cols != std::ssize(shape)) {
    refuse("the indices have ", counted(indices.cols, "column"), ", but the array has ",
           shape.size(), " axes. Give each entry a row, with an index for each axis.");
  }
  for (Index at = 0; at < indices.rows; ++at) {
    for (Index n = 0; n < indices.cols; ++n) {
      if (indices(at, n) < 0 || indices(at, n) >= shape[n]) {
        refuse("the place ", place_in_words([&](Index m) { return indices(at, m); }, indices.cols),
               " in row ", at, " lies outside the array of ", shape_in_words(shape),
               ". Count from 0.");
      }
    }
  }
}

std::string shape_in_words(const Shape& shape) {
  std::string words;
  for (const Index length : shape) {
    words += text(words.empty() ? "" : " x ", length);
  }
  return words;
}

}  // namespace eigenscape::detail
