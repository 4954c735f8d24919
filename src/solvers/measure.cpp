#include "solvers/measure.hpp"

#include "comm/team.hpp"
#include "solvers/orthonormalise.hpp"

namespace eigenscape::detail {
namespace {

/// Enough to show a change of one eigenvalue in millions, and far fewer than rounding leaves.
constexpr int fingerprint_bits = 34;

template <class T>
[[noreturn]] void refuse_non_finite(const LinearMap<T>& A, Role role) {
  const std::string place = A.locate_non_finite();
  if (place.empty()) {
    if (A.range().team) {
      A.range().team->barrier();  // Another process may name the place.
    }
    refuse("the ", role.adjective,
           "matrix is so large that its products are not finite. Scale it down.");
  }
  refuse("the ", role.adjective, "matrix is not finite: ", role.letter, place,
         " (indices from 0) is NaN or infinite. Replace such entries, or drop their rows and "
         "columns.");
}

}  // namespace

template <Scalar T>
Measured<T> measure(const MapPointer<T>& A, std::uint64_t seed, Budget& budget, Role role) {
  const Space<T>& space = A->domain();
  const Tall<T> X = space.allocate(2);
  RandomColumns random{seed, Stream::input_check};
  space.fill_random(X, random);
  budget.count_pass(2);
  const Tall<T> Y = A->apply_to(X);

  double largest = 0;
  for (const Entry<T>& entry : A->range().largest_entries(Y)) {
    if (!is_finite(entry.value)) {
      refuse_non_finite(*A, role);
    }
    largest = std::max<double>(largest, std::abs(entry.value));
  }
  Measured<T> measured{A, reciprocal_scale<T>(largest)};
  A->backend().scale_columns(Y, std::vector<Wide<T>>(2, measured.scale));
  const std::vector<double> images = A->range().norms(Y);
  const double image = std::ranges::max(images);
  if (image > 0) {
    measured.fingerprint =
        std::llround(std::ldexp((images[0] - images[1]) / image, fingerprint_bits));
  }
  measured.norm = image / std::ranges::max(space.norms(X));
  if (A->range().size == space.size && image > 0) {
    // For random x and y, xᴴAy − (Ax)ᴴy is about ‖A − Aᴴ‖ and ‖Ax‖ about ‖A‖, in Frobenius norm.
    const Small<T> G = space.inner(X, Y);
    measured.asymmetry = std::max({std::abs(G(0, 1) - conjugate(G(1, 0))),
                                   std::abs(std::imag(G(0, 0))), std::abs(std::imag(G(1, 1)))}) /
                         image;
  }
  return measured;
}

#define INSTANTIATE(T) \
  template Measured<T> measure<T>(const MapPointer<T>&, std::uint64_t, Budget&, Role);
EIGENSCAPE_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace eigenscape::detail
