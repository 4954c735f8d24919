#include "comm/team.hpp"

#include "backend/space.hpp"
#include "comm/halo.hpp"
#include "support/ranks.hpp"
#include "support/reference.hpp"

namespace eigenscape::test {
namespace {

TEST(Team, SumsAreRightForAnyNumberOfProcesses) {
  for (const int size : {2, 3, 5, 8, 13}) {
    on_ranks(size, [&](const Communicator& comm, int rank) {
      for (const Index count : {1, 5001}) {
        std::vector<double> values(count);
        std::vector<double> expected(count);
        for (Index i = 0; i < count; ++i) {
          values[i] = static_cast<double>((i + 1) << rank);
          expected[i] = static_cast<double>((i + 1) * ((1 << size) - 1));
        }
        comm.team()->sum(values);
        EXPECT_EQ(values, expected);
      }
    });
  }
}

TEST(Team, AHubKeepsTheSmallTermsOfManyProcesses) {
  constexpr int size = 41;
  on_ranks(size, [](const Communicator& comm, int rank) {
    detail::Halo halo(comm.team(), detail::borders_of(*comm.team(), 1));
    const int hub = halo.narrow_to<std::int32_t>(std::array{0})[0];
    std::vector<double> terms(halo.rows());
    terms[hub] = rank == 0 ? 1 : epsilon<double> / 4;
    halo.add_back(terms.data(), 1);
    EXPECT_EQ(terms[0], rank == 0 ? 1 + 10 * epsilon<double> : 0);
  });
}

TEST(Team, AFailureAtAnyStepEndsAllAndLeavesThemInStep) {
  on_ranks(5, [](const Communicator& comm, int rank) {
    detail::Team& team = *comm.team();
    for (int trial = 0; trial < 20; ++trial) {
      const int culprit = trial % 5;
      const auto work = [&] {
        std::vector<double> values(6000);
        for (int step = 0; step < 4; ++step) {
          if (step > 0) {
            detail::jointly(comm.team(), [&] {
              team.sum(std::span(values).first(step == 2 ? 6000 : 3));
              return true;
            });
          }
          if (rank == culprit && step == trial / 5) {
            detail::refuse("it broke");
          }
        }
        return true;
      };
      EXPECT_EQ(refusal([&] { detail::jointly(comm.team(), work); }),
                rank == culprit ? "it broke" : detail::text("rank ", culprit, ": it broke"));
      EXPECT_EQ(team.from_each(std::vector{rank}), (std::vector{0, 1, 2, 3, 4}));
    }
  });
}

}  // namespace
}  // namespace eigenscape::test
