#include "factor/factors.hpp"

#include "backend/cpu/cpu.hpp"
#include "core/host_memory.hpp"

namespace eigenscape::detail {

template <Scalar T>
void apply_factors(const Factors<Wide<T>>& factors, Action action, ConstBlock<T> X, Block<T> Y,
                   Index x_row, Index y_row) {
  const std::vector<std::int32_t>& places = factors.places();
  const Index n = std::ssize(places);
  const auto memory = allocate_host(static_cast<std::size_t>(4 * n) * sizeof(Wide<T>));
  for_each_chunk({0, X.cols}, 4, [&](Range cols) {
    const Index width = cols.size() == 3 ? 4 : cols.size();
    const View<Wide<T>> packed{static_cast<Wide<T>*>(memory.get()), n, width, width, 1};
    std::fill_n(packed.data, X.rows < n || cols.size() < width ? n * width : 0, Wide<T>{});
    for_rows(Cpu{}, X.rows, width, [&](Range rows) {
      for (Index i = rows.first; i < rows.last; ++i) {
        for (Index j = 0; j < cols.size(); ++j) {
          packed(places[x_row + i], j) = X(i, cols.first + j);
        }
      }
    });
    factors.act(action, packed);
    for_rows(Cpu{}, Y.rows, width, [&](Range rows) {
      for (Index i = rows.first; i < rows.last; ++i) {
        for (Index j = 0; j < cols.size(); ++j) {
          Y(i, cols.first + j) = static_cast<T>(packed(places[y_row + i], j));
        }
      }
    });
  });
}

#define INSTANTIATE(T)                                                                            \
  template void apply_factors<T>(const Factors<Wide<T>>&, Action, ConstBlock<T>, Block<T>, Index, \
                                 Index);
EIGENSCAPE_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace eigenscape::detail
