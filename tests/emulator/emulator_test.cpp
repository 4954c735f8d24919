// That the emulator catches what the manual says it does.
#include <gtest/gtest.h>

#include <map>

#include "backend/cuda/launch.cuh"
#include "emulator/machine.hpp"

namespace eigenscape::detail::gpu {
namespace {

class Emulator : public testing::Test {
 protected:
  /// The fault that the queued work ends in.
  [[nodiscard]] static std::string fault() {
    cudaStreamSynchronize(nullptr);
    return emulator::take_fault();
  }

  [[nodiscard]] std::string fault_of_reading(const double* place) const {
    const Tall<double> copy = card->allocate<double>(1);
    Elementwise<double>::copy(*card, copy, {place, 1, 1});
    return fault();
  }

  [[nodiscard]] Tall<double> noise(Index rows, Index cols, std::uint64_t seed) const {
    Tall<double> X = card->allocate<double>(rows, cols);
    Elementwise<double>::fill_random(*card, X, {seed}, 0);
    return X;
  }

  [[nodiscard]] std::vector<double> all_of(const Terms<double>& terms) const {
    return card->fetch<double>(
        {terms.first.data, terms.first.rows * terms.first.cols, terms.count});
  }

  /// Each kernel that waits, with its results.
  using Job = std::function<std::vector<double>()>;
  [[nodiscard]] std::vector<Job> jobs() const {
    const Tall<double> X = noise(2600, 2, 1);
    const Tall<double> S = noise(X.rows, 2048, 2);
    const Tall<double> caps = card->send<double>(std::vector(X.cols, infinity));
    const View<double> square{S.data, 1025, 1025};
    return {
        [=, this] { return Narrow<double>::column_inner(*card, X, X); },
        [=, this] {
          const auto largest = Narrow<double>::largest_entries(*card, X, caps.data);
          return std::vector{largest[0].value, largest[1].value};
        },
        [=, this] {
          return all_of(*symmetric_product<double>(*card, square, {X.data, 1025, 2}));
        },
        [=, this] { return all_of(*gram_product<double>(*card, S, nullptr, X)); },
    };
  }

  std::shared_ptr<Gpu> card = std::make_shared<Gpu>(0, nullptr);
};

TEST_F(Emulator, CatchesEachDroppedBarrier) {
  for (const Job& job : jobs()) {
    // Each job's waits are in one file.
    std::map<int, emulator::Site> sites;
    emulator::drops_wait = [&](emulator::Site site) {
      sites.emplace(site.line, site);
      return false;
    };
    const std::vector<double> right = job();
    EXPECT_FALSE(sites.empty());
    EXPECT_TRUE(job() == right);
    for (const auto& [line, dropped] : sites) {
      emulator::drops_wait = [line = line](emulator::Site site) { return site.line == line; };
      try {
        EXPECT_FALSE(job() == right) << dropped.file << ":" << line;
      } catch (const std::runtime_error&) {
        EXPECT_NE(fault(), "");
      }
    }
  }
  emulator::drops_wait = nullptr;
}

TEST_F(Emulator, CatchesABarrierThatSomeThreadsSkip) {
  for_each_index(*card, usual_threads - 1, [](Index) { __syncthreads(); });
  EXPECT_EQ(fault(), "some threads never reach a barrier or a shuffle");
}

TEST_F(Emulator, CatchesAKernelThatStrays) {
  const Tall<double> own = card->allocate<double>(5);
  const Tall<double> foreign = std::make_shared<Gpu>(1, nullptr)->allocate<double>(5);
  const std::vector<double> on_host(5);
  EXPECT_EQ(fault_of_reading(own.data + 4), "");
  EXPECT_NE(fault_of_reading(own.data + 5), "");
  EXPECT_NE(fault_of_reading(own.data - 1), "");
  EXPECT_NE(fault_of_reading(foreign.data), "");
  EXPECT_NE(fault_of_reading(on_host.data()), "");
  const double* freed = card->allocate<double>(5).data;
  EXPECT_NE(fault_of_reading(freed), "");
}

TEST_F(Emulator, CatchesAWaitForAnotherGpusStream) {
  cudaStreamSynchronize(&emulator::gpus[1]);
  EXPECT_EQ(fault(), "a stream is not the current GPU's");
}

TEST_F(Emulator, CatchesWorkOnTheDefaultStreamBesideAnother) {
  cudaStream_t stream = nullptr;
  cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking);
  cudaMemsetAsync(nullptr, 0, 0, nullptr);
  EXPECT_EQ(fault(), "work is on the default stream beside another");
  cudaStreamDestroy(stream);
}

TEST_F(Emulator, StopsAHostThatReadsAGpuAndAMisalignedKernel) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  const Tall<double> own = noise(5, 1, 1);
  EXPECT_DEATH(static_cast<void>(*static_cast<volatile double*>(own.data)), "");
  const auto* askew = reinterpret_cast<double*>(reinterpret_cast<char*>(own.data) + 4);
  EXPECT_DEATH(static_cast<void>(fault_of_reading(askew)), "");
}

TEST_F(Emulator, CopiesOnlyWhenSomeoneWaitsAndLeavesNewMemoryUndefined) {
  const Tall<double> there = card->allocate<double>(2);
  double number = 1;
  cudaMemcpyAsync(there.data, &number, sizeof(number), cudaMemcpyDefault, nullptr);
  number = 2;
  const std::vector<double> found = card->fetch<double>(there);
  EXPECT_EQ(found[0], number);
  EXPECT_TRUE(std::isnan(found[1]));
}

}  // namespace
}  // namespace eigenscape::detail::gpu
