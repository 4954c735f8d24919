#pragma once

#include <mutex>
#include <utility>

#include "core/host_memory.hpp"
#include "eigenscape/scalar.hpp"

namespace eigenscape::detail {

/// Keeps one buffer between products, because fresh pages cost as much as a sparse product.
/// A second thread that asks while it is lent gets a buffer of its own.
class Scratch {
  struct Buffer {
    std::shared_ptr<void> memory;
    std::size_t bytes = 0;
  };

 public:
  template <class T>
  class Loan {
   public:
    Loan(const Scratch& owner, Index count) : owner_(owner), buffer_(owner.exchange({})) {
      const std::size_t bytes = static_cast<std::size_t>(count) * sizeof(T);
      if (buffer_.bytes < bytes) {
        buffer_ = {};
        buffer_ = {allocate_host(bytes), bytes};
      }
    }
    Loan(const Loan&) = delete;
    Loan& operator=(const Loan&) = delete;
    ~Loan() { owner_.exchange(std::move(buffer_)); }

    [[nodiscard]] T* data() const { return static_cast<T*>(buffer_.memory.get()); }

   private:
    const Scratch& owner_;
    Buffer buffer_;
  };

  template <class T>
  [[nodiscard]] Loan<T> borrow(Index count) const {
    return {*this, count};
  }

 private:
  Buffer exchange(Buffer buffer) const {
    const std::lock_guard lock(mutex_);
    return std::exchange(kept_, std::move(buffer));
  }

  mutable std::mutex mutex_;
  mutable Buffer kept_;
};

}  // namespace eigenscape::detail
