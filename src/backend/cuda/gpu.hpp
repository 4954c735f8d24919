// One GPU and one stream: memory, transfers and errors.
#pragma once

#include <cuda.h>
#include <cuda_runtime_api.h>

#include <list>
#include <mutex>

#include "backend/backend.hpp"

namespace eigenscape::detail::gpu {

/// @throws InvalidArgument for what the user can mend, and else std::runtime_error.
void check(cudaError_t status);

constexpr Index pieces_of(Index total, Index each) { return (total + each - 1) / each; }

struct Card {
  Index processors = 0;
  Index cache_bytes = 0;
  std::size_t memory_bytes = 0;
  bool has_fast_doubles = false;
  CUcontext context = nullptr;
  cudaMemPool_t pool = nullptr;
};

class Gpu : public std::enable_shared_from_this<Gpu> {
 public:
  /// Makes the GPU this thread's current one while it lives. Every call to CUDA needs one, or else
  /// makes a context on GPU 0.
  class Scope {
   public:
    explicit Scope(const Gpu& gpu) : Scope(gpu.card()) {}
    explicit Scope(const Card& card);
    Scope(const Scope&) = delete;
    Scope& operator=(const Scope&) = delete;
    ~Scope();
  };

  Gpu(int number, cudaStream_t stream);
  Gpu(const Gpu&) = delete;
  Gpu& operator=(const Gpu&) = delete;
  ~Gpu();

  [[nodiscard]] int number() const { return number_; }
  [[nodiscard]] cudaStream_t stream() const { return stream_; }
  [[nodiscard]] const Card& card() const { return card_; }

  /// Whether the memory is this GPU's, and not the host's.
  /// @throws InvalidArgument if it is another GPU's, or lacks the alignment.
  [[nodiscard]] bool holds(const void* pointer, std::size_t alignment) const;
  void wait() const;

  /// A contiguous block. It is freed in the stream's order, so queued work may still use it.
  template <class T>
  [[nodiscard]] Tall<T> allocate(Index rows, Index cols = 1,
                                 Order order = Order::column_major) const {
    auto memory = allocate_bytes(static_cast<double>(rows) * static_cast<double>(cols) * sizeof(T));
    const bool by_rows = order == Order::row_major;
    return {{static_cast<T*>(memory.get()), rows, cols, by_rows ? cols : 1, by_rows ? 1 : rows},
            memory};
  }

  /// Between any two memories, and done on return. The columns of both blocks must be contiguous
  /// and distinct.
  template <class T>
  void transfer(View<T> to, ConstBlock<T> from) const {
    constexpr Index size = sizeof(T);
    queue_lines(to.data, to.col_stride * size, from.data, from.col_stride * size, to.rows * size,
                to.cols);
    wait();
  }

  /// A copy of a few of the host's numbers, which may change at once. It does not wait.
  template <class T>
  [[nodiscard]] Tall<T> send(std::span<const T> numbers) const {
    Tall<T> copy = allocate<T>(std::ssize(numbers));
    send_bytes(copy.data, std::as_bytes(numbers));
    return copy;
  }

  /// The entries of a block, column by column.
  template <class T>
  [[nodiscard]] std::vector<T> fetch(ConstBlock<T> X) const {
    std::vector<T> entries(X.rows * X.cols);
    transfer<T>({entries.data(), X.rows, X.cols}, X);
    return entries;
  }

  /// A user's array, as it is if it is here and else copied.
  template <class T>
  [[nodiscard]] Tall<const T> resident(std::span<const T> array) const {
    if (array.empty() || holds(array.data(), sizeof(T))) {
      return {as_column(array), nullptr};
    }
    const Tall<T> copy = allocate<T>(std::ssize(array));
    transfer<T>(copy, as_column(array));
    return {copy, copy.memory};
  }

 private:
  [[nodiscard]] std::shared_ptr<void> allocate_bytes(double bytes) const;
  void send_bytes(void* to, std::span<const std::byte> bytes) const;
  void queue_lines(void* to, Index to_pitch, const void* from, Index from_pitch, Index bytes,
                   Index lines) const;

  int number_;
  cudaStream_t stream_;
  const Card& card_;
  /// CUDA may read the host's memory as late as the stream reaches the copy.
  mutable std::list<std::vector<std::byte>> in_flight_;
  mutable std::mutex mutex_;
};

}  // namespace eigenscape::detail::gpu
