// What every kernel gets before it runs: operands that do not overlap, and float32 in place of halves.
#include <cstdint>

#include "core/cancel.h"
#include "core/elements.h"
#include "core/scratch.h"
#include "kernels/kernels.h"

namespace tapescope {
namespace {

using KernelFunction = void (*)(const Call&);

struct KernelEntry {
  KernelFunction run;
  // Whether the kernel takes halves as they are, which those that do no arithmetic can.
  bool takesHalves;
};

KernelEntry entryFor(Kernel kernel) {
  switch (kernel) {
    case Kernel::Map: return {map, false};
    case Kernel::Cast: return {cast, true};
    case Kernel::Reduce: return {reduce, false};
    case Kernel::ArgReduce: return {argReduce, false};
    case Kernel::Scan: return {scan, false};
    case Kernel::TopK: return {topK, false};
    case Kernel::Softmax: return {softmax, false};
    case Kernel::CrossEntropy: return {crossEntropy, false};
    case Kernel::Copy: return {copy, true};
    case Kernel::Gather: return {gather, true};
    case Kernel::GatherNd: return {gatherNd, true};
    case Kernel::ScatterNd: return {scatterNd, false};
    case Kernel::OneHot: return {oneHot, true};
    case Kernel::BandPart: return {bandPart, true};
    case Kernel::Range: return {range, false};
    case Kernel::MatMul: return {matMul, false};
    case Kernel::Cholesky: return {cholesky, false};
    case Kernel::Solve: return {solve, false};
    case Kernel::TriangularSolve: return {triangularSolve, false};
    case Kernel::Determinant: return {determinant, false};
    case Kernel::Convolution: return {convolution, false};
    case Kernel::Pool: return {pool, false};
    case Kernel::Random: return {random, true};
    case Kernel::Multinomial: return {multinomial, false};
    case Kernel::Update: return {update, false};
    case Kernel::Statistics: return {statistics, true};
    case Kernel::Histogram: return {histogram, true};
    case Kernel::End: break;
  }
  refuse("there is no such kernel.");
}

bool overlap(const Operand& a, const Operand& b) {
  const uint64_t aStart = reinterpret_cast<uintptr_t>(a.data), bStart = reinterpret_cast<uintptr_t>(b.data);
  return aStart < bStart + b.bytes() && bStart < aStart + a.bytes() && a.size > 0 && b.size > 0;
}

// Elementwise kernels read each element before they write it, so an output may be exactly one of their inputs.
// Returns whether one is.
bool checkOverlaps(const Call& call) {
  bool isInPlace = false;
  const bool worksInPlace = call.kernel == Kernel::Map || call.kernel == Kernel::Update;
  for (int output = call.inputCount; output < call.operandCount(); ++output) {
    for (int other = 0; other < output; ++other) {
      const Operand &a = call.operands[output], &b = call.operands[other];
      if (!overlap(a, b)) continue;
      const bool isSame = a.data == b.data && a.size == b.size && a.dtype == b.dtype;
      require(worksInPlace && other < call.inputCount && isSame, "outputs that share no memory with other operands");
      isInPlace = true;
    }
  }
  return isInPlace;
}

void castBetween(const Operand& source, const Operand& target) {
  Call call;
  call.kernel = Kernel::Cast;
  call.inputCount = call.outputCount = call.parameterCount = 1;
  call.operands[0] = source;
  call.operands[1] = target;
  call.parameters[0] = 0;
  cast(call);
}

void runInFloat32(KernelFunction run, const Call& call, DType half) {
  Call wide = call;
  Scratch<float> buffers[kMaxOperands];
  for (int index = 0; index < call.operandCount(); ++index) {
    Operand& operand = wide.operands[index];
    // Once widened, float32 and both halves would look alike to the kernel's own checks.
    if (!isHalf(operand.dtype) && operand.dtype != DType::Float32) continue;
    operand.expectDType(half);
    operand.dtype = DType::Float32;
    operand.data = buffers[index].reset(operand.size);
    if (index < call.inputCount) castBetween(call.operands[index], operand);
  }
  run(wide);
  for (int index = 0; index < call.outputCount; ++index) {
    if (call.output(index).dtype == half) castBetween(wide.output(index), call.output(index));
  }
}

void runKernel(const Call& call) {
  const KernelEntry entry = entryFor(call.kernel);
  for (int index = 0; index < call.operandCount() && !entry.takesHalves; ++index) {
    if (isHalf(call.operands[index].dtype)) return runInFloat32(entry.run, call, call.operands[index].dtype);
  }
  entry.run(call);
}

}  // namespace

void execute(const Call& call) {
  // Stopping half way must leave the inputs whole, and must not break into the recorder's bookkeeping.
  const bool mustFinish = checkOverlaps(call) || call.kernel == Kernel::Statistics || call.kernel == Kernel::Histogram;
  if (!mustFinish) return runKernel(call);
  const CancelScope scope(nullptr);
  runKernel(call);
}

}  // namespace tapescope
