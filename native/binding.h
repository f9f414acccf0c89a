// What the files that see Node-API share. Nothing below this folder includes it.
#pragma once

#include <napi.h>

#include "core/call.h"

namespace tapescope {

// Checks the call that `frame` describes against its typed arrays. It throws Failure.
void readCall(napi_env env, const napi_value* arrays, size_t arrayCount, const double* frame, Call& call);

// A failure as JavaScript gets it: an object with a code and a message.
napi_value describeFailure(napi_env env, Status code, const char* message);

Napi::Object exportQueues(Napi::Env env, const double* frame);

}  // namespace tapescope
