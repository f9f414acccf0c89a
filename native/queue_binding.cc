// Gives JavaScript the queues of async executors, by number, and lets their threads call back into it.
#include <algorithm>
#include <memory>
#include <system_error>
#include <utility>

#include "binding.h"
#include "core/queue.h"

namespace tapescope {
namespace {

constexpr Index kMaxWaitMs = 60000;

class Queues {
 public:
  Queues(Napi::Env env, const double* frame) : env_(env), frame_(frame) {}

  // Returns the number of a new queue.
  Napi::Value open(const Napi::CallbackInfo& info) {
    if (!news_) throw Napi::Error::New(info.Env(), "A queue needs a listener first.");
    auto slot = std::find(queues_.begin(), queues_.end(), nullptr);
    if (slot == queues_.end()) slot = queues_.emplace(slot);
    *slot = std::make_unique<Queue>([this] { announce(); });
    return Napi::Number::New(info.Env(), static_cast<double>(slot - queues_.begin()));
  }

  Napi::Value close(const Napi::CallbackInfo& info) {
    slotOf(info).reset();
    return {};
  }

  // Adds the call that the frame describes to the next task. A refused call empties that task.
  Napi::Value stage(const Napi::CallbackInfo& info) {
    napi_value arrays[kMaxOperands] = {};
    for (size_t index = 0; index < info.Length() && index < kMaxOperands; ++index) arrays[index] = info[index];
    try {
      Call call;
      readCall(info.Env(), arrays, info.Length(), frame_, call);
      staged_.add(call);
    } catch (...) {
      staged_ = {};
      throw;
    }
    return {};
  }

  Napi::Value submit(const Napi::CallbackInfo& info) {
    Task task = std::exchange(staged_, {});
    task.isCallback = info[1].ToBoolean();
    slotOf(info)->submit(std::move(task));
    return {};
  }

  Napi::Value wait(const Napi::CallbackInfo& info) {
    slotOf(info)->wait(integerAt(info, 1, kMaxIndex), std::chrono::milliseconds(integerAt(info, 2, kMaxWaitMs)));
    return {};
  }

  Napi::Value tellAfter(const Napi::CallbackInfo& info) {
    slotOf(info)->tellAfter(integerAt(info, 1, kMaxIndex));
    return {};
  }

  // Returns nothing if nothing has happened, which is the usual and the cheap case.
  Napi::Value collect(const Napi::CallbackInfo& info) {
    const Napi::Env env = info.Env();
    slotOf(info)->collect(progress_);
    if (progress_.finished.empty() && !progress_.isPaused && !progress_.failure) return {};
    Napi::Array times = Napi::Array::New(env, 2 * progress_.finished.size());
    uint32_t length = 0;
    for (const TaskTimes& task : progress_.finished) {
      const Napi::HandleScope scope(env);
      times.Set(length++, task.start);
      times.Set(length++, task.end);
    }
    Napi::Object result = Napi::Object::New(env);
    result.Set("times", times);
    result.Set("isPaused", progress_.isPaused);
    if (const auto& failure = progress_.failure) {
      result.Set("failure", describeFailure(env, failure->code, failure->message));
    }
    return result;
  }

  Napi::Value resume(const Napi::CallbackInfo& info) {
    slotOf(info)->resume();
    return {};
  }

  Napi::Value discard(const Napi::CallbackInfo& info) {
    slotOf(info)->discard();
    return {};
  }

  Napi::Value now(const Napi::CallbackInfo& info) { return Napi::Number::New(info.Env(), clockNow()); }

  // Names the function that the event loop calls when some queue has news.
  Napi::Value listen(const Napi::CallbackInfo& info) {
    if (news_) throw Napi::Error::New(info.Env(), "The queues have a listener already.");
    check(napi_create_threadsafe_function(env_, info[0], nullptr, Napi::String::New(env_, "tapescope.Executor"), 0, 1,
                                          nullptr, nullptr, this, deliver, &news_));
    check(napi_unref_threadsafe_function(env_, news_));
    // Cleanup hooks run newest first, so the threads end before that function does, and before V8 frees any tensor.
    check(napi_add_env_cleanup_hook(
        env_, [](void* self) { static_cast<Queues*>(self)->queues_.clear(); }, this));
    return {};
  }

  // Whether the process is to stay alive for the listener's sake.
  Napi::Value keepAlive(const Napi::CallbackInfo& info) {
    if (news_)
      check((info[0].ToBoolean() ? napi_ref_threadsafe_function : napi_unref_threadsafe_function)(env_, news_));
    return {};
  }

 private:
  static Index integerAt(const Napi::CallbackInfo& info, size_t index, Index high) {
    return checkedInteger(info[index].As<Napi::Number>().DoubleValue(), 0, high, "an argument");
  }

  std::unique_ptr<Queue>& slotOf(const Napi::CallbackInfo& info) {
    std::unique_ptr<Queue>& slot = queues_[integerAt(info, 0, static_cast<Index>(queues_.size()) - 1)];
    require(slot != nullptr, "a queue that is open");
    return slot;
  }

  void check(napi_status status) const {
    if (status != napi_ok) throw Napi::Error::New(env_);
  }

  // Any thread may call this. However much happens while JavaScript is busy, one call waits for it.
  void announce() {
    if (!isAnnounced_.exchange(true)) napi_call_threadsafe_function(news_, nullptr, napi_tsfn_nonblocking);
  }

  static void deliver(napi_env env, napi_value listener, void* self, void*) {
    // At exit, Node empties the function's queue with no environment.
    if (env == nullptr) return;
    static_cast<Queues*>(self)->isAnnounced_ = false;
    napi_value receiver;
    if (napi_get_undefined(env, &receiver) == napi_ok) napi_call_function(env, receiver, listener, 0, nullptr, nullptr);
  }

  const napi_env env_;
  const double* const frame_;
  napi_threadsafe_function news_ = nullptr;
  std::atomic<bool> isAnnounced_{false};
  std::vector<std::unique_ptr<Queue>> queues_;
  Task staged_;
  Progress progress_;
};

}  // namespace

Napi::Object exportQueues(Napi::Env env, const double* frame) {
  const auto queues = std::make_shared<Queues>(env, frame);
  Napi::Object exports = Napi::Object::New(env);
  // Like `run`, each function returns a failure and does not throw it.
  const auto add = [&](const char* name, Napi::Value (Queues::*method)(const Napi::CallbackInfo&)) {
    const auto call = [queues, method](const Napi::CallbackInfo& info) -> napi_value {
      try {
        return (*queues.*method)(info);
      } catch (const Failure& failure) {
        return describeFailure(info.Env(), failure.code, failure.message);
      } catch (const std::bad_alloc&) {
        return describeFailure(info.Env(), Status::ResourceExhausted, "the system has too little memory to queue it.");
      } catch (const std::system_error&) {
        return describeFailure(info.Env(), Status::ResourceExhausted, "the system allows no more threads.");
      }
    };
    exports.Set(name, Napi::Function::New(env, call, name));
  };
  add("open", &Queues::open);
  add("close", &Queues::close);
  add("stage", &Queues::stage);
  add("submit", &Queues::submit);
  add("wait", &Queues::wait);
  add("tellAfter", &Queues::tellAfter);
  add("collect", &Queues::collect);
  add("resume", &Queues::resume);
  add("discard", &Queues::discard);
  add("now", &Queues::now);
  add("listen", &Queues::listen);
  add("keepAlive", &Queues::keepAlive);
  return exports;
}

}  // namespace tapescope
