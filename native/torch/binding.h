// What the parts of the libtorch binding share.
#ifndef SURGKIT_TORCH_BINDING_H_
#define SURGKIT_TORCH_BINDING_H_

#include <ATen/core/Tensor.h>
#include <napi.h>

#include <cstdint>
#include <string>
#include <unordered_map>
#include <vector>

namespace surgkit {

// The tensors that JavaScript holds, by number. Numbers are never reused, so a stale one is always caught.
// There is one table for each Node environment.
class Handles {
 public:
  static Handles& Of(Napi::Env env) { return *env.GetInstanceData<Handles>(); }

  // An undefined tensor becomes `undefined`.
  Napi::Value Add(Napi::Env env, at::Tensor tensor) {
    if (!tensor.defined()) return env.Undefined();
    tensors_.emplace(next_, std::move(tensor));
    return Napi::Number::New(env, static_cast<double>(next_++));
  }

  Napi::Array AddAll(Napi::Env env, const std::vector<at::Tensor>& tensors) {
    auto handles = Napi::Array::New(env, tensors.size());
    for (uint32_t i = 0; i < tensors.size(); ++i) handles.Set(i, Add(env, tensors[i]));
    return handles;
  }

  const at::Tensor& Get(Napi::Value handle) const {
    const auto found = tensors_.find(handle.As<Napi::Number>().Int64Value());
    if (found == tensors_.end()) throw Napi::Error::New(handle.Env(), "the tensor has been released");
    return found->second;
  }

  std::vector<at::Tensor> GetAll(Napi::Value list) const {
    const auto handles = list.As<Napi::Array>();
    std::vector<at::Tensor> tensors;
    for (uint32_t i = 0; i < handles.Length(); ++i) tensors.push_back(Get(handles.Get(i)));
    return tensors;
  }

  void Release(Napi::Value handle) { tensors_.erase(handle.As<Napi::Number>().Int64Value()); }
  size_t size() const { return tensors_.size(); }

 private:
  std::unordered_map<int64_t, at::Tensor> tensors_;
  int64_t next_ = 1;
};

inline std::vector<int64_t> ToIntegers(Napi::Value list) {
  const auto array = list.As<Napi::Array>();
  std::vector<int64_t> integers(array.Length());
  for (uint32_t i = 0; i < integers.size(); ++i) integers[i] = array.Get(i).As<Napi::Number>().Int64Value();
  return integers;
}

inline std::string ToText(Napi::Value value) { return value.As<Napi::String>().Utf8Value(); }

inline at::ScalarType ToScalarType(Napi::Value value) {
  const int32_t code = value.As<Napi::Number>().Int32Value();
  TORCH_CHECK(code >= 0 && code < static_cast<int32_t>(at::ScalarType::Undefined), "unknown scalar type ", code);
  return static_cast<at::ScalarType>(code);
}

// Strips the C++ stack trace from libtorch's errors. node-addon-api converts every other exception.
template <typename Function>
auto Guarded(Function function) {
  return [function](const Napi::CallbackInfo& info) -> Napi::Value {
    try {
      return function(info);
    } catch (const c10::Error& error) {
      throw Napi::Error::New(info.Env(), error.what_without_backtrace());
    }
  };
}

inline void Export(Napi::Object exports, const char* name, Napi::Value (*function)(const Napi::CallbackInfo&)) {
  exports.Set(name, Napi::Function::New(exports.Env(), Guarded(function), name));
}

// Runs `task` on ranges of at least `grain` items, on libtorch's own threads. It must not throw.
void ParallelFor(void*, int64_t count, int64_t grain, void (*task)(void*, int64_t, int64_t), void* closure);

void ExportAttention(Napi::Object exports);
void ExportAutograd(Napi::Object exports);
void ExportDecoding(Napi::Object exports);
void ExportDevices(Napi::Object exports);
void ExportDispatch(Napi::Object exports);
void ExportLending(Napi::Object exports);
void ExportLinear(Napi::Object exports);
void ExportRanks(Napi::Object exports);
void ExportStorage(Napi::Object exports);

}  // namespace surgkit

#endif  // SURGKIT_TORCH_BINDING_H_
