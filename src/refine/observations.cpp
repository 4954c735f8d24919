#include "refine/observations.hpp"

namespace eigenscape::detail {

double Observations::share_seen() const {
  return offsets[height] / static_cast<double>(height) / static_cast<double>(width);
}

Index Observations::groups() const {
  std::vector<bool> is_reached(rows);
  Index found = 0;
  for (Index root = 0; root < rows; ++root) {
    if (!is_reached[root] && length(root) > 0) {
      ++found;
      reach(root, is_reached, [](Index /*p*/) { return true; });
    }
  }
  return found;
}

void Observations::reach(Index from, std::vector<bool>& is_reached,
                         const std::function<bool(Index)>& joins) const {
  for (std::vector<Index> open{from}; !open.empty();) {
    const Index line = open.back();
    open.pop_back();
    for (Index p = offsets[line]; p < offsets[line + 1]; ++p) {
      if (!is_reached[indices[p]] && joins(p)) {
        is_reached[indices[p]] = true;
        open.push_back(indices[p]);
      }
    }
  }
}

Observations Observations::two_sided(const std::vector<bool>& kept) const {
  const Index size = height + width;
  Observations part{{size, size, {0}}, height, width, false, unit};
  for (Index line = 0; line < size; ++line) {
    const Index own = line % rows;
    const Index shift = is_symmetric && line < height ? height : 0;
    for (Index p = offsets[own]; kept[line] && p < offsets[own + 1]; ++p) {
      if (kept[indices[p] + shift]) {
        part.indices.push_back(static_cast<std::int32_t>(indices[p] + shift));
        part.values.push_back(values[p]);
      }
    }
    part.offsets.push_back(static_cast<std::int32_t>(part.indices.size()));
  }
  part.count = part.offsets[height];
  return part;
}

void Observations::hold_out(double share, std::uint64_t seed) {
  const RandomColumn source({seed, Stream::refinement}, 0);
  fitted_ends.resize(rows);
  for_lines([&](Range some) {
    for (Index line = some.first; line < some.last; ++line) {
      std::int32_t end = offsets[line];
      for (Index p = end; p < offsets[line + 1]; ++p) {
        if (std::abs(draw(source, line, p)) >= share) {
          std::swap(indices[p], indices[end]);
          std::swap(values[p], values[end++]);
        }
      }
      fitted_ends[line] = end;
    }
  });
}

void Observations::for_lines(const std::function<void(Range)>& visit) const {
  const int parts = Cpu{}.parts_for(3 * std::ssize(values));
  run_parts(parts, [&](int part) { visit(piece({0, rows}, 2, part, parts)); });
}

Range Observations::piece(Range among, Index overhead, int part, int parts) const {
  const auto work_before = [&](Index line) {
    return offsets[line] - offsets[among.first] + overhead * (line - among.first);
  };
  const auto cut = [&](int at) {
    const Index target = work_before(among.last) * at / parts;
    return std::partition_point(
               &offsets[among.first], &offsets[among.last],
               [&](const auto& offset) { return work_before(&offset - offsets.data()) < target; }) -
           offsets.data();
  };
  return {cut(part), cut(part + 1)};
}

}  // namespace eigenscape::detail
