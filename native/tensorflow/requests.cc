// The thread that reads a request also performs it, which saves a small op two thread switches. When a request takes
// long, a new thread takes over the reading, so that no blocked call keeps out a health check, a cancellation or the
// news that Node is gone.
#include "requests.h"

#include <algorithm>
#include <atomic>
#include <cerrno>
#include <chrono>
#include <cstdlib>
#include <mutex>
#include <new>
#include <thread>

#ifdef _WIN32
#include <fcntl.h>
#include <io.h>
#else
#include <unistd.h>
#endif

#include "commands.h"

namespace tapescope::tensorflow {
namespace {

constexpr int kRequests = 3, kReplies = 4;
constexpr size_t kLongestTransfer = 1 << 30;
constexpr auto kPatience = std::chrono::milliseconds(50);
constexpr auto kLongestGoodbye = std::chrono::seconds(1);

// The number of the request that the reading thread is performing, or 0. Whoever sets it back to 0 reads on.
std::atomic<uint64_t> busyWith{0};
std::atomic<uint64_t> requestCount{0};
std::mutex replying;

// Node is gone. TensorFlow's threads may be anywhere, so no destructor can be allowed to run.
[[noreturn]] void quit() {
  static std::atomic<bool> isQuitting{false};
  if (!isQuitting.exchange(true)) {
    std::thread([] {
      leaveCluster();
      std::_Exit(0);
    }).detach();
  }
  std::this_thread::sleep_for(kLongestGoodbye);
  std::_Exit(0);
}

template <class Byte, class Transfer>
void transferAll(int descriptor, Byte* data, size_t length, Transfer transfer) {
  while (length > 0) {
    const auto done = transfer(descriptor, data, static_cast<unsigned>(std::min(length, kLongestTransfer)));
    if (done < 0 && errno == EINTR) continue;
    if (done <= 0) quit();
    data += done;
    length -= static_cast<size_t>(done);
  }
}

void send(int64_t id, int code, const Reply& reply) {
  Reply framed;
  framed.number(id);
  framed.number(code);
  framed.number(static_cast<int64_t>(reply.body.size() + reply.tail.size()));
  framed.body += reply.body;
  const std::lock_guard lock(replying);
  transferAll(kReplies, framed.body.data(), framed.body.size(), ::write);
  transferAll(kReplies, reply.tail.data(), reply.tail.size(), ::write);
}

void answer(int64_t id, Command command, Reader request) {
  Reply reply;
  int code = kOk;
  const auto fail = [&](const Failure& failure) {
    code = failure.code;
    reply = Reply{failure.message, {}, nullptr};
  };
  try {
    perform(command, id, request, reply);
  } catch (const Failure& failure) {
    fail(failure);
  } catch (const std::bad_alloc&) {
    fail({kResourceExhausted, "the system has too little memory."});
  } catch (const std::exception& error) {
    fail({kInternal, error.what()});
  }
  if (id != 0) send(id, code, reply);
}

void readRequests();

void handOver(uint64_t request) {
  if (busyWith.compare_exchange_strong(request, 0)) std::thread(readRequests).detach();
}

void readRequests() {
  for (bool isReader = true; isReader;) {
    char headerBytes[4 * sizeof(double)];
    transferAll(kRequests, headerBytes, sizeof headerBytes, ::read);
    Reader header({headerBytes, sizeof headerBytes});
    const int64_t id = header.number();
    const auto command = static_cast<Command>(header.number());
    const bool blocks = header.number() != 0;
    const auto length = static_cast<size_t>(header.number());
    const std::unique_ptr<char[]> body(new char[length]);
    transferAll(kRequests, body.get(), length, ::read);

    uint64_t request = ++requestCount;
    busyWith = request;
    if (blocks) handOver(request);
    answer(id, command, Reader({body.get(), length}));
    isReader = busyWith.compare_exchange_strong(request, 0);
  }
}

}  // namespace

void serveRequests() {
#ifdef _WIN32
  for (const int descriptor : {kRequests, kReplies}) _setmode(descriptor, _O_BINARY);
#endif
  std::thread(readRequests).detach();
  for (;;) {
    const uint64_t request = busyWith;
    std::this_thread::sleep_for(kPatience);
    if (request != 0) handOver(request);
  }
}

}  // namespace tapescope::tensorflow
