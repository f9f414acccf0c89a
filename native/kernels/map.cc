// Checks an elementwise call, and cuts it into rectangles for the op's loop.
#include "core/axes.h"
#include "core/elements.h"
#include "core/thread_pool.h"
#include "kernels/kernels.h"
#include "kernels/map_portable.h"

namespace tapescope {
namespace {

MapRoutine vectorRoutine(MapOp op, DType dtype) {
  if (dtype == DType::Float32) return routinesFor<float>().map[static_cast<int>(op)];
  if (dtype == DType::Float64) return routinesFor<double>().map[static_cast<int>(op)];
  return nullptr;
}

// Roughly how many additions take as long as the op does.
Index costOf(MapOp op, bool isVectorised) {
  if (!isVectorised) return givesBool(op) || op == MapOp::SelectV2 ? 2 : 16;
  const bool isTranscendental = (op >= MapOp::Exp && op <= MapOp::Erf) || op == MapOp::Sigmoid ||
                                op == MapOp::Softplus || op == MapOp::Elu || op == MapOp::Selu || op == MapOp::Xlogy ||
                                op == MapOp::SoftplusGrad || op == MapOp::Atan2 || op == MapOp::FloorMod ||
                                op == MapOp::Pow;
  return isTranscendental ? 4 : 1;
}

}  // namespace

void map(const Call& call) {
  const MapOp op = call.choice<MapOp>(0);
  const int count = inputCountOf(op);
  call.expectCounts(count, 1, 1 + takesAlpha(op));
  const Operand& out = call.output();
  const DType dtype = call.input(count - 1).dtype;
  for (int index = 0; index < count; ++index) {
    call.input(index).expectDType(op == MapOp::SelectV2 && index == 0 ? DType::Bool : dtype);
  }
  out.expectDType(givesBool(op) ? DType::Bool : dtype);
  const MapRoutine vectorised = vectorRoutine(op, dtype);
  const MapRoutine routine = vectorised ? vectorised : portableMapRoutine(op, dtype);
  if (!routine) refuseDType(dtype);

  const Axes axes = broadcastAxes(call.operands, count, out);
  const double alpha = takesAlpha(op) ? call.parameters[1] : 0;
  const float narrowAlpha = static_cast<float>(alpha);
  const auto apply = [&](Index start, const Offsets& offsets, Index rows, Index columns) {
    MapBlock block;
    block.rows = rows;
    block.columns = columns;
    block.out = out.as<char>() + start * bytesPerElement(out.dtype);
    for (int index = 0; index < count; ++index) {
      const Operand& input = call.input(index);
      // A lone element counts as contiguous, which spares spreading it over a vector.
      block.inputs[index] = {input.as<char>() + offsets[index] * bytesPerElement(input.dtype), axes[1].strides[index],
                             axes.count() == 0 ? 1 : axes[0].strides[index]};
    }
    if (takesAlpha(op)) {
      block.inputs[count] = {dtype == DType::Float32 ? static_cast<const void*>(&narrowAlpha) : &alpha, 0, 0};
    }
    routine(block);
  };

  if (out.size == 0) return;
  // Most calls end here, without the divisions that finding a position takes.
  if (axes.count() <= 2 && out.size <= kGrain / 16) return apply(0, {0, 0, 0}, axes[1].size, axes[0].size);
  parallelFor(out.size, grainFor(costOf(op, vectorised != nullptr)),
              [&](Index begin, Index end) { axes.forEachBlock(begin, end, apply); });
}

}  // namespace tapescope
