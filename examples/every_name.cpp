// Uses every public name of the headers, on problems with known answers. It names the options in
// their order, which is public too.
#include <algorithm>
#include <cmath>
#include <eigenscape/eigenscape.hpp>
#include <functional>
#include <iostream>
#include <limits>
#include <random>

namespace es = eigenscape;
namespace ls = eigenscape::landscape;
using Matrix = es::Matrix<double>;

/// A user's own matrix type.
struct Diagonal {
  std::vector<double> entries;
};

template <>
struct eigenscape::Adapter<Diagonal> {
  static Operator<double> wrap(const Diagonal& D) {
    const auto scale = [&D](const Product<double>& product) {
      if (product.device != -1 || product.stream != nullptr) {
        throw InvalidArgument("a Diagonal works on the host");
      }
      for (Index j = 0; j < product.x.cols; ++j) {
        for (Index i = 0; i < product.x.rows; ++i) {
          product.y(i, j) = D.entries[i] * product.x(i, j);
        }
      }
    };
    const auto n = std::ssize(D.entries);
    return as_operator(Callback<double>{.rows = n,
                                        .cols = n,
                                        .apply = scale,
                                        .apply_adjoint = scale,
                                        .takes_blocks = true,
                                        .has_own_threads = false,
                                        .communicates = false});
  }
};

static_assert(es::Scalar<std::complex<float>> && !es::Scalar<int>);
static_assert(es::SparseIndex<std::int64_t> && !es::SparseIndex<unsigned>);
static_assert(std::same_as<es::Real<std::complex<float>>, float>);
static_assert(std::same_as<es::ScalarOf<Diagonal>, es::Operator<double>::value_type>);
static_assert(
    std::constructible_from<es::Operator<double>, es::MatrixRef<double>, es::Communicator>);

