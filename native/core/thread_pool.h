// One pool of threads for the process.
#pragma once

#include "core/index.h"

namespace tapescope {

constexpr int kMaxThreads = 64;

// About the least number of elements for which a cheap loop repays handing them to another thread.
constexpr Index kGrain = 32768;

// The number of items of `cost` elements each that make a grain.
constexpr Index grainFor(Index cost) { return cost >= kGrain ? 1 : kGrain / greater(cost, 1); }

// The count includes the caller. Threads start when they are first needed.
void setThreadCount(int count);
// How many threads a parallelFor that starts here can count on: 1 inside another.
int availableThreads();
// Ends the pool's threads, so that the addon can be unloaded. Later work starts them again.
void stopThreads();

using RangeFunction = void (*)(const void* context, Index begin, Index end);
void shareRange(Index count, Index grain, RangeFunction function, const void* context);

// Calls body(begin, end) on parts of [0, count), of at least `grain` items each. Where the parts are cut depends on the
// number of threads, so results must not. Any thread may call this: if the pool is taken, the caller does all the work.
// Of several exceptions, the one from the earliest part is thrown. A range of many grains can be cancelled; a body
// whose single items may be long calls throwIfCancelled itself.
template <class Body>
void parallelFor(Index count, Index grain, const Body& body) {
  // Going through a pointer even on one thread keeps the compiler from making two copies of the body.
  const RangeFunction function = [](const void* context, Index begin, Index end) {
    (*static_cast<const Body*>(context))(begin, end);
  };
  shareRange(count, grain, function, &body);
}

}  // namespace tapescope
