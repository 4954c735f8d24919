// The thresholds of block Lanczos. They rest on a model of cost, never on a clock, so that a run
// repeats bit for bit. Costs are in the units of `Hints::cost`.
#pragma once

#include <ratio>

#include "eigenscape/scalar.hpp"

namespace eigenscape::detail::tuning {

// The block. Four vectors need about twice the products of one, but read the matrix a quarter as
// often for each. Two gain a tenth on small graphs, but take up to three times as long on meshes
// with double eigenvalues.

/// The kernels' usual width. Spares and escapes come in multiples of it.
inline constexpr Index usual_width = 4;
inline constexpr Index narrow_width = 2;
/// The start of two real vectors needs a sixth more steps to prove the answer, and that of three
/// none.
inline constexpr Index proving_width = 3;
inline constexpr Index most_pairs_when_narrow = 2;
/// On a large dense matrix, four vectors would wait for the arithmetic.
inline constexpr Index most_pairs_when_narrow_and_dense = 15;
/// From so many pairs on, a block wider than usual repays its products, and a double one does.
inline constexpr Index pairs_for_full_width = 8;
inline constexpr Index pairs_for_double_width = 48;
/// A wider block finds more missed copies at once, but beyond a quarter of k only wastes products.
inline constexpr Index usual_widest_escape = 8;
inline constexpr Index pairs_per_escape_block = 16;

// The basis.

/// a · k + b vectors.
struct Count {
  Index per_pair;
  Index extra;

