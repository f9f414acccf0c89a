#include "commands.h"

#include <atomic>
#include <mutex>
#include <unordered_map>
#include <utility>
#include <vector>

#include "c_api.h"
#include "listening.h"
#include "tensors.h"

namespace tapescope::tensorflow {
namespace {

// Objects by id. Whoever finds one shares it, so it outlives its removal for as long as a command uses it.
template <class T>
class Table {
 public:
  void add(int64_t id, std::shared_ptr<T> item) {
    const std::lock_guard lock(mutex_);
    items_[id] = std::move(item);
  }

  std::shared_ptr<T> find(int64_t id) {
    const std::lock_guard lock(mutex_);
    const auto found = items_.find(id);
    return found == items_.end() ? nullptr : found->second;
  }

  void remove(int64_t id) {
    // Deleting a remote handle can block, so it must happen after the lock is let go.
    const std::shared_ptr<T> removed = find(id);
    const std::lock_guard lock(mutex_);
    items_.erase(id);
  }

  bool isEmpty() {
    const std::lock_guard lock(mutex_);
    return items_.empty();
  }

  void clear() {
    Items removed;
    const std::lock_guard lock(mutex_);
    items_.swap(removed);
  }

 private:
  using Items = std::unordered_map<int64_t, std::shared_ptr<T>>;
  std::mutex mutex_;
  Items items_;
};

std::atomic<TFE_Context*> openContext{nullptr};
Table<TFE_TensorHandle> handles;
Table<TFE_CancellationManager> cancellations;
// The ServerDef of a cluster that holds only this client. It is written before `isConnected`.
std::string serverAlone;
std::atomic<bool> isConnected{false};

TFE_Context* context() {
  TFE_Context* open = openContext;
  if (open == nullptr) throw Failure{kFailedPrecondition, "TensorFlow's context is closed."};
  return open;
}

// A remote op that fails aborts all others on its executor, so each thread borrows one of its own while it lives.
class ThreadExecutor {
 public:
  ThreadExecutor() {
    TFE_Context* open = context();
    const std::lock_guard lock(mutex_);
    if (spare_.empty()) spare_.push_back(TFE_NewExecutor(/*async*/ false, /*streaming*/ false, /*in-flight limit*/ 0));
    executor_ = spare_.back();
    spare_.pop_back();
    TFE_ContextSetExecutorForThread(open, executor_);
  }

  ~ThreadExecutor() {
    const std::lock_guard lock(mutex_);
    spare_.push_back(executor_);
  }

