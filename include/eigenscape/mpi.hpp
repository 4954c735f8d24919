// Optional: run the solvers over MPI. It is only a header, so one library serves every MPI.
#pragma once

#include <mpi.h>

#include <vector>

#include "eigenscape/communicator.hpp"

namespace eigenscape {

namespace detail {

class MpiTransport final : public Transport {
 public:
  explicit MpiTransport(MPI_Comm comm) {
    MPI_Comm_dup(comm, &comm_);
    MPI_Comm_set_errhandler(comm_, MPI_ERRORS_ARE_FATAL);
    MPI_Comm_rank(comm_, &rank_);
    MPI_Comm_size(comm_, &size_);
  }
  MpiTransport(const MpiTransport&) = delete;
  MpiTransport& operator=(const MpiTransport&) = delete;

  ~MpiTransport() override {
    int has_ended = 0;
    MPI_Finalized(&has_ended);
    if (has_ended == 0) {
      MPI_Comm_free(&comm_);
    }
  }

  [[nodiscard]] int rank() const override { return rank_; }
  [[nodiscard]] int size() const override { return size_; }

  void send(int peer, std::span<const std::byte> bytes) override {
    MPI_Isend(bytes.data(), static_cast<int>(bytes.size()), MPI_BYTE, peer, 0, comm_,
              &pending_.emplace_back());
  }

  void flush() override {
    for (MPI_Request& request : pending_) {
      MPI_Wait(&request, MPI_STATUS_IGNORE);
    }
    pending_.clear();
  }

  std::size_t receive(int peer, std::span<std::byte> room) override {
    MPI_Status status;
    MPI_Recv(room.data(), static_cast<int>(room.size()), MPI_BYTE, peer, 0, comm_, &status);
    return length(status);
  }

  std::optional<std::size_t> peek(int peer) override {
    MPI_Status status;
    int has_arrived = 0;
    MPI_Iprobe(peer, 0, comm_, &has_arrived, &status);
    return has_arrived != 0 ? std::optional(length(status)) : std::nullopt;
  }

  void abort() override { MPI_Abort(comm_, 1); }

 private:
  static std::size_t length(const MPI_Status& status) {
    int count = 0;
    MPI_Get_count(&status, MPI_BYTE, &count);
    return static_cast<std::size_t>(count);
  }

  MPI_Comm comm_ = MPI_COMM_NULL;
  int rank_ = 0;
  int size_ = 1;
  std::vector<MPI_Request> pending_;
};

}  // namespace detail

/// Every rank of `comm` must call this. The solvers' messages use a duplicate of it, so they never
/// meet the program's own. MPI needs the thread level `MPI_THREAD_FUNNELED`.
[[nodiscard]] inline Communicator mpi(MPI_Comm comm) {
  return Communicator(std::make_unique<detail::MpiTransport>(comm));
}

}  // namespace eigenscape
