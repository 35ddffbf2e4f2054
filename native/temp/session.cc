#include "session.h"

#include <algorithm>
#include <new>
#include <stdexcept>

namespace surgkit::temp {
namespace {

// Frame numbers and CUDA's block numbers are 32-bit. Offsets into tensors are 64-bit.
constexpr int64_t kLargestAxis = INT32_MAX;

constexpr const char* kFaultMessages[kFaultCount] = {
    "text holds NaN, infinity or values too large to square in float32. Check the embeddings.",
    "visual holds NaN, infinity or values too large to square in float32. Check what produced it.",
    "a separator holds NaN or infinity. Check how it was initialised or trained.",
    "the scores hold NaN or infinity. Check what produced them.",
    "the upstream gradient holds NaN or infinity, or overflows float32. Check the loss and the learning rate.",
};

std::string Bracket(const std::vector<std::string>& items) {
  std::string text;
  for (const std::string& item : items) text += (text.empty() ? "" : ", ") + item;
  return "[" + text + "]";
}

std::string Describe(const Shape& shape) {
  std::vector<std::string> sizes;
  for (const int64_t size : shape) sizes.push_back(std::to_string(size));
  return Bracket(sizes);
}

std::string Describe(SurgkitDataType dtype) {
  const char* kind = dtype.code == kSurgkitFloat ? "float" : dtype.code == kSurgkitBfloat ? "bfloat" : "int";
  return kind + std::to_string(dtype.bits) + (dtype.lanes == 1 ? "" : "x" + std::to_string(dtype.lanes));
}

std::string Describe(SurgkitDevice device) {
  if (device.device_type == kSurgkitCpu) return "cpu";
  if (device.device_type == kSurgkitCuda) return "cuda:" + std::to_string(device.device_id);
  return "a device of type " + std::to_string(device.device_type);
}

Shape ShapeOf(const SurgkitTensor& tensor) { return {tensor.shape, tensor.shape + tensor.ndim}; }

}  // namespace

Session::Session(const Call& call, const SurgkitContext& context, const std::string& lead)
    : call_(call), context_(context), lead_(lead) {
  const SurgkitTensor& tensor = Find(lead);
  const std::string dtype = Describe(tensor.dtype);
  if (dtype != "float32" && dtype != "bfloat16") {
    throw std::invalid_argument(lead + " must be float32 or bfloat16, not " + dtype + ".");
  }
  const std::string device = Describe(tensor.device);
  for (const auto& [name, other] : call.tensors) {
    if (Describe(other.device) == device) continue;
    throw std::invalid_argument(name + " is on " + Describe(other.device) + ", but " + lead + " is on " + device + ".");
  }
  problem.bfloat16 = dtype == "bfloat16";
  problem.options = call.options;
  if (tensor.device.device_type == kSurgkitCpu) backend_ = MakeCpuBackend(context, problem.bfloat16, call.simd);
#ifdef SURGKIT_CUDA
  if (tensor.device.device_type == kSurgkitCuda) backend_ = MakeCudaBackend(context, tensor.device.device_id);
#endif
  if (!backend_) throw std::invalid_argument(lead + " is on " + device + ", which this build has no kernels for.");
}

const SurgkitTensor& Session::Find(const std::string& name) const {
  if (!Has(name)) throw std::invalid_argument(name + " is missing.");
  return call_.tensors.at(name);
}

Shape Session::Sizes(const std::string& name, const std::vector<std::string>& axes) const {
  const Shape shape = ShapeOf(Find(name));
  const auto fits = [](int64_t size) { return size >= 1 && size <= kLargestAxis; };
  if (shape.size() == axes.size() && std::all_of(shape.begin(), shape.end(), fits)) return shape;
  throw std::invalid_argument(name + " must have the shape " + Bracket(axes) + ", each from 1 to " +
                              std::to_string(kLargestAxis) + ", not " + Describe(shape) + ".");
}

void* Session::Data(const std::string& name, const Shape& shape, const std::string& dtype,
                    const std::string& reason) const {
  const SurgkitTensor& tensor = Find(name);
  if (ShapeOf(tensor) != shape) {
    throw std::invalid_argument(name + " must have the shape " + Describe(shape) + ", not " +
                                Describe(ShapeOf(tensor)) + ".");
  }
  if (Describe(tensor.dtype) != dtype) {
    throw std::invalid_argument(name + " must be " + dtype + reason + ", not " + Describe(tensor.dtype) + ".");
  }
  return tensor.data;
}

void* Session::Elements(const std::string& name, const Shape& shape) const {
  return Data(name, shape, problem.bfloat16 ? "bfloat16" : "float32", " like " + lead_);
}

float* Session::Floats(const std::string& name, const Shape& shape) const {
  return static_cast<float*>(Data(name, shape, "float32", ""));
}

void* Session::Allocate(size_t bytes) {
  std::unique_ptr<void, Release> memory(context_.allocate(context_.user, std::max<size_t>(bytes, 1)), {&context_});
  if (!memory) throw std::bad_alloc();
  return scratch_.emplace_back(std::move(memory)).get();
}

// The flags, frames and ranks lie together, so that a GPU sends them back in one copy.
void Session::Begin(int64_t selecting) {
  selecting_ = selecting;
  problem.faults = Scratch<int32_t>(kFaultCount + 2 * selecting);
  backend_->Clear(problem.faults, kFaultCount * sizeof(int32_t));
  if (selecting == 0) return;
  problem.selected = problem.faults + kFaultCount;
  problem.ranks = problem.selected + selecting;
}

Selection Session::Finish() {
  std::vector<int32_t> report(static_cast<size_t>(kFaultCount + 2 * selecting_));
  backend_->Download(report.data(), problem.faults, report.size() * sizeof(int32_t));
  for (size_t fault = 0; fault < kFaultCount; ++fault) {
    if (report[fault]) throw std::invalid_argument(kFaultMessages[fault]);
  }
  const auto selected = report.begin() + kFaultCount;
  return {{selected, selected + selecting_}, {selected + selecting_, report.end()}};
}

}  // namespace surgkit::temp
