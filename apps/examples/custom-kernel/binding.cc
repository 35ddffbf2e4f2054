// Checks the arguments and runs a step. An exception becomes a JavaScript error.
#include <surgkit/host_context.h>
#include <surgkit/node.h>

#include <algorithm>
#include <thread>

#include "max_similarity.h"

namespace {

using surgkit::BorrowedTensor;

// Both functions begin with (context, visual, text).
class Call {
 public:
  explicit Call(const Napi::CallbackInfo& info) : info_(info), visual_(info[1], "visual"), text_(info[2], "text") {
    if (visual_->ndim != 2 || text_->ndim != 2 || text_->shape[0] == 0) {
      throw std::invalid_argument("visual must be [patches, width], and text [words, width] with at least one word.");
    }
    const int64_t patches = visual_->shape[0], words = text_->shape[0], width = visual_->shape[1];
    operands = {Data<float>(1, {patches, width}), Data<float>(2, {words, width}), patches, words, width};
  }

  // The memory of argument `index`, which must have this type and shape, and be on visual's device.
  template <typename T>
  T* Data(size_t index, std::initializer_list<int64_t> shape) const {
    const std::string name = "Argument " + std::to_string(index);
    const BorrowedTensor tensor(info_[index], name);
    const bool fits = tensor->dtype.code == (std::is_integral_v<T> ? kSurgkitInt : kSurgkitFloat) &&
                      tensor->device.device_type == visual_->device.device_type &&
                      std::equal(shape.begin(), shape.end(), tensor->shape, tensor->shape + tensor->ndim);
    if (!fits) throw std::invalid_argument(name + " has the wrong type, shape or device.");
    return static_cast<T*>(tensor->data);
  }

  template <typename Step>
  void Run(int64_t count, Step step) const {
    const SurgkitContext* lent = surgkit::BorrowContext(info_[0]);
    if (visual_->device.device_type == kSurgkitCuda) {
#ifdef WITH_CUDA
      const char* error = lent ? LaunchOnGpu(*lent, visual_->device.device_id, count, step) : "No context was lent.";
#else
      const char* error = "This kernel was built without CUDA. Put nvcc on PATH and build it again.";
#endif
      if (error) throw std::runtime_error(error);
      return;
    }
    // An engine that lends no threads leaves the kernel to use its own.
    const surgkit::HostContext own(lent ? 1 : std::thread::hardware_concurrency());
    const SurgkitContext& context = lent ? *lent : *own;
    const auto task = [](void* closure, int64_t begin, int64_t end) {
      for (int64_t i = begin; i < end; ++i) (*static_cast<Step*>(closure))(i);
    };
    context.parallel_for(context.user, count, /*grain=*/64, task, &step);
  }

  Operands operands{};

 private:
  const Napi::CallbackInfo& info_;
  const BorrowedTensor visual_, text_;
};

// (context, visual, text, scores, best)
void RunForward(const Napi::CallbackInfo& info) {
  const Call call(info);
  const int64_t patches = call.operands.patches;
  call.Run(patches, Forward{call.operands, call.Data<float>(3, {patches}), call.Data<int32_t>(4, {patches})});
}

// (context, visual, text, best, upstream, visualGradient, textGradient)
void RunBackward(const Napi::CallbackInfo& info) {
  const Call call(info);
  const Operands& in = call.operands;
  const Backward step{in, call.Data<int32_t>(3, {in.patches}), call.Data<float>(4, {in.patches}),
                      call.Data<float>(5, {in.patches, in.width}), call.Data<float>(6, {in.words, in.width})};
  call.Run((in.patches + in.words) * in.width, step);
}

Napi::Object Init(Napi::Env env, Napi::Object exports) {
  exports.Set("forward", Napi::Function::New(env, RunForward));
  exports.Set("backward", Napi::Function::New(env, RunBackward));
  return exports;
}

}  // namespace

NODE_API_MODULE(max_similarity, Init)
