// The optimizers' rules, as kernels.h states them. Each turns the slots into their next values, given the gradient.
#pragma once

#include "simd/vector.h"

namespace tapescope {
namespace {

template <UpdateRule kRule, class T>
struct Step;

template <class T>
struct Step<UpdateRule::GradientDescent, T> {
  Vec<T> rate;

  static Step from(const double* settings) { return {constant<T>(settings[0])}; }

  TAPESCOPE_INLINE void apply(Vec<T>* slots, Vec<T> gradient) const { slots[0] = slots[0] - rate * gradient; }
};

template <class T>
struct Step<UpdateRule::Momentum, T> {
  Vec<T> rate, momentum;
  bool isNesterov;

  static Step from(const double* settings) {
    return {constant<T>(settings[0]), constant<T>(settings[1]), settings[2] != 0};
  }

  TAPESCOPE_INLINE void apply(Vec<T>* slots, Vec<T> gradient) const {
    const Vec<T> velocity = slots[1] = mulAdd(momentum, slots[1], gradient);
    slots[0] = slots[0] - rate * (isNesterov ? mulAdd(momentum, velocity, gradient) : velocity);
  }
};

// The weights are worked out in float64, because 1 - 0.999 loses four digits in float32.
template <class T>
struct MovingAverage {
  Vec<T> kept, taken;

  static MovingAverage from(double decay) { return {constant<T>(decay), constant<T>(1 - decay)}; }

  TAPESCOPE_INLINE Vec<T> next(Vec<T> average, Vec<T> value) const { return mulAdd(kept, average, taken * value); }
};

template <class T>
struct Step<UpdateRule::RmsProp, T> {
  Vec<T> rate;
  MovingAverage<T> average;
  Vec<T> momentum, epsilon;
  bool isCentered;

  static Step from(const double* settings) {
    return {constant<T>(settings[0]), MovingAverage<T>::from(settings[1]), constant<T>(settings[2]),
            constant<T>(settings[3]), settings[4] != 0};
  }

  TAPESCOPE_INLINE void apply(Vec<T>* slots, Vec<T> gradient) const {
    const Vec<T> meanSquare = slots[1] = average.next(slots[1], gradient * gradient);
    const Vec<T> mean = slots[2] = average.next(slots[2], gradient);
    const Vec<T> spread = isCentered ? meanSquare - mean * mean : meanSquare;
    slots[3] = mulAdd(momentum, slots[3], rate * gradient / sqrt(spread + epsilon));
    slots[0] = slots[0] - slots[3];
  }
};

template <class T>
struct Step<UpdateRule::Adam, T> {
  MovingAverage<T> first, second;
  Vec<T> epsilon, unbiasedRate, secondUnbias, shrink;

  static Step from(const double* settings) {
    const double rate = settings[0];
    return {MovingAverage<T>::from(settings[1]),
            MovingAverage<T>::from(settings[2]),
            constant<T>(settings[3]),
            constant<T>(rate / (1 - settings[4])),
            constant<T>(1 / (1 - settings[5])),
            constant<T>(1 - rate * settings[6])};
  }

  TAPESCOPE_INLINE void apply(Vec<T>* slots, Vec<T> gradient) const {
    slots[1] = first.next(slots[1], gradient);
    slots[2] = second.next(slots[2], gradient * gradient);
    slots[0] = slots[0] * shrink - unbiasedRate * slots[1] / (sqrt(slots[2] * secondUnbias) + epsilon);
  }
};

template <UpdateRule kRule, class T>
void updateRange(const UpdateOperands<T>& shared, Index begin, Index end) {
  constexpr int kSlots = slotCountOf(kRule);
  const UpdateOperands<T> operands = shared;
  const Step<kRule, T> step = Step<kRule, T>::from(operands.settings);
  for (Index i = begin; i < end; i += kLanes<T>) {
    Vec<T> slots[kSlots];
    TAPESCOPE_UNROLL
    for (int slot = 0; slot < kSlots; ++slot) slots[slot] = loadUpTo(operands.slots[slot] + i, end - i);
    step.apply(slots, loadUpTo(operands.gradient + i, end - i));
    TAPESCOPE_UNROLL
    for (int slot = 0; slot < kSlots; ++slot) storeUpTo(operands.updated[slot] + i, end - i, slots[slot]);
  }
}

}  // namespace
}  // namespace tapescope
