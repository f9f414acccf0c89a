#pragma once

namespace tapescope::tensorflow {

// Makes TF_CPP_MIN_LOG_LEVEL count. Recent builds log through Abseil, which ignores it and has no C function to call,
// so the records are dropped on their way to stderr. It needs glibc, and does nothing elsewhere.
void filterLog();

}  // namespace tapescope::tensorflow
