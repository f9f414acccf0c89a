#pragma once

namespace tapescope::tensorflow {

// Answers the requests on descriptor 3 to descriptor 4, and ends the process when Node closes them or dies.
//
// A request is its id, its command, whether it is expected to block, the length of its body and then the body. A reply
// is the request's id, a status code, a length and then the body or the error's text. Id 0 asks for no reply.
[[noreturn]] void serveRequests();

}  // namespace tapescope::tensorflow
