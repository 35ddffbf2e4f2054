#include "worker.h"

#include <cstdlib>
#include <set>

namespace surgkit::video {
namespace {

// process.exit() finalizes nothing, and would tear libav's libraries down under threads that are still decoding.
class Running {
 public:
  // Never destroyed, since a worker may be joined later than the destructors of statics run.
  static Running& Get() {
    static auto* const running = new Running;
    return *running;
  }

  void Add(Worker* worker) {
    const std::lock_guard lock(mutex_);
    workers_.insert(worker);
  }

  void Remove(Worker* worker) {
    const std::lock_guard lock(mutex_);
    workers_.erase(worker);
    if (workers_.empty()) emptied_.notify_all();
  }

 private:
  Running() {
    std::atexit([] { Get().StopAll(); });
  }

  void StopAll() {
    // A read from a lost network drive must not keep the process for ever.
    constexpr std::chrono::seconds kPatience{5};
    std::unique_lock lock(mutex_);
    for (Worker* worker : workers_) worker->Stop();
    emptied_.wait_for(lock, kPatience, [this] { return workers_.empty(); });
  }

  std::mutex mutex_;
  std::condition_variable emptied_;
  std::set<Worker*> workers_;
};

}  // namespace

Worker::Worker(Job last) : thread_([this, last = std::move(last)] { Serve(last); }) {}

void Worker::Post(Job job) {
  const std::lock_guard lock(mutex_);
  jobs_.push_back(std::move(job));
  changed_.notify_one();
}

void Worker::Stop() {
  const std::lock_guard lock(mutex_);
  stop_ = true;
  changed_.notify_one();
}

void Worker::Join() {
  Stop();
  if (thread_.joinable()) thread_.join();
}

void Worker::Serve(const Job& last) {
  Running::Get().Add(this);
  std::unique_lock lock(mutex_);
  for (;;) {
    changed_.wait(lock, [this] { return stop_ || !jobs_.empty(); });
    if (stop_) break;
    Job job = std::move(jobs_.front());
    jobs_.pop_front();
    lock.unlock();
    job();
    job = nullptr;
    lock.lock();
  }
  jobs_.clear();
  lock.unlock();
  last();
  Running::Get().Remove(this);
}

}  // namespace surgkit::video
