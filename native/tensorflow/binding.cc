// What Node needs to drive the host and cannot do by itself. No other file of this folder sees Node-API.
#include <napi.h>
#include <uv.h>

#include <cerrno>
#include <cstring>
#include <string>
#include <vector>

#ifndef _WIN32
#include <fcntl.h>
#include <poll.h>
#include <unistd.h>
#endif

namespace tapescope::tensorflow {
namespace {

struct Watched {
  napi_ref object;
  double id;
};

using WatchList = std::vector<Watched>;

// → [read end, write end]. Unlike the pipes of child_process, these block, and the event loop leaves them alone.
Napi::Value makePipe(const Napi::CallbackInfo& info) {
  uv_file ends[2];
  if (const int error = uv_pipe(ends, 0, 0)) throw Napi::Error::New(info.Env(), uv_strerror(error));
#ifdef F_SETPIPE_SZ
  // A large tensor then takes fewer turns. If the system says no, the usual size works too.
  fcntl(ends[0], F_SETPIPE_SZ, 1 << 20);
#endif
  Napi::Array result = Napi::Array::New(info.Env(), 2);
  for (uint32_t index = 0; index < 2; ++index) result.Set(index, ends[index]);
  return result;
}

// (descriptor, milliseconds) → whether a read would now return at once, with data or at the end.
Napi::Value waitForInput(const Napi::CallbackInfo& info) {
  const int descriptor = info[0].As<Napi::Number>().Int32Value();
  const int milliseconds = info[1].As<Napi::Number>().Int32Value();
#ifdef _WIN32
  // Windows cannot wait on an anonymous pipe. Most replies come within the first millisecond, which is spent yielding.
  for (const uint64_t start = uv_hrtime();;) {
    DWORD available = 0;
    const bool isOpen = PeekNamedPipe(uv_get_osfhandle(descriptor), nullptr, 0, nullptr, &available, nullptr);
    if (!isOpen || available > 0) return Napi::Boolean::New(info.Env(), true);
    const double waited = static_cast<double>(uv_hrtime() - start) / 1e6;
    if (waited >= milliseconds) return Napi::Boolean::New(info.Env(), false);
    Sleep(waited < 1 ? 0 : 1);
  }
#else
  pollfd input = {descriptor, POLLIN, 0};
  return Napi::Boolean::New(info.Env(), poll(&input, 1, milliseconds) > 0);
#endif
}

// (object, id). A WeakRef would keep its target until the event loop turns, which a training loop never lets it do.
void watch(const Napi::CallbackInfo& info) {
  Watched watched = {nullptr, info[1].As<Napi::Number>().DoubleValue()};
  if (napi_create_reference(info.Env(), info[0], 0, &watched.object) != napi_ok) throw Napi::Error::New(info.Env());
  info.Env().GetInstanceData<WatchList>()->push_back(watched);
}

// → the ids of the watched objects that were collected since the last call.
Napi::Value takeCollected(const Napi::CallbackInfo& info) {
  WatchList& list = *info.Env().GetInstanceData<WatchList>();
  Napi::Array ids = Napi::Array::New(info.Env());
  uint32_t collected = 0;
  size_t kept = 0;
  for (const Watched& watched : list) {
    const Napi::HandleScope scope(info.Env());
    napi_value object = nullptr;
    napi_get_reference_value(info.Env(), watched.object, &object);
    if (object != nullptr) {
      list[kept++] = watched;
    } else {
      napi_delete_reference(info.Env(), watched.object);
      ids.Set(collected++, watched.id);
    }
  }
  list.resize(kept);
  return ids;
}

#ifndef _WIN32
// An array of strings in the form that execve takes.
struct CStrings {
  std::vector<std::string> texts;
  std::vector<char*> pointers;

  explicit CStrings(const Napi::Array& array) {
    for (uint32_t index = 0; index < array.Length(); ++index) texts.push_back(array.Get(index).As<Napi::String>());
    for (std::string& text : texts) pointers.push_back(text.data());
    pointers.push_back(nullptr);
  }
};

// (program, arguments, environment). It returns only by throwing.
void replaceProcess(const Napi::CallbackInfo& info) {
  const std::string program = info[0].As<Napi::String>();
  const CStrings arguments(info[1].As<Napi::Array>()), environment(info[2].As<Napi::Array>());
  // Node marks even the standard streams to be closed here.
  for (const int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) fcntl(stream, F_SETFD, 0);
  execve(program.c_str(), arguments.pointers.data(), environment.pointers.data());
  throw Napi::Error::New(info.Env(), program + ": " + std::strerror(errno));
}
#endif

Napi::Object initialize(Napi::Env env, Napi::Object exports) {
  env.SetInstanceData(new WatchList);
  exports.Set("makePipe", Napi::Function::New(env, makePipe));
  exports.Set("waitForInput", Napi::Function::New(env, waitForInput));
  exports.Set("watch", Napi::Function::New(env, watch));
  exports.Set("takeCollected", Napi::Function::New(env, takeCollected));
#ifndef _WIN32
  exports.Set("replaceProcess", Napi::Function::New(env, replaceProcess));
#endif
  return exports;
}

}  // namespace

NODE_API_MODULE(tapescope, initialize)

}  // namespace tapescope::tensorflow
