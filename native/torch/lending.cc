// Lends tensors, libtorch's allocator and its threads to a kernel, through surgkit/kernel.h.
#include <ATen/Parallel.h>
#include <ATen/TensorIterator.h>
#include <ATen/ops/empty.h>
#include <c10/core/DeviceGuard.h>
#include <surgkit/kernel.h>

#include <algorithm>
#include <deque>
#include <mutex>

#include "binding.h"

namespace surgkit {
namespace {

constexpr napi_type_tag kTensorTag = SURGKIT_TENSOR_TAG;
constexpr napi_type_tag kContextTag = SURGKIT_CONTEXT_TAG;

SurgkitDataType DataTypeOf(const at::Tensor& tensor) {
  switch (tensor.scalar_type()) {
    case at::kFloat:
      return {kSurgkitFloat, 32, 1};
    case at::kBFloat16:
      return {kSurgkitBfloat, 16, 1};
    case at::kInt:
      return {kSurgkitInt, 32, 1};
    default:
      TORCH_CHECK(false, "a kernel cannot take ", tensor.scalar_type());
  }
}

// Everything lent for one call. JavaScript may keep the externals, so they are emptied when this ends.
class Lender {
 public:
  Lender(Napi::Env env, at::Device device) : env_(env), device_(device) {
    // The engine never leaves CUDA's default stream.
    context_ = {SURGKIT_CONTEXT_VERSION, at::get_num_threads(), nullptr, this, Allocate, Release, ParallelFor};
  }
  Lender(const Lender&) = delete;
  ~Lender() {
    for (const auto& loan : loans_) loan->item = nullptr;
  }

  Napi::Value LendContext() { return Lend(&context_, kContextTag); }

  Napi::Array LendTensors(const std::vector<at::Tensor>& tensors) {
    auto externals = Napi::Array::New(env_, tensors.size());
    for (uint32_t i = 0; i < tensors.size(); ++i) {
      TORCH_CHECK(tensors[i].device() == device_, "a kernel's tensors must share one device");
      auto& [tensor, shape, view] = lent_.emplace_back(tensors[i].detach().contiguous(), tensors[i].sizes().vec());
      const SurgkitDevice device = device_.is_cuda() ? SurgkitDevice{kSurgkitCuda, device_.index()}  //
                                                     : SurgkitDevice{kSurgkitCpu, 0};
      view = {tensor.data_ptr(), device, static_cast<int32_t>(shape.size()), DataTypeOf(tensor), shape.data(),
              nullptr,           0};
      externals.Set(i, Lend(&view, kTensorTag));
    }
    return externals;
  }

 private:
  struct LentTensor {
    LentTensor(at::Tensor tensor, std::vector<int64_t> shape) : tensor(std::move(tensor)), shape(std::move(shape)) {}
    at::Tensor tensor;
    std::vector<int64_t> shape;
    SurgkitTensor view{};
  };

  Napi::Value Lend(const void* item, const napi_type_tag& tag) {
    const auto& loan = loans_.emplace_back(std::make_shared<SurgkitLoan>(SurgkitLoan{item}));
    auto external = Napi::External<SurgkitLoan>::New(env_, loan.get(), [loan](Napi::Env, SurgkitLoan*) {});
    external.TypeTag(&tag);
    return external;
  }

  static void* Allocate(void* user, size_t bytes) {
    auto& self = *static_cast<Lender*>(user);
    try {
      const auto options = at::TensorOptions(at::kByte).device(self.device_);
      at::Tensor block = at::empty({static_cast<int64_t>(std::max<size_t>(bytes, 1))}, options);
      const std::lock_guard lock(self.scratch_mutex_);
      return self.scratch_.emplace(block.data_ptr(), block).first->first;
    } catch (const std::exception&) {
      return nullptr;
    }
  }

  static void Release(void* user, void* memory) {
    auto& self = *static_cast<Lender*>(user);
    const std::lock_guard lock(self.scratch_mutex_);
    self.scratch_.erase(memory);
  }

  Napi::Env env_;
  at::Device device_;
  SurgkitContext context_;
  std::deque<LentTensor> lent_;
  std::vector<std::shared_ptr<SurgkitLoan>> loans_;
  std::mutex scratch_mutex_;
  std::unordered_map<void*, at::Tensor> scratch_;
};

// (inputs, outputs, kernel). The outputs are contiguous, so the kernel writes to them and not to a copy.
Napi::Value Lend(const Napi::CallbackInfo& info) {
  const auto& handles = Handles::Of(info.Env());
  const auto inputs = handles.GetAll(info[0]);
  const c10::DeviceGuard guard(inputs.at(0).device());
  Lender lender(info.Env(), inputs[0].device());
  return info[2].As<Napi::Function>().Call(
      {lender.LendContext(), lender.LendTensors(inputs), lender.LendTensors(handles.GetAll(info[1]))});
}

}  // namespace

// at::parallel_for is inline and would tie this addon to one OpenMP runtime. for_each is compiled into libtorch, so it
// reaches the pool that the other operators use. It walks one byte for each range, whose address tells which.
void ParallelFor(void*, int64_t count, int64_t grain, SurgkitRangeTask task, void* closure) {
  if (count <= 0) return;
  const int64_t threads = at::get_num_threads();
  const int64_t length = std::max(grain, (count + threads - 1) / threads);
  if (length >= count) return task(closure, 0, count);
  const at::Tensor markers = at::empty({(count + length - 1) / length}, at::kByte);
  const char* first = static_cast<const char*>(markers.const_data_ptr());
  const auto run = [&](char** data, const int64_t*, int64_t ranges, int64_t) {
    const int64_t begin = (data[0] - first) * length;
    task(closure, begin, std::min(count, begin + ranges * length));
  };
  at::TensorIteratorConfig().add_const_input(markers).build().for_each(run, /*grain_size=*/1);
}

void ExportLending(Napi::Object exports) { Export(exports, "lend", Lend); }

}  // namespace surgkit
