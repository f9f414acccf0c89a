#include "core/thread_pool.h"

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <exception>
#include <mutex>
#include <system_error>
#include <thread>
#include <vector>

#include "core/cancel.h"

namespace tapescope {
namespace {

// Long enough to bridge the gap between two ops of a training step, short enough not to show as load.
constexpr std::chrono::microseconds kSpinTime{100};
// More parts than threads let the others take over from one that is slow or wakes late.
constexpr Index kPartsPerThread = 4;
// A few milliseconds of work, after which a thread looks whether it is to stop.
constexpr Index kGrainsPerSlice = 64;

std::atomic<int> threadCount{1};
thread_local bool isInsideJob = false;

void runInSlices(Index begin, Index end, Index grain, RangeFunction function, const void* context) {
  while ((end - begin) / (2 * kGrainsPerSlice) >= grain) {
    throwIfCancelled();
    function(context, begin, begin + grain * kGrainsPerSlice);
    begin += grain * kGrainsPerSlice;
  }
  function(context, begin, end);
}

// Each thread begins with its own stretch of the parts, so that from one op to the next it meets the same elements,
// which are in its core's cache. It then takes what the others have left.
class Job {
 public:
  Job(Index count, Index grain, int threads, RangeFunction function, const void* context)
      : count_(count),
        grain_(grain),
        parts_(lesser(count / grain, threads * kPartsPerThread)),
        seats_(static_cast<int>(lesser(threads, parts_))),
        function_(function),
        context_(context),
        failedPart_(parts_) {
    for (int seat = 0; seat < seats_; ++seat) stretches_[seat].next.store(firstPartOf(seat), std::memory_order_relaxed);
  }

  void work(int ownSeat) {
    const CancelScope scope(cancelFlag_);
    isInsideJob = true;
    for (int turn = 0; turn < seats_; ++turn) {
      const int seat = (ownSeat + turn) % seats_;
      for (Index part, end = firstPartOf(seat + 1); (part = stretches_[seat].next++) < end;) runPart(part);
    }
    isInsideJob = false;
  }

  void rethrow() const {
    if (failure_) std::rethrow_exception(failure_);
  }

 private:
  struct Stretch {
    std::atomic<Index> next;
    // Keeps each counter on a cache line of its own.
    char padding[64 - sizeof(Index)];
  };

  Index firstPartOf(int seat) const { return parts_ * seat / seats_; }

  void runPart(Index part) {
    try {
      runInSlices(count_ * part / parts_, count_ * (part + 1) / parts_, grain_, function_, context_);
    } catch (...) {
      const std::lock_guard<std::mutex> lock(failureMutex_);
      if (part > failedPart_) return;
      failedPart_ = part;
      failure_ = std::current_exception();
    }
  }

  const Index count_, grain_, parts_;
  const int seats_;
  const CancelFlag* const cancelFlag_ = currentCancelFlag();
  const RangeFunction function_;
  const void* const context_;
  Stretch stretches_[kMaxThreads];
  std::mutex failureMutex_;
  Index failedPart_;
  std::exception_ptr failure_;
};

class Pool {
 public:
  // Returns false, having done nothing, if another thread has the pool.
  bool tryRun(Job& job, int helpers) {
    const std::unique_lock<std::mutex> ownership(owner_, std::try_to_lock);
    if (!ownership) return false;
    if (helpers != helpers_) resize(helpers);
    job_ = &job;
    announce();
    job.work(0);
    // A helper counts itself before it looks for the job, so after this none can still be holding it.
    job_ = nullptr;
    while (visitors_ > 0) std::this_thread::yield();
    return true;
  }

  void stop() {
    const std::lock_guard<std::mutex> ownership(owner_);
    resize(0);
  }

 private:
  void announce() {
    ++generation_;
    if (sleepers_ == 0) return;
    // Taking the lock waits out a helper that has checked the generation but is not yet asleep.
    { const std::lock_guard<std::mutex> lock(sleep_); }
    wake_.notify_all();
  }

  void resize(int helpers) {
    isStopping_ = true;
    announce();
    for (std::thread& thread : threads_) thread.join();
    threads_.clear();
    isStopping_ = false;
    helpers_ = helpers;
    try {
      for (int seat = 1; seat <= helpers; ++seat) threads_.emplace_back(&Pool::serve, this, seat, generation_.load());
    } catch (const std::system_error&) {
      // The system allows no more threads. Those that did start share the work.
    }
  }

  void awaitNews(unsigned seen) {
    const auto deadline = std::chrono::steady_clock::now() + kSpinTime;
    while (generation_ == seen) {
      if (std::chrono::steady_clock::now() < deadline) {
        std::this_thread::yield();
        continue;
      }
      std::unique_lock<std::mutex> lock(sleep_);
      ++sleepers_;
      wake_.wait(lock, [&] { return generation_ != seen; });
      --sleepers_;
    }
  }

  void serve(int seat, unsigned seen) {
    while (true) {
      awaitNews(seen);
      seen = generation_;
      if (isStopping_) return;
      ++visitors_;
      if (Job* job = job_) job->work(seat);
      --visitors_;
    }
  }

  std::mutex owner_, sleep_;
  std::condition_variable wake_;
  std::vector<std::thread> threads_;
  int helpers_ = 0;
  std::atomic<Job*> job_{nullptr};
  std::atomic<unsigned> generation_{0};
  std::atomic<int> visitors_{0}, sleepers_{0};
  std::atomic<bool> isStopping_{false};
};

// Never destroyed: the process may exit while another thread is inside it.
Pool& pool() {
  static Pool* const instance = new Pool;
  return *instance;
}

}  // namespace

void setThreadCount(int count) { threadCount = count; }

int availableThreads() { return isInsideJob ? 1 : threadCount.load(); }

void stopThreads() { pool().stop(); }

void shareRange(Index count, Index grain, RangeFunction function, const void* context) {
  if (count <= 0) return;
  const int threads = count < 2 * grain ? 1 : availableThreads();
  if (threads > 1) {
    Job job(count, grain, threads, function, context);
    if (pool().tryRun(job, threads - 1)) return job.rethrow();
  }
  runInSlices(0, count, grain, function, context);
}

}  // namespace tapescope
