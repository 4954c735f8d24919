#include "backend/cpu/covariance.hpp"

#include "core/host_memory.hpp"

namespace eigenscape::detail {

template <std::floating_point T>
Matrix<T> form_covariance(MatrixRef<T> X, const std::vector<Index>& rows,
                          const Standardiser& standard, const Cpu& cpu) {
  const CovarianceKernel<T>& kernel = cpu.kernels<T>().covariance;
  const Index n = X.cols;
  const Index strip = kernel.strip;
  const Index strips = (n + strip - 1) / strip;
  const Index each = strips * (strips + 1) / 2 * strip * strip;
  constexpr Index height = 1024 / sizeof(T);
  // Each thread has sums of its own, which must stay small beside the data.
  const int parts =
      static_cast<int>(std::min<Index>(cpu.parts_for(std::ssize(rows) * n), 2 + X.rows / (2 * n)));
  // A float's sums need no totals, and nor do few panels.
  constexpr Index panels_in_a_run = longest_run / 4;
  const bool carries =
      std::same_as<T, double> && std::ssize(rows) > parts * panels_in_a_run * height;
  const int layers = carries ? 2 * parts : parts;
  std::vector<double> sums(layers * each);
  const Index panel_size = height * strips * strip;
  const auto panels = allocate_host(parts * panel_size * sizeof(T));
  run_parts(parts, [&](int part) {
    T* panel = static_cast<T*>(panels.get()) + part * panel_size;
    Index added = 0;
    for_each_chunk(share(std::ssize(rows), part, parts), height, [&](Range chunk) {
      const auto pack = [&](Index i, Index s, Index step) {
        const Index left = s * strip;
        const Index width = std::min(strip, n - left);
        const T* __restrict from = &X(rows[chunk.first + i], left);
        T* __restrict to = panel + (s * chunk.size() + i) * strip;
        for (Index j = 0; j < width; ++j) {
          const double offset = from[j * step] - standard.centres[left + j];
          to[j] = static_cast<T>((offset - standard.corrections[left + j]) *
                                 standard.factors[left + j]);
        }
        std::fill(to + width, to + strip, T{});
      };
      // Either way, memory is read in its own order.
      for (Index p = 0; p < chunk.size() * strips; ++p) {
        X.col_stride == 1 ? pack(p / strips, p % strips, 1)
                          : pack(p % chunk.size(), p / chunk.size(), X.col_stride);
      }
      kernel.add({panel, chunk.size(), strips, sums.data() + part * each});
      if (carries && ++added % panels_in_a_run == 0) {
        cpu.kernels<double>().carry(&sums[part * each], &sums[(parts + part) * each], each);
      }
    });
  });
  Matrix<T> C(n, n);
  for (Index i = 0; i < n; ++i) {
    for (Index j = 0; j <= i; ++j) {
      const Index square = i / strip * (i / strip + 1) / 2 + j / strip;
      double sum = 0;
      for (int layer = 0; layer < layers; ++layer) {
        sum += sums[layer * each + (square * strip + i % strip) * strip + j % strip];
      }
      C(i, j) = C(j, i) = static_cast<T>(sum);
    }
  }
  return C;
}

template Matrix<float> form_covariance(MatrixRef<float>, const std::vector<Index>&,
                                       const Standardiser&, const Cpu&);
template Matrix<double> form_covariance(MatrixRef<double>, const std::vector<Index>&,
                                        const Standardiser&, const Cpu&);

}  // namespace eigenscape::detail
