#include "backend/cpu/sliced_rows.hpp"

#include <array>
#include <numeric>

#include "core/host_memory.hpp"

namespace eigenscape::detail {
namespace {

/// Enough rows for most slices to be even, and few enough for their results to stay in cache.
constexpr Index rows_in_a_window = 4096;
/// A row costs about as much as this many entries.
constexpr Index entries_per_row = 3;
/// The stream needs a place for each entry, at most three for each row, and a last slice's head.
constexpr Index places_per_row = 3;
constexpr Index places_per_window = 2;
/// The copy may take this share of the memory.
constexpr double share_of_memory = 0.125;

/// Appends slices to one window's stream.
template <class T, class I>
struct SliceWriter {
  const SparseRef<T, I>& A;
  std::int32_t* index;
  T* value;  ///< Null for ones.

  [[nodiscard]] Index length(Index row) const { return A.offsets[row + 1] - A.offsets[row]; }

  /// Whether a row has the pattern of the one before it, moved by a column.
  [[nodiscard]] bool follows(Index row) const {
    const I* entries = A.indices.data() + A.offsets[row];
    const Index count = length(row);
    return count == length(row - 1) && count <= longest_run &&
           std::equal(entries, entries + count, entries - count,
                      [](I column, I before) { return column == before + 1; });
  }

  void write(std::span<const std::int32_t> rows, bool is_banded) {
    const Index height = std::ssize(rows);
    // The rows come longest first, but for those beyond the longest run.
    const Index shortest = length(rows.back());
    const Index common = height < slice_height ? 0 : std::min(shortest, longest_run);
    const bool is_even = height == slice_height && length(rows.front()) == common;
    *index++ = is_banded ? banded_slice : is_even ? even_slice : static_cast<std::int32_t>(height);
    *index++ = static_cast<std::int32_t>(common);
    index = std::ranges::copy(rows, index).out;
    const Index stride = is_banded ? 1 : slice_height;
    for (Index r = 0; r < stride && r < height; ++r) {
      const I* from = A.indices.data() + A.offsets[rows[r]];
      for (Index p = 0; p < common; ++p) {
        index[p * stride + r] = static_cast<std::int32_t>(from[p]);
      }
    }
    index += common * stride;
    if (value != nullptr) {
      for (Index r = 0; r < height; ++r) {
        const T* from = A.values.data() + A.offsets[rows[r]];
        for (Index p = 0; p < common; ++p) {
          value[p * slice_height + r] = from[p];
        }
      }
      value += common * slice_height;
    }
    for (Index r = 0; r < height && !is_even; ++r) {
      const Index first = A.offsets[rows[r]] + common;
      const Index count = length(rows[r]) - common;
      *index++ = static_cast<std::int32_t>(count);
      index = std::transform(A.indices.data() + first, A.indices.data() + first + count, index,
                             [](I column) { return static_cast<std::int32_t>(column); });
      value = value != nullptr ? std::copy_n(A.values.data() + first, count, value) : nullptr;
    }
  }
};

/// Returns the end of the stream.
template <class T, class I>
std::int32_t* write_window(SliceWriter<T, I> writer, Range rows) {
  std::vector<std::int32_t> loose;
  loose.reserve(rows.size());
  for (Index row = rows.first, alike = 0; row < rows.last; ++row) {
    alike = alike > 0 && writer.follows(row) ? alike + 1 : 1;
    loose.push_back(static_cast<std::int32_t>(row));
    if (alike == slice_height) {
      writer.write(std::span(loose).last(slice_height), true);
      loose.resize(loose.size() - slice_height);
      alike = 0;
    }
  }

  const auto key = [&](Index row) {
    return std::max<Index>(0, longest_run + 1 - writer.length(row));
  };
  std::array<Index, longest_run + 3> places{};
  for (const Index row : loose) {
    ++places[key(row) + 1];
  }
  std::partial_sum(places.begin(), places.end(), places.begin());
  std::vector<std::int32_t> sorted(loose.size());
  for (const std::int32_t row : loose) {
    sorted[places[key(row)]++] = row;
  }
  for_each_chunk({0, std::ssize(sorted)}, slice_height, [&](Range slice) {
    writer.write(std::span(sorted).subspan(slice.first, slice.size()), false);
  });
  return writer.index;
}

}  // namespace

template <class T>
template <class I>
std::shared_ptr<const SlicedRows<T>> SlicedRows<T>::of(const SparseRef<T, I>& A, const Cpu& cpu) {
  const Index n = A.rows;
  const auto entries_before = [&](Index row) { return Index{A.offsets[row]} - A.offsets[0]; };
  const auto work_before = [&](Index row) { return entries_before(row) + entries_per_row * row; };
  const Index entries = entries_before(n);
  const std::size_t value_bytes = A.values.empty() ? 0 : entries * sizeof(T);
  const auto bytes = static_cast<double>(value_bytes + sizeof(std::int32_t) * work_before(n));
  // Long rows are fast as they are.
  if (cpu.streams || !allows_copies() || entries > longest_run * n ||
      work_before(n) > std::numeric_limits<std::int32_t>::max() ||
      (bytes > cpu.bytes_worth_rounding && bytes > share_of_memory * installed_bytes())) {
    return nullptr;
  }

  const auto copy = std::make_shared<SlicedRows>();
  const int parts = copy->parts_ = cpu.parts_for(work_before(n));
  const Index count = parts * (n / parts / rows_in_a_window + 1);
  try {
    copy->stream_ = allocate_host(sizeof(std::int32_t) *
                                  (entries + places_per_row * n + places_per_window * count));
    copy->values_ = value_bytes > 0 ? allocate_host(value_bytes) : nullptr;
  } catch (const std::bad_alloc&) {
    return nullptr;
  }
  copy->entries_ = entries;
  for (Index w = 0, first = 0; w < count; ++w) {
    const Index target = work_before(n) * (w + 1) / count;
    const auto rows = A.offsets.first(n);
    const Index last = std::partition_point(rows.begin(), rows.end(),
                                            [&](const I& offset) {
                                              return work_before(&offset - rows.data()) < target;
                                            }) -
                       rows.begin();
    std::int32_t* stream = static_cast<std::int32_t*>(copy->stream_.get()) + entries_before(first) +
                           places_per_row * first + places_per_window * w;
    copy->windows_.push_back({{first, last}, entries_before(first), stream, stream});
    copy->tallest_ = std::max(copy->tallest_, last - first);
    first = last;
  }
  run_pieces(parts, copy->windows_each(), [&](int w) {
    Window& window = copy->windows_[w];
    T* values = copy->values_ ? static_cast<T*>(copy->values_.get()) + window.first_entry : nullptr;
    window.stream_end = write_window<T, I>({A, window.stream, values}, window.rows);
  });
  return copy;
}

#define INSTANTIATE(T, I)                                                                 \
  template std::shared_ptr<const SlicedRows<T>> SlicedRows<T>::of(const SparseRef<T, I>&, \
                                                                  const Cpu&);
INSTANTIATE(float, std::int32_t)
INSTANTIATE(float, std::int64_t)
INSTANTIATE(double, std::int32_t)
INSTANTIATE(double, std::int64_t)

}  // namespace eigenscape::detail
