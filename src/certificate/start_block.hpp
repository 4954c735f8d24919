// The proof from the solver's own start block, as certificate.md has it.
#pragma once

#include <optional>

#include "solvers/lanczos/witness.hpp"

namespace eigenscape::detail {

/// No more than `count` eigenvalues rank as high as `level`.
struct Ceiling {
  Index count = 0;
  double level = 0;
  double next = 0;  ///< The one after those ranks at least this high.
};

/// The chance that a Gaussian vector of this many real entries is no longer than the result is at
/// most `probability`.
double unlikely_length(Index entries, double probability);

template <class W>
class StartBlock final : public Witness<W> {
 public:
  struct Question {
    Index k;
    Index most_pairs;  ///< A ceiling may lie below so many, if that spares it a narrow gap.
    bool both_ends;
    double failure_probability;
  };

  StartBlock(Question question, std::uint64_t seed) : question_(question), seed_(seed) {}

  [[nodiscard]] RandomColumns draw() override {
    return {seed_, Stream::start_block, Distribution::gaussian};
  }
  void note_start(Matrix<W> R) override { start_ = std::move(R); }
  void note_copy(Index first_column, double error) override {
    exact_columns_ = first_column;
    copy_error_ = error;
  }
  void note_restart(Cycle<W> cycle, Index kept) override;
  double shortfall(const Cycle<W>& now, double affordable) override;
  [[nodiscard]] Index pairs_needed() const override { return ceiling_ ? ceiling_->count : 0; }

  [[nodiscard]] bool has_begun() const { return start_.cols() > 0; }
  [[nodiscard]] const std::optional<Ceiling>& ceiling() const { return ceiling_; }

 private:
  class Attempt;

  struct Restart {
    Cycle<W> cycle;
    Matrix<W> adjoint;  ///< Of the rows of Y that Ω can reach.
    Matrix<W> early;    ///< As `early_parts` gives them.
    Index kept;
  };

  [[nodiscard]] Matrix<W> adjoint_of_reached(const Cycle<W>& cycle) const;
  /// A run that turns to a copy is taken to be on that copy, with errors in its first columns
  /// alone. These are the Ritz vectors' coordinates in those columns.
  [[nodiscard]] Matrix<W> early_parts(const Cycle<W>& cycle) const;

  Question question_;
  std::uint64_t seed_;
  Matrix<W> start_;
  Index exact_columns_ = 0;
  double copy_error_ = 0;
  std::vector<Restart> restarts_;
  std::optional<Ceiling> ceiling_;
};

}  // namespace eigenscape::detail
