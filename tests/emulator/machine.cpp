#include "emulator/machine.hpp"

#include <cuda.h>

#include <map>
#include <mutex>
#include <utility>
#include <vector>

#include "emulator/memory.hpp"

namespace emulator {
namespace {

std::recursive_mutex one_at_a_time;
std::string first_fault;
std::vector<std::function<void()>> queued;
thread_local std::vector<CUcontext> contexts;

CUcontext context_of(int number) {
  gpus.at(number).has_context = true;
  return &gpus.at(number);
}

const EmulatedGpu& owner_of(cudaStream_t stream) {
  const EmulatedGpu& gpu = current();
  require(stream == nullptr || stream == &gpu, "a stream is not the current GPU's");
  return gpu;
}

template <class Function>
void* address_of(Function function) {
  return reinterpret_cast<void*>(+function);
}

const std::map<std::string, void*> driver_functions{
    {"cuDeviceGet", address_of([](CUdevice* device, int number) {
       *device = number;
       return CUDA_SUCCESS;
     })},
    {"cuDevicePrimaryCtxRetain", address_of([](CUcontext* context, CUdevice device) {
       *context = context_of(device);
       return CUDA_SUCCESS;
     })},
    {"cuDevicePrimaryCtxGetState", address_of([](CUdevice device, unsigned*, int* is_active) {
       *is_active = gpus.at(device).has_context ? 1 : 0;
       return CUDA_SUCCESS;
     })},
    {"cuCtxPushCurrent", address_of([](CUcontext context) {
       contexts.push_back(context);
       return CUDA_SUCCESS;
     })},
    {"cuCtxPopCurrent", address_of([](CUcontext* context) {
       *context = contexts.back();
       contexts.pop_back();
       return CUDA_SUCCESS;
     })},
    {"cuCtxGetCurrent", address_of([](CUcontext* context) {
       *context = contexts.empty() ? nullptr : contexts.back();
       return CUDA_SUCCESS;
     })},
};

}  // namespace

cudaError_t call(const std::function<void()>& body) {
  const std::scoped_lock lock(one_at_a_time);
  try {
    body();
  } catch (const Fault& fault) {
    first_fault = first_fault.empty() ? fault.what() : first_fault;
  }
  return first_fault.empty() ? cudaSuccess : cudaErrorLaunchFailure;
}

std::string take_fault() {
  const std::scoped_lock lock(one_at_a_time);
  return std::exchange(first_fault, {});
}

EmulatedGpu& current() {
  if (contexts.empty()) {
    contexts.push_back(context_of(0));
  }
  return *contexts.back();
}

void enqueue(cudaStream_t stream, std::function<void(const EmulatedGpu&)> work) {
  const EmulatedGpu& gpu = owner_of(stream);
  require(stream != nullptr || !gpu.has_non_blocking_stream,
          "work is on the default stream beside another");
  queued.emplace_back([&gpu, work = std::move(work)] { work(gpu); });
}

void finish_work() {
  if (!queued.empty()) {
    const OpenMemory open;
    for (const auto& work : std::exchange(queued, {})) {
      call(work);
    }
  }
}

}  // namespace emulator

using emulator::call;
using emulator::current;
using emulator::gpus;

cudaError_t cudaGetLastError() {
  return call([] {});
}

const char* cudaGetErrorString(cudaError_t status) {
  return status == cudaErrorInvalidDevice ? "there is no such GPU" : emulator::first_fault.c_str();
}

cudaError_t cudaDriverGetVersion(int* version) {
  return call([&] { *version = CUDART_VERSION; });
}

cudaError_t cudaGetDriverEntryPointByVersion(const char* name, void** address, unsigned /*version*/,
                                             unsigned long long /*flags*/) {
  return call([&] { *address = emulator::driver_functions.at(name); });
}

cudaError_t cudaGetDeviceCount(int* count) {
  return call([&] { *count = gpus.size(); });
}

cudaError_t cudaGetDevice(int* number) {
  return call([&] { *number = emulator::contexts.empty() ? 0 : current().number; });
}

cudaError_t cudaSetDevice(int number) {
  if (number < 0 || number >= std::ssize(gpus)) {
    return cudaErrorInvalidDevice;
  }
  return call([&] {
    CUcontext chosen = emulator::context_of(number);
    emulator::contexts.resize(std::max<std::size_t>(emulator::contexts.size(), 1));
    emulator::contexts.back() = chosen;
  });
}

cudaError_t cudaGetDeviceProperties(cudaDeviceProp* properties, int /*number*/) {
  constexpr int cache_bytes = 1 << 20;
  return call([&] { *properties = {emulator::processors, cache_bytes, emulator::memory_bytes}; });
}

cudaError_t cudaDeviceGetAttribute(int* value, cudaDeviceAttr which, int number) {
  return call([&] {
    *value = which == cudaDevAttrMaxSharedMemoryPerBlockOptin
                 ? static_cast<int>(gpus.at(number).shared_bytes)
                 : gpus.at(number).single_over_double;
  });
}

cudaError_t cudaStreamCreateWithFlags(cudaStream_t* stream, unsigned flags) {
  return call([&] {
    *stream = &current();
    (*stream)->has_non_blocking_stream = flags == cudaStreamNonBlocking;
  });
}

cudaError_t cudaStreamSynchronize(cudaStream_t stream) {
  return call([&] {
    emulator::owner_of(stream);
    emulator::finish_work();
  });
}

cudaError_t cudaStreamDestroy(cudaStream_t stream) {
  return call([&] { stream->has_non_blocking_stream = false; });
}

cudaError_t cudaStreamQuery(cudaStream_t /*stream*/) {
  return emulator::queued.empty() ? cudaSuccess : cudaErrorNotReady;
}