 private:
  static inline std::mutex mutex_;
  static inline std::vector<TFE_Executor*> spare_;
  TFE_Executor* executor_;
};

Handle handleOf(int64_t id) {
  Handle handle = handles.find(id);
  if (handle == nullptr) throw Failure{kInternal, "a tensor was used after its release."};
  return handle;
}

void open(Reader& request, Reply& reply) {
  loadLibrary(request.text());
  const std::string_view config = request.bytes();
  const Status status;
  const Owned<TFE_ContextOptions> options(TFE_NewContextOptions(), TFE_DeleteContextOptions);
  TFE_ContextOptionsSetConfig(options.get(), config.data(), config.size(), status);
  status.check();
  TFE_Context* created = TFE_NewContext(options.get(), status);
  status.check();
  openContext = created;
  reply.bytes(TF_Version());
}

void listOps(Reply& reply) {
  const std::shared_ptr<TF_Buffer> list(TF_GetAllOpList(), TF_DeleteBuffer);
  reply.tail = {static_cast<const char*>(list->data), list->length};
  reply.tailOwner = list;
}

void listDevices(Reply& reply) {
  const Status status;
  const Owned<TF_DeviceList> list(TFE_ContextListDevices(context(), status), TF_DeleteDeviceList);
  status.check();
  const int count = TF_DeviceListCount(list.get());
  reply.number(count);
  for (int index = 0; index < count; ++index) reply.bytes(TF_DeviceListName(list.get(), index, status));
}

void addFunction(Reader& request) {
  const std::string_view definition = request.bytes();
  const Status status;
  TFE_ContextAddFunctionDef(context(), definition.data(), definition.size(), status);
  status.check();
}

Owned<TFE_Op> readOp(Reader& request) {
  const Status status;
  Owned<TFE_Op> op(TFE_NewOp(context(), request.text().c_str(), status), TFE_DeleteOp);
  status.check();
  TFE_OpSetDevice(op.get(), request.text().c_str(), status);
  status.check();
  for (int64_t left = request.number(); left > 0; --left) {
    const std::string name = request.text();
    const std::string_view value = request.bytes();
    TFE_OpSetAttrValueProto(op.get(), name.c_str(), value.data(), value.size(), status);
    status.check();
  }
  return op;
}

std::vector<Handle> addInputs(Reader& request, TFE_Op* op) {
  const Status status;
  std::vector<Handle> inputs;
  for (int64_t left = request.number(); left > 0; --left) {
    const int64_t id = request.number();
    inputs.push_back(id == 0 ? readTensor(request) : handleOf(id));
    TFE_OpAddInput(op, inputs.back().get(), status);
    status.check();
  }
  return inputs;
}

void execute(int64_t requestId, Reader& request, Reply& reply) {
  const Owned<TFE_Op> op = readOp(request);
  // An input that nobody else holds may be overwritten by the kernel, and MaxPoolGradGrad does so before reading it.
  const std::vector<Handle> inputs = addInputs(request, op.get());
  const int64_t firstId = request.number();
  std::vector<TFE_TensorHandle*> results(static_cast<size_t>(request.number()));
  const Status status;
  const bool isCancellable = request.number() != 0;
  if (isCancellable) {
    const std::shared_ptr<TFE_CancellationManager> manager(TFE_NewCancellationManager(), TFE_DeleteCancellationManager);
    TFE_OpSetCancellationManager(op.get(), manager.get(), status);
    cancellations.add(requestId, manager);
  }
  int count = static_cast<int>(results.size());
  TFE_Execute(op.get(), results.data(), &count, status);
  if (isCancellable) cancellations.remove(requestId);
  status.check();

  std::vector<Handle> outputs;
  for (int index = 0; index < count; ++index) outputs.push_back(adopt(results[index]));
  reply.number(count);
  for (const Handle& output : outputs) describeTensor(output, reply);
  for (int index = 0; index < count; ++index) handles.add(firstId + index, outputs[index]);
}

void cancel(Reader& request) {
  if (const auto manager = cancellations.find(request.number())) TFE_CancellationManagerStartCancel(manager.get());
}

void release(Reader& request) {
  for (int64_t left = request.number(); left > 0; --left) handles.remove(request.number());
}

void connect(Reader& request) {
  const std::string_view server = request.bytes();
  serverAlone = request.bytes();
  const int keepAliveSeconds = static_cast<int>(request.number());
  listenOnlyOn(request.text());
  const Status status;
  TFE_ContextSetServerDef(context(), keepAliveSeconds, server.data(), server.size(), status);
  status.check();
  confirmListening();
  isConnected = true;
}

void checkAlive(Reader& request, Reply& reply) {
  const Status status;
  const bool isAlive = TFE_ContextCheckAlive(context(), request.text().c_str(), status);
  status.check();
  reply.number(isAlive);
}

}  // namespace

void leaveCluster() {
  if (!isConnected.exchange(false)) return;
  TFE_Context* open = openContext.exchange(nullptr);
  // A worker that has no client left gives the next one new collectives, which would crash one that still runs there.
  if (!cancellations.isEmpty()) return handles.clear();
  // Deleting the context would tell the workers nothing, because its own server keeps it alive.
  const Status ignored;
  TFE_ContextUpdateServerDef(open, 0, serverAlone.data(), serverAlone.size(), ignored);
}

void perform(Command command, int64_t requestId, Reader& request, Reply& reply) {
  if (command != Command::Open) context();
  if (isConnected) thread_local const ThreadExecutor executor;
  switch (command) {
    case Command::Open: return open(request, reply);
    case Command::ListOps: return listOps(reply);
    case Command::ListDevices: return listDevices(reply);
    case Command::AddFunction: return addFunction(request);
    case Command::Execute: return execute(requestId, request, reply);
    case Command::Cancel: return cancel(request);
    case Command::Read: return writeElements(handleOf(request.number()), reply);
    case Command::Release: return release(request);
    case Command::Connect: return connect(request);
    case Command::CheckAlive: return checkAlive(request, reply);
    case Command::Close: return leaveCluster();
  }
  throw Failure{kInternal, "the host was sent an unknown command."};
}

}  // namespace tapescope::tensorflow
