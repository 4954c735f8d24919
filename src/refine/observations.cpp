#include "refine/observations.hpp"

namespace eigenscape::detail {

double Observations::share_seen() const {
  return offsets[height] / static_cast<double>(height) / static_cast<double>(width);
}

Index Observations::groups() const {
  std::vector<bool> is_reached(rows);
  std::vector<std::int32_t> open;
  Index found = 0;
  for (std::int32_t root = 0; root < rows; ++root) {
    if (is_reached[root] || length(root) == 0) {
      continue;
    }
    ++found;
    for (open = {root}; !open.empty();) {
      const Index line = open.back();
      open.pop_back();
      for (Index p = offsets[line]; p < offsets[line + 1]; ++p) {
        if (!is_reached[indices[p]]) {
          is_reached[indices[p]] = true;
          open.push_back(indices[p]);
        }
      }
    }
  }
  return found;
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
