// Moves tensors between libtorch, JavaScript and files.
#include <ATen/EmptyTensor.h>
#include <ATen/ops/from_blob.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>

#include "binding.h"

namespace surgkit {
namespace {

size_t ByteCount(const std::vector<int64_t>& shape, at::ScalarType type) {
  at::detail::check_size_nonnegative(shape);
  return at::detail::computeStorageNbytesContiguous(shape, c10::elementSize(type));
}

at::Tensor CopyFrom(const void* data, const std::vector<int64_t>& shape, at::ScalarType type) {
  at::Tensor tensor(at::detail::empty_cpu(shape, type));
  if (tensor.nbytes() > 0) std::memcpy(tensor.data_ptr(), data, tensor.nbytes());
  return tensor;
}

// (bytes, shape, type)
Napi::Value FromBytes(const Napi::CallbackInfo& info) {
  const auto bytes = info[0].As<Napi::Uint8Array>();
  const auto shape = ToIntegers(info[1]);
  const auto type = ToScalarType(info[2]);
  TORCH_CHECK(bytes.ByteLength() == ByteCount(shape, type), "the data does not fill its shape");
  return Handles::Of(info.Env()).Add(info.Env(), CopyFrom(bytes.Data(), shape, type));
}

Napi::Value ToBytes(const Napi::CallbackInfo& info) {
  const at::Tensor tensor = Handles::Of(info.Env()).Get(info[0]).detach().cpu().contiguous();
  // Through the constructor, which throws when memory runs out; napi_create_arraybuffer would end the process.
  const auto constructor = info.Env().Global().Get("ArrayBuffer").As<Napi::Function>();
  auto buffer = constructor.New({Napi::Number::New(info.Env(), tensor.nbytes())}).As<Napi::ArrayBuffer>();
  if (tensor.nbytes() > 0) std::memcpy(buffer.Data(), tensor.const_data_ptr(), tensor.nbytes());
  return buffer;
}

class OpenFile {
 public:
  explicit OpenFile(const std::string& path) : descriptor_(open(path.c_str(), O_RDONLY | O_CLOEXEC)) {
    TORCH_CHECK(descriptor_ >= 0, "cannot open ", path, ": ", std::strerror(errno));
  }
  OpenFile(const OpenFile&) = delete;
  ~OpenFile() { close(descriptor_); }

  int descriptor() const { return descriptor_; }
  size_t size() const {
    struct stat status;
    return fstat(descriptor_, &status) == 0 ? status.st_size : 0;
  }

 private:
  int descriptor_;
};

// (path, offset, shape, type). Each tensor has its own mapping, so a weight that is converted leaves nothing resident.
Napi::Value MapFile(const Napi::CallbackInfo& info) {
  const std::string path = ToText(info[0]);
  const size_t offset = info[1].As<Napi::Number>().Int64Value();
  const auto shape = ToIntegers(info[2]);
  const auto type = ToScalarType(info[3]);
  const size_t bytes = ByteCount(shape, type);
  const OpenFile file(path);
  // Touching a mapped page past the end of a file would end the process.
  TORCH_CHECK(offset <= file.size() && bytes <= file.size() - offset, path, " ends before its tensors do");
  if (bytes == 0) return Handles::Of(info.Env()).Add(info.Env(), CopyFrom(nullptr, shape, type));

  const size_t lead = offset % sysconf(_SC_PAGESIZE);
  void* start = mmap(nullptr, lead + bytes, PROT_READ, MAP_PRIVATE, file.descriptor(), offset - lead);
  TORCH_CHECK(start != MAP_FAILED, "cannot map ", path, ": ", std::strerror(errno));
  const std::shared_ptr<void> mapping(start, [length = lead + bytes](void* address) { munmap(address, length); });
  char* data = static_cast<char*>(start) + lead;
  const bool aligned = offset % c10::elementSize(type) == 0;
  return Handles::Of(info.Env())
      .Add(info.Env(), aligned ? at::from_blob(data, shape, [mapping](void*) {}, type) : CopyFrom(data, shape, type));
}

Napi::Value Alias(const Napi::CallbackInfo& info) {
  auto& handles = Handles::Of(info.Env());
  return handles.Add(info.Env(), handles.Get(info[0]));
}

Napi::Value Release(const Napi::CallbackInfo& info) {
  Handles::Of(info.Env()).Release(info[0]);
  return info.Env().Undefined();
}

Napi::Value HandleCount(const Napi::CallbackInfo& info) {
  return Napi::Number::New(info.Env(), Handles::Of(info.Env()).size());
}

Napi::Value ShapeOf(const Napi::CallbackInfo& info) {
  const auto sizes = Handles::Of(info.Env()).Get(info[0]).sizes();
  auto shape = Napi::Array::New(info.Env(), sizes.size());
  for (uint32_t axis = 0; axis < sizes.size(); ++axis) shape.Set(axis, static_cast<double>(sizes[axis]));
  return shape;
}

Napi::Value TypeOf(const Napi::CallbackInfo& info) {
  return Napi::Number::New(info.Env(), static_cast<int>(Handles::Of(info.Env()).Get(info[0]).scalar_type()));
}

}  // namespace

void ExportStorage(Napi::Object exports) {
  Export(exports, "fromBytes", FromBytes);
  Export(exports, "toBytes", ToBytes);
  Export(exports, "mapFile", MapFile);
  Export(exports, "alias", Alias);
  Export(exports, "release", Release);
  Export(exports, "handleCount", HandleCount);
  Export(exports, "shapeOf", ShapeOf);
  Export(exports, "typeOf", TypeOf);
}

}  // namespace surgkit
