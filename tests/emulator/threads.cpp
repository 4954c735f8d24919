#include "emulator/threads.hpp"

#include <algorithm>
#include <cstring>
#include <map>
#include <numeric>
#include <utility>

#include "emulator/accesses.hpp"
#include "emulator/fibers.hpp"

namespace emulator {
namespace {

constexpr unsigned warp_size = std::tuple_size_v<Offers>;
constexpr unsigned largest_block = 1024;
constexpr unsigned largest_cluster = most_fibers / largest_block;
/// A kernel must ask for more.
constexpr std::size_t usual_shared_bytes = 48 << 10;

struct Copy {
  void* to;
  const void* from;
  std::size_t bytes;
  unsigned batch;
};

struct Thread {
  unsigned exchanges = 0;
  unsigned batches = 0;
  std::vector<Copy> copies;
};

/// The threads that wait at it.
using Barrier = std::vector<unsigned>;

struct Warp {
  Barrier barrier;
  /// A lane may make its next offer before the others have read the last.
  std::array<Offers, 2> offers;
};

struct Block {
  Barrier barrier;
  std::vector<char> shared;
  unsigned running = 0;
};

/// The cluster that runs. Its threads are numbered through all its blocks.
struct Cluster {
  const Kernel* kernel = nullptr;
  unsigned first_block = 0;
  unsigned size = 1;
  unsigned now = 0;
  unsigned unfinished = 0;
  const char* fault = nullptr;
  std::vector<unsigned> ready;
  Barrier barrier;
  std::array<Block, largest_cluster> blocks;
  std::array<Warp, most_fibers / warp_size> warps;
  std::array<Thread, most_fibers> threads;

  Block& block() { return blocks[blockIdx.x - first_block]; }
  Warp& warp() { return warps[now / warp_size]; }
  Thread& thread() { return threads[now]; }

