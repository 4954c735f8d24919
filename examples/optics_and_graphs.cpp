// Recovers a picture from coded diffraction, and a microscope's aberration from a through-focus
// stack, and finds a ring's spectrum. The data and the answers come from formulas alone.
#include <algorithm>
#include <eigenscape/eigenscape.hpp>
#include <iostream>
#include <numbers>
#include <random>

namespace es = eigenscape;
using Complex = std::complex<double>;

constexpr int side = 16;
constexpr int area = side * side;
constexpr double turn = 2 * std::numbers::pi;

/// A unitary two-dimensional DFT. A real program calls FFTW or pocketfft here.
void dft(Complex* plane, bool inverse) {
  std::vector<Complex> roots(side);
  for (int k = 0; k < side; ++k) {
    roots[k] = std::polar(1 / std::sqrt(side), (inverse ? turn : -turn) * k / side);
  }
  for (int axis = 0; axis < 2; ++axis) {
    std::vector<Complex> transposed(area);
    for (es::Index p = 0; p < area; ++p) {
      for (es::Index k = 0; k < side; ++k) {
        transposed[k * side + p / side] += roots[k * p % side] * plane[p];
      }
    }
    std::ranges::copy(transposed, plane);
  }
}

/// The norm of the error, once the phase that intensities cannot show is taken out.
double error_up_to_phase(const std::vector<Complex>& found, const std::vector<Complex>& truth) {
  const Complex phase = std::polar(1.0, std::arg(truth[0] / found[0]));
  double error = 0;
  for (std::size_t i = 0; i < truth.size(); ++i) {
    error = std::hypot(error, std::abs(phase * found[i] - truth[i]));
  }
  return error;
}

double diffraction_error() {
  std::mt19937 engine(1);
  std::uniform_real_distribution<double> angle(0, turn);
  std::vector<Complex> picture(area);
  std::ranges::generate(picture, [&] { return 2.0 + std::polar(1.0, angle(engine)); });
  es::Matrix<Complex> masks(area, 6);
  std::generate_n(masks.data(), area * masks.cols(),
                  [&] { return std::polar(1.0, angle(engine)); });

  std::vector<double> intensities;
  for (es::Index m = 0; m < masks.cols(); ++m) {
    for (int k = 0; k < area; ++k) {
      Complex field = 0;
      for (int p = 0; p < area; ++p) {
        const int path = (k / side) * (p / side) + (k % side) * (p % side);
        field += masks(p, m) * picture[p] * std::polar(1.0 / side, -turn * path / side);
      }
      intensities.push_back(std::norm(field));
    }
  }
  const auto fit = es::phase_retrieval(es::coded_diffraction(masks, dft), intensities);
  return error_up_to_phase(fit.solution, picture);
}

double aberration_error() {
  const es::Microscope microscope{
      .rows = side, .cols = side, .wavelength = 0.5, .pixel = 0.1, .aperture = 1.2, .index = 1.33};
  const std::vector defocus{-0.8, -0.4, 0.0, 0.4, 0.8};
  const auto from_centre = [](es::Index p) {
    return std::pair<double, double>(p / side - side / 2, p % side - side / 2);
  };
  const double step = 1 / (side * microscope.pixel);
  const double k = microscope.index / microscope.wavelength;

  // Each frequency of the pupil is a plane wave, which astigmatism delays.
  std::vector<Complex> astigmatic;
  std::vector<Complex> fields(area * defocus.size());
  for (const es::Index pixel : es::pupil(microscope, defocus).pixels) {
    const auto [u, v] = from_centre(pixel);
    astigmatic.push_back(std::polar(1.0, 0.1 * (u * u - v * v)));
    const double kz = std::sqrt(k * k - step * step * (u * u + v * v));
    for (es::Index p = 0; p < std::ssize(fields); ++p) {
      const auto [y, x] = from_centre(p % area);
      const double cycles = step * microscope.pixel * (u * y + v * x) + kz * defocus[p / area];
      fields[p] += astigmatic.back() * std::polar(1.0 / side, turn * cycles);
    }
  }
  std::vector<double> stack(fields.size());
  std::ranges::transform(fields, stack.begin(), [](Complex field) { return std::norm(field); });
  const auto fit = es::phase_retrieval(es::through_focus(microscope, defocus, dft), stack);
  return error_up_to_phase(fit.solution, astigmatic);
}

/// A ring of n nodes has the normalised adjacency eigenvalues cos(2πj/n), and degrees of two.
double ring_error() {
  constexpr es::Index n = 30;
  std::vector<es::Edge> edges{{.from = n, .to = n + 1, .weight = 5}};  // Apart from the ring.
  for (es::Index node = 0; node < n; ++node) {
    edges.push_back({node, (node + 1) % n});
  }
  const es::GraphMatrix whole = es::adjacency(n + 2, edges);
  const es::Subgraph ring = es::largest_component(es::as_operator(whole));
  const es::GraphMatrix L = es::laplacian(es::as_operator(ring.weights));
  const es::GraphMatrix N = es::normalised_adjacency(es::as_operator(ring.weights));
  const double fiedler = es::eigenpairs(L, 2, {.which = es::Which::smallest}).values[1];
  const double second = es::eigenpairs(N, 2).values[1];
  const double expected = std::cos(turn / static_cast<double>(ring.nodes.size()));
  return std::abs(fiedler - 2 * (1 - std::cos(turn / n))) + std::abs(second - expected);
}

int main() try {
  bool are_right = true;
  for (const auto& [what, error] : {std::pair{"coded diffraction", diffraction_error()},
                                    {"through focus", aberration_error()},
                                    {"ring", ring_error()}}) {
    std::cout << what << ": off by " << error << '\n';
    are_right = are_right && error < 1e-5;
  }
  return are_right ? 0 : 3;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 2;
}
