// Results as classes whose arrays go to NumPy without a copy.
#pragma once

#include "eigenscape/eigenpairs.hpp"
#include "eigenscape/svd.hpp"
#include "module.hpp"

namespace eigenscape::binding {

/// One of the library's results. `Variant` has a type for each scalar that it comes in.
/// The first reading of a field moves it to Python, so one array keeps no other alive.
template <class Variant>
struct Result {
  Variant typed;
  std::vector<nb::object> moved = {};  ///< By the field's number, for later readings.
};

template <template <class> class Of>
using AnyResult = Result<ByScalar<Of>>;

template <class... Types>
using ResultOf = Result<std::variant<Types...>>;

// A value as the binding gives it to Python.

template <class Value>
Value to_python(Value value) {
  return value;
}

template <class Number>
requires Scalar<Number> || std::same_as<Number, Index> Array
to_python(std::vector<Number> numbers) {
  return to_numpy(std::move(numbers));
}

inline Array to_python(const std::vector<bool>& flags) {
  return copied_to_numpy<bool>(flags, nb::int_(flags.size()));
}

template <class T>
Array to_python(Matrix<T> matrix) {
  return to_numpy(std::move(matrix));
}

template <class T>
AnyResult<Certificate> to_python(Certificate<T> certificate) {
  return {std::move(certificate)};
}

template <class T>
AnyResult<Path> to_python(Path<T> path) {
  return {std::move(path)};
}

template <class T>
AnyResult<Eigenpairs> to_python(Eigenpairs<T> pairs) {
  return {std::move(pairs)};
}

template <class Value>
auto to_python(std::optional<Value> value) {
  return value ? std::optional(to_python(*std::move(value))) : std::nullopt;
}

template <class T>
std::optional<Array> unless_empty(Matrix<T> matrix) {
  return matrix.cols() > 0 ? std::optional(to_numpy(std::move(matrix))) : std::nullopt;
}

/// The Python class of a `Result`.
template <class Held>
class ResultClass {
 public:
  ResultClass(nb::module_& module, const char* name) : class_(module, name) {}

  /// take(result) gives the field's value, in one type for all scalars. It may move from `result`.
  template <class Take>
  ResultClass& field(const char* name, Take /*take*/) {
    return add(
        name, +[](Held& held) { return std::visit(Take{}, held.typed); });
  }

 private:
  /// With a pointer in place of the lambda, the fields of one type share their compiled code.
  template <class Value>
  ResultClass& add(const char* name, Value (*take)(Held&)) {
    class_.def_prop_ro(name, [take, number = count_++](Held& held) -> nb::typed<nb::object, Value> {
      held.moved.resize(std::max(held.moved.size(), number + 1));
      if (!held.moved[number].is_valid()) {
        held.moved[number] = nb::cast(take(held));
      }
      return held.moved[number];
    });
    return *this;
  }

  nb::class_<Held> class_;
  std::size_t count_ = 0;
};

/// The arguments of `ResultClass::field` for a member. No pointer to one serves all scalar types.
#define MEMBER(name) #name, [](auto& result) { return to_python(std::move(result.name)); }

}  // namespace eigenscape::binding
