// The proof is tried at every step of runs on planted spectra. A Gaussian start knows no basis, so
// diagonal matrices stand for all.
#include "certificate/start_block.hpp"

#include <numeric>

#include "backend/cpu/cpu_backend.hpp"
#include "solvers/lanczos/krylov.hpp"
#include "support/draws.hpp"
#include "support/reference.hpp"

namespace eigenscape::test {
namespace {

constexpr Index planted_size = 120;
constexpr std::array risks{0.5, 0.01};

struct Planting {
  const char* name;
  std::vector<double> top;  ///< Beside a bulk from −1 to 1.
  Index k = 1;
  Index width = 3;
  Index capacity = 42;
  bool both_ends = false;
  double copy_error = 0;  ///< From the third step on, the run takes a copy that is this far off.
  std::optional<double> last_weight = {};  ///< Forced on the last planted value.
};

/// For each risk, the runs with a proof at some step, and those with a false one.
struct Tally {
  std::array<int, risks.size()> proved{};
  std::array<int, risks.size()> wrong{};
};

template <class W>
SparseMatrix<W> diagonal_matrix(const std::vector<double>& values) {
  SparseMatrix<W> S{std::ssize(values), std::ssize(values), {0}};
  for (const double value : values) {
    S.indices.push_back(S.offsets.back());
    S.offsets.push_back(S.offsets.back() + 1);
    S.values.push_back(value);
  }
  return S;
}

template <class W>
Matrix<W> start_for(const Planting& planting, detail::RandomColumns draw) {
  Matrix<W> start(planted_size, planting.width);
  detail::cpu_backend<W>()->fill_random(start.view(), draw, 0);
  const Index last = std::ssize(planting.top) - 1;
  const double length = detail::column_norm(adjoint(start), last);
  for (Index j = 0; j < planting.width; ++j) {
    start(last, j) *= planting.last_weight.value_or(length) / length;
  }
  return start;
}

template <class W>
void try_at_every_step(const Planting& planting, std::uint64_t seed, Tally& tally) {
  constexpr int steps = 16;
  const auto rank = [&](double value) { return planting.both_ends ? std::abs(value) : value; };
  std::vector<detail::StartBlock<W>> proofs;
  proofs.reserve(risks.size());
  for (const double risk : risks) {
    proofs.push_back({{planting.k, planting.k + 2, planting.both_ends, risk}, seed});
  }
  std::vector<double> values = planting.top;
  while (std::ssize(values) < planted_size) {
    values.push_back(std::cos(static_cast<double>(values.size())));
  }
  std::vector<double> copied = values;
  for (double& value : copied) {
    value += planting.copy_error * std::sin(1e3 * value);
  }
  const std::array entries{diagonal_matrix<W>(values), diagonal_matrix<W>(copied)};
  const std::array operators{as_operator(entries[0]), as_operator(entries[1])};
  const detail::Space<W>& space = operators[0].map()->domain();
  const auto workspace = space.allocate(planting.capacity + planting.width);
  detail::RandomColumns random;
  detail::Krylov<W> krylov(space, workspace, 0, planting.width, planting.capacity, random);
  const Matrix<W> start = start_for<W>(planting, proofs[0].draw());
  krylov.start(start);
  const Matrix<W> R = times(adjoint(wide(workspace.columns(0, planting.width))), start);
  std::ranges::for_each(proofs, [&](auto& proof) { proof.note_start(R); });

  Tally found;
  for (int step = 0; step < steps; ++step) {
    if (step == 2 && planting.copy_error > 0) {
      std::ranges::for_each(
          proofs, [&](auto& proof) { proof.note_copy(krylov.size(), planting.copy_error); });
    }
    krylov.expand(*operators[step < 2 ? 0 : 1].map());
    const auto ritz = krylov.ritz_system();
    std::vector<Index> order(krylov.size());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::sort(order, std::greater{}, [&](Index i) { return rank(ritz.values[i]); });
    detail::Cycle<W> cycle{
        {}, detail::select_columns(ritz.vectors, order), {}, 1e-13 + krylov.omitted()};
    cycle.couplings = krylov.couplings(cycle.vectors);
    std::ranges::for_each(order, [&](Index i) { cycle.values.push_back(ritz.values[i]); });
    for (std::size_t r = 0; r < risks.size(); ++r) {
      if (proofs[r].shortfall(cycle, detail::infinity) <= 1) {
        const detail::Ceiling ceiling = proofs[r].ceiling().value_or(detail::Ceiling{});
        found.proved[r] = 1;
        found.wrong[r] |= std::ranges::count_if(values, [&](double value) {
                            return rank(value) >= ceiling.level;
                          }) > ceiling.count;
      }
    }
    if (krylov.is_full()) {
      order.resize(planting.capacity / 2);
      std::ranges::for_each(proofs,
                            [&](auto& proof) { proof.note_restart(cycle, std::ssize(order)); });
      krylov.shrink(ritz, order);
    }
  }
  for (std::size_t r = 0; r < risks.size(); ++r) {
    tally.proved[r] += found.proved[r];
    tally.wrong[r] += found.wrong[r];
  }
}

/// Real and complex runs take turns.
Tally tally_of(const Planting& planting, int draws) {
  Tally tally;
  for (int draw = 0; draw < draws; ++draw) {
    (draw % 2 == 0 ? try_at_every_step<double>
                   : try_at_every_step<std::complex<double>>)(planting,
                                                              static_cast<std::uint64_t>(draw),
                                                              tally);
  }
  testing::Test::RecordProperty(planting.name,
                                testing::PrintToString(std::pair(tally.proved, tally.wrong)));
  return tally;
}

TEST(StartBlock, ProvesMostRunsAndErrsLessOftenThanItsRisk) {
  const int draws = draws_or(10);
  // The last of each lies just above the ceiling that a run would choose if it missed that value.
  for (const Planting& planting : std::vector<Planting>{
           {.name = "simple values", .top = {3, 2.01}, .capacity = 21},
           {.name = "two vectors", .top = {3, 2.01}, .width = 2},
           {.name = "a double value", .top = {4, 3, 3, 2.01}, .k = 3, .width = 4, .capacity = 24},
           {.name = "a tie", .top = {3, 3, 2.01}, .capacity = 21},
           {.name = "many restarts", .top = {3, 2.01}, .capacity = 12},
           {.name = "both ends", .top = {3, -2.01}, .capacity = 18, .both_ends = true},
           {.name = "a copy", .top = {3, 2.01}, .capacity = 18, .copy_error = 1e-7}}) {
    SCOPED_TRACE(planting.name);
    const Tally tally = tally_of(planting, draws);
    for (std::size_t r = 0; r < risks.size(); ++r) {
      EXPECT_GT(tally.proved[r], 0.7 * draws);
      EXPECT_LT(tally.wrong[r], risks[r] * draws);
    }
  }
}

TEST(StartBlock, NeverProvesAValueWithMoreCopiesThanItsWidth) {
  for (const double spread : {0.0, 1e-15}) {
    const Tally tally = tally_of(
        {.name = "four copies", .top = {3, 3, 3, 3 - spread}, .k = 3, .capacity = 18}, draws_or(4));
    EXPECT_EQ(tally.proved[0], 0);
  }
}

// Two Gaussians are shorter than 0.05 once in 800 draws, and than 0.001 once in two million.
TEST(StartBlock, IsFooledByATinyWeightAlone) {
  const auto fooled = [](double weight) {
    const Planting planting{
        .name = "hidden", .top = {1.6, 1.31}, .width = 2, .capacity = 20, .last_weight = weight};
    return tally_of(planting, draws_or(6)).wrong[0];
  };
  EXPECT_GT(fooled(0.001), 0);
  EXPECT_EQ(fooled(0.05), 0);
}

TEST(StartBlock, ShortVectorsAreAsRareAsItSays) {
  // In two dimensions the chance is 1 − exp(−x²/2), and in one erf(x/√2).
  const double in_plane = detail::unlikely_length(2, 0.01);
  EXPECT_NEAR(-std::expm1(-in_plane * in_plane / 2), 0.00995, 4e-5);
  EXPECT_NEAR(std::erf(detail::unlikely_length(1, 0.01) / std::sqrt(2)), 0.009999, 1e-6);
}

}  // namespace
}  // namespace eigenscape::test
