// Gathers one instruction set's routines. The table is a constant, so loading the addon runs none of their code.
#pragma once

#include "simd/convert.h"
#include "simd/map.h"
#include "simd/multiply.h"
#include "simd/pack.h"
#include "simd/philox.h"
#include "simd/reduce.h"
#include "simd/update.h"

namespace tapescope {
namespace {

template <class T, int... kOps>
constexpr void addMaps(Routines<T>& routines, std::integer_sequence<int, kOps...>) {
  ((routines.map[kOps] = mapRoutine<static_cast<MapOp>(kOps), T>()), ...);
}

template <ReduceOp... kOps, class T>
constexpr void addReductions(Routines<T>& routines) {
  ((routines.reduceRows[static_cast<int>(kOps)] = reduceRows<kOps, T>), ...);
  ((routines.reduceColumns[static_cast<int>(kOps)] = reduceColumns<kOps, T>), ...);
}

template <class T, int... kRules>
constexpr void addUpdates(Routines<T>& routines, std::integer_sequence<int, kRules...>) {
  ((routines.update[kRules] = updateRange<static_cast<UpdateRule>(kRules), T>), ...);
}

template <class T, int... kTiles>
constexpr void addTiles(Routines<T>& routines, std::integer_sequence<int, kTiles...>) {
  ((routines.multiplyTile[kTiles % kTileRows][kTiles / kTileRows] =
        multiplyTile<kTiles % kTileRows + 1, kTiles / kTileRows + 1, T>),
   ...);
}

template <class T>
constexpr Routines<T> makeRoutines() {
  Routines<T> routines{};
  routines.lanes = Vec<T>::kLanes;
  routines.tileVectors = kTileVectors;
  addMaps(routines, std::make_integer_sequence<int, kMapOpCount>());
  addReductions<ReduceOp::Sum, ReduceOp::Prod, ReduceOp::Max, ReduceOp::Min>(routines);
  routines.softmax = softmaxRow<T>;
  addUpdates(routines, std::make_integer_sequence<int, kUpdateRuleCount>());
  routines.summarizeFinite = summarizeFinite<T>;
  addTiles(routines, std::make_integer_sequence<int, kTileRows * kTileVectors>());
  routines.dotRows = dotRows<T>;
  routines.packRows = packRows<T>;
  routines.transpose = transpose<T>;
  routines.multiplyAdd = multiplyAdd<T>;
  return routines;
}

template <int... kPairs>
constexpr void addConversions(InstructionSet& set, std::integer_sequence<int, kPairs...>) {
  ((set.convert[kPairs / kDTypeCount][kPairs % kDTypeCount] =
        convertRun<ElementOf<kPairs / kDTypeCount>, ElementOf<kPairs % kDTypeCount>>),
   ...);
}

constexpr InstructionSet makeInstructionSet(const char* name) {
  InstructionSet set{name, makeRoutines<float>(), makeRoutines<double>(), philox, {}};
  addConversions(set, std::make_integer_sequence<int, kDTypeCount * kDTypeCount>());
  return set;
}

}  // namespace
}  // namespace tapescope
