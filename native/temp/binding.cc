// Converts arguments and errors between JavaScript and the kernels. `Addon` in addon.ts describes the result.
#include <napi.h>

#include <algorithm>
#include <list>
#include <optional>

#include "cpu/simd.h"
#include "kernels.h"
#include "surgkit/host_context.h"
#include "surgkit/node.h"

namespace surgkit::temp {
namespace {

// One for each environment, so that worker threads share nothing.
class Environment {
 public:
  const SurgkitContext& PrivateContext(int32_t threads) {
    if (!context_ || threads != threads_) context_.emplace(threads);
    threads_ = threads;
    return **context_;
  }

 private:
  std::optional<HostContext> context_;
  int32_t threads_ = 0;
};

// The position of a string among `names`, which are in the order of the enumeration.
template <class Enum>
Enum ReadEnum(Napi::Value value, std::initializer_list<std::string> names) {
  const std::string name = value.As<Napi::String>();
  const auto found = std::find(names.begin(), names.end(), name);
  if (found == names.end()) throw std::invalid_argument("\"" + name + "\" is not a known setting.");
  return static_cast<Enum>(found - names.begin());
}

template <class T>
std::vector<T> ReadNumbers(Napi::Value value) {
  const auto array = value.As<Napi::Array>();
  std::vector<T> numbers;
  for (uint32_t i = 0, count = array.Length(); i < count; ++i) numbers.push_back(array.Get(i).As<Napi::Number>());
  return numbers;
}

Call ReadSettings(Napi::Object settings) {
  Call call;
  call.options.choice = ReadEnum<Choice>(settings.Get("choice"), {"top", "spread", "given"});
  call.options.noise = ReadEnum<Noise>(settings.Get("noise"), {"none", "standardized", "paper"});
  call.options.temperature = settings.Get("temperature").As<Napi::Number>();
  call.options.straight_through = settings.Get("straightThrough").As<Napi::Boolean>();
  call.options.rescale = settings.Get("rescale").As<Napi::Boolean>();
  call.top_k = settings.Get("topK").As<Napi::Number>();
  call.frames = ReadNumbers<int32_t>(settings.Get("frames"));
  call.gumbel = ReadNumbers<double>(settings.Get("gumbel"));
  return call;
}

template <class T>
Napi::Array ToArray(Napi::Env env, const std::vector<T>& values) {
  auto array = Napi::Array::New(env, values.size());
  for (uint32_t i = 0; i < values.size(); ++i) array.Set(i, values[i]);
  return array;
}

// Arguments: the context or undefined, the tensors by name, the settings, and the CPU's settings.
Napi::Value RunKernel(const Kernel& kernel, const Napi::CallbackInfo& info) {
  Call call = ReadSettings(info[2].As<Napi::Object>());
  const auto cpu = info[3].As<Napi::Object>();
  call.simd = cpu.Get("simd").As<Napi::String>();
  const int32_t threads = cpu.Get("threads").As<Napi::Number>();
  const SurgkitContext* context = BorrowContext(info[0]);

  const auto tensors = info[1].As<Napi::Object>();
  const Napi::Array names = tensors.GetPropertyNames();
  std::list<BorrowedTensor> borrowed;
  for (uint32_t i = 0; i < names.Length(); ++i) {
    const std::string name = names.Get(i).As<Napi::String>();
    const SurgkitTensor& tensor = *borrowed.emplace_back(tensors.Get(name), name);
    if (!context && tensor.device.device_type != kSurgkitCpu) {
      throw std::invalid_argument(name + " is not in host memory, so its engine must lend a context.");
    }
    call.tensors[name] = tensor;
  }
  if (!context) context = &info.Env().GetInstanceData<Environment>()->PrivateContext(threads);

  const Selection selection = kernel.run(call, *context);
  auto result = Napi::Object::New(info.Env());
  result.Set("selected", ToArray(info.Env(), selection.selected));
  result.Set("ranks", ToArray(info.Env(), selection.ranks));
  return result;
}

Napi::Error CodedError(Napi::Env env, const char* code, const char* message) {
  Napi::Error error = Napi::Error::New(env, message);
  error.Set("code", code);
  return error;
}

Napi::Function Bind(Napi::Env env, const Kernel& kernel) {
  const auto callback = [&kernel](const Napi::CallbackInfo& info) {
    try {
      return RunKernel(kernel, info);
    } catch (const std::invalid_argument& error) {
      throw CodedError(info.Env(), "INVALID_ARGUMENT", error.what());
    } catch (const std::bad_alloc&) {
      throw CodedError(info.Env(), "OUT_OF_MEMORY", "there is not enough memory. Use fewer frames.");
    }
  };
  return Napi::Function::New(env, callback, kernel.name);
}

Napi::Object Initialize(Napi::Env env, Napi::Object exports) {
  env.SetInstanceData(new Environment);
  for (const Kernel& kernel : kKernels) exports.Set(kernel.name, Bind(env, kernel));
  exports.Set("simdPaths", ToArray(env, SupportedSimdPaths()));
  return exports;
}

}  // namespace
}  // namespace surgkit::temp

using surgkit::temp::Initialize;
NODE_API_MODULE(surgkit_temp, Initialize)
