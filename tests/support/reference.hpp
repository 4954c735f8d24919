// Plain loops that the library is checked against.
#pragma once

#include <gtest/gtest.h>

#include <algorithm>
#include <random>
#include <string>

#include "core/small.hpp"
#include "eigenscape/eigenscape.hpp"

namespace eigenscape::test {

using detail::conjugate;
using detail::epsilon;
using detail::is_complex;
using detail::Small;
using detail::Wide;

using Scalars = testing::Types<float, double, std::complex<float>, std::complex<double>>;

template <class T>
Matrix<T> random_matrix(Index rows, Index cols, unsigned seed) {
  std::mt19937 engine(seed);
  std::normal_distribution<Real<T>> normal;
  Matrix<T> A(rows, cols);
  std::generate_n(A.data(), rows * cols, [&] {
    T entry = normal(engine);
    if constexpr (is_complex<T>) {
      entry.imag(normal(engine));
    }
    return entry;
  });
  return A;
}

template <class To, class Entry>
Matrix<To> tabulate(Index rows, Index cols, Entry entry) {
  Matrix<To> A(rows, cols);
  for (Index j = 0; j < cols; ++j) {
    for (Index i = 0; i < rows; ++i) {
      A(i, j) = static_cast<To>(entry(i, j));
    }
  }
  return A;
}

template <class T>
Matrix<T> filled(Index rows, Index cols, T value) {
  return tabulate<T>(rows, cols, [&](Index, Index) { return value; });
}

/// Near x, with an imaginary part if T has one, and with no short binary form.
template <class T>
T off_the_grid(double x) {
  if constexpr (is_complex<T>) {
    return T(std::complex(x, x / 3));
  } else {
    return static_cast<T>(x);
  }
}

template <class T>
auto wide(View<T> A) {
  return tabulate<Wide<std::remove_const_t<T>>>(A.rows, A.cols, A);
}

template <class T>
Small<T> wide(const Matrix<T>& A) {
  return wide(A.view());
}

template <class W>
Matrix<W> adjoint(const Matrix<W>& A) {
  return tabulate<W>(A.cols(), A.rows(), [&](Index i, Index j) { return conjugate(A(j, i)); });
}

template <class T>
Matrix<T> plus_adjoint(const Matrix<T>& A) {
  return tabulate<T>(A.rows(), A.cols(),
                     [&](Index i, Index j) { return A(i, j) + conjugate(A(j, i)); });
}

template <class W>
Matrix<W> times(const Matrix<W>& A, const Matrix<W>& B) {
  return tabulate<W>(A.rows(), B.cols(), [&](Index i, Index j) {
    W sum = 0;
    for (Index p = 0; p < A.cols(); ++p) {
      sum += A(i, p) * B(p, j);
    }
    return sum;
  });
}

/// The largest difference, relative to the largest expected entry. NaN counts as infinite.
template <class W>
double distance(const Matrix<W>& actual, const Matrix<W>& expected) {
  double error = 0;
  double size = 1e-300;
  for (Index p = 0; p < expected.rows() * expected.cols(); ++p) {
    const double difference = std::abs(actual.data()[p] - expected.data()[p]);
    error = std::isnan(difference) ? detail::infinity : std::max(error, difference);
    size = std::max<double>(size, std::abs(expected.data()[p]));
  }
  return error / size;
}

template <class W>
double departure_from_orthonormal(const Matrix<W>& Q) {
  return distance(times(adjoint(Q), Q), detail::identity<W>(Q.cols()));
}

template <class I = std::int32_t, class T>
SparseMatrix<T, I> compressed(MatrixRef<T> A) {
  SparseMatrix<T, I> S{A.rows, A.cols, {0}};
  for (Index i = 0; i < A.rows; ++i) {
    for (Index j = A.cols; j-- > 0;) {  // Unsorted on purpose.
      if (A(i, j) != T{}) {
        S.indices.push_back(static_cast<I>(j));
        S.values.push_back(A(i, j));
      }
    }
    S.offsets.push_back(static_cast<I>(S.values.size()));
  }
  return S;
}

/// The message with which a call is refused, or nothing.
template <class Call>
std::string refusal(Call call) {
  try {
    static_cast<void>(call());
  } catch (const InvalidArgument& error) {
    return error.what();
  }
  return {};
}

template <class Call>
testing::AssertionResult is_refused(Call call, const std::string& words) {
  const std::string message = refusal(call);
  return testing::AssertionResult(message.find(words) != std::string::npos) << "said: " << message;
}

}  // namespace eigenscape::test
