#include "support/ranks.hpp"
#include "support/reference.hpp"

namespace eigenscape::test {
namespace {

TEST(CommunicatorTest, CarriesAProgramsOwnMessages) {
  on_ranks(3, [](const Communicator& comm, int rank) {
    comm.enter();
    EXPECT_EQ(comm.from_each(Index{10} * rank), (std::vector<Index>{0, 10, 20}));
    const Traffic before = comm.traffic();
    std::string word = rank == 0 ? "sent" : "none";
    if (rank == 0) {
      comm.send(2, std::as_bytes(std::span(word)));
    } else if (rank == 2) {
      comm.receive(0, std::as_writable_bytes(std::span(word)));
    }
    EXPECT_EQ(word, rank == 1 ? "none" : "sent");
    EXPECT_EQ(comm.traffic().bytes - before.bytes, rank == 0 ? 4 : 0);
    EXPECT_THROW(comm.send(rank, {}), InvalidArgument);
    EXPECT_FALSE(comm.leave({}));
  });
}

TEST(CommunicatorTest, TellsTheOthersOfOneFailure) {
  on_ranks(3, [](const Communicator& comm, int rank) {
    comm.enter();
    const Failure heard =
        comm.leave(rank == 1 ? std::optional(Failure{true, "no file"}) : std::nullopt)
            .value_or(Failure{});
    EXPECT_EQ(heard.is_bad_input, rank != 1);
    EXPECT_EQ(heard.message, rank == 1 ? "" : "rank 1: no file");
  });
}

}  // namespace
}  // namespace eigenscape::test
