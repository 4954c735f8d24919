// Uses the public names that serve a binding or a larger library, on problems with known answers.
#include <algorithm>
#include <cmath>
#include <eigenscape/eigenscape.hpp>
#include <iostream>

namespace es = eigenscape;
namespace ls = eigenscape::landscape;
using Complex = std::complex<double>;

int failures = 0;

void check(bool holds, int line) {
  if (!holds) {
    std::cerr << "the check on line " << line << " fails\n";
    ++failures;
  }
}
#define CHECK(...) check((__VA_ARGS__), __LINE__)

template <class Call>
bool is_refused(Call call) {
  try {
    call();
  } catch (const es::InvalidArgument&) {
    return true;
  }
  return false;
}

bool near(Complex value, Complex expected) { return std::abs(value - expected) < 1e-5; }

/// One process, which has nobody to talk to.
struct Alone final : es::Transport {
  [[nodiscard]] int rank() const override { return 0; }
  [[nodiscard]] int size() const override { return 1; }
  void send(int /*peer*/, std::span<const std::byte> /*bytes*/) override { abort(); }
  void flush() override {}
  std::size_t receive(int /*peer*/, std::span<std::byte> /*room*/) override { std::abort(); }
  std::optional<std::size_t> peek(int /*peer*/) override { return std::nullopt; }
  void abort() override { std::abort(); }
};

void processes() {
  const es::Communicator comm(std::make_unique<Alone>());
  comm.enter();
  comm.require_same("the step: 1\n");
  CHECK(comm.from_each(7) == std::vector<es::Index>{7});
  CHECK(is_refused([&] { comm.send(1, {}); }) && is_refused([&] { comm.receive(0, {}); }));
  CHECK(!comm.leave(es::Failure{.is_bad_input = true, .message = "no other process hears this"}));
  const es::Traffic sent = comm.traffic();
  CHECK(sent.messages == 0 && sent.bytes == 0);
}

void matrices() {
  const std::string_view file = "%%MatrixMarket matrix coordinate real general\n1 2 1\n1 2 7\n";
  CHECK(es::parse_matrix_market_header(file).cols == 2);
  const auto A = es::parse_matrix_market(file);
  const double three = 3;
  const es::Matrix<double> image =
      es::adjoint(es::as_operator(A)) * es::MatrixRef<double>{&three, 1, 1};
  CHECK(image(0, 0) == 0 && image(1, 0) == 21);

  const es::Device host;
  es::Matrix<double> own(2, 1);
  es::Matrix<double> back(2, 1);
  host.download(own.view(), image);
  host.upload(back.view(), own);
  CHECK(host.is_cpu() && back(1, 0) == 21);
  CHECK(is_refused([] { es::require_memory(1e30, "the job", "Shrink it."); }));
}

void masks() {
  // On the axis, a plane a quarter of a wavelength away is a quarter of a turn ahead.
  const es::Pupil axis =
      es::pupil({.rows = 2, .wavelength = 1, .pixel = 0.1, .aperture = 1}, std::vector{0.25});
  const es::PlaneTransform<Complex> swap = [](Complex* plane, bool /*inverse*/) {
    std::swap(plane[0], plane[3]);
  };
  const auto A = es::masked_transform(es::MaskedTransform<Complex>{
      .masks = axis.propagators, .plane_size = 4, .places = axis.places, .transform = swap});
  const Complex two = 2;
  CHECK(near((A * es::MatrixRef<Complex>{&two, 1, 1})(3, 0), {0, 2}));
}

void analyses() {
  CHECK(es::likeliest_rank({100, 50, 1.1, 1, 0.9}, 200, 5, 1e-16) == 2);
  const es::GraphMatrix path = es::adjacency(3, std::vector<es::Edge>{{0, 1}, {1, 2}});
  const es::Matrix<double> X = es::laplacian_eigenmap(es::as_operator(path), 2).vectors;
  CHECK(near(X(0, 0), 0.5) && near(X(1, 1), 0) && near(X(0, 1), -X(2, 1)));
}

void figures() {
  // The truth is the third axis.
  const auto drawn = ls::sphere_example(ls::Model::phase_retrieval, 0);
  const std::vector pole{0.0, 0.0, 1.0};
  CHECK(near(ls::sphere_costs(drawn.population, {pole.data(), 3, 1})[0], -0.5));

  const ls::SweepOptions options{.seed = 1, .trials = 2, .poll = [] {}};
  const ls::Sweep seen = ls::sweep_samples(ls::Model::matrix_completion, options);
  const ls::Trend& angle = seen.subspace_distance;
  CHECK(angle.means.size() == seen.settings.size() && angle.standard_errors[0] > 0);
  CHECK(std::abs(seen.noise_slope - 1) < 0.3 && seen.noise_factor > 0);
  CHECK(ls::sweep_gap(ls::Model::matrix_completion, options).distance.slope < 0);
  CHECK(is_refused([] { return ls::sweep_gap(ls::Model::matrix_completion, {.trials = 1}); }));
}

int main() try {
  processes();
  matrices();
  masks();
  analyses();
  figures();
  return failures == 0 ? 0 : 3;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 2;
}
