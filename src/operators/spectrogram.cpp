#include <algorithm>

#include "backend/host.hpp"
#include "core/text.hpp"
#include "eigenscape/optics.hpp"
#include "eigenscape/runtime.hpp"
#include "operators/linear_map.hpp"

namespace eigenscape {
namespace detail {
namespace {

class ShortTimeMap final : public LinearMap<std::complex<double>> {
  using T = std::complex<double>;

 public:
  ShortTimeMap(Frames frames, Index count, PlaneTransform<T> fft)
      : LinearMap<T>(cpu_space<T>(frames.length), cpu_space<T>(frames.bins * count)),
        frames_(std::move(frames)),
        count_(count),
        fft_(std::move(fft)) {}

  void apply(ConstBlock<T> X, Block<T> Y) const override {
    for (Index j = 0; j < X.cols; ++j) {
      std::fill_n(&Y(0, j), Y.rows, T{});
      for_samples([&](Index sample, Index place, double w) { Y(place, j) = w * X(sample, j); });
      fft_(&Y(0, j), false);
    }
  }

  void apply_adjoint(ConstBlock<T> X, Block<T> Y) const override {
    const auto buffer = scratch_.borrow<T>(X.rows);
    T* plane = buffer.data();
    for (Index j = 0; j < X.cols; ++j) {
      std::copy_n(&X(0, j), X.rows, plane);
      fft_(plane, true);
      std::fill_n(&Y(0, j), Y.rows, T{});
      for_samples([&](Index sample, Index place, double w) { Y(sample, j) += w * plane[place]; });
    }
  }

  [[nodiscard]] Hints hints() const override {
    return {.width = 1, .cost = 15 * static_cast<double>(range().size)};
  }

 private:
  /// Calls visit(sample, its place in the plane, its weight) for each frame that it is in. The
  /// window's middle goes first, so that phases refer to it.
  template <class Visit>
  void for_samples(Visit visit) const {
    const Index size = std::ssize(frames_.window);
    const Index origin = frames_.first() * frames_.hop - size / 2;
    for (Index t = 0; t < size; ++t) {
      const Index row = (t - size / 2 + frames_.bins) % frames_.bins;
      const double weight = frames_.window[t] * std::sqrt(frames_.bins);
      for (Index p = 0, sample = origin + t; p < count_; ++p, sample += frames_.hop) {
        if (sample >= 0 && sample < frames_.length) {
          visit(sample, row * count_ + p, weight);
        }
      }
    }
  }

  Frames frames_;
  Index count_;
  PlaneTransform<T> fft_;
  Scratch scratch_;
};

bool is_open(double weight) { return weight != 0; }

}  // namespace
}  // namespace detail

Index Frames::first() const {
  const Index size = std::ssize(window);
  // As in SciPy, empty frames are left out only if all the early ones are.
  const Index zeros =
      std::find_if(window.rbegin(), window.rend(), detail::is_open) - window.rbegin();
  return zeros >= size / 2 + hop ? 0 : -((size - 1 - size / 2) / hop);
}

Index Frames::count() const {
  using detail::refuse;
  const Index size = std::ssize(window);
  if (!std::ranges::all_of(window, [](double w) { return std::isfinite(w); }) ||
      std::ranges::none_of(window, detail::is_open)) {
    refuse("the window is empty, zero or not finite. Pass its weights, such as numpy.hanning(64).");
  }
  if (length < 1) {
    refuse("the signal has ", length, " samples. It needs at least one.");
  }
  if (hop < 1 || hop > size) {
    refuse("the hop is ", hop, ". For this window, choose it from 1 to ", size, ".");
  }
  if (bins < size) {
    refuse("there are ", bins, " frequencies. This window needs at least ", size, ".");
  }
  // A field and a working copy of it, in complex doubles.
  require_memory(32.0 * static_cast<double>(bins) *
                     (static_cast<double>(length) + static_cast<double>(size)) /
                     static_cast<double>(hop),
                 "the spectrogram", "Choose a longer hop, or a shorter signal.");
  const Index before = std::ranges::find_if(window, detail::is_open) - window.begin();
  return std::max(length, length - 1 + size / 2 - before) / hop + 1 - first();
}

Operator<std::complex<double>> spectrogram(Frames frames,
                                           PlaneTransform<std::complex<double>> fft) {
  const Index count = frames.count();
  if (!fft) {
    detail::refuse("the spectrogram has no transform. Pass an FFT.");
  }
  return Operator<std::complex<double>>(
      std::make_shared<detail::ShortTimeMap>(std::move(frames), count, std::move(fft)));
}

}  // namespace eigenscape
