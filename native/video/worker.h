// A thread that runs jobs in order. libuv's pool has four threads, and every file operation in Node needs one of them.
#ifndef SURGKIT_VIDEO_WORKER_H_
#define SURGKIT_VIDEO_WORKER_H_

#include <condition_variable>
#include <deque>
#include <functional>
#include <mutex>
#include <thread>

#include "libav.h"

namespace surgkit::video {

class Worker {
 public:
  // It must not throw.
  using Job = std::function<void()>;

  // `last` runs on the thread as it ends.
  explicit Worker(Job last);
  ~Worker() { Join(); }

  void Post(Job job);
  // Raises `stop`, and drops the jobs that have not begun.
  void Stop();
  // Stops, and waits for the thread.
  void Join();
  const StopFlag& stop() const { return stop_; }

 private:
  void Serve(const Job& last);

  StopFlag stop_{false};
  std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<Job> jobs_;
  std::thread thread_;
};

}  // namespace surgkit::video

#endif  // SURGKIT_VIDEO_WORKER_H_
