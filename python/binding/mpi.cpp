// The solvers' messages, through mpi4py. Nothing here links to MPI.
#include "eigenscape/communicator.hpp"
#include "module.hpp"

namespace eigenscape::binding {
namespace {

/// It runs no Python code of its own, in which Ctrl-C could cut an exchange in two.
class Mpi4pyTransport final : public Transport {
 public:
  Mpi4pyTransport(nb::object comm, nb::object status)
      : comm_(std::move(comm)),
        status_(std::move(status)),
        rank_(nb::cast<int>(comm_.attr("rank"))),
        size_(nb::cast<int>(comm_.attr("size"))) {}
  Mpi4pyTransport(const Mpi4pyTransport&) = delete;
  Mpi4pyTransport& operator=(const Mpi4pyTransport&) = delete;

  ~Mpi4pyTransport() override {
    const WithGil acquired;
    pending_.clear();
    status_.reset();
    comm_.reset();
  }

  [[nodiscard]] int rank() const override { return rank_; }
  [[nodiscard]] int size() const override { return size_; }

  void send(int peer, std::span<const std::byte> bytes) override {
    const WithGil acquired;
    pending_.push_back(comm_.attr("Isend")(memory_of(bytes, PyBUF_READ), peer));
  }

  void flush() override {
    const WithGil acquired;
    for (const nb::object& request : std::exchange(pending_, {})) {
      request.attr("Wait")();
    }
  }

  std::size_t receive(int peer, std::span<std::byte> room) override {
    const WithGil acquired;
    comm_.attr("Recv")(memory_of(room, PyBUF_WRITE), peer, 0, status_);
    return length();
  }

  std::optional<std::size_t> peek(int peer) override {
    const WithGil acquired;
    const bool has_arrived = nb::cast<bool>(comm_.attr("Iprobe")(peer, 0, status_));
    return has_arrived ? std::optional(length()) : std::nullopt;
  }

  void abort() override {
    const WithGil acquired;
    comm_.attr("Abort")(1);
  }

 private:
  static nb::object memory_of(std::span<const std::byte> bytes, int access) {
    static char nothing = 0;
    char* data =
        bytes.empty() ? &nothing : reinterpret_cast<char*>(const_cast<std::byte*>(bytes.data()));
    return nb::steal(PyMemoryView_FromMemory(data, std::ssize(bytes), access));
  }

  [[nodiscard]] std::size_t length() const {
    return nb::cast<std::size_t>(status_.attr("Get_count")());
  }

  nb::object comm_;
  nb::object status_;
  int rank_;
  int size_;
  std::vector<nb::object> pending_;
};

using Outcome = std::optional<std::pair<bool, std::string>>;

Outcome leave(const Communicator& comm, const Outcome& own) {
  const auto other =
      comm.leave(own ? std::optional(Failure{own->first, own->second}) : std::nullopt);
  return other ? Outcome({other->is_bad_input, other->message}) : std::nullopt;
}

void send_bytes(const Communicator& comm, int peer, const nb::bytes& contents) {
  const std::size_t length = contents.size();
  comm.send(peer, std::as_bytes(std::span(&length, 1)));
  comm.send(peer, {static_cast<const std::byte*>(contents.data()), length});
}

nb::bytearray receive_bytes(const Communicator& comm, int peer) {
  std::size_t length = 0;
  comm.receive(peer, std::as_writable_bytes(std::span(&length, 1)));
  nb::bytearray contents;
  contents.resize(length);
  comm.receive(peer, {static_cast<std::byte*>(contents.data()), length});
  return contents;
}

}  // namespace

void bind_mpi(nb::module_& module) {
  nb::class_<Communicator>(module, "Communicator")
      .def("__init__",
           [](Communicator* made, const nb::object& comm, const nb::object& status) {
             new (made) Communicator(std::make_unique<Mpi4pyTransport>(comm, status));
           })
      .def("enter", &Communicator::enter)
      .def("leave", leave)
      .def("require_same", &Communicator::require_same)
      .def("from_each", &Communicator::from_each)
      .def("send", send_bytes)
      .def("receive", receive_bytes)
      .def("traffic", [](const Communicator& comm) {
        return std::pair(comm.traffic().messages, comm.traffic().bytes);
      });
}

}  // namespace eigenscape::binding