namespace {

int failures = 0;

void check(bool holds, int line) {
  if (!holds) {
    std::cerr << "The check on line " << line << " fails.\n";
    ++failures;
  }
}

#define CHECK(...) check(__VA_ARGS__, __LINE__)

bool close(double found, double expected, double error = 1e-6) {
  return std::abs(found - expected) <= error;
}

bool go_on(const es::Progress& /*step*/) { return false; }
void idle() {}

Matrix diagonal(const std::vector<double>& entries) {
  Matrix D(std::ssize(entries), std::ssize(entries));
  for (es::Index i = 0; i < D.rows(); ++i) {
    D(i, i) = entries[i];
  }
  return D;
}

/// Columns of the identity of size n.
Matrix axes(es::Index n, const std::vector<es::Index>& indices) {
  Matrix X(n, std::ssize(indices));
  for (es::Index j = 0; j < X.cols(); ++j) {
    X(indices[j], j) = 1;
  }
  return X;
}

Matrix gaussian(es::Index rows, es::Index cols) {
  std::mt19937 engine(1);
  std::normal_distribution<double> normal;
  Matrix G(rows, cols);
  std::generate_n(G.data(), rows * cols, [&] { return normal(engine); });
  return G;
}

/// first, first + 1, …, for 100 rows.
Diagonal ramp(double first) {
  Diagonal D;
  for (int i = 0; i < 100; ++i) {
    D.entries.push_back(first + i);
  }
  return D;
}

void matrices(const char* ring_file) {
  const std::vector<double> entries{1, 2, 3, 4, 5, 6};
  const es::View<const double> by_rows{
      .data = entries.data(), .rows = 2, .cols = 3, .row_stride = 3, .col_stride = 1};
  CHECK(by_rows.columns(1, 2)(1, 0) == 5 && by_rows.transposed()(2, 0) == 3);
  const es::Operator<double> A(by_rows, es::Device());
  CHECK(A.rows() == 2 && A.cols() == 3 && (A * axes(3, {1}))(1, 0) == 5);
  const std::vector<double> weights{10, 1};
  CHECK(close((es::weighted_gram(A, weights) * axes(3, {0}))(0, 0), 26));

  const es::SparseMatrix<double> corner{
      .rows = 2, .cols = 2, .offsets = {0, 1, 1}, .indices = {1}, .values = {7}};
  const es::SparseRef<double> mirrored{.rows = 2,
                                       .cols = 2,
                                       .offsets = corner.offsets,
                                       .indices = corner.indices,
                                       .values = corner.values,
                                       .order = es::Order::column_major};
  CHECK(corner.view().order == es::Order::row_major);
  CHECK((es::as_operator(corner) * axes(2, {1}))(0, 0) == 7);
  CHECK((es::as_operator(mirrored) * axes(2, {0}))(1, 0) == 7);

  const es::MatrixMarketHeader header = es::read_matrix_market_header(ring_file);
  CHECK(header.rows == 8 && header.cols == 8 && header.entries == 8 && !header.is_complex &&
        !header.is_dense);
  const auto ring = es::read_matrix_market<float>(ring_file);
  CHECK(es::certify(ring, es::eigenpairs(ring, 2).vectors).verdict == es::Verdict::tie);
}

void runtime() {
  // Without routines, the library keeps to its own.
  es::use_lapack(es::Lapack{.dsyevd = nullptr, .zheevd = nullptr});
  CHECK(es::instruction_set().starts_with("x86-64-v") || es::instruction_set() == "baseline");
  CHECK(es::thread_count() >= 1);
}

void eigenpairs() {
  const Diagonal A = ramp(1);
  const Matrix guess = gaussian(100, 1);
  Matrix vectors(100, 2);
  int polls = 0;
  es::Progress last;
  const es::Eigenpairs<double> top =
      es::eigenpairs(A, 2,
                     es::EigenpairOptions<double>{.which = es::Which::largest,
                                                  .near = {},
                                                  .mass = {},
                                                  .inverse = {},
                                                  .preconditioner = {},
                                                  .tol = 1e-10,
                                                  .start = guess,
                                                  .certify = true,
                                                  .method = es::Method::lanczos,
                                                  .seed = 1,
                                                  .failure_probability = 1e-9,
                                                  .max_products = 10'000,
                                                  .time_limit = 600,
                                                  .callback =
                                                      [&](const es::Progress& step) {
                                                        last = step;
                                                        return false;
                                                      },
                                                  .poll = [&] { ++polls; },
                                                  .output = vectors.view()});
  CHECK(top.ok() && close(top.values[1], 99) && close(vectors(98, 1), 1) && !top.path);
  CHECK(top.residuals[1] < 1e-8 && top.converged[1] && top.resolved[1] && top.lost == 0);
  const es::Report& report = top.report;
  CHECK(name(report.status) == "converged" && report.method == "lanczos" &&
        !report.message.empty());
  CHECK(polls > 0 && report.passes <= report.products && !report.history.empty());
  CHECK(last.products <= report.products && last.seconds <= report.seconds);
  CHECK(last.converged == 2 && last.excess <= 1 && last.certifying);

  for (const es::Method method : {es::Method::automatic, es::Method::lobpcg, es::Method::direct}) {
    CHECK(
        close(es::eigenpairs(A, 1, {.which = es::Which::smallest, .method = method}).values[0], 1));
  }
  CHECK(close(es::eigenpairs(ramp(-70), 1, {.which = es::Which::magnitude}).values[0], -70));

  const Matrix K = diagonal({2, 6, 12, 20});
  const Matrix B = diagonal({1, 2, 3, 4});
  CHECK(close(es::eigenpairs(K, 1, {.near = 3.2, .mass = es::as_operator(B)}).values[0], 3));
  CHECK(close(es::eigenpairs(std::vector{K.view(), B.view()}, 1)[1].values[0], 4));
  for (const es::Method method :
       {es::Method::gradient, es::Method::riemannian_cg, es::Method::trust_region}) {
    const Matrix saddle = axes(4, {2});
    const es::Path<double> path =
        es::eigenpairs(B, 1, {.start = saddle, .method = method}).path.value_or(es::Path<double>{});
    CHECK(path.escapes.size() == 1 && close(path.costs.back(), -2) &&
          path.gradient_norms.back() < 1e-6 && close(std::abs(path.points.back()(3, 0)), 1));
  }
}

void bands() {
  es::Matrix<double> A(100, 100);
  for (es::Index i = 0; i < 100; ++i) {
    A(i, i) = static_cast<double>(i);
  }
  const es::Band band{.low = 10, .high = 14.5};
  const es::FactorOptions<double> options{.mass = {}, .time_limit = 60, .poll = idle};
  const auto inside = es::eigenpairs(A, band);
  CHECK(inside.ok() && inside.values.size() == 5 && es::count(A, band, options) == 5);
  CHECK(!es::count(A, band, {.time_limit = 0}));
  const auto near = es::eigenpairs(A, 1, {.near = 7.2, .inverse = es::factorise(A, 7.2, options)});
  CHECK(std::abs(near.values[0] - 7) < 1e-12);
}

void endings() {
  const Diagonal A = ramp(1);
  const auto ending = [&](es::EigenpairOptions<double> options) {
    options.method = es::Method::lanczos;
    return es::eigenpairs(A, 2, options).report.status;
  };
  CHECK(ending({.max_products = 20}) == es::Status::product_limit);
  CHECK(ending({.time_limit = 0}) == es::Status::time_limit);
  CHECK(ending({.callback = std::not_fn(go_on)}) == es::Status::stopped);
  CHECK(name(es::Status::stagnated) == "stagnated" && name(es::Verdict::undecided) == "undecided");
  try {
    static_cast<void>(es::eigenpairs(A, 101));
    CHECK(false);
  } catch (const es::InvalidArgument& error) {
    CHECK(std::string_view(error.what()).find("101") != std::string_view::npos);
  }
}

void certificates() {
  const Diagonal A = ramp(1);
  const es::Certificate<double> best =
      es::certify(A, axes(100, {99, 98}),
                  es::CertifyOptions<double>{.which = es::Which::largest,
                                             .near = {},
                                             .mass = {},
                                             .inverse = {},
                                             .tol = 1e-10,
                                             .seed = 1,
                                             .failure_probability = 1e-9,
                                             .max_products = 10'000,
                                             .time_limit = 600,
                                             .callback = go_on,
                                             .poll = idle});
  CHECK(best.ok() && best.verdict == es::Verdict::optimal && !best.message.empty());
  CHECK(close(best.values[1], 99) && close(best.residuals[1], 0) && best.products > 0);
  CHECK(best.next_estimate <= 98 + 1e-9 && best.next_bound >= 98 - 1e-9 && best.next_bound < 99);
  CHECK(best.value_errors[1] < 1e-8 && best.vector_errors[1] < 1e-6 && best.subspace_error < 1e-6);
  CHECK(best.failure_probability <= 1e-9);

  const auto missing = es::certify(A, axes(100, {99, 97}));
  CHECK(missing.verdict == es::Verdict::saddle && std::abs(missing.escape(98, 0)) > 0.1);
  Matrix rough = axes(100, {99});
  rough(0, 0) = 0.001;
  CHECK(es::certify(A, rough).verdict == es::Verdict::unconverged);
}

void singular_triplets() {
  const Diagonal A = ramp(-70);
  const es::Svd<double> top = es::svd(A, 2);
  CHECK(top.ok() && close(top.values[1], 69) && close(top.left(1, 1), -1) &&
        close(top.right(1, 1), 1));
  CHECK(top.residuals[1] < 1e-6 && top.converged[1] && top.resolved[1] && top.certificate);
  CHECK(top.lost == 0);

  Matrix left(100, 2);
  Matrix right(100, 2);
  const auto again = es::svd(A, 2,
                             es::SvdOptions<double>{.which = es::Which::largest,
                                                    .tol = 1e-10,
                                                    .start = top.right,
                                                    .certify = false,
                                                    .seed = 1,
                                                    .failure_probability = 1e-9,
                                                    .max_products = 10'000,
                                                    .time_limit = 600,
                                                    .callback = go_on,
                                                    .poll = idle,
                                                    .left_output = left.view(),
                                                    .right_output = right.view()});
  CHECK(again.report.status == es::Status::converged && close(left(0, 0), -1) &&
        close(right(0, 0), 1));
}

void intensities() {
  const Matrix design = gaussian(300, 10);
  const auto A = es::as_operator(design);
  std::vector<double> y(300);
  for (es::Index i = 0; i < design.rows(); ++i) {
    y[i] = 4 * design(i, 0) * design(i, 0);
  }
  const es::Fit<double, std::vector<double>> fit =
      es::phase_retrieval(A, y,
                          es::FitOptions{.surrogate = es::Surrogate::improved,
                                         .error_bar = true,
                                         .refine = true,
                                         .tol = 1e-10,
                                         .certify = true,
                                         .seed = 1,
                                         .max_products = 100'000,
                                         .time_limit = 600,
                                         .callback = go_on,
                                         .poll = idle});
  const es::FitReport& report = fit.report;
  CHECK(fit.ok() && close(fit.solution[0], 2) && fit.spectral && fit.spectral->vectors(0, 0) > 0.9);
  CHECK(report.recovered && report.misfit < 1e-9 && report.iterations > 0 &&
        report.notices.empty());
  const es::ErrorBar bar = fit.error_bar.value_or(es::ErrorBar{});
  CHECK(bar.recoverable && bar.gap_resolved && bar.bound < 0.5 && !bar.message.empty());
  CHECK(bar.products <= report.products && bar.seconds <= report.seconds);

  const Matrix guess = axes(10, {0});
  for (const es::Noise noise : {es::Noise::unknown, es::Noise::gaussian, es::Noise::poisson}) {
    const auto found = es::quadratic_sensing(
        A, y, 1, {}, es::IntensityOptions<double>{.noise = noise, .start = guess});
    CHECK(!found.spectral && close(found.solution.left(0, 0) * found.solution.right(0, 0), 4));
  }
}

void sensing() {
  // The unknown is 4 × 5, and its only entry is M(1, 2) = 3.
  const Matrix design = gaussian(300, 20);
  std::vector<double> y(300);
  for (es::Index i = 0; i < design.rows(); ++i) {
    y[i] = 3 * design(i, 7);
  }
  const es::LowRank<double> M =
      es::matrix_sensing(es::as_operator(design), y, es::automatic_rank,
                         {.surrogate = es::Surrogate::plain},
                         es::SensingOptions{.rows = 4, .semidefinite = false})
          .solution;
  CHECK(M.left.cols() == 1 && close(M.left(1, 0) * M.right(2, 0), 3));
}

void completion() {
  Matrix table(10, 12);
  for (es::Index i = 0; i < table.rows(); ++i) {
    for (es::Index j = 0; j < table.cols(); ++j) {
      table(i, j) = (i + 2 * j) % 5 == 0 ? std::numeric_limits<double>::quiet_NaN()
                                         : static_cast<double>((i + 1) * (j + 1));
    }
  }
  const auto observed = es::as_operator(table);
  const es::Completion M =
      es::matrix_completion(observed, 1, {},
                            es::CompletionOptions{.symmetric = false, .offsets = false, .ridge = 0})
          .solution;
  CHECK(M.mean == 0 && M.row_offsets[0] == 0 && M.column_offsets[0] == 0 && close(M.ridge, 0));
  CHECK(!M.offset_ridge && !M.validation_error && !M.symmetric);
  CHECK(M.thin_rows.empty() && M.thin_columns.empty());

  // A row that was never seen is the average one.
  const std::vector<es::Index> rows{5, es::Completion::unseen};
  const std::vector<es::Index> cols{5, 1};
  CHECK(close(M.predict(rows, cols)[0], 36, 1e-4) && close(M.predict(rows, cols)[1], 11, 1e-4));
  CHECK(close(M.fold_in(observed).predict(rows, cols)[0], 36, 1e-3));
  CHECK(M.top(1)[0] == 11 && M.top(1, observed)[0] == 10);
}

void components() {
  Matrix X = gaussian(400, 12);
  for (es::Index i = 0; i < X.rows(); ++i) {
    X(i, 3) = i % 2 == 0 ? 80 : 120;
  }
  const es::Pca<double> found = es::pca(X, 1,
                                        es::PcaOptions{.scale = false,
                                                       .log_normalise = false,
                                                       .error_bar = true,
                                                       .tol = 1e-10,
                                                       .start = {},
                                                       .certify = true,
                                                       .seed = 1,
                                                       .max_products = 100'000,
                                                       .time_limit = 600,
                                                       .callback = go_on,
                                                       .poll = idle});
  CHECK(found.ok() && found.certificate && found.report.products > 0 && found.notices.empty());
  CHECK(close(found.components(3, 0), 1, 0.01) && close(found.scores(0, 0), -20, 0.2));
  CHECK(close(found.mean[3], 100) && found.scale[3] == 1 &&
        close(found.singular_values[0], 400, 0.1));
  CHECK(close(found.explained_variance[0], 401, 0.1) && close(found.total_variance, 412, 2));
  CHECK(close(found.explained_variance_ratio[0], 401.0 / 412, 0.01));
  const es::Significance real = found.significance.value_or(es::Significance{});
  CHECK(real.count == 1 && real.bounds[0] < 0.1 && real.gaps_resolved[0] && real.span.recoverable);
}

void communities() {
  // Cliques of 12 and 8 nodes, and one edge between them.
  Matrix graph(20, 20);
  for (es::Index i = 0; i < graph.rows(); ++i) {
    for (es::Index j = 0; j < graph.cols(); ++j) {
      graph(i, j) = i != j && (i < 12) == (j < 12) ? 1 : 0;
    }
  }
  graph(0, 19) = graph(19, 0) = 1;
  for (const es::Assignment assignment :
       {es::Assignment::kmeans, es::Assignment::qr, es::Assignment::discretise}) {
    const es::Communities found = es::communities(graph, 2,
                                                  es::CommunityOptions{.regularisation = 0,
                                                                       .assignment = assignment,
                                                                       .error_bar = false,
                                                                       .tol = 1e-10,
                                                                       .certify = true,
                                                                       .seed = 1,
                                                                       .max_products = 100'000,
                                                                       .time_limit = 600,
                                                                       .callback = go_on,
                                                                       .poll = idle,
                                                                       .dimensions = 2,
                                                                       .starts = 3});
    CHECK(found.ok() && found.certificate && !found.significance && found.notices.empty());
    CHECK(found.labels[11] == 0 && found.labels[12] == 1 && found.sizes[1] == 8);
    CHECK(found.embedding.cols() == 2 && close(found.values[0], 1) && found.regularisation == 0);
    CHECK(close(found.modularity, 94.0 / 95 - 0.7 * 0.7 - 0.3 * 0.3) && found.report.products > 0);
  }
}

void rankings() {
  const std::vector<es::Index> first{0, 1};
  const std::vector<es::Index> second{1, 0};
  const std::vector<double> counts{3, 1};
  const es::Ranking table =
      es::ranking(es::Comparisons{.first = first,
                                  .second = second,
                                  .outcome = {},
                                  .weights = counts,
                                  .covariates = {},
                                  .names = {},
                                  .covariate_names = {}},
                  {}, es::RankingOptions{.ridge = 0, .chooses_ridge = false, .confidence = 0.9});
  CHECK(table.ok() && table.items == first && close(table.predict(first, second)[0], 0.75));
  CHECK(table.lower[0] < table.scores[0] && table.upper[0] > table.errors[0] && table.ridge == 0);
  CHECK(table.best_rank[1] == 1 && table.worst_rank[0] == 2 && table.groups[1] == 0);
  CHECK(table.coefficients.empty() && table.coefficient_errors.empty() && table.spectral);
}

void synchronisations() {
  const std::string file = "EDGE_SE2 4 7 2 0 0 1 0 0 1 0 1";
  const es::PoseGraph graph = es::parse_pose_graph(file);
  const es::Synchronisation found =
      es::synchronise(es::Edges{.first = graph.first,
                                .second = graph.second,
                                .relative = graph.relative,
                                .weights = graph.weights},
                      es::Group::pose, {},
                      es::SynchronisationOptions{.modulus = {}, .robust = false, .trusted = {}});
  CHECK(found.ok() && found.optimal && found.nodes[1] == 7 && close(found.solution(1, 2), 2));
  CHECK(found.lower_bound <= found.cost && close(found.residuals[0], 0) && !found.outliers[0]);
  CHECK(found.components[1] == 0 && found.margins.empty() && found.spectral &&
        graph.notices.empty());
  CHECK(es::solved_pose_graph(file, found).starts_with("VERTEX_SE2 4 0 0 0"));
  try {
    CHECK(es::read_pose_graph("absent.g2o").first.empty());
  } catch (const es::InvalidArgument& error) {
    CHECK(std::string_view(error.what()).starts_with("absent.g2o"));
  }
}

void tensors() {
  const std::vector<float> entries{1, 2, 2, 4, 3, 6, 6, 12};
  const es::Tensor X =
      es::TensorRef<float>{.data = entries.data(), .shape = {2, 2, 2}, .strides = {}};
  const es::Cp parts = es::cp(X, 1, {.error_bar = true},
                              es::CpOptions{.nonnegative = true, .ridge = 0, .starts = 1});
  CHECK(parts.ok() && close(parts.weights[0], std::sqrt(250)) && close(parts.toarray()[7], 12));
  CHECK(parts.errors && !parts.degenerate && parts.ridge == 0 && parts.agreeing == 1);
  const std::vector<es::Index> places{0, 0, 0, 0, 0, 1};
  const es::MatrixRef<es::Index> indices{places.data(), 2, 3, 3, 1};
  const std::vector<double> values{3, 4};
  const es::Tucker small = es::tucker(
      es::TensorEntries{.shape = {1, 1, 2}, .indices = indices, .values = values}, {1, 1, 1});
  CHECK(close(small.core[0], 5) && close(small.predict(indices)[1], 2 * parts.predict(indices)[1]));
  const es::TensorFit& shared = small;
  CHECK(shared.factors.size() == shared.spectral.size() &&
        shared.lower_bound <= shared.report.misfit);
}

void blind_deconvolutions() {
  const std::vector<double> code{1, 0, 0, 0, 0};
  const std::vector<double> y{3, 4, 0, 0, 0};
  const es::Deconvolution<double> both =
      es::blind_deconvolution<double>(y, {code.data(), 5, 1}, 2).solution;
  CHECK(close(both.kernel[1], 0.8) && close(both.message[0], 5));
  // A point in the middle, which two coils see as 3 and 4.
  using Complex = std::complex<double>;
  std::vector<Complex> samples(144, 3);
  samples.resize(288, 4);
  const es::CoilMaps<Complex> scan = es::coil_maps(
      es::KSpace<Complex>{.samples = samples, .coils = 2, .rows = 12, .cols = 12}, {},
      es::CoilOptions{
          .size = 4, .calibration = 12, .sets = 1, .threshold = 0.1, .crop = 0.9, .ridge = 0});
  const es::Index middle = 6 * scan.cols + scan.rows / 2;
  CHECK(scan.ok() && close(std::abs(scan.maps[middle]), 0.6) && close(scan.values[middle], 1));
  CHECK(close(std::abs(scan.image[middle]), 60) && close(scan.predict()[200].real(), 4));
  CHECK(scan.validation_error < 1e-3 && scan.spectral && scan.ridge == 0 &&
        scan.threshold < scan.crop);
  CHECK(scan.size * (scan.sets + scan.coils) == scan.calibration && scan.report.products > 0);
}

void geometry() {
  const Matrix M = diagonal({4, 3, 1, 0});
  const Matrix x = axes(4, {0});
  const Matrix u = axes(4, {1});
  const std::vector<double> weights{2};
  CHECK(close(ls::cost(M, x, weights), -4) && close(ls::gradient(M, x)(1, 0), 0));
  CHECK(close(ls::hessian(M, x, u)(1, 0), 1) && close(ls::project(x, x)(0, 0), 0));
  for (const ls::Retraction method : {ls::Retraction::polar, ls::Retraction::qr}) {
    CHECK(close(ls::sines(x, ls::retract(x, u, method))[0], std::sqrt(0.5)));
  }
  CHECK(close(ls::distance(x, u), std::sqrt(2)));
}

void landscape() {
  const Matrix M = diagonal({4, 3, 1, 0});
  const ls::Options options{.tol = 1e-10,
                            .seed = 1,
                            .max_products = 100'000,
                            .time_limit = 600,
                            .callback = go_on,
                            .poll = idle};
  const ls::CriticalPoint<double> point = ls::critical_point(M, {0, 2}, {}, options);
  CHECK(point.ok() && close(point.cost, -4.5) && close(point.values[1], 1) && close(point.gap, 1));
  CHECK(point.complete && close(point.hessian_spectrum[0], -2) && point.morse_index == 1);

  const ls::Classification<double> found = ls::classify(M, point.vectors, options);
  CHECK(found.ok() && found.region == ls::Region::missed && found.indices[1] == 2);
  CHECK(found.gradient_norm < found.epsilon && close(found.distance.value_or(1), 0));
  CHECK(close(found.curvature, -2) && found.curvature_error < 1e-3 &&
        found.curvature <= -found.eta);
  CHECK(close(std::abs(found.escape(1, 1)), 1));
  for (const ls::Inequality& bound : found.bounds) {
    CHECK(bound.holds == true && bound.left <= bound.right + 1e-9 && !bound.name.empty() &&
          !bound.statement.empty());
  }
  CHECK(ls::classify(M, axes(4, {0, 1})).region == ls::Region::minimum);
  CHECK(ls::classify(M, axes(4, {1, 0})).region == ls::Region::misordered);
  CHECK(ls::classify(M, ls::retract(axes(4, {0}), axes(4, {3}))).region == ls::Region::steep);
  CHECK(ls::classify(diagonal({1, 1, 0}), axes(3, {0})).region == ls::Region::degenerate);
  CHECK(name(ls::Region::undecided) == "undecided");

  const ls::Comparison<double> both = ls::compare(M, diagonal({5.001, 4, 2, 0.999}), 1);
  CHECK(both.ok() && close(both.shift, 1) && close(both.noise, 0.001) && !both.conditions.empty());
  CHECK(close(both.subspace_distance.value_or(1), 0) && both.davis_kahan_bound > 0 &&
        both.paper_bound > 0);
  CHECK(close(both.population_minimum(0, 0), 1) && close(both.empirical_minimum(0, 0), 1));
  for (const ls::Deviation& deviation : {both.gradient_deviation, both.hessian_deviation}) {
    CHECK(deviation.at_minimum <= deviation.sharp + 1e-9 && deviation.sharp <= deviation.paper);
  }
  const ls::Match& match = both.matches.front();
  CHECK(close(match.population_curvature, 1) && close(match.empirical_curvature, 1.001));
}

void simulations() {
  const Matrix F = axes(4, {0});
  for (const ls::Model model :
       {ls::Model::matrix_sensing, ls::Model::phase_retrieval, ls::Model::quadratic_sensing}) {
    const ls::Simulation<double> data = ls::simulate(
        model, F,
        ls::SimulationOptions{.m = 20'000, .p = {}, .seed = 1, .design = true, .poll = idle});
    CHECK(data.design.rows == 20'000 && data.measurements.size() == 20'000);
    CHECK(close((data.surrogate * F)(0, 0), (data.population * F)(0, 0) + data.shift, 0.3));
    CHECK(ls::sample_size(model, F, 0.1) > ls::sample_size(model, F, 0.2));
  }
  CHECK(ls::simulate(ls::Model::matrix_completion, F, {.p = 1}).observed.values.size() == 16);
}

}  // namespace

int main(int argc, char** argv) try {
  if (argc != 2) {
    std::cerr << "usage: every_name examples/ring.mtx\n";
    return 2;
  }
  matrices(argv[1]);
  for (const auto part :
       {runtime, eigenpairs, bands, endings, certificates, singular_triplets, intensities, sensing,
        completion, components, communities, rankings, synchronisations, tensors,
        blind_deconvolutions, geometry, landscape, simulations}) {
    part();
  }
  return failures == 0 ? 0 : 1;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 2;
}
