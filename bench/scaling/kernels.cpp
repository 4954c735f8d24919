// Single passes of the library's kernels, and the machine's limits, behind a C interface. Each
// function returns the least seconds of a few runs.
#include <omp.h>

#include "backend/cpu/cpu_backend.hpp"

namespace {

using eigenscape::Index;
using eigenscape::Order;
namespace detail = eigenscape::detail;

#ifdef __AVX512F__
using Register = double __attribute__((vector_size(64), aligned(8)));
#else
using Register = double __attribute__((vector_size(32), aligned(8)));
#endif
constexpr Index lanes = sizeof(Register) / sizeof(double);

volatile double sink = 0;

template <class Work>
double least_seconds(Work work) {
  double least = detail::infinity;
  for (int run = 0; run < 6; ++run) {
    const double began = omp_get_wtime();
    work();
    least = std::min(least, omp_get_wtime() - began);
  }
  return least;
}

detail::Tall<double> random_block(Index rows, Index cols, Order order = Order::column_major) {
  const auto space = detail::cpu_space<double>(rows);
  const auto drawn = space.allocate(cols);
  space.backend->fill_random(drawn, {}, 0);
  auto X = space.backend->allocate(rows, cols, order);
  space.backend->copy(X, drawn);
  return X;
}

double pass(const detail::StoredMatrix<double>& A, Index n, Index width, bool is_gram) {
  const Order order = is_gram ? Order::column_major : A.hints().order;
  const auto X = random_block(n, width, order);
  const auto Y = random_block(n, width, order);
  return least_seconds(
      [&] { is_gram ? void(A.multiply_gram(X, Y, {}, false)) : A.multiply(X, Y, {}, true); });
}

}  // namespace

extern "C" {

/// Each thread reads eight streams, which one core needs to fill its queues.
double time_reading(const double* data, Index count) {
  return least_seconds([&] {
#pragma omp parallel
    {
      const Index each = count / (8 * lanes * omp_get_num_threads()) * lanes;
      const double* mine = data + 8 * each * omp_get_thread_num();
      Register sums[2]{};
      for (Index p = 0; p < each; p += lanes) {
        for (Index s = 0; s < 8; ++s) {
          __builtin_prefetch(mine + s * each + p + 64);
          sums[s % 2] += *reinterpret_cast<const Register*>(mine + s * each + p);
        }
      }
      sink = sums[0][0] + sums[1][0];
    }
  });
}

double time_arithmetic(Index flops) {
  return least_seconds([&] {
#pragma omp parallel
    {
      const Register factor = Register{} + sink * 0 + 0.5;
      Register chains[12];
      for (int c = 0; c < 12; ++c) {
        chains[c] = factor * c;
      }
      for (Index turn = flops / (24 * lanes * omp_get_num_threads()); turn > 0; --turn) {
        for (Register& chain : chains) {
          chain = chain * factor + factor;
        }
      }
      for (const Register& chain : chains) {
        sink = chain[0];
      }
    }
  });
}

/// A is row-major. If it is not square, its Gram product is timed.
double time_dense(const double* A, Index rows, Index cols, Index width, bool rounded) {
  auto matrix = detail::cpu_matrix<double>({A, rows, cols, cols, 1});
  if (rounded) {
    matrix =
        matrix->rounded({rows == cols ? detail::Purpose::hermitian : detail::Purpose::gram}).copy;
  }
  return pass(*matrix, cols, width, rows != cols);
}

double time_sparse(const int* offsets, const int* indices, const double* values, Index rows,
                   Index cols, Index width, bool by_pattern) {
  const std::size_t entries = offsets[rows];
  const auto matrix = detail::cpu_matrix(
      eigenscape::SparseRef<double>{rows,
                                    cols,
                                    {offsets, static_cast<std::size_t>(rows + 1)},
                                    {indices, entries},
                                    {values, entries}});
  return pass(by_pattern ? *matrix->hermitian_form() : *matrix, cols, width, rows != cols);
}

/// Projects a block against the basis or, for a restart, forms that many combinations of it.
double time_basis(Index rows, Index size, Index width, bool restarts) {
  const auto backend = detail::cpu_backend<double>();
  const auto V = random_block(rows, size);
  const auto W = random_block(rows, width);
  const eigenscape::Matrix<double> C(size, width);
  return least_seconds([&] {
    if (restarts) {
      backend->assign_product(W, V, C);
    } else {
      sink = backend->inner(V, W)(0, 0);
      backend->subtract_product(W, V, C);
    }
  });
}
}
