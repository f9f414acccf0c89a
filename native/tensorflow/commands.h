// What Node can ask of the host. Any number of commands may run at once.
#pragma once

#include <cstdint>

#include "message.h"

namespace tapescope::tensorflow {

// Each comment gives the fields of the request and, after the arrow, of the reply. A list follows its length.
enum class Command {
  Open,         // library path, ConfigProto → version
  ListOps,      // → an OpList, as bare bytes
  ListDevices,  // → names
  AddFunction,  // FunctionDef
  Execute,      // op, device, (attr name, AttrValue)s, inputs, first output id, output count, whether Cancel may come
                // → the outputs, described. An input is a handle's id, or 0 and then a tensor.
  Cancel,       // the id of an Execute request
  Read,         // handle id → elements
  Release,      // handle ids
  Connect,      // ServerDef, the same without the workers, keep-alive seconds, the IP address to listen on (empty for
                // every interface)
  CheckAlive,   // task name → 0 or 1
  Close,        // The workers are told to free what this client holds.
};

void perform(Command command, int64_t requestId, Reader& request, Reply& reply);

// What Close does. It blocks for as long as a worker is frozen, but the others hear of it at once.
void leaveCluster();

}  // namespace tapescope::tensorflow
