// Runs blocks on host threads, and each of a block's threads as a coroutine that yields at barriers and shuffles.
//
// A warp runs as far ahead as it can before the next starts, in ascending order in some blocks and descending order in
// others. So a missing __syncthreads() gives a wrong result every time, which real threads would do only by chance.
#include <ucontext.h>

#include <atomic>
#include <memory>
#include <thread>
#include <vector>

#include "cuda_runtime.h"

namespace emulator {
namespace {

constexpr unsigned kWarpSize = 32;
constexpr unsigned kHostThreads = 2;
constexpr size_t kStackBytes = 32 << 10;

struct Barrier {
  unsigned arrived = 0;
  unsigned generation = 0;
};

struct Thread {
  ucontext_t context;
  std::unique_ptr<char[]> stack{new char[kStackBytes]};
  const Barrier* waiting_at;
  unsigned waiting_since;
  bool finished;
  // Shuffles alternate between two slots, so that one barrier for each is enough.
  uint64_t offered[2];
  unsigned shuffles;

  bool Runnable() const { return !finished && (!waiting_at || waiting_at->generation != waiting_since); }
};

class Block {
 public:
  explicit Block(unsigned size) : threads_(size), warps_(size / kWarpSize) {}

  // Returns whether every thread finished.
  bool Run(const std::function<void()>& body, bool descending) {
    current = this;
    body_ = &body;
    for (Thread& thread : threads_) Start(thread);
    for (bool progressed = true; progressed;) {
      progressed = false;
      for (size_t warp = 0; warp < warps_.size(); ++warp) {
        while (RunWarp(warp, descending)) progressed = true;
      }
    }
    for (const Thread& thread : threads_) {
      if (!thread.finished) return false;
    }
    return true;
  }

  size_t size() const { return threads_.size(); }
  void Sync() { Wait(whole_, threads_.size()); }

  uint64_t Shuffle(uint64_t bits, int lane_mask) {
    Thread& self = threads_[threadIdx.x];
    const unsigned slot = self.shuffles++ % 2;
    self.offered[slot] = bits;
    Wait(warps_[threadIdx.x / kWarpSize], kWarpSize);
    return threads_[threadIdx.x ^ static_cast<unsigned>(lane_mask)].offered[slot];
  }

  static inline thread_local Block* current;

 private:
  static void Enter() {
    (*current->body_)();
    current->threads_[threadIdx.x].finished = true;
  }

  void Start(Thread& thread) {
    thread.waiting_at = nullptr;
    thread.finished = false;
    thread.shuffles = 0;
    getcontext(&thread.context);
    thread.context.uc_stack.ss_sp = thread.stack.get();
    thread.context.uc_stack.ss_size = kStackBytes;
    thread.context.uc_link = &scheduler_;
    makecontext(&thread.context, Enter, 0);
  }

  bool RunWarp(size_t warp, bool descending) {
    bool ran = false;
    for (size_t position = warp * kWarpSize; position < (warp + 1) * kWarpSize; ++position) {
      const size_t index = descending ? threads_.size() - 1 - position : position;
      if (!threads_[index].Runnable()) continue;
      threadIdx.x = static_cast<unsigned>(index);
      swapcontext(&scheduler_, &threads_[index].context);
      ran = true;
    }
    return ran;
  }

  void Wait(Barrier& barrier, size_t members) {
    Thread& self = threads_[threadIdx.x];
    self.waiting_at = &barrier;
    self.waiting_since = barrier.generation;
    if (++barrier.arrived == members) barrier = {0, barrier.generation + 1};
    swapcontext(&self.context, &scheduler_);
  }

  std::vector<Thread> threads_;
  std::vector<Barrier> warps_;
  Barrier whole_;
  ucontext_t scheduler_{};
  const std::function<void()>* body_ = nullptr;
};

}  // namespace

cudaError_t Launch(const cudaLaunchConfig_t& config, const std::function<void()>& thread) {
  const unsigned size = config.blockDim.x;
  if (config.gridDim.x == 0 || size == 0 || size > 1024 || size % kWarpSize != 0) return cudaErrorInvalidConfiguration;
  static unsigned launches = 0;
  static std::unique_ptr<Block> blocks[kHostThreads];
  ++launches;
  std::atomic<bool> stuck{false};
  std::vector<std::thread> hosts;
  for (unsigned host = 0; host < kHostThreads; ++host) {
    if (!blocks[host] || blocks[host]->size() != size) blocks[host] = std::make_unique<Block>(size);
    hosts.emplace_back([&, host] {
      for (blockIdx.x = host; blockIdx.x < config.gridDim.x && !stuck; blockIdx.x += kHostThreads) {
        if (!blocks[host]->Run(thread, (blockIdx.x + launches) % 2 == 0)) stuck = true;
      }
    });
  }
  for (std::thread& host : hosts) host.join();
  return stuck ? cudaErrorLaunchFailure : cudaSuccess;
}

uint64_t Shuffle(uint64_t bits, int lane_mask) { return Block::current->Shuffle(bits, lane_mask); }

}  // namespace emulator

void __syncthreads() { emulator::Block::current->Sync(); }
