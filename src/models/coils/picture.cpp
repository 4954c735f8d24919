#include "models/coils/picture.hpp"

#include <numeric>

#include "core/random.hpp"

namespace eigenscape::detail {
namespace {

/// Of the residual of the normal equations: for a trial of settings, and for the answer.
constexpr double trial_tol = 1e-3;
constexpr double picture_tol = 1e-4;

/// A twentieth of the samples outside the centre, which has made the maps. A scan that is hardly
/// more than its centre must lend some of that.
template <class T>
std::vector<char> held_out_samples(const Scan<T>& scan, std::uint64_t seed) {
  constexpr Index one_in = 20;
  constexpr Index fewest_outside = 100;
  const RandomColumn draws({seed, Stream::error_bar}, 0);
  const Index outside = std::ranges::count(scan.is_sampled, 1) - scan.centre * scan.centre;
  const Index spared = outside < fewest_outside ? scan.centre / 2 : scan.centre;
  std::vector<std::pair<double, Index>> candidates;
  for (Index p = 0; p < scan.pixels(); ++p) {
    const Index i = p / scan.cols - scan.top(spared);
    const Index j = p % scan.cols - scan.left(spared);
    if (scan.is_sampled[p] != 0 && (std::min(i, j) < 0 || std::max(i, j) >= spared)) {
      candidates.emplace_back(draws.at<double>(p), p);
    }
  }
  const Index count = (std::ssize(candidates) + one_in - 1) / one_in;
  std::ranges::nth_element(candidates, candidates.begin() + count - 1);
  std::vector<char> is_held(scan.pixels());
  for (Index at = 0; at < count; ++at) {
    is_held[candidates[at].second] = 1;
  }
  return is_held;
}

}  // namespace

template <Scalar T>
Reconstruction<T>::Reconstruction(const Scan<T>& scan, Index sets, std::uint64_t seed,
                                  Budget& budget)
    : pixels_(scan.pixels()),
      budget_(budget),
      encoding_(scan.coils, scan.rows, scan.cols, sets),
      data_(scan.coils * pixels_),
      sampled_(pixels_),
      training_(pixels_),
      held_(pixels_) {
  const std::vector<char> is_held = held_out_samples(scan, seed);
  encoding_.for_frequencies([&](Index plain, Index centred, std::complex<double> phase) {
    sampled_[plain] = scan.is_sampled[centred];
    held_[plain] = is_held[centred];
    training_[plain] = sampled_[plain] - held_[plain];
    for (Index coil = 0; coil < scan.coils && sampled_[plain] > 0; ++coil) {
      data_[coil * pixels_ + plain] = static_cast<T>(scan.at(coil, 0, centred) * std::conj(phase));
    }
  });
}

template <Scalar T>
bool Reconstruction<T>::solve(std::span<const T> maps, const Mask& mask, double ridge, double tol,
                              Vector& picture) {
  constexpr Index most_steps = 1000;
  const auto keep_sampled = [&](const T* from, T* to) {
    std::transform(from, from + pixels_, mask.begin(), to, [](T z, Real<T> m) { return z * m; });
  };
  const Product H{[&](const Vector& x, Vector& y) {
    budget_.count_pass(1);
    y = encoding_.through(
        maps, x, [&](Index /*coil*/, T* spectrum) { keep_sampled(spectrum, spectrum); }, true);
    update(y, ridge, x);
  }};
  budget_.spend(1);
  Vector push = encoding_.through(
      maps, {}, [&](Index coil, T* spectrum) { keep_sampled(&data_[coil * pixels_], spectrum); },
      true);
  const double whole = dot(push, push);
  // A pixel that the maps have just lost would only fade.
  picture.resize(push.size());
  for (std::size_t p = 0; p < push.size(); p += 2) {
    if (push[p] == 0 && push[p + 1] == 0) {
      picture[p] = picture[p + 1] = 0;
    }
  }
  Vector image;
  H.apply(picture, image);
  update(push, -1, image);
  const double left = dot(push, push);
  const CgResult found = conjugate_gradients(
      H, std::move(push), {left > 0 ? tol * std::sqrt(whole / left) : 0, most_steps}, budget_);
  update(picture, 1, found.x);
  if (budget_.has_ended()) {
    throw Interruption();
  }
  return found.has_converged;
}

template <Scalar T>
double Reconstruction<T>::error_on(std::span<const T> maps, const Mask& mask,
                                   const Vector& picture) {
  const Index coils = std::ssize(data_) / pixels_;
  Vector errors(coils);
  Vector sizes(coils);
  encoding_.through(
      maps, picture,
      [&](Index coil, T* spectrum) {
        for (Index p = 0; p < pixels_; ++p) {
          if (mask[p] > 0) {
            const std::complex<double> datum = data_[coil * pixels_ + p];
            errors[coil] += std::norm(std::complex<double>(spectrum[p]) - datum);
            sizes[coil] += std::norm(datum);
          }
        }
      },
      false);
  return std::sqrt(std::reduce(errors.begin(), errors.end()) /
                   std::reduce(sizes.begin(), sizes.end()));
}

template <Scalar T>
double Reconstruction<T>::validate(std::span<const T> maps, double ridge, Vector& picture) {
  solve(maps, training_, ridge, trial_tol, picture);
  return error_on(maps, held_, picture);
}

template <Scalar T>
Refinement Reconstruction<T>::finish(std::span<const T> maps, double ridge, Vector& picture) {
  Refinement found{Ending::interrupted, 0, 0, "conjugate_gradients"};
  const Index before = budget_.products();
  try {
    found.ending =
        solve(maps, sampled_, ridge, picture_tol, picture) ? Ending::stationary : Ending::slow;
  } catch (const Interruption&) {
    found.ending = Ending::interrupted;
  }
  found.iterations = budget_.products() - before;
  found.misfit = error_on(maps, sampled_, picture);
  return found;
}

template class Reconstruction<std::complex<float>>;
template class Reconstruction<std::complex<double>>;

}  // namespace eigenscape::detail