  unsigned take_next() {
    now = ready.back();
    ready.pop_back();
    const unsigned rank = size == 1 ? 0 : now / blockDim.x;
    blockIdx.x = first_block + rank;
    threadIdx.x = now - rank * blockDim.x;
    return now;
  }
} cluster;

std::map<const void*, std::size_t> granted_shared_bytes;

void let_another_run() {
  if (cluster.ready.empty()) {
    fail_kernel("some threads never reach a barrier or a shuffle");
  }
  const unsigned from = cluster.now;
  switch_fibers(from, cluster.take_next());
}

void meet(Barrier& barrier, unsigned members) {
  if (barrier.size() + 1 < members) {
    barrier.push_back(cluster.now);
    let_another_run();
  } else {
    cluster.ready.insert(cluster.ready.end(), barrier.begin(), barrier.end());
    barrier.clear();
  }
}

void run_thread() {
  cluster.thread().batches = cluster.thread().exchanges = 0;
  cluster.thread().copies.clear();
  ++cluster.block().running;
  cluster.kernel->run(*cluster.kernel);
  --cluster.block().running;
  if (--cluster.unfinished == 0) {
    leave_fibers();
  }
  let_another_run();
}

void run_grid(const EmulatedGpu& gpu, const Kernel& kernel, const cudaLaunchConfig_t& config,
              unsigned cluster_size) {
  blockDim = config.blockDim;
  cluster.kernel = &kernel;
  cluster.size = cluster_size;
  const unsigned threads = cluster_size * blockDim.x;
  std::vector<Range> ranges{{&kernel, sizeof(kernel)},
                            {kernel.arguments.get(), kernel.argument_bytes}};
  // A fault may have left threads waiting.
  cluster.barrier.clear();
  for (unsigned warp = 0; warp < threads / warp_size; ++warp) {
    cluster.warps[warp].barrier.clear();
  }
  for (Block& block : cluster.blocks) {
    block.barrier.clear();
    block.running = 0;
    block.shared.resize(config.dynamicSmemBytes);
    ranges.emplace_back(block.shared.data(), block.shared.size());
  }
  allow_accesses(gpu, std::move(ranges));
  for (unsigned first = 0; first < config.gridDim.x; first += cluster_size) {
    for (unsigned rank = 0; rank < cluster_size && config.dynamicSmemBytes > 0; ++rank) {
      spoil(cluster.blocks[rank].shared.data(), config.dynamicSmemBytes);
    }
    cluster.first_block = first;
    cluster.unfinished = threads;
    cluster.ready.resize(threads);
    std::iota(cluster.ready.begin(), cluster.ready.end(), 0);
    // Some races show in only one order.
    if (first / cluster_size % 2 == 0) {
      std::ranges::reverse(cluster.ready);
    }
    enter_fibers(threads, cluster.take_next(), run_thread);
    const char* fault = std::exchange(cluster.fault, nullptr);
    require(fault == nullptr, fault);
  }
}

unsigned cluster_size_of(const cudaLaunchConfig_t& config) {
  const unsigned size = config.numAttrs == 0 ? 1 : config.attrs->val.clusterDim.x;
  require(config.numAttrs == 0 || current().capability >= 90, "this GPU has no clusters");
  require(size >= 1 && size <= largest_cluster && config.gridDim.x % size == 0,
          "a cluster has a bad size");
  return size;
}

}  // namespace

cudaError_t launch(const cudaLaunchConfig_t& config, Kernel kernel) {
  return call([&] {
    const unsigned threads = config.blockDim.x;
    require(config.gridDim.x >= 1 && config.gridDim.x < 1U << 31U, "a grid has a bad size");
    require(threads >= 1 && threads <= largest_block, "a block has a bad size");
    require(config.dynamicSmemBytes <=
                std::max(usual_shared_bytes, granted_shared_bytes[kernel.function]),
            "a kernel takes more shared memory than it asked for");
    enqueue(config.stream, [config, kernel, size = cluster_size_of(config)](
                               const EmulatedGpu& gpu) { run_grid(gpu, kernel, config, size); });
  });
}

cudaError_t count_clusters(int& count, const cudaLaunchConfig_t& config) {
  return call([&] { count = std::max(1, processors / static_cast<int>(cluster_size_of(config))); });
}

void fail_kernel(const char* fault) {
  cluster.fault = fault;
  leave_fibers();
}

void wait_for(Group group, Site site) {
  if (drops_wait && drops_wait(site)) {
    return;
  }
  switch (group) {
    case Group::warp:
      return meet(cluster.warp().barrier, warp_size);
    case Group::block:
      return meet(cluster.block().barrier, blockDim.x);
    case Group::cluster:
      return meet(cluster.barrier, cluster.size * blockDim.x);
  }
}

const Offers& exchange(Offers::value_type offer) {
  Offers& offers = cluster.warp().offers[cluster.thread().exchanges++ % 2];
  offers[cluster.now % warp_size] = offer;
  meet(cluster.warp().barrier, warp_size);
  return offers;
}

/// By "Matrix Fragments for mma.m8n8k4 with .f64" in the PTX manual, lane 4g + t has A(g, t),
/// B(t, g), C(g, 2t) and C(g, 2t + 1).
void multiply_add(double (&c)[2], double a, double b) {
  const Offers& of_lanes = exchange({a, b});
  const unsigned lane = cluster.now % warp_size;
  for (unsigned half = 0; half < 2; ++half) {
    const unsigned column = lane % 4 * 2 + half;
    for (unsigned term = 0; term < 4; ++term) {
      c[half] += of_lanes[lane / 4 * 4 + term][0] * of_lanes[column * 4 + term][1];
    }
  }
}

void* shared_memory() { return cluster.block().shared.data(); }

void* in_block(void* place, unsigned rank) {
  if (rank >= cluster.size || cluster.blocks[rank].running == 0) {
    fail_kernel("a kernel reaches into a block that has not begun, or has ended");
  }
  return cluster.blocks[rank].shared.data() +
         (static_cast<char*>(place) - cluster.block().shared.data());
}

void copy_later(void* to, const void* from, std::size_t bytes) {
  const auto addresses =
      reinterpret_cast<std::uintptr_t>(to) | reinterpret_cast<std::uintptr_t>(from);
  if ((bytes != 4 && bytes != 8 && bytes != 16) || addresses % bytes != 0) {
    fail_kernel("an asynchronous copy has a bad size or alignment");
  }
  check_access(to, bytes);
  check_access(from, bytes);
  spoil(to, bytes);
  cluster.thread().copies.push_back({to, from, bytes, cluster.thread().batches});
}

void commit_copies() { ++cluster.thread().batches; }

void finish_copies(unsigned batches_left, Site site) {
  if (drops_wait && drops_wait(site)) {
    return;
  }
  std::vector<Copy>& copies = cluster.thread().copies;
  auto copy = copies.begin();
  for (; copy != copies.end() && copy->batch + batches_left < cluster.thread().batches; ++copy) {
    std::memcpy(copy->to, copy->from, copy->bytes);
  }
  copies.erase(copies.begin(), copy);
}

}  // namespace emulator

cudaError_t cudaFuncGetAttributes(cudaFuncAttributes* attributes, const void* /*kernel*/) {
  return emulator::call([&] { attributes->ptxVersion = emulator::current().capability; });
}

cudaError_t cudaFuncSetAttribute(const void* kernel, cudaFuncAttribute /*which*/, int value) {
  return emulator::call([&] {
    emulator::require(std::cmp_less_equal(value, emulator::current().shared_bytes),
                      "a kernel asks for more shared memory than there is");
    emulator::granted_shared_bytes[kernel] = value;
  });
}
