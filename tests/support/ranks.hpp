// Threads that stand in for the processes of MPI.
#pragma once

#include <gtest/gtest.h>

#include <condition_variable>
#include <deque>
#include <thread>

#include "comm/team.hpp"

namespace eigenscape::test {

/// As strict as MPI may be: a message stays in the sender's memory until it is received.
class ThreadTransport final : public Transport {
 public:
  struct Network {
    int size;
    std::vector<std::deque<std::span<const std::byte>>> queues;  ///< By sender, then receiver.
    std::mutex mutex = {};
    std::condition_variable changed = {};
  };

  ThreadTransport(Network& network, int rank) : network_(network), rank_(rank) {}

  [[nodiscard]] int rank() const override { return rank_; }
  [[nodiscard]] int size() const override { return network_.size; }

  void send(int peer, std::span<const std::byte> bytes) override {
    const std::lock_guard lock(network_.mutex);
    queue(rank_, peer).push_back(bytes);
    network_.changed.notify_all();
  }

  void flush() override {
    std::unique_lock lock(network_.mutex);
    for (int peer = 0; peer < size(); ++peer) {
      network_.changed.wait(lock, [&] { return queue(rank_, peer).empty(); });
    }
  }

  std::size_t receive(int peer, std::span<std::byte> room) override {
    std::unique_lock lock(network_.mutex);
    network_.changed.wait(lock, [&] { return !queue(peer, rank_).empty(); });
    const std::span<const std::byte> message = queue(peer, rank_).front();
    EXPECT_LE(message.size(), room.size());
    std::copy_n(message.begin(), std::min(message.size(), room.size()), room.begin());
    queue(peer, rank_).pop_front();
    network_.changed.notify_all();
    return message.size();
  }

  std::optional<std::size_t> peek(int peer) override {
    const std::lock_guard lock(network_.mutex);
    const auto& waiting = queue(peer, rank_);
    return waiting.empty() ? std::nullopt : std::optional(waiting.front().size());
  }

  void abort() override { std::abort(); }

 private:
  std::deque<std::span<const std::byte>>& queue(int from, int to) {
    return network_.queues[from * size() + to];
  }

  Network& network_;
  int rank_;
};

inline void on_ranks(int size, const std::function<void(const Communicator&, int rank)>& work) {
  ThreadTransport::Network network{size, {}};
  network.queues.resize(static_cast<std::size_t>(size) * size);
  std::vector<std::jthread> threads(size);
  for (int rank = 0; rank < size; ++rank) {
    threads[rank] = std::jthread(
        [&, rank] { work(Communicator(std::make_unique<ThreadTransport>(network, rank)), rank); });
  }
}

}  // namespace eigenscape::test
