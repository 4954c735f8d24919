// Checks on what users pass, and its conversion to working form.
#pragma once

#include "eigenscape/certificate.hpp"
#include "solvers/ritz_pairs.hpp"

namespace eigenscape::detail {

/// A power of two that brings `size` near one, and that T can hold with room to spare.
template <class T>
double reciprocal_scale(double size) {
  constexpr int widest = std::numeric_limits<Real<T>>::max_exponent - 12;
  return size > 0 ? std::ldexp(1.0, -std::clamp(std::ilogb(size), -widest, widest)) : 1;
}

/// The options that every kind of run shares.
struct Request {
  std::optional<double> tol;
  std::uint64_t seed = 0;
  double failure_probability = 0;
  std::optional<Index> max_products;
  std::optional<double> time_limit;

  template <class Options>
  explicit Request(const Options& options)
      : tol(options.tol),
        seed(options.seed),
        failure_probability(options.failure_probability),
        max_products(options.max_products),
        time_limit(options.time_limit) {}

  template <class T>
  [[nodiscard]] double tolerance() const {
    return tol.value_or(std::same_as<Real<T>, float> ? 1e-4 : 1e-8);
  }
};

/// The options on which all processes must agree, for `Team::require_same`.
std::string settings_of(std::string_view call, Index k, Which which, bool certify,
                        const Request& request);

/// Refuses an option that is out of range.
void check_request(const Request& request);
/// Refuses a matrix that is not square, or that has no k eigenpairs.
void check_shape(Index rows, Index cols, Index k);

/// How error messages speak of a matrix.
struct Role {
  std::string_view adjective;
  char letter = 'A';
};

/// A map, and what two random products show of it.
template <Scalar T>
struct Measured {
  MapPointer<T> map;
  double scale = 1;      ///< A power of two that brings the norm near one.
  double norm = 0;       ///< A lower estimate, after scaling.
  double asymmetry = 0;  ///< Relative to the norm, if the map is square.
  double noise = 0;      ///< What the asymmetry adds to a residual, after scaling.
};

/// Checks that the products are finite, in one pass.
template <Scalar T>
Measured<T> measure(const MapPointer<T>& A, std::uint64_t seed, Budget& budget, Role role = {});

/// Also checks that A is Hermitian. A lenient check takes more asymmetry for noise.
template <Scalar T>
Measured<T> check_hermitian(const MapPointer<T>& A, const Request& request, Budget& budget,
                            Role role = {}, bool is_lenient = false);

/// Refuses an adjoint product that is not the adjoint, in two passes. A has a norm near one.
template <Scalar T>
void check_adjoint(const LinearMap<T>& A, std::uint64_t seed);

/// Refuses vectors of the wrong length, too many of them, or entries that are not finite. They may
/// have all rows or this process's.
template <Scalar T>
void check_vectors(MatrixRef<T> vectors, const Space<T>& space, std::string_view role);

/// Refuses a place for results that is given, but is not n × k.
template <Scalar T>
void check_output(MatrixRef<T> output, Index n, Index k, std::string_view role);

/// Makes V orthonormal in its order, whatever the sizes of its columns. Random vectors stand in for
/// those that add nothing to the ones before them, and the first of these is returned.
template <Scalar T>
std::optional<Index> make_orthonormal(const Space<T>& space, Block<T> V, RandomColumns& random);

/// The images of V under A, made orthonormal.
template <Scalar T>
Tall<T> orthonormal_images(const LinearMap<T>& A, ConstBlock<T> V, RandomColumns random) {
  Tall<T> images = A.apply_to(V);
  make_orthonormal<T>(A.range(), images, random);
  return images;
}

}  // namespace eigenscape::detail
