// The search for a completion: exact if there is one, else regularised, at a rank that is given or
// that the data choose.
#pragma once

#include "eigenscape/completion.hpp"
#include "estimate/pipeline.hpp"
#include "models/completion/rigidity.hpp"
#include "models/completion/surrogate.hpp"

namespace eigenscape::detail {

inline constexpr Index fewest_to_validate = 30;
/// From this many entries for each unknown on, cooling finds an exact fit if there is one.
inline constexpr double enough_to_cool = 1.9;
/// And from this many on, a fit needs no test of how far it overfits.
inline constexpr double enough_to_trust = 3;
/// Below this misfit, Newton's steps may make a fit exact.
inline constexpr double nearly_exact = 1e-2;
/// Blocks that are fitted, but mirrored against each other, leave less than this misfit.
inline constexpr double misaligned_misfit = 0.1;

/// One fit at one rank.
struct Candidate {
  std::unique_ptr<Als> als;
  std::unique_ptr<RidgePath> path;
  Refinement found = {};
  std::optional<LooseLines> loose = {};  ///< Once an exact fit has been tested.
  bool is_rank_too_high = false;         ///< A lower one fits exactly too.
  std::optional<Spread> spread = {};     ///< From held-out entries.
  double log_error = 0;                  ///< Their `mean_log_error`.

  [[nodiscard]] Index rank() const { return als->rank(); }
  /// There is no reason to look further.
  [[nodiscard]] bool is_settled() const {
    return found.is_final<double>() &&
           (found.ending == Ending::interrupted || !loose || loose->is_rest_unique);
  }
  /// The weakest component, over the strongest.
  [[nodiscard]] double weakest_share() const;
};

struct RankLimits {
  std::optional<Index> given;
  Index exact = 0;    ///< The highest with fewer unknowns than there are entries.
  Index highest = 0;  ///< That some row and some column has the entries for.
};

class CompletionSearch {
 public:
  /// It holds some entries out.
  CompletionSearch(Observations& seen, const CompletionOptions& model, RankLimits ranks,
                   Adaptation columns, Pipeline<double>& pipeline);

  /// The pipeline's warm start is then that of the result, and of `surrogate`.
  Candidate run();
  /// Rejects a close fit of scarce entries if its misfit lies in a few of them.
  void test_for_strain(Candidate& fit);

  [[nodiscard]] CompletionSurrogate& surrogate() { return *surrogate_; }
  [[nodiscard]] const Observations& pattern() const { return mirrored_ ? *mirrored_ : seen_; }
  [[nodiscard]] const std::vector<RankTrial>& trials() const { return trials_; }
  /// How many entries there are for each unknown of a rank.
  [[nodiscard]] double plenty(Index rank) const;
  [[nodiscard]] Index groups() const { return groups_; }
  bool is_in_blocks();

 private:
  Candidate search();
  Eigenpairs<double> warm_start(std::optional<Index> rank, bool has_offsets, bool is_final);
  Candidate begin(std::optional<Index> given, bool has_offsets, bool is_first = true,
                  int start = 0);
  Candidate fade(Index rank, bool has_offsets, int start = 0);
  Candidate climb(Index rank, bool has_offsets);
  bool settles(Candidate& fit);
  std::optional<Candidate> persevere(Index rank, bool restarts, Candidate* noisy = nullptr);
  std::optional<Candidate> persevere_near(Index rank, bool restarts, Candidate* noisy = nullptr);
  Candidate lowest_exact(Candidate fit);
  Candidate validated(Index rank);
  Candidate best_validated(Index rank);
  Candidate regularise(Index climbed);
  std::optional<Candidate> truncated(const Candidate& higher, Index rank);
  void challenge(Candidate& holder, Candidate rival);
  void untwist(Candidate& fit);
  void reject_as_scarce(Candidate& fit) const;
  void test_for_overfit(Candidate& fit) const;
  void test_blocks(Candidate& fit);
  void note(const Candidate& fit);

  Observations& seen_;
  std::optional<Observations> mirrored_;
  const CompletionOptions& model_;
  RankLimits ranks_;
  Adaptation columns_;
  Pipeline<double>& pipeline_;
  Budget& budget_;
  Index groups_;
  std::optional<Baseline> baseline_;
  std::unique_ptr<CompletionSurrogate> surrogate_;
  std::optional<bool> is_in_blocks_;
  std::optional<bool> final_has_offsets_;  ///< Once the warm start is final.
  std::vector<RankTrial> trials_;
};

}  // namespace eigenscape::detail
