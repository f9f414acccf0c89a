// The random bits. This is a plain loop, which the compiler vectorises for the instruction set at hand.
#pragma once

namespace tapescope {
namespace {

// Philox-4x32-10, from Salmon, Moraes, Dror and Shaw, "Parallel random numbers: as easy as 1, 2, 3" (2011).
void philox(uint64_t key, uint64_t stream, Index count, RandomBatch& batch) {
  for (Index i = 0; i < count; ++i) {
    uint32_t a = uint32_t(batch.counters[i]), b = uint32_t(batch.counters[i] >> 32);
    uint32_t c = uint32_t(stream), d = uint32_t(stream >> 32);
    TAPESCOPE_UNROLL
    for (uint32_t round = 0; round < 10; ++round) {
      const uint64_t left = uint64_t{0xd2511f53} * a, right = uint64_t{0xcd9e8d57} * c;
      a = uint32_t(right >> 32) ^ b ^ (uint32_t(key) + round * 0x9e3779b9);
      b = uint32_t(right);
      c = uint32_t(left >> 32) ^ d ^ (uint32_t(key >> 32) + round * 0xbb67ae85);
      d = uint32_t(left);
    }
    batch.first[i] = uint64_t{b} << 32 | a;
    batch.second[i] = uint64_t{d} << 32 | c;
  }
}

}  // namespace
}  // namespace tapescope
