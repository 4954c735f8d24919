#include "backend/cuda/gpu.hpp"

#include <map>

#include "core/text.hpp"

namespace eigenscape::detail::gpu {
namespace {

/// Mapping memory afresh can take longer than a solve, so this share stays with us between calls.
constexpr std::size_t kept_share = 16;

/// The runtime cannot leave a GPU without making a context on another, but the driver can. Its
/// functions are looked up, so that the library loads where there is no driver.
template <class... Parameters>
class DriverFunction {
 public:
  explicit DriverFunction(const char* name) {
    constexpr unsigned version = 13'000;
    check(cudaGetDriverEntryPointByVersion(name, &address_, version, cudaEnableDefault));
    check(address_ == nullptr ? cudaErrorInsufficientDriver : cudaSuccess);
  }

  /// The driver numbers its errors as the runtime does.
  cudaError_t operator()(Parameters... arguments) const {
    return static_cast<cudaError_t>(
        reinterpret_cast<CUresult (*)(Parameters...)>(address_)(arguments...));
  }

 private:
  void* address_ = nullptr;
};

struct Driver {
  DriverFunction<CUdevice*, int> device{"cuDeviceGet"};
  DriverFunction<CUcontext*, CUdevice> retain{"cuDevicePrimaryCtxRetain"};
  DriverFunction<CUcontext> push{"cuCtxPushCurrent"};
  DriverFunction<CUcontext*> pop{"cuCtxPopCurrent"};
};

const Driver& driver() {
  static const Driver functions;
  return functions;
}

int attribute(cudaDeviceAttr which, int number) {
  int value = 0;
  check(cudaDeviceGetAttribute(&value, which, number));
  return value;
}

Card query_card(int number) {
  int count = 0;
  check(cudaGetDeviceCount(&count));
  if (number < 0 || number >= count) {
    refuse("there is no GPU ", number, ". Choose one from 0 to ", count - 1, ".");
  }
  cudaDeviceProp properties{};
  check(cudaGetDeviceProperties(&properties, number));
  Card card{properties.multiProcessorCount, properties.l2CacheSize, properties.totalGlobalMem,
            attribute(cudaDevAttrSingleToDoublePrecisionPerfRatio, number) <= 4};
  CUdevice device = 0;
  check(driver().device(&device, number));
  check(driver().retain(&card.context, device));
  const Gpu::Scope scope(card);
  cudaMemPoolProps kind{};
  kind.allocType = cudaMemAllocationTypePinned;
  kind.location.type = cudaMemLocationTypeDevice;
  kind.location.id = number;
  check(cudaMemPoolCreate(&card.pool, &kind));
  std::uint64_t never = std::numeric_limits<std::uint64_t>::max();
  check(cudaMemPoolSetAttribute(card.pool, cudaMemPoolAttrReleaseThreshold, &never));
  return card;
}

const Card& card_of(int number) {
  static std::mutex mutex;
  static std::map<int, Card> cards;
  const std::scoped_lock lock(mutex);
  if (!cards.contains(number)) {
    cards.emplace(number, query_card(number));
  }
  return cards.at(number);
}

std::string version_name(int version) { return text(version / 1000, ".", version % 1000 / 10); }

}  // namespace

void check(cudaError_t status) {
  if (status == cudaSuccess) {
    return;
  }
  cudaGetLastError();  // Or the next call would report it again.
  int supported = 0;
  cudaDriverGetVersion(&supported);
  if (status == cudaErrorNoDevice || status == cudaErrorStubLibrary || supported == 0) {
    refuse(
        "no NVIDIA GPU was found. Check that nvidia-smi lists one and that CUDA_VISIBLE_DEVICES "
        "does not hide it, or use the CPU.");
  }
  switch (status) {
    case cudaErrorInsufficientDriver:
    case cudaErrorCallRequiresNewerDriver:
    case cudaErrorUnsupportedPtxVersion:
      refuse("the NVIDIA driver supports CUDA ", version_name(supported),
             ", but eigenscape was built with CUDA ", version_name(CUDART_VERSION),
             ". Update the driver, or use the CPU.");
    case cudaErrorNoKernelImageForDevice:
    case cudaErrorInvalidDeviceFunction:
      refuse(
          "eigenscape was not built for this GPU. Build it again with CUDAARCHS=native, or use the "
          "CPU.");
    case cudaErrorMemoryAllocation:
      refuse("the GPU is out of memory. Free some, or use the CPU.");
    default:
      throw std::runtime_error(text("CUDA failed: ", cudaGetErrorString(status), "."));
  }
}

Gpu::Scope::Scope(const Card& card) { check(driver().push(card.context)); }

Gpu::Scope::~Scope() {
  CUcontext ours = nullptr;
  driver().pop(&ours);
}

Gpu::Gpu(int number, cudaStream_t stream)
    : number_(number), stream_(stream), card_(card_of(number)) {}

Gpu::~Gpu() {
  try {
    const Scope scope(*this);
    wait();
    check(cudaMemPoolTrimTo(card_.pool, card_.memory_bytes / kept_share));
  } catch (const std::exception&) {
    // The process is ending, or the fault has already reached the caller.
  }
}

bool Gpu::holds(const void* pointer, std::size_t alignment) const {
  const Scope scope(*this);
  cudaPointerAttributes found{};
  check(cudaPointerGetAttributes(&found, pointer));
  if (found.type != cudaMemoryTypeDevice && found.type != cudaMemoryTypeManaged) {
    return false;
  }
  if (found.device != number_) {
    refuse("an array is on GPU ", found.device, ", but the work is on GPU ", number_,
           ". Put all arrays on the same.");
  }
  if (reinterpret_cast<std::uintptr_t>(pointer) % alignment != 0) {
    refuse("an array on the GPU does not start at a multiple of ", alignment,
           " bytes. Pass a copy of it.");
  }
  return true;
}

void Gpu::wait() const {
  const Scope scope(*this);
  // What other threads send from here on must outlive this wait.
  std::list<std::vector<std::byte>> arriving;
  {
    const std::scoped_lock lock(mutex_);
    arriving.swap(in_flight_);
  }
  check(cudaStreamSynchronize(stream_));
}

std::shared_ptr<void> Gpu::allocate_bytes(double bytes) const {
  const Scope scope(*this);
  void* memory = nullptr;
  const cudaError_t status =
      bytes > static_cast<double>(card_.memory_bytes)
          ? cudaErrorMemoryAllocation
          : cudaMallocFromPoolAsync(&memory,
                                    std::max<std::size_t>(static_cast<std::size_t>(bytes), 1),
                                    card_.pool, stream_);
  if (status == cudaErrorMemoryAllocation) {
    cudaGetLastError();
    std::size_t free = 0;
    std::size_t total = 0;
    check(cudaMemGetInfo(&free, &total));
    refuse("GPU ", number_, " is out of memory: ", digits(bytes / 1e9, 3),
           " GB more are needed, and ", digits(static_cast<double>(free) / 1e9, 3), " of its ",
           digits(static_cast<double>(total) / 1e9, 3),
           " GB are free. Free some (CuPy and PyTorch keep what they have used), choose a smaller "
           "k or single precision, or use the CPU.");
  }
  check(status);
  return {memory, [gpu = shared_from_this()](void* pointer) {
            try {
              const Scope freeing(*gpu);
              check(cudaFreeAsync(pointer, gpu->stream_));
            } catch (const std::exception&) {
              // As in the destructor.
            }
          }};
}

void Gpu::send_bytes(void* to, std::span<const std::byte> bytes) const {
  const std::scoped_lock lock(mutex_);
  const auto& kept = in_flight_.emplace_back(bytes.begin(), bytes.end());
  queue_lines(to, 0, kept.data(), 0, std::ssize(kept), 1);
}

void Gpu::queue_lines(void* to, Index to_pitch, const void* from, Index from_pitch, Index bytes,
                      Index lines) const {
  if (bytes == 0 || lines == 0) {
    return;
  }
  const Scope scope(*this);
  if (lines == 1 || (to_pitch == bytes && from_pitch == bytes)) {
    check(cudaMemcpyAsync(to, from, bytes * lines, cudaMemcpyDefault, stream_));
  } else if (std::max(to_pitch, from_pitch) > std::numeric_limits<int>::max()) {
    for (Index line = 0; line < lines; ++line) {
      queue_lines(static_cast<char*>(to) + line * to_pitch, 0,
                  static_cast<const char*>(from) + line * from_pitch, 0, bytes, 1);
    }
  } else {
    check(cudaMemcpy2DAsync(to, to_pitch, from, from_pitch, bytes, lines, cudaMemcpyDefault,
                            stream_));
  }
}

}  // namespace eigenscape::detail::gpu
