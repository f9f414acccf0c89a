// The program that libtensorflow runs in.
//
//   host                                        answers Node's requests
//   host LIBRARY SERVER_DEF_HEX ADDRESS READY   is a worker that listens on ADDRESS, and prints READY once it does
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <string>

#include "c_api.h"
#include "failure.h"
#include "listening.h"
#include "logging.h"
#include "requests.h"

namespace tapescope::tensorflow {
namespace {

std::string fromHex(const std::string& hex) {
  std::string bytes;
  for (size_t at = 0; at < hex.size(); at += 2) bytes += static_cast<char>(std::stoi(hex.substr(at, 2), nullptr, 16));
  return bytes;
}

void work(const char* library, const std::string& definition, const char* address, const char* ready) {
  // A started server cannot be stopped or deleted, only left.
  for (const int signal : {SIGINT, SIGTERM}) std::signal(signal, [](int) { std::_Exit(0); });
  loadLibrary(library);
  listenOnlyOn(address);
  const Status status;
  TF_Server* server = TF_NewServer(definition.data(), definition.size(), status);
  status.check();
  confirmListening();
  TF_ServerStart(server, status);
  status.check();
  std::puts(ready);
  std::fflush(stdout);
  TF_ServerJoin(server, status);
  status.check();
}

}  // namespace
}  // namespace tapescope::tensorflow

int main(int count, char** arguments) {
  using namespace tapescope::tensorflow;
  filterLog();
  if (count != 5) {
    // A terminal sends Ctrl-C to the whole group, and Node may mean to go on with its tensors.
    std::signal(SIGINT, SIG_IGN);
#ifdef SIGPIPE
    std::signal(SIGPIPE, SIG_IGN);
#endif
    serveRequests();
  }
  try {
    work(arguments[1], fromHex(arguments[2]), arguments[3], arguments[4]);
  } catch (const Failure& failure) {
    std::fprintf(stderr, "tapescope: The worker could not start: %s\n", failure.message.c_str());
  }
  std::_Exit(1);
}
