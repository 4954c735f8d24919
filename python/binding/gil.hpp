// An interpreter that is exiting ends any other thread that asks for the GIL, by an unwinding that
// nanobind's guards turn into an abort. With these, such a thread waits for the process to end.
#pragma once

#include <nanobind/nanobind.h>

#include <chrono>
#include <thread>

namespace eigenscape::binding {

[[noreturn]] inline void wait_for_exit() {
  for (;;) {
    std::this_thread::sleep_for(std::chrono::hours(1));
  }
}

class WaitIfExiting {
 public:
  ~WaitIfExiting() {
    if (was_running_ && Py_IsInitialized() == 0) {
      wait_for_exit();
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

/// Releases the GIL while it lives.
class WithoutGil {
 public:
  WithoutGil() = default;
  WithoutGil(const WithoutGil&) = delete;
  WithoutGil& operator=(const WithoutGil&) = delete;

 private:
  struct Released {
    PyThreadState* state = PyEval_SaveThread();
    ~Released() {
      try {
        PyEval_RestoreThread(state);
      } catch (...) {  // The exit began while this thread was waiting for the GIL.
        wait_for_exit();
      }
    }
  };

  Released released_;
  WaitIfExiting guard_;
};

template <class Work>
auto without_gil(Work work) {
  const WithoutGil released;
  return work();
}

}  // namespace eigenscape::binding
