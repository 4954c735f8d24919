#include "estimate/measurements.hpp"

#include "backend/host.hpp"
#include "core/text.hpp"

namespace eigenscape::detail {

void check_ridge(std::optional<double> ridge) {
  if (ridge && !(*ridge >= 0 && std::isfinite(*ridge))) {
    refuse("the ridge is ", *ridge, ". Choose a finite one of zero or more.");
  }
}

Index check_rank(std::optional<Index> rank, Index size, double measurements,
                 const std::function<double(Index)>& unknowns, bool refines) {
  if (rank && (*rank < 1 || *rank > size)) {
    refuse("the rank is ", *rank, ". For this matrix, choose it from 1 to ", size, ".");
  }
  Index most = 0;
  while (most < size && unknowns(most + 1) < measurements) {
    ++most;
  }
  if (refines && rank.value_or(1) > most) {
    refuse("the data hold ", static_cast<Index>(measurements), " real numbers, too few for the ",
           static_cast<Index>(unknowns(rank.value_or(1))), " unknowns",
           size > 1 ? text(" of rank ", rank.value_or(1)) : "", ". Supply more measurements",
           most > 0 ? text(", or choose a rank of at most ", most, ".") : ".");
  }
  return std::max<Index>(most, 1);
}

template <Scalar T>
double check_measurements(std::span<const T> y, Index rows, std::string_view remedy) {
  if (std::ssize(y) != rows) {
    refuse("A takes ", rows, " measurements, but y has ", y.size(),
           ". Give one for each row of A.");
  }
  const Entry<T> largest = cpu_backend<T>()->largest_entries({y.data(), rows, 1}, 0)[0];
  if (!is_finite(largest.value)) {
    refuse("measurement ", largest.row, " (from 0) is NaN or infinite. ", remedy);
  }
  if (largest.value == T{}) {
    refuse("all measurements are zero, so there is nothing to recover. Check the data.");
  }
  return std::abs(largest.value);
}

#define INSTANTIATE(T) \
  template double check_measurements(std::span<const T>, Index, std::string_view);
EIGENSCAPE_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace eigenscape::detail
