// The back end under test.
#pragma once

#include "support/cpus.hpp"
#include "support/reference.hpp"

namespace eigenscape::test {

/// The CPU, unless the main function sets another.
inline Device device;

template <class T>
detail::BackendPointer<T> backend() {
  return detail::backend_of<T>(device);
}

/// Runs the check on the device or, if that is the CPU, on each of its variants.
template <class T, class Check>
void on_every_backend(Check check) {
  if (device.backends() != nullptr) {
    check(*backend<T>());
  } else {
    on_every_cpu([&](detail::Cpu cpu) { check(*detail::cpu_backend<T>(cpu)); });
  }
}

template <class T>
Operator<T> placed(const Matrix<T>& A) {
  return Operator<T>(A.view(), device);
}

template <class T, class I>
Operator<T> placed(const SparseMatrix<T, I>& A) {
  return Operator<T>(A.view(), device);
}

/// A copy in the back end's memory, with no padding that could hide an overrun.
template <class T>
detail::Tall<T> put(const detail::Backend<T>& where, const Matrix<T>& X) {
  const auto copy = std::make_shared<Matrix<T>>(X);
  const detail::Tall<const T> there = where.resident(*copy);
  return {{const_cast<T*>(there.data), X.rows(), X.cols()}, there.memory ? there.memory : copy};
}

template <class T>
Small<T> get(const detail::Backend<T>& where, detail::ConstBlock<T> X) {
  Matrix<T> here(X.rows, X.cols);
  where.download(here.view(), X);
  return wide(here);
}

/// Makes a callback on the host's memory one on the device's.
template <class T>
Operator<T> placed(Callback<T> callback) {
  for (auto* function : {&callback.apply, &callback.apply_adjoint}) {
    if (*function) {
      *function = [on_host = *function](const Product<T>& product) {
        detail::Space<T>{backend<T>()}.on_host(product.x, product.y,
                                               [&](MatrixRef<T> x, View<T> y) {
                                                 on_host({x, y});
                                               });
      };
    }
  }
  return Operator<T>(callback, device);
}

}  // namespace eigenscape::test
