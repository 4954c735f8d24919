// What all files of the binding share.
#pragma once

#include <nanobind/stl/function.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/variant.h>
#include <nanobind/stl/vector.h>

#include <utility>
#include <variant>

#include "arrays.hpp"
#include "eigenscape/operator.hpp"
#include "gil.hpp"

namespace eigenscape::binding {

/// Of<T> for one of the four scalar types, which Python chooses as it runs.
template <template <class> class Of>
using ByScalar =
    std::variant<Of<float>, Of<double>, Of<std::complex<float>>, Of<std::complex<double>>>;

/// An operator of any scalar type, with the Python objects that it views.
struct AnyOperator {
  nb::object device;  ///< It holds the stream, so it must go last.
  ByScalar<Operator> typed;
  std::vector<AnyMatrix> matrices = {};
  std::vector<AnyVector> vectors = {};
  nb::object source = {};

  /// Python has made all operands of a call in one scalar type.
  template <class T>
  [[nodiscard]] const Operator<T>& as() const {
    return std::get<Operator<T>>(typed);
  }
};

template <class T>
std::optional<Operator<T>> operand(const std::optional<AnyOperator>& given) {
  return given ? std::optional(given->as<T>()) : std::nullopt;
}

/// A constant of this type adds `_core.<name>` at import, so a model's file needs no other mention.
/// Submodules are bound in no fixed order, and after all that the functions below bind.
class Submodule {
 public:
  using Bind = void (*)(nb::module_&);

  Submodule(const char* name, Bind bind) noexcept
      : name_(name), bind_(bind), previous_(std::exchange(last_, this)) {}

  static void bind_all(nb::module_& core);

 private:
  static inline const Submodule* last_ = nullptr;
  const char* name_;
  Bind bind_;
  const Submodule* previous_;
};

void bind_operators(nb::module_& module);
void bind_mpi(nb::module_& module);
void bind_results(nb::module_& module);
void bind_solvers(nb::module_& module);
void bind_estimate(nb::module_& module);

}  // namespace eigenscape::binding
