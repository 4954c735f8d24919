#include "backend/space.hpp"

#include <algorithm>
#include <cstring>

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
  if (communicator) {
    const auto count = static_cast<std::size_t>(C.rows() * C.cols() * (is_complex<T> ? 2 : 1));
    communicator->sum({reinterpret_cast<double*>(C.data()), count});
  }
  return C;
}

template <Scalar T>
std::vector<double> Space<T>::column_inner(ConstBlock<T> A, ConstBlock<T> B) const {
  auto sums = mass ? backend->column_inner(A, times_mass(*this, B)) : backend->column_inner(A, B);
  if (communicator) {
    communicator->sum(sums);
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
  if (!communicator) {
    return best;
  }
  const auto bytes = std::as_bytes(std::span(best));
  const std::vector messages(communicator->processes(), std::vector(bytes.begin(), bytes.end()));
  std::ranges::fill(best, Entry<T>{});
  for (const auto& message : communicator->exchange(messages)) {
    std::vector<Entry<T>> theirs(best.size());
    std::memcpy(static_cast<void*>(theirs.data()), message.data(), message.size());
    for (std::size_t j = 0; j < best.size(); ++j) {
      if (is_finite(best[j].value) && !(std::abs(theirs[j].value) <= std::abs(best[j].value))) {
        best[j] = theirs[j];
      }
    }
  }
  return best;
}

#define INSTANTIATE(T) template struct Space<T>;
EIGENSCAPE_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace eigenscape::detail
