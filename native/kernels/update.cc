#include "core/elements.h"
#include "core/thread_pool.h"
#include "kernels/kernels.h"
#include "simd/routines.h"

namespace tapescope {

void update(const Call& call) {
  constexpr int kSettingCounts[kUpdateRuleCount] = {1, 3, 5, 7};
  const UpdateRule rule = call.choice<UpdateRule>(0);
  const int slots = slotCountOf(rule);
  call.expectCounts(slots + 1, slots, 1 + kSettingCounts[static_cast<int>(rule)]);
  const Index size = call.input(0).size;
  for (int index = 1; index < call.operandCount(); ++index) call.operands[index].expectSize(size);

  withFloat(call.commonDType(), [&](auto zero) {
    using T = decltype(zero);
    UpdateOperands<T> operands{{}, call.input(slots).as<T>(), {}, call.parameters + 1};
    for (int slot = 0; slot < slots; ++slot) {
      operands.slots[slot] = call.input(slot).as<T>();
      operands.updated[slot] = call.output(slot).as<T>();
    }
    const auto updateRange = routinesFor<T>().update[static_cast<int>(rule)];
    parallelFor(size, grainFor(slots), [&](Index begin, Index end) { updateRange(operands, begin, end); });
  });
}

}  // namespace tapescope
