// Experimental: the context for host memory when no engine lends one. It may change in any release.
#ifndef SURGKIT_HOST_CONTEXT_H_
#define SURGKIT_HOST_CONTEXT_H_

#include <algorithm>
#include <condition_variable>
#include <cstdint>
#include <mutex>
#include <new>
#include <system_error>
#include <thread>
#include <vector>

#include "surgkit/kernel.h"

namespace surgkit {

// Owns a pool of threads, and serves one caller at a time: keep one for each Node-API environment.
class HostContext {
 public:
  // `threads` includes the caller, which works too.
  explicit HostContext(int32_t threads) {
    try {
      for (int32_t i = 1; i < threads; ++i) workers_.emplace_back([this] { Serve(); });
    } catch (const std::system_error&) {
      // The system has no more threads to give. Those that started share the work.
    }
    const auto started = static_cast<int32_t>(workers_.size()) + 1;
    context_ = {SURGKIT_CONTEXT_VERSION, started, nullptr, this, Allocate, Release, ParallelFor};
  }

  ~HostContext() {
    {
      const std::lock_guard lock(mutex_);
      stopping_ = true;
    }
    work_offered_.notify_all();
    for (std::thread& worker : workers_) worker.join();
  }

  const SurgkitContext& operator*() const { return context_; }

 private:
  static constexpr std::align_val_t kAlignment{64};
  // Several ranges for each thread, so that one that is descheduled holds up little.
  static constexpr int64_t kRangesPerThread = 16;

  struct Job {
    SurgkitRangeTask task = nullptr;
    void* closure = nullptr;
    int64_t count = 0;
    int64_t range_size = 1;
    int64_t claimed = 0;
    int64_t finished = 0;
  };

  static void* Allocate(void*, size_t bytes) { return ::operator new(bytes, kAlignment, std::nothrow); }
  static void Release(void*, void* memory) { ::operator delete(memory, kAlignment); }

  static void ParallelFor(void* user, int64_t count, int64_t grain, SurgkitRangeTask task, void* closure) {
    if (count <= 0) return;
    auto& self = *static_cast<HostContext*>(user);
    const int64_t range_size = std::max({grain, count / (kRangesPerThread * self.context_.threads), int64_t{1}});
    if (count <= range_size || self.workers_.empty()) return task(closure, 0, count);
    std::unique_lock lock(self.mutex_);
    self.job_ = {task, closure, count, range_size, 0, 0};
    self.work_offered_.notify_all();
    self.RunRanges(lock);
    self.work_finished_.wait(lock, [&] { return self.job_.finished == count; });
  }

  void RunRanges(std::unique_lock<std::mutex>& lock) {
    while (job_.claimed < job_.count) {
      const Job job = job_;
      const int64_t size = std::min(job.range_size, job.count - job.claimed);
      job_.claimed += size;
      lock.unlock();
      job.task(job.closure, job.claimed, job.claimed + size);
      lock.lock();
      job_.finished += size;
    }
  }

  void Serve() {
    std::unique_lock lock(mutex_);
    for (;;) {
      work_offered_.wait(lock, [this] { return stopping_ || job_.claimed < job_.count; });
      if (stopping_) return;
      RunRanges(lock);
      work_finished_.notify_one();
    }
  }

  std::mutex mutex_;
  std::condition_variable work_offered_;
  std::condition_variable work_finished_;
  Job job_;
  bool stopping_ = false;
  std::vector<std::thread> workers_;
  SurgkitContext context_{};
};

}  // namespace surgkit

#endif  // SURGKIT_HOST_CONTEXT_H_
