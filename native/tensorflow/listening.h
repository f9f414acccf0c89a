// TensorFlow's server listens on every interface, whatever address its task has, and has no setting for that. On Linux
// a program's own `bind` and `listen` come before the C library's for every library that it loads, so this one has
// both.
#pragma once

#include <string>

namespace tapescope::tensorflow {

// From now on a server that asks for every interface gets this IP address, and listening on any other fails. An empty
// address lifts the guard. Until the first call nothing may listen. Throws where the address cannot be enforced.
void listenOnlyOn(const std::string& address);

// Call this once a server has started. It ends the process if the server came to listen behind the guard's back.
void confirmListening();

}  // namespace tapescope::tensorflow
