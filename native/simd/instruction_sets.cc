// Finds out which instruction sets the processor and the operating system support.
#include <atomic>
#include <cstdint>
#include <vector>

#include "simd/routines.h"

#if defined(TAPESCOPE_X86) && defined(_MSC_VER)
#include <immintrin.h>
#include <intrin.h>
#elif defined(TAPESCOPE_X86)
#include <cpuid.h>
#endif

namespace tapescope {
namespace {

#ifdef TAPESCOPE_X86
struct CpuId {
  uint32_t eax, ebx, ecx, edx;
};

CpuId readCpuId(int leaf) {
#ifdef _MSC_VER
  int words[4];
  __cpuidex(words, leaf, 0);
  return {uint32_t(words[0]), uint32_t(words[1]), uint32_t(words[2]), uint32_t(words[3])};
#else
  CpuId id;
  __cpuid_count(leaf, 0, id.eax, id.ebx, id.ecx, id.edx);
  return id;
#endif
}

// XCR0: the registers that the operating system saves when it switches threads.
uint32_t savedRegisters() {
#ifdef _MSC_VER
  return static_cast<uint32_t>(_xgetbv(0));
#else
  uint32_t low, high;
  __asm__ volatile("xgetbv" : "=a"(low), "=d"(high) : "c"(0));
  return low;
#endif
}

bool hasAll(uint32_t word, uint32_t bits) { return (word & bits) == bits; }

bool runsAvx2() {
  constexpr uint32_t kFma = 1u << 12, kOsXsave = 1u << 27, kAvx = 1u << 28, kF16c = 1u << 29, kAvx2Bit = 1u << 5,
                     kYmmState = 0x06;
  return readCpuId(0).eax >= 7 && hasAll(readCpuId(1).ecx, kFma | kOsXsave | kAvx | kF16c) &&
         hasAll(savedRegisters(), kYmmState) && hasAll(readCpuId(7).ebx, kAvx2Bit);
}

bool runsAvx512() {
  constexpr uint32_t kFoundation = 1u << 16, kDq = 1u << 17, kBw = 1u << 30, kVl = 1u << 31, kZmmState = 0xe0;
  return runsAvx2() && hasAll(savedRegisters(), kZmmState) && hasAll(readCpuId(7).ebx, kFoundation | kDq | kBw | kVl);
}
#endif

std::vector<const InstructionSet*> detect() {
  std::vector<const InstructionSet*> sets{&kScalar};
#ifdef TAPESCOPE_X86
  if (runsAvx2()) sets.push_back(&kAvx2);
  if (runsAvx512()) sets.push_back(&kAvx512);
#elif defined(TAPESCOPE_NEON)
  sets.push_back(&kNeon);
#endif
  return sets;
}

const std::vector<const InstructionSet*> available = detect();
std::atomic<const InstructionSet*> chosen{available.back()};

}  // namespace

int instructionSetCount() { return static_cast<int>(available.size()); }

const char* instructionSetName(int index) { return available[index]->name; }

void chooseInstructionSet(int index) { chosen = available[index]; }

const InstructionSet& chosenInstructionSet() { return *chosen.load(std::memory_order_relaxed); }

}  // namespace tapescope
