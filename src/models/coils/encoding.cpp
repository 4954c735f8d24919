#include "models/coils/encoding.hpp"

#include <numbers>

#include "backend/host.hpp"
#include "operators/fourier_transform.hpp"

namespace eigenscape::detail {

template <Scalar T>
Encoding<T>::Encoding(Index coils, Index rows, Index cols, Index sets)
    : coils_(coils),
      rows_(rows),
      cols_(cols),
      sets_(sets),
      transform_(transform_along<T>(std::array{rows, cols}, 2)),
      picture_(sets * pixels_),
      work_(std::min<Index>(coils, Cpu{}.parts_for(10 * coils * pixels_)),
            std::vector<T>((1 + sets) * pixels_)) {}

template <Scalar T>
void Encoding<T>::for_frequencies(
    const std::function<void(Index, Index, std::complex<double>)>& visit) const {
  const auto phases = [](Index length) {
    std::vector<std::complex<double>> all;
    for (Index k = 0; k < length; ++k) {
      const auto turns = static_cast<double>(k * (length / 2) % length);
      all.push_back(std::polar(1.0, 2 * std::numbers::pi * turns / static_cast<double>(length)));
    }
    return all;
  };
  const auto down = phases(rows_);
  const auto across = phases(cols_);
  for (Index i = 0; i < rows_; ++i) {
    for (Index j = 0; j < cols_; ++j) {
      visit(i * cols_ + j, (i + rows_ / 2) % rows_ * cols_ + (j + cols_ / 2) % cols_,
            down[i] * across[j]);
    }
  }
}

template <Scalar T>
Vector Encoding<T>::through(std::span<const T> maps, const Vector& picture, const Filter& filter,
                            bool returns) {
  using R = Real<T>;
  const auto reals = [](auto* numbers) { return reinterpret_cast<R*>(const_cast<T*>(numbers)); };
  std::ranges::copy(picture, reals(picture_.data()));
  const auto weigh = [&](Index set, Index coil, const T* x, T* y, bool conjugates, bool adds) {
    Cpu{}.kernels<T>().planes.mask({reals(&maps[(set * coils_ + coil) * pixels_]), reals(x),
                                    reals(y), pixels_, conjugates, adds});
  };
  const auto parts = static_cast<int>(work_.size());
  run_parts(parts, [&](int part) {
    T* spectrum = work_[part].data();
    for (Index coil = part; coil < coils_; coil += parts) {
      if (picture.empty()) {
        std::fill_n(spectrum, pixels_, T{});
      } else {
        for (Index set = 0; set < sets_; ++set) {
          weigh(set, coil, &picture_[set * pixels_], spectrum, false, set > 0);
        }
        transform_(spectrum, false);
      }
      filter(coil, spectrum);
      if (returns) {
        transform_(spectrum, true);
        for (Index set = 0; set < sets_; ++set) {
          weigh(set, coil, spectrum, spectrum + (1 + set) * pixels_, true, coil > part);
        }
      }
    }
  });
  Vector sum(returns ? 2 * sets_ * pixels_ : 0);
  for_rows(Cpu{}, std::ssize(sum), parts, [&](Range rows) {
    for (const std::vector<T>& each : work_) {
      const R* from = reals(&each[pixels_]);
      std::transform(from + rows.first, from + rows.last, &sum[rows.first], &sum[rows.first],
                     std::plus{});
    }
  });
  return sum;
}

template class Encoding<std::complex<float>>;
template class Encoding<std::complex<double>>;

}  // namespace eigenscape::detail
