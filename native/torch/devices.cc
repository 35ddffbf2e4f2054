// What this machine and this libtorch can run on.
#include <ATen/Context.h>
#include <ATen/Parallel.h>
#include <ATen/detail/CUDAHooksInterface.h>
#include <c10/core/CachingDeviceAllocator.h>
#include <c10/core/DeviceGuard.h>
#include <dlfcn.h>
#include <unistd.h>

#include "binding.h"

namespace surgkit {
namespace {

// Why CUDA cannot be used, or nothing. libtorch looks for its CUDA half once, so this runs before any operator does.
const std::string& CudaLoadError() {
  static const std::string error = []() -> std::string {
    if (access(SURGKIT_LIBTORCH_CUDA, F_OK) != 0) return "this libtorch was built without it";
    return dlopen(SURGKIT_LIBTORCH_CUDA, RTLD_NOW | RTLD_LOCAL) ? "" : dlerror();
  }();
  return error;
}

// Emulated bfloat16 products are far slower than float32 ones.
bool HasBfloat16Instructions() {
#if defined(__x86_64__)
  return __builtin_cpu_supports("avx512bf16");
#else
  return false;
#endif
}

Napi::Value DescribeCpu(const Napi::CallbackInfo& info) {
  auto cpu = Napi::Object::New(info.Env());
  cpu.Set("threads", at::get_num_threads());
  cpu.Set("bfloat16", HasBfloat16Instructions());
  return cpu;
}

Napi::Value DescribeCuda(const Napi::CallbackInfo& info) {
  auto cuda = Napi::Object::New(info.Env());
  const bool loaded = CudaLoadError().empty();
  cuda.Set("devices", loaded ? static_cast<int>(at::detail::getCUDAHooks().deviceCount()) : 0);
  if (!loaded) cuda.Set("loadError", CudaLoadError());
  return cuda;
}

// Bytes free on a GPU that already holds a tensor, counting those that libtorch's allocator keeps for reuse.
Napi::Value FreeGpuMemory(const Napi::CallbackInfo& info) {
  const c10::Device device(ToText(info[0]));
  const c10::DeviceGuard guard(device);
  auto* allocator = c10::getDeviceAllocator(device.type());
  const auto stats = allocator->getDeviceStats(device.index());
  const int64_t cached = stats.reserved_bytes[0].current - stats.allocated_bytes[0].current;
  return Napi::Number::New(info.Env(), allocator->getMemoryInfo(device.index()).first + cached);
}

// The most bytes that this process's tensors have held at once on a GPU.
Napi::Value PeakGpuMemory(const Napi::CallbackInfo& info) {
  const c10::Device device(ToText(info[0]));
  const auto stats = c10::getDeviceAllocator(device.type())->getDeviceStats(device.index());
  return Napi::Number::New(info.Env(), stats.allocated_bytes[0].peak);
}

// Whether a GPU may round the factors of float32 products to TensorFloat-32. It holds for the whole process.
Napi::Value AllowTf32(const Napi::CallbackInfo& info) {
  at::globalContext().setAllowTF32CuBLAS(info[0].As<Napi::Boolean>().Value());
  return info.Env().Undefined();
}

// By default a GPU sums the gradients of attention and of `take` in any order, so a resumed run would not end on the
// weights of an unbroken one. It holds for the whole process.
Napi::Value MakeRepeatable(const Napi::CallbackInfo& info) {
  auto& context = at::globalContext();
  context.setDeterministicAlgorithms(true, /*warn_only=*/false);
  context.setDeterministicFillUninitializedMemory(false);
  return info.Env().Undefined();
}

}  // namespace

void ExportDevices(Napi::Object exports) {
  CudaLoadError();
  Export(exports, "describeCpu", DescribeCpu);
  Export(exports, "describeCuda", DescribeCuda);
  Export(exports, "freeGpuMemory", FreeGpuMemory);
  Export(exports, "peakGpuMemory", PeakGpuMemory);
  Export(exports, "makeRepeatable", MakeRepeatable);
  Export(exports, "allowTf32", AllowTf32);
}

}  // namespace surgkit
