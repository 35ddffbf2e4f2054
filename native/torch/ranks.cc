// Exchanges between the processes of one job: through Open MPI, and through NCCL for tensors on a GPU. Both libraries
// are opened at run time, so building needs neither. The declarations follow their mpi.h and nccl.h.
#include <c10/core/DeviceGuard.h>
#include <dlfcn.h>

#include <climits>
#include <numeric>

#include "binding.h"

namespace surgkit {
namespace {

class Library {
 public:
  Library(const char* title, std::initializer_list<const char*> files) : title_(title) {
    // Open MPI's own plug-ins look for its symbols globally.
    for (const char* file : files) handle_ = handle_ ? handle_ : dlopen(file, RTLD_NOW | RTLD_GLOBAL);
    TORCH_CHECK(handle_ != nullptr, title, " was not found (", *files.begin(), ")");
  }

  void* operator[](const char* name) const {
    void* symbol = dlsym(handle_, name);
    TORCH_CHECK(symbol != nullptr, "the library that was found is not ", title_, ", since it has no ", name);
    return symbol;
  }

  // The arguments must have exactly the function's own types. Both libraries return 0 for success.
  template <class... Arguments>
  void Call(const char* name, Arguments... arguments) const {
    const int status = reinterpret_cast<int (*)(Arguments...)>((*this)[name])(arguments...);
    TORCH_CHECK(status == 0, name, " failed with status ", status);
  }

 private:
  const char* title_;
  void* handle_ = nullptr;
};

const Library& Mpi() {
  static const Library library("Open MPI", {"libmpi.so.40", "libmpi.so", "libmpi.40.dylib"});
  return library;
}

const Library& Nccl() {
  static const Library library("NCCL", {"libnccl.so.2"});
  return library;
}

void* World() { return Mpi()["ompi_mpi_comm_world"]; }

int Ask(const char* question) {
  int answer = 0;
  Mpi().Call(question, World(), &answer);
  return answer;
}

// Made on the current GPU. The ranks find each other by an id that the first one sends through MPI.
void* NewNcclCommunicator() {
  struct {
    char bytes[128];
  } id{};
  const int rank = Ask("MPI_Comm_rank");
  if (rank == 0) Nccl().Call("ncclGetUniqueId", &id);
  Mpi().Call("MPI_Bcast", &id, int{sizeof id}, Mpi()["ompi_mpi_byte"], 0, World());
  void* communicator = nullptr;
  Nccl().Call("ncclCommInitRank", &communicator, Ask("MPI_Comm_size"), id, rank);
  return communicator;
}

// Call it once.
Napi::Value JoinRanks(const Napi::CallbackInfo& info) {
  constexpr int kThreadFunneled = 1;
  int provided = 0;
  World();
  Mpi().Call("MPI_Init_thread", static_cast<int*>(nullptr), static_cast<char***>(nullptr), kThreadFunneled, &provided);
  auto place = Napi::Object::New(info.Env());
  place.Set("rank", Ask("MPI_Comm_rank"));
  place.Set("count", Ask("MPI_Comm_size"));
  return place;
}

Napi::Value LeaveRanks(const Napi::CallbackInfo& info) {
  Mpi().Call("MPI_Finalize");
  return info.Env().Undefined();
}

// In place.
Napi::Value SumOverRanks(const Napi::CallbackInfo& info) {
  const at::Tensor& x = Handles::Of(info.Env()).Get(info[0]);
  TORCH_CHECK(x.scalar_type() == at::kFloat && x.is_contiguous() && x.numel() <= INT_MAX, "it is not dense float32");
  void* data = x.data_ptr();
  if (x.is_cuda()) {
    constexpr int kFloat32 = 7, kSum = 0;
    const c10::DeviceGuard guard(x.device());
    static void* const communicator = NewNcclCommunicator();
    // The engine never leaves CUDA's default stream.
    Nccl().Call("ncclAllReduce", data, data, static_cast<size_t>(x.numel()), kFloat32, kSum, communicator,
                static_cast<void*>(nullptr));
  } else {
    void* const in_place = reinterpret_cast<void*>(1);
    Mpi().Call("MPI_Allreduce", in_place, data, static_cast<int>(x.numel()), Mpi()["ompi_mpi_float"],
               Mpi()["ompi_mpi_op_sum"], World());
  }
  return info.Env().Undefined();
}

// (text) gives every rank's, in order.
Napi::Value GatherFromRanks(const Napi::CallbackInfo& info) {
  const std::string own = ToText(info[0]);
  const int length = static_cast<int>(own.size());
  void *integer = Mpi()["ompi_mpi_int"], *byte = Mpi()["ompi_mpi_byte"];
  std::vector<int> lengths(Ask("MPI_Comm_size")), starts(lengths.size());
  Mpi().Call("MPI_Allgather", &length, 1, integer, lengths.data(), 1, integer, World());
  std::exclusive_scan(lengths.begin(), lengths.end(), starts.begin(), 0);
  std::string all(starts.back() + lengths.back(), '\0');
  Mpi().Call("MPI_Allgatherv", own.data(), length, byte, all.data(), lengths.data(), starts.data(), byte, World());
  auto texts = Napi::Array::New(info.Env(), lengths.size());
  for (uint32_t rank = 0; rank < lengths.size(); ++rank) texts.Set(rank, all.substr(starts[rank], lengths[rank]));
  return texts;
}

}  // namespace

void ExportRanks(Napi::Object exports) {
  Export(exports, "joinRanks", JoinRanks);
  Export(exports, "leaveRanks", LeaveRanks);
  Export(exports, "sumOverRanks", SumOverRanks);
  Export(exports, "gatherFromRanks", GatherFromRanks);
}

}  // namespace surgkit
