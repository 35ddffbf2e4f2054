// Runs one kernel. support/driver.ts writes the call to standard input and reads the outcome from standard output.
#include <cstdlib>
#include <cstring>
#include <iostream>
#include <list>
#include <stdexcept>

#include "kernels.h"
#include "surgkit/host_context.h"

namespace surgkit::temp {
namespace {

template <class T>
T Read() {
  T value{};
  std::cin >> value;
  return value;
}

template <class T>
std::vector<T> ReadList() {
  std::vector<T> values(Read<size_t>());
  for (T& value : values) value = Read<T>();
  return values;
}

// An allocation of its own that ends where the tensor does, so that AddressSanitizer sees any overrun.
struct OwnedTensor {
  std::vector<int64_t> shape;
  std::vector<char> storage;
  size_t offset = 0;

  char* data() { return storage.data() + offset; }
  std::streamsize bytes() const { return static_cast<std::streamsize>(storage.size() - offset); }
};

void ReadTensor(Call& call, OwnedTensor& owned, int32_t device_type, bool misaligned) {
  const auto name = Read<std::string>();
  const bool bfloat16 = Read<std::string>() == "bfloat16";
  const SurgkitDataType dtype =
      bfloat16 ? SurgkitDataType{kSurgkitBfloat, 16, 1} : SurgkitDataType{kSurgkitFloat, 32, 1};
  owned.shape = ReadList<int64_t>();
  owned.offset = misaligned ? dtype.bits / 8 : 0;
  owned.storage.resize(owned.offset + Read<size_t>());
  std::cin.ignore();
  std::cin.read(owned.data(), owned.bytes());
  const auto rank = static_cast<int32_t>(owned.shape.size());
  call.tensors[name] = {owned.data(), {device_type, 0}, rank, dtype, owned.shape.data(), nullptr, 0};
}

Call ReadSettings() {
  Call call;
  call.simd = Read<std::string>();
  call.options.choice = static_cast<Choice>(Read<int32_t>());
  call.options.noise = static_cast<Noise>(Read<int32_t>());
  call.options.temperature = Read<double>();
  call.options.straight_through = Read<bool>();
  call.options.rescale = Read<bool>();
  call.top_k = Read<int64_t>();
  call.frames = ReadList<int32_t>();
  call.gumbel = ReadList<double>();
  return call;
}

// Scratch memory starts as NaN, so that reading it before it is written spoils the result.
void* AllocatePoisoned(void*, size_t bytes) {
  void* memory = nullptr;
  return posix_memalign(&memory, 64, bytes) == 0 ? memset(memory, 0xff, bytes) : nullptr;
}

void Run() {
  const auto name = Read<std::string>();
  const auto device_type = Read<int32_t>();
  const bool misaligned = Read<bool>();
  Call call = ReadSettings();
  std::list<OwnedTensor> tensors(Read<size_t>());
  for (OwnedTensor& tensor : tensors) ReadTensor(call, tensor, device_type, misaligned);

  const HostContext host(2);
  SurgkitContext context = *host;
  context.allocate = AllocatePoisoned;
  context.release = [](void*, void* memory) { free(memory); };
  for (const Kernel& kernel : kKernels) {
    if (name != kernel.name) continue;
    const Selection selection = kernel.run(call, context);
    for (const int32_t frame : selection.selected) std::cout << frame << ' ';
    for (const int32_t rank : selection.ranks) std::cout << rank << ' ';
    std::cout << '\n';
    for (OwnedTensor& tensor : tensors) std::cout.write(tensor.data(), tensor.bytes());
  }
}

}  // namespace
}  // namespace surgkit::temp

int main() {
  constexpr int kRefused = 2;
  try {
    surgkit::temp::Run();
  } catch (const std::invalid_argument& error) {
    std::cout << error.what();
    return kRefused;
  }
}
