// An interpreter that is exiting ends any other thread that asks for the GIL, by an unwinding that
// nanobind's guards turn into an abort. With these, such a thread waits for the process to end.
#pragma once

#include <nanobind/nanobind.h>

#include <chrono>
#include <thread>

namespace eigenscape::binding {

class WaitIfExiting {
 public:
  ~WaitIfExiting() {
    while (was_running_ && Py_IsInitialized() == 0) {
      std::this_thread::sleep_for(std::chrono::hours(1));
    }
  }

 private:
  bool was_running_ = Py_IsInitialized() != 0;
};

/// Holds the GIL while it lives.
class WithGil {
 public:
  WithGil() = default;
  WithGil(const WithGil&) = delete;
  WithGil& operator=(const WithGil&) = delete;

 private:
  struct Held {
    PyGILState_STATE state = PyGILState_Ensure();
    ~Held() { PyGILState_Release(state); }
  };

  Held held_;
  WaitIfExiting guard_;
};

template <class Work>
auto without_gil(Work work) {
  const nanobind::gil_scoped_release released;
  const WaitIfExiting guard;
  return work();
}

}  // namespace eigenscape::binding