  [[nodiscard]] constexpr Index operator()(Index k) const { return per_pair * k + extra; }
};

/// A larger basis saves few products, and makes each orthogonalisation dearer.
inline constexpr Count usual_basis{4, 24};
/// The pairs so far and the kernels take the rest of the 6k + 48 vectors promised, and the filter
/// and the next block take `blocks_of_workspace` out of this.
inline constexpr Count affordable_basis{5, 36};
inline constexpr Index blocks_of_workspace = 4;
/// A pass of more than this cost for each row dwarfs the basis, in time and in memory. Then
/// restarts are put off.
inline constexpr double dominant_cost_per_row = 500;
inline constexpr Count large_basis{4, 32};
inline constexpr Index least_large_basis = 128;
/// An inverse converges within a restart or two, and its factors need the memory. Its basis is cut
/// to this, once it would take so many bytes.
inline constexpr Count basis_beside_factors{2, 48};
inline constexpr double bytes_beside_factors = 7e7;
/// The basis's own eigenproblem is cubic in its size. It costs the most if a step is cheaper than
/// this many of its columns.
inline constexpr double columns_worth_a_step = 6.4;
inline constexpr Count small_basis{2, 24};
/// Steps between restarts: with fewer a run hardly moves, and a disk's wide blocks need more.
inline constexpr Index least_steps_per_restart = 3;
inline constexpr Index streamed_steps_per_restart = 10;
/// The share of the unwanted Ritz vectors that go at a restart. The others keep the gap wide.
using DroppedShare = std::ratio<3, 5>;

// One vector. It needs half the products of a block, and its tridiagonal matrix next to no time.

/// Its basis before the first restart, as far as a small share of the memory holds it.
inline constexpr Count long_basis{10, 240};
/// A trial then moves to this. Beyond it, a filtered block is as fast.
inline constexpr Count longest_basis{20, 800};
inline constexpr double copies_while_growing = 1.35;
inline constexpr double bytes_always_spared = 1e7;
inline constexpr double most_bytes_of_a_long_basis = 5e8;
inline constexpr double share_for_a_long_basis = 1.0 / 16;
/// Below this tolerance, orthogonality has no room to drift.
inline constexpr double least_tol_for_long_runs = 1e-11;
/// Blocks get such a basis too, if its eigenproblem costs fewer steps than these.
inline constexpr double steps_for_a_long_test = 3;
/// A sparse matrix that stays in the cache gains little from being read less often.
inline constexpr double dearest_pass_of_a_trial = 5e6;
inline constexpr Index most_pairs_of_a_trial = 50;
/// The cost of a convergence test, for each row of its tridiagonal matrix.
inline constexpr double cost_of_a_glance = 1500;
/// At least so many pairs beyond the wanted ones are measured.
inline constexpr Index least_spares_of_one_vector = 2;

// The proof from the start block.

/// Probes would cost about this share of the run, so the proof may take no more, and further steps
/// for its sake half as much.
inline constexpr double share_for_a_proof = 0.3;
/// Its record grows with each restart, and the time to read it with their square.
inline constexpr int most_restarts_of_a_proof = 40;

// The cost of a step.

/// A disk streams about this many times slower than memory.
inline constexpr double disk_slowdown = 10;
inline constexpr double round_trips_per_step = 4;
/// Sweeps over a vector: each locked one is read twice, and each of the block about a dozen times.
inline constexpr Index sweeps_per_locked = 2;
inline constexpr Index sweeps_per_column = 12;
/// An operator of unknown cost is taken to be dear, so its products are spent sparingly.
inline constexpr double unknown_pass_over_orthogonalising = 4;

// Convergence tests.

/// Single steps are erratic, so a rate is taken over one of this many parts of the run, or more. No
/// more than such a part passes without a test, unless tests are dear.
inline constexpr Index parts_of_a_run = 4;
/// Convergence speeds up as it goes, so a forecast may be this many times too long.
inline constexpr double forecast_error = 5;

// Skipping the pass over the whole basis.

/// A cheaper orthogonalisation, in passes over the operator, is not worth skipping.
inline constexpr double overhead_worth_skipping = 0.3;
/// Of the allowed residual, what lost orthogonality may add.
inline constexpr double share_for_drift = 0.1;
/// With less room, in a step's rounding, the drift would use it up at once.
inline constexpr double least_room_for_drift = 1000;
/// The simulation draws other rounding errors than the run makes, and can fall a little short.
inline constexpr double drift_shortfall = 2;
/// The projection stays right while the drift is below √ε (Simon 1984). It is kept this far below.
inline constexpr double semiorthogonality_margin = 10;

// Stored products, which spare the closing pass.

/// Each restart adds rounding to them, and makes the closing ones count for less.
inline constexpr int restarts_with_images = 8;
/// They carry more rounding than fresh ones, so the test must allow this many roundoffs.
inline constexpr double roundoffs_for_images = 1e4;
/// Those of a user's function serve only if a fresh product agrees within this share of the floor.
inline constexpr double share_of_floor_for_images = 0.15;
/// They make spares free, and each that has settled spares the probes some products.
inline constexpr Index spares_from_images = 12;
/// If the vectors have drifted further, in squared norm, their products cannot be mended.
inline constexpr double greatest_drift_of_images = 0.01;

// The rounded copy.

/// Making it, and the closing pass that it needs, cost as much as it saves in these steps.
inline constexpr double steps_worth_rounding = 10;
/// Before so many steps, or nearer than this to the tolerance, the forecast is not trusted.
inline constexpr Index steps_before_rounding = 2;
inline constexpr double excess_worth_rounding = 1e4;
/// The error of a product with 32-bit entries, assumed until the copy is made.
inline constexpr double usual_rounding = 1e-9;
/// Of the allowed residual, what the copy may add.
inline constexpr double share_for_rounding = 0.3;
/// A basis with no more vectors than this for each wanted one has not yet seen the top.
inline constexpr Index young_basis = 3;

/// On a coarse copy the block is as wide as k. Wider ones would wait for the arithmetic.
inline constexpr Index most_pairs_on_a_coarse_copy = 4;

// The Chebyshev filter.

/// Its cut needs a basis with this many vectors for each wanted one, so that the last has settled.
inline constexpr Index basis_for_a_cut = 2;
/// Under a filter the extent is known already, so a new cut needs only half the steps.
inline constexpr Index speedup_under_filter = 2;
/// After the restart, the budget must fill the wanted pairs and a block this many times.
inline constexpr Index refills = 2;
/// Its greatest value on the spectrum lies between these, as the tolerance allows.
inline constexpr double least_range = 100;
inline constexpr double greatest_range = 1e6;
/// At this many products for each product's worth of orthogonalising, the latter hardly counts.
inline constexpr double degree_per_overhead = 4;
/// Degrees are odd. Above the last, steps are too coarse to stop in time.
inline constexpr Index least_degree = 3;
inline constexpr double greatest_degree = 63;
/// cosh of this is about 2, which the filter reaches at the last wanted value.
inline constexpr double growth_at_last_value = 1.3;
/// Shifting to the centre of a narrower interval, as a share of that centre, cancels too many
/// digits.
inline constexpr double least_radius = 1e-3;
/// A filtered run starts afresh, and its polynomials are a little less than the best.
inline constexpr double passes_lost_by_switching = 80;
inline constexpr double filtered_passes_per_step = 1.2;
/// A new filter must have this many times the degree, or less growth at the top, and enough to do.
inline constexpr Index sharper_degree = 2;
inline constexpr double sharper_growth = 2.5;
inline constexpr double steps_worth_a_sharper_filter = 20;
/// While the residuals stall, the forecast is cut to this many times the steps so far.
inline constexpr double longest_forecast = 5;

}  // namespace eigenscape::detail::tuning
