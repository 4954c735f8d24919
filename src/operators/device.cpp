#include "eigenscape/device.hpp"

#include "backend/host.hpp"

namespace eigenscape {

template <Scalar T>
void Device::download(View<T> array, std::type_identity_t<MatrixRef<T>> x) const {
  detail::backend_of<T>(*this)->download(array, x);
}

template <Scalar T>
void Device::upload(View<T> y, std::type_identity_t<MatrixRef<T>> array) const {
  detail::backend_of<T>(*this)->upload(y, array);
}

#define INSTANTIATE(T)                                            \
  template void Device::download<T>(View<T>, MatrixRef<T>) const; \
  template void Device::upload<T>(View<T>, MatrixRef<T>) const;
EIGENSCAPE_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace eigenscape
