#include "core/queue.h"

#include <algorithm>
#include <cstdio>
#include <exception>
#include <new>

namespace tapescope {
namespace {

// Waking a thread costs more than a small op, so each side looks out for the other this long before it sleeps.
constexpr std::chrono::microseconds kSpinTime{50};
// An idle thread ends, so that a queue that was dropped but not yet collected costs none.
constexpr std::chrono::milliseconds kIdleTime{200};

void spinWhileUnchanged(std::unique_lock<std::mutex>& lock, const std::atomic<unsigned>& counter) {
  const unsigned seen = counter;
  lock.unlock();
  const auto deadline = std::chrono::steady_clock::now() + kSpinTime;
  while (counter == seen && std::chrono::steady_clock::now() < deadline) std::this_thread::yield();
  lock.lock();
}

std::optional<Failure> attempt(const Task& task) {
  try {
    task.run();
    return std::nullopt;
  } catch (const Failure& failure) {
    return failure;
  } catch (const std::bad_alloc&) {
    return Failure{Status::ResourceExhausted, "the system has too little memory for the working space."};
  } catch (const std::exception& error) {
    Failure failure{Status::Internal, {}};
    std::snprintf(failure.message, sizeof failure.message, "%s", error.what());
    return failure;
  }
}

}  // namespace

double clockNow() {
  return std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now().time_since_epoch()).count();
}

void Task::add(const Call& call) {
  words_.insert(words_.end(),
                {static_cast<Index>(call.kernel), call.inputCount, call.outputCount, call.parameterCount});
  parameters_.insert(parameters_.end(), call.parameters, call.parameters + call.parameterCount);
  for (int index = 0; index < call.operandCount(); ++index) {
    const Operand& operand = call.operands[index];
    words_.insert(words_.end(), {operand.size, static_cast<Index>(operand.dtype), operand.rank});
    words_.insert(words_.end(), operand.dims, operand.dims + operand.rank);
    data_.push_back(operand.data);
  }
}

void Task::run() const {
  auto parameter = parameters_.begin();
  auto data = data_.begin();
  Call call;
  for (auto word = words_.begin(); word != words_.end();) {
    throwIfCancelled();
    call.kernel = static_cast<Kernel>(*word++);
    for (int* count : {&call.inputCount, &call.outputCount, &call.parameterCount}) *count = static_cast<int>(*word++);
    std::copy_n(parameter, call.parameterCount, call.parameters);
    parameter += call.parameterCount;
    for (int index = 0; index < call.operandCount(); ++index) {
      Operand& operand = call.operands[index];
      operand.data = *data++;
      operand.size = *word++;
      operand.dtype = static_cast<DType>(*word++);
      operand.rank = static_cast<int>(*word++);
      std::copy_n(word, operand.rank, operand.dims);
      word += operand.rank;
    }
    execute(call);
  }
}

Queue::~Queue() {
  discard();
  {
    const std::lock_guard<std::mutex> lock(mutex_);
    isClosing_ = true;
  }
  workArrived_.notify_one();
  if (thread_.joinable()) thread_.join();
}

// The caller holds the lock. A thread that has cleared hasThread_ never takes the lock again, so it can be joined here.
void Queue::wake() {
  ++submissions_;
  if (hasThread_) return workArrived_.notify_one();
  if (thread_.joinable()) thread_.join();
  thread_ = std::thread(&Queue::serve, this);
  hasThread_ = true;
}

void Queue::submit(Task task) {
  const std::lock_guard<std::mutex> lock(mutex_);
  wake();
  tasks_.push_back(std::move(task));
}

void Queue::wait(size_t count, std::chrono::milliseconds timeout) {
  std::unique_lock<std::mutex> lock(mutex_);
  const auto isOver = [&] { return finished_.size() >= count || !canRun(); };
  awaited_ = count;
  if (!isOver()) spinWhileUnchanged(lock, stops_);
  progressMade_.wait_for(lock, timeout, isOver);
  awaited_ = 0;
}

void Queue::tellAfter(size_t count) {
  std::unique_lock<std::mutex> lock(mutex_);
  const bool isReached = finished_.size() >= count;
  tellAfter_ = isReached ? 0 : count - finished_.size();
  lock.unlock();
  if (isReached) onNews_();
}

void Queue::collect(Progress& progress) {
  const std::lock_guard<std::mutex> lock(mutex_);
  progress.finished.clear();
  progress.finished.swap(finished_);
  progress.isPaused = isPaused_;
  progress.failure = failure_;
}

void Queue::resume() {
  const std::lock_guard<std::mutex> lock(mutex_);
  if (!isPaused_) return;
  if (tasks_.size() > 1) wake();
  finished_.push_back({pausedAt_, clockNow()});
  tasks_.pop_front();
  isPaused_ = false;
}

void Queue::discard() {
  std::unique_lock<std::mutex> lock(mutex_);
  cancel_ = 1;
  progressMade_.wait(lock, [&] { return !isRunning_; });
  cancel_ = 0;
  tasks_.clear();
  failure_.reset();
  isPaused_ = false;
}

bool Queue::awaitTask(std::unique_lock<std::mutex>& lock) {
  const auto hasNews = [&] { return canRun() || isClosing_; };
  if (!hasNews()) spinWhileUnchanged(lock, submissions_);
  return workArrived_.wait_for(lock, kIdleTime, hasNews) && !isClosing_;
}

void Queue::runFirst(std::unique_lock<std::mutex>& lock) {
  const double start = clockNow();
  // Appending to a deque moves no element, and nothing else touches this one while isRunning_ is set.
  const Task& task = tasks_.front();
  if (task.isCallback) {
    isPaused_ = true;
    pausedAt_ = start;
    return;
  }
  isRunning_ = true;
  lock.unlock();
  const std::optional<Failure> failure = attempt(task);
  const double end = clockNow();
  lock.lock();
  isRunning_ = false;
  failure_ = failure;
  if (failure) return;
  finished_.push_back({start, end});
  tasks_.pop_front();
}

void Queue::serve() {
  const CancelScope scope(&cancel_);
  std::unique_lock<std::mutex> lock(mutex_);
  while (awaitTask(lock)) {
    runFirst(lock);
    const bool isStopped = !canRun();
    if (isStopped || (awaited_ > 0 && finished_.size() >= awaited_)) {
      ++stops_;
      progressMade_.notify_one();
    }
    const bool isAskedFor = tellAfter_ > 0 && --tellAfter_ == 0;
    if (!isStopped && !isAskedFor) continue;
    lock.unlock();
    onNews_();
    lock.lock();
  }
  hasThread_ = false;
}

}  // namespace tapescope
