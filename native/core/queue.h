// Runs calls in order on a thread of its own.
#pragma once

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <deque>
#include <functional>
#include <mutex>
#include <optional>
#include <thread>
#include <vector>

#include "core/call.h"
#include "core/cancel.h"

namespace tapescope {

// The calls of one op. A Call has room for the largest that there can be, some 5 KB, so they are kept packed.
class Task {
 public:
  void add(const Call& call);
  // Throws what `execute` throws.
  void run() const;

  // The queue stops at such a task until its owner has done the work and resumes it.
  bool isCallback = false;

 private:
  std::vector<Index> words_;
  std::vector<double> parameters_;
  std::vector<void*> data_;
};

// Milliseconds on the steady clock.
double clockNow();

struct TaskTimes {
  double start, end;
};

// What has happened since the owner last asked.
struct Progress {
  std::vector<TaskTimes> finished;
  // The first unfinished task is a callback, and its turn has come.
  bool isPaused = false;
  // Why the first unfinished task failed. Nothing runs until `discard`.
  std::optional<Failure> failure;
};

// One thread, the owner, calls the methods. It must keep a task's memory alive until it has heard that the task is
// finished, or `discard` or the destructor has returned.
class Queue {
 public:
  // `onNews` runs on the queue's thread when it pauses, fails, runs out of tasks, or reaches the count of `tellAfter`.
  explicit Queue(std::function<void()> onNews) : onNews_(std::move(onNews)) {}
  ~Queue();
  Queue(const Queue&) = delete;
  Queue& operator=(const Queue&) = delete;

  // Throws std::system_error, having queued nothing, if no thread can be started.
  void submit(Task task);
  // Returns once `count` more tasks have finished, or the queue can go no further, or the time is up.
  void wait(size_t count, std::chrono::milliseconds timeout);
  void tellAfter(size_t count);
  void collect(Progress& progress);
  // Counts the callback that the queue is paused at as finished.
  void resume();
  // Stops the running task, and forgets it, those behind it and any failure. Finished tasks can still be collected.
  void discard();

 private:
  bool canRun() const { return !tasks_.empty() && !isPaused_ && !failure_ && cancel_ == 0; }
  bool awaitTask(std::unique_lock<std::mutex>& lock);
  void runFirst(std::unique_lock<std::mutex>& lock);
  void serve();
  void wake();

  const std::function<void()> onNews_;
  std::mutex mutex_;
  std::condition_variable workArrived_, progressMade_;
  std::thread thread_;
  std::deque<Task> tasks_;
  std::vector<TaskTimes> finished_;
  std::optional<Failure> failure_;
  double pausedAt_ = 0;
  size_t awaited_ = 0, tellAfter_ = 0;
  bool hasThread_ = false, isRunning_ = false, isPaused_ = false, isClosing_ = false;
  CancelFlag cancel_{0};
  // These let each side spin for a moment without taking the lock.
  std::atomic<unsigned> submissions_{0}, stops_{0};
};

}  // namespace tapescope
