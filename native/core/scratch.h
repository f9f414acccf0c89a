#pragma once

#include <cstddef>
#include <cstdint>
#include <new>

#include "core/index.h"

namespace tapescope {

// Uninitialised working memory that starts on a cache line. An empty one allocates nothing.
template <class T>
class Scratch {
 public:
  Scratch() = default;
  explicit Scratch(Index count) { reset(count); }
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;
  ~Scratch() { ::operator delete(block_); }

  T* reset(Index count) {
    ::operator delete(block_);
    block_ = data_ = nullptr;
    if (count == 0) return nullptr;
    if (count > static_cast<Index>(PTRDIFF_MAX / 2 / sizeof(T))) throw std::bad_alloc();
    // Aligning by hand is several times faster than the aligned operator new, which bypasses malloc's caches.
    block_ = ::operator new(static_cast<size_t>(count) * sizeof(T) + kLine - alignof(std::max_align_t));
    const size_t gap = (kLine - reinterpret_cast<uintptr_t>(block_) % kLine) % kLine;
    return data_ = reinterpret_cast<T*>(static_cast<char*>(block_) + gap);
  }

  T* data() const { return data_; }
  T& operator[](Index index) const { return data_[index]; }

 private:
  static constexpr size_t kLine = 64;
  void* block_ = nullptr;
  T* data_ = nullptr;
};

}  // namespace tapescope
