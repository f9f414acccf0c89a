#include "listening.h"

#include "failure.h"

#ifdef __linux__
#include <arpa/inet.h>
#include <dlfcn.h>
#include <netinet/in.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <cstring>

namespace tapescope::tensorflow {
namespace {

// An IP address and a port. Any other kind of socket address has neither.
struct Endpoint {
  sockaddr_storage storage = {};

  int family() const { return storage.ss_family; }
  bool isInternet() const { return family() == AF_INET || family() == AF_INET6; }
  sockaddr* address() { return reinterpret_cast<sockaddr*>(&storage); }
  sockaddr_in& v4() { return reinterpret_cast<sockaddr_in&>(storage); }
  sockaddr_in6& v6() { return reinterpret_cast<sockaddr_in6&>(storage); }
  in_port_t& port() { return family() == AF_INET ? v4().sin_port : v6().sin6_port; }
  void* ip() { return family() == AF_INET ? static_cast<void*>(&v4().sin_addr) : &v6().sin6_addr; }
  size_t ipLength() const { return family() == AF_INET ? sizeof(in_addr) : sizeof(in6_addr); }
  bool isWildcard() { return std::memcmp(ip(), &in6addr_any, ipLength()) == 0; }
  bool hasIpOf(Endpoint& other) { return family() == other.family() && std::memcmp(ip(), other.ip(), ipLength()) == 0; }
};

// Both are set before a server's threads start.
Endpoint allowed;
bool isGuarding = true;
std::atomic<int> listenerCount{0};

int refuse(int error) {
  errno = error;
  return -1;
}

int guardedBind(int socket, const sockaddr* address, socklen_t length) {
  Endpoint asked;
  if (address != nullptr && length <= sizeof asked.storage) std::memcpy(&asked.storage, address, length);
  // Port 0 is how a socket that dials out is bound.
  if (isGuarding && asked.isInternet() && asked.isWildcard() && asked.port() != 0) {
    // gRPC asks for IPv6 first, and for IPv4 if that fails.
    if (asked.family() != allowed.family()) return refuse(EADDRNOTAVAIL);
    std::memcpy(asked.ip(), allowed.ip(), allowed.ipLength());
    address = asked.address();
  }
  return static_cast<int>(syscall(SYS_bind, socket, address, length));
}

int guardedListen(int socket, int backlog) {
  Endpoint bound;
  socklen_t length = sizeof bound.storage;
  if (getsockname(socket, bound.address(), &length) != 0) return -1;
  if (isGuarding && bound.isInternet()) {
    if (!bound.hasIpOf(allowed)) return refuse(EACCES);
    ++listenerCount;
  }
  return static_cast<int>(syscall(SYS_listen, socket, backlog));
}

bool librariesSeeGuard() {
  return dlsym(RTLD_DEFAULT, "bind") != dlsym(RTLD_NEXT, "bind") &&
         dlsym(RTLD_DEFAULT, "listen") != dlsym(RTLD_NEXT, "listen");
}

}  // namespace

void listenOnlyOn(const std::string& address) {
  isGuarding = !address.empty();
  if (!isGuarding) return;
  if (!librariesSeeGuard()) throw Failure{kFailedPrecondition, "this build cannot keep TensorFlow to one address."};
  allowed.storage.ss_family = address.find(':') == std::string::npos ? AF_INET : AF_INET6;
  if (inet_pton(allowed.family(), address.c_str(), allowed.ip()) != 1 || allowed.isWildcard()) {
    allowed = {};
    throw Failure{kInvalidArgument, address + " is not the IP address of one interface."};
  }
}

void confirmListening() {
  if (!isGuarding || listenerCount > 0) return;
  std::fputs("This libtensorflow cannot be kept from listening on every interface, so it was stopped.\n", stderr);
  std::_Exit(1);
}

}  // namespace tapescope::tensorflow

#pragma GCC visibility push(default)
extern "C" int bind(int socket, const sockaddr* address, socklen_t length) {
  return tapescope::tensorflow::guardedBind(socket, address, length);
}

extern "C" int listen(int socket, int backlog) { return tapescope::tensorflow::guardedListen(socket, backlog); }
#pragma GCC visibility pop

#else

namespace tapescope::tensorflow {

void listenOnlyOn(const std::string& address) {
  if (!address.empty()) throw Failure{kFailedPrecondition, "this system cannot keep TensorFlow to one address."};
}

void confirmListening() {}

}  // namespace tapescope::tensorflow

#endif
