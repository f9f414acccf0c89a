// Index operands, whichever their dtype.
#pragma once

#include <cstdint>

#include "core/call.h"

namespace tapescope {

inline bool isIndex(DType dtype) { return dtype == DType::Int32 || dtype == DType::Int64; }

inline void expectIndices(const Operand& operand) {
  if (!isIndex(operand.dtype)) refuse("indices are %s, but must be int32 or int64.", nameOf(operand.dtype));
}

// Another thread can change a shared buffer at any time, so an index must be read once, then checked, then used.
class IndexReader {
 public:
  explicit IndexReader(const Operand& operand) : data_(operand.data), isWide_(operand.dtype == DType::Int64) {
    expectIndices(operand);
  }

  Index operator[](Index position) const {
    if (isWide_) return static_cast<const volatile int64_t*>(data_)[position];
    return static_cast<const volatile int32_t*>(data_)[position];
  }

 private:
  const void* data_;
  bool isWide_;
};

class IndexWriter {
 public:
  // Every index will be below `limit`.
  IndexWriter(const Operand& operand, Index limit) : data_(operand.data), isWide_(operand.dtype == DType::Int64) {
    expectIndices(operand);
    if (!isWide_ && limit - 1 > INT32_MAX) refuse("the axis has %lld elements, so its indices must be int64.", limit);
  }

  void set(Index position, Index value) const {
    if (isWide_) {
      static_cast<int64_t*>(data_)[position] = value;
    } else {
      static_cast<int32_t*>(data_)[position] = static_cast<int32_t>(value);
    }
  }

 private:
  void* data_;
  bool isWide_;
};

}  // namespace tapescope
