#include "backend/space.hpp"

#include <algorithm>
#include <numeric>

#include "backend/cpu/eigensolver.hpp"
#include "comm/team.hpp"

namespace eigenscape::detail {
namespace {

template <class T>
Tall<T> times_mass(const Space<T>& space, ConstBlock<T> X) {
  Tall<T> Y = space.allocate(X.cols);
  space.mass(X, Y);
  return Y;
}

}  // namespace

template <Scalar T>
Small<T> Space<T>::inner(ConstBlock<T> A, ConstBlock<T> B) const {
  Small<T> C = mass ? backend->inner(A, times_mass(*this, B)) : backend->inner(A, B);
  if (team) {
    const auto count = static_cast<std::size_t>(C.rows() * C.cols() * (is_complex<T> ? 2 : 1));
    team->sum({reinterpret_cast<double*>(C.data()), count});
  }
  return C;
}

template <Scalar T>
std::vector<double> Space<T>::column_inner(ConstBlock<T> A, ConstBlock<T> B) const {
  auto sums = mass ? backend->column_inner(A, times_mass(*this, B)) : backend->column_inner(A, B);
  if (team) {
    team->sum(sums);
  }
  return sums;
}

template <Scalar T>
std::vector<double> Space<T>::norms(ConstBlock<T> X) const {
  std::vector<double> sizes = column_inner(X, X);
  for (double& norm : sizes) {
    norm = std::sqrt(norm);
  }
  return sizes;
}

template <Scalar T>
std::vector<Entry<T>> Space<T>::largest_entries(ConstBlock<T> X, double leeway) const {
  std::vector<Entry<T>> best = backend->largest_entries(X, leeway);
  for (Entry<T>& entry : best) {
    entry.row += first_row;
  }
  if (!team) {
    return best;
  }
  const std::vector<Entry<T>> all = team->from_each(best);
  std::ranges::fill(best, Entry<T>{});
  for (std::size_t p = 0; p < all.size(); ++p) {
    Entry<T>& entry = best[p % best.size()];
    if (is_finite(entry.value) && !(std::abs(all[p].value) <= std::abs(entry.value))) {
      entry = all[p];
    }
  }
  return best;
}

template <Scalar T>
Matrix<T> Space<T>::deliver(ConstBlock<T> X, View<T> output) const {
  Tall<T> all;
  if (team && is_delivered_whole) {
    all = backend->allocate(size, X.cols, Order::row_major);
    backend->copy({all.data + first_row * X.cols, X.rows, X.cols, X.cols, 1}, X);
    const std::vector<Index> borders = borders_of(*team, local_rows);
    team->gather(all.data, X.cols * Index{sizeof(T)}, [&](int p) { return borders[p]; });
    X = all;
  }
  if (output.data == nullptr) {
    return download(X);
  }
  backend->download(output, X);
  return {};
}

template <Scalar T>
std::optional<Eigensystem<Wide<T>>> Space<T>::eigensystem_through(const Small<T>& B,
                                                                  const Small<T>& H) const {
  if (uses_lapack(H.rows()) || !backend->place().is_host()) {
    return std::nullopt;
  }
  return eigensystem_times(B, H);
}

template <Scalar T>
Eigensystem<Wide<T>> Space<T>::eigensystem_of(Small<T> H) const {
  if (!team || !uses_lapack(H.rows())) {
    auto found = backend->large_eigensystem(H);
    return found ? *std::move(found) : eigensystem(std::move(H));
  }
  // LAPACK's bits, and so its signs, depend on each process's threads.
  const Index n = H.rows();
  auto found = team->rank() == 0 ? eigensystem(std::move(H))
                                 : Eigensystem<Wide<T>>{std::vector<double>(n), std::move(H)};
  team->broadcast(std::as_writable_bytes(std::span(found.values)));
  team->broadcast(std::as_writable_bytes(std::span(found.vectors.data(), n * n)));
  return found;
}

std::vector<Index> borders_of(Team& team, Index local_rows) {
  std::vector<Index> borders = team.from_each(std::vector{local_rows});
  borders.insert(borders.begin(), 0);
  std::partial_sum(borders.begin(), borders.end(), borders.begin());
  return borders;
}

template <Scalar T>
Space<T> spread_space(BackendPointer<T> backend, const TeamPointer& team, Index local_rows) {
  if (!team) {
    return {std::move(backend), local_rows};
  }
  const std::vector<Index> borders = borders_of(*team, local_rows);
  return {std::move(backend), borders.back(), local_rows, borders[team->rank()], team};
}

#define INSTANTIATE(T)      \
  template struct Space<T>; \
  template Space<T> spread_space(BackendPointer<T>, const TeamPointer&, Index);
EIGENSCAPE_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace eigenscape::detail
