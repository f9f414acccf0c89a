// Turns the elements in messages into TensorFlow's handles, and back.
#pragma once

#include <memory>

#include "c_api.h"
#include "message.h"

namespace tapescope::tensorflow {

using Handle = std::shared_ptr<TFE_TensorHandle>;

Handle adopt(TFE_TensorHandle* handle);

// Reads a dtype, a rank, the sizes and the elements. Numbers are one byte string, and strings are one each.
Handle readTensor(Reader& message);

// Writes the dtype, the rank and the sizes.
void describeTensor(const Handle& handle, Reply& reply);

// Fetches the elements from their device, and writes them: numbers as bare bytes, and strings as a byte string each.
void writeElements(const Handle& handle, Reply& reply);

}  // namespace tapescope::tensorflow
