// Arrays to and from the library's types.
#pragma once

#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>
#include <nanobind/stl/complex.h>
#include <nanobind/stl/optional.h>

#include <algorithm>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "eigenscape/matrix.hpp"

namespace eigenscape::binding {

namespace nb = nanobind;

/// A Python array that is only held. Its name is for the stubs.
class Array : public nb::object {
  static bool is_given(PyObject* held) { return !nb::handle(held).is_none(); }
  NB_OBJECT(Array, object, "eigenscape._types.Array", is_given)
};

/// Python passes a GPU's arrays only together with its device.
using AnyMatrix = nb::ndarray<nb::ro, nb::ndim<2>>;
using AnyVector = nb::ndarray<nb::ro, nb::ndim<1>, nb::c_contig>;

template <class T, class Given>
const T* elements(const Given& array) {
  if (array.dtype() != nb::dtype<T>()) {
    throw nb::type_error("an array has the wrong element type");
  }
  return static_cast<const T*>(array.data());
}

template <class T>
MatrixRef<T> view_of(const AnyMatrix& array) {
  return {elements<T>(array), static_cast<Index>(array.shape(0)),
          static_cast<Index>(array.shape(1)), array.stride(0), array.stride(1)};
}

/// Empty without an array, which must outlive the view.
template <class T>
MatrixRef<T> columns_of(const std::optional<Array>& array) {
  return array ? view_of<T>(nb::cast<AnyMatrix>(*array, false)) : MatrixRef<T>{};
}

/// The same for an array that was made to be filled.
template <class T>
View<T> output_of(const std::optional<Array>& array) {
  if (!array) {
    return {};
  }
  const auto X = nb::cast<nb::ndarray<T, nb::ndim<2>>>(*array, false);
  return {X.data(), static_cast<Index>(X.shape(0)), static_cast<Index>(X.shape(1)), X.stride(0),
          X.stride(1)};
}

template <class T>
std::span<const T> span_of(const AnyVector& array) {
  return {elements<T>(array), array.size()};
}

template <class T>
std::vector<T> vector_of(const AnyVector& array) {
  return {elements<T>(array), elements<T>(array) + array.size()};
}

template <class T>
void copy_entries(View<T> to, MatrixRef<T> from) {
  if (from.rows != to.rows || from.cols != to.cols) {
    throw nb::value_error("a product has the wrong shape");
  }
  for (Index j = 0; j < to.cols; ++j) {
    for (Index i = 0; i < to.rows; ++i) {
      to(i, j) = from(i, j);
    }
  }
}

/// Calls visit(T{}) with the scalar type that `dtype` names.
template <class Visit>
auto with_scalar(nb::dlpack::dtype dtype, Visit visit) {
  if (dtype == nb::dtype<float>()) {
    return visit(float{});
  }
  if (dtype == nb::dtype<std::complex<float>>()) {
    return visit(std::complex<float>{});
  }
  if (dtype == nb::dtype<std::complex<double>>()) {
    return visit(std::complex<double>{});
  }
  return visit(double{});
}

/// A column-major copy. For a few numbers that is several times faster than handing memory over.
template <class Entry, class Container>
Array copied_to_numpy(const Container& entries, nb::handle shape) {
  static PyObject* empty = nullptr;  // Kept for good. The GIL guards it.
  if (empty == nullptr) {
    empty = nb::object(nb::module_::import_("numpy").attr("empty")).release().ptr();
  }
  const char* code = std::same_as<Entry, bool>                  ? "?"
                     : std::same_as<Entry, float>               ? "f"
                     : std::same_as<Entry, double>              ? "d"
                     : std::same_as<Entry, std::complex<float>> ? "F"
                                                                : "D";
  auto array = nb::borrow<Array>(nb::handle(empty)(shape, code, "F"));
  Py_buffer buffer;
  if (PyObject_GetBuffer(array.ptr(), &buffer, PyBUF_F_CONTIGUOUS | PyBUF_WRITABLE) != 0) {
    throw nb::python_error();
  }
  std::ranges::copy(entries, static_cast<Entry*>(buffer.buf));
  PyBuffer_Release(&buffer);
  return array;
}

inline constexpr std::size_t most_entries_copied = 2048;

/// Hands a container's memory to a column-major array, without a copy.
template <class Container>
Array give_to_numpy(Container container, std::initializer_list<std::size_t> shape) {
  auto owned = std::make_unique<Container>(std::move(container));
  auto* data = owned->data();
  const nb::capsule owner(owned.release(),
                          [](void* kept) noexcept { delete static_cast<Container*>(kept); });
  using Entry = std::remove_pointer_t<decltype(data)>;
  return nb::borrow<Array>(nb::ndarray<nb::numpy, Entry, nb::f_contig>(data, shape, owner).cast());
}

template <class T>
Array to_numpy(std::vector<T> values) {
  const std::size_t size = values.size();
  if constexpr (Scalar<T>) {
    if (size <= most_entries_copied) {
      return copied_to_numpy<T>(values, nb::int_(size));
    }
  }
  return give_to_numpy(std::move(values), {size});
}

template <class T>
Array to_numpy(Matrix<T> matrix) {
  const auto rows = static_cast<std::size_t>(matrix.rows());
  const auto cols = static_cast<std::size_t>(matrix.cols());
  if (rows * cols <= most_entries_copied) {
    return copied_to_numpy<T>(std::span(matrix.data(), rows * cols), nb::make_tuple(rows, cols));
  }
  return give_to_numpy(std::move(matrix), {rows, cols});
}

}  // namespace eigenscape::binding
