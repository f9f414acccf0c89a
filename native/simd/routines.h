// The inner loops that are compiled once for each instruction set. They run on the calling thread and check nothing.
#pragma once

#include <cstdint>
#include <type_traits>

#include "core/index.h"
#include "enums.h"

#if defined(__x86_64__) || (defined(_M_X64) && !defined(_M_ARM64EC))
#define TAPESCOPE_X86
#elif defined(__aarch64__) || defined(_M_ARM64)
#define TAPESCOPE_NEON
#endif

namespace tapescope {

// A rectangle of an elementwise op. The output is dense, and strides count elements.
struct MapBlock {
  struct Input {
    const void* data;
    Index rowStride;
    Index columnStride;  // 1, or 0 to repeat one element along the row.
  };
  Index rows, columns;
  Input inputs[3];
  void* out;
};

using MapRoutine = void (*)(const MapBlock& block);

template <class T>
struct Strided {
  T* data;
  Index rowStride;
};

// c[rows, columns] = or += a[rows, depth] b[depth, columns], for a tile that fits the registers. The rows of b can be
// read up to a whole number of vectors.
template <class T>
struct Tile {
  Index depth, columns;
  const T* a;
  Index aRowStride, aDepthStride;
  Strided<const T> b;
  Strided<T> c;
  bool accumulate;
};

constexpr int kTileRows = 6;
constexpr int kMaxTileVectors = 4;

// softmax(x) = exp(x - max) / sum.
template <class T>
struct Normalizer {
  T max, sum;
};

template <class T>
struct UpdateOperands {
  const T* slots[4];
  const T* gradient;
  T* updated[4];
  const double* settings;  // The parameters that follow the rule.
};

struct Summary {
  double min, max, sum, sumOfSquares, zeros, nans, infinities;
};

template <class T>
struct Routines {
  int lanes;
  // The width of the widest tile, in vectors.
  int tileVectors;

  // Null for the ops that have no vector form. An op's alpha comes as one more input.
  MapRoutine map[kMapOpCount];
  // out[row] = the reduction of n consecutive elements. Mean has no entry.
  void (*reduceRows[kReduceOpCount])(const T* x, Index rows, Index n, T* out);
  // out[column] = the reduction of a column, from the top down.
  void (*reduceColumns[kReduceOpCount])(Strided<const T> x, Index rows, Index columns, T* out);
  Normalizer<T> (*softmax)(const T* x, Index n, bool log, T* out);
  void (*update[kUpdateRuleCount])(const UpdateOperands<T>& operands, Index begin, Index end);
  // Right only if every element is finite, which is so if the sum of squares comes out finite.
  Summary (*summarizeFinite)(const T* x, Index n);

  // Indexed by rows - 1 and vectors - 1.
  void (*multiplyTile[kTileRows][kMaxTileVectors])(const Tile<T>& tile);
  // out[row outStride] = or += the dot product of a row of `matrix` with `vector`.
  void (*dotRows)(Strided<const T> matrix, const T* vector, Index rows, Index n, T* out, Index outStride, bool add);
  // Copies rows, and pads each with zeros to a whole number of vectors.
  void (*packRows)(Strided<const T> source, Index rows, Index columns, Strided<T> target);
  // target[column, row] = source[row, column], bit for bit.
  void (*transpose)(Strided<const T> source, Index rows, Index columns, Strided<T> target);
  // out += a b, elementwise, row after row. Any row stride may be zero.
  void (*multiplyAdd)(Strided<const T> a, Strided<const T> b, Index rows, Index columns, Strided<T> out);
};

// Each counter gives two words of random bits.
struct RandomBatch {
  static constexpr Index kCapacity = 256;
  uint64_t counters[kCapacity], first[kCapacity], second[kCapacity];
};

struct InstructionSet {
  const char* name;
  Routines<float> float32;
  Routines<double> float64;
  void (*philox)(uint64_t key, uint64_t stream, Index count, RandomBatch& batch);
  // Indexed by the source's dtype and the target's.
  void (*convert[kDTypeCount][kDTypeCount])(const void* source, void* target, Index count);
};

extern const InstructionSet kScalar, kAvx2, kAvx512, kNeon;

// The sets that this processor can run, the fastest last.
int instructionSetCount();
const char* instructionSetName(int index);
void chooseInstructionSet(int index);
const InstructionSet& chosenInstructionSet();

template <class T>
const Routines<T>& routinesFor() {
  if constexpr (std::is_same_v<T, float>) {
    return chosenInstructionSet().float32;
  } else {
    return chosenInstructionSet().float64;
  }
}

}  // namespace tapescope
