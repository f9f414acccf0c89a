// Every kernel, with its operands and parameters. A kernel checks all of them before it touches memory, writes every
// element of its outputs (Copy excepted), keeps nothing, and gives the same bits whatever the number of threads.
//
// Below, "inputs -> outputs; parameters". Index operands are int32 or int64. Kernels that do arithmetic compute halves
// in float32 and round once. Integers wrap around. An output shares no memory with another operand, except that an
// output of Map or Update may be exactly one of the inputs.
#pragma once

namespace tapescope {

struct Call;

// x[, y[, z]] -> out; MapOp[, alpha of LeakyRelu and LeakyReluGrad]. The inputs broadcast to the output's shape, and
// come in TensorFlow's order for the op. ClipByValue broadcasts its bounds like any other op.
void map(const Call& call);
// x -> out of the same size; truncate (float32 and float64 to a half, toward zero). Floats become integers by
// truncating and saturating, and NaN becomes 0.
void cast(const Call& call);

// x -> out; ReduceOp, then each distinct reduced axis, ascending. Only the output's size matters, not its shape.
// Max and Min propagate NaN, and on bool they are Any and All. An integer Mean truncates.
void reduce(const Call& call);
// x[outer, n, inner] -> indices[outer, inner]; ReduceOp Max or Min. The first of a tie wins, and NaN never does.
void argReduce(const Call& call);
// x[outer, n, inner] -> out of the same shape; ReduceOp Sum or Prod, exclusive, reverse.
void scan(const Call& call);
// x[rows, n] -> values[rows, k], indices[rows, k]. Descending from NaN; the lower index comes first in a tie.
void topK(const Call& call);
// x[rows, n] -> out[rows, n]; log.
void softmax(const Call& call);
// logits[rows, n], labels[rows, n] or index labels[rows] -> loss[rows], backprop[rows, n] = softmax - labels.
void crossEntropy(const Call& call);

// source -> target; rank, source offset, target offset, then `rank` triples of size, source stride, target stride, all
// in elements. Strides may be zero or negative. The operands' own shapes do not matter, and the rest of the target is
// left as it is. `rank` is at most 64. Slices, transposes, pads, tiles, fills and joins are all made of this.
void copy(const Call& call);
// params[batch, outer, n, inner], indices[batch, k] -> out[batch, outer, k, inner].
void gather(const Call& call);
// params[d1, ..., dD, inner], indices[k, D] -> out[k, inner]; ignore bad indices (their rows become zero).
void gatherNd(const Call& call);
// indices[k, D], updates[k, inner][, base] -> out[d1, ..., dD, inner], which starts as base or else as zeros;
// add (or else overwrite; adding bools is a logical or), bad indices (0: refuse, 1: skip, 2: skip only negative ones).
void scatterNd(const Call& call);
// indices[outer, inner] (uint8 too), on[], off[] -> out[outer, depth, inner].
void oneHot(const Call& call);
// x[batch, m, n] -> out of the same shape; subdiagonals, superdiagonals to keep (negative: all).
void bandPart(const Call& call);
// start[], delta[] -> out[n].
void range(const Call& call);

// a[..., m, k], b[..., k, n] -> out[..., m, n]; transpose a, transpose b. The batch axes broadcast.
void matMul(const Call& call);
// a[batch, n, n], of which the lower triangle is read -> factor. NaN where a matrix is not positive definite.
void cholesky(const Call& call);
// a[batch, n, n][, b[batch, n, k], or else the identity] -> x[batch, n, k]; transpose a. A singular matrix is refused.
void solve(const Call& call);
// a[..., n, n], b[..., n, k] -> x[..., n, k]; lower, transpose a. The batch axes broadcast.
void triangularSolve(const Call& call);
// a[batch, n, n] -> out[batch].
void determinant(const Call& call);

// With image[N, H, W, C], filter[KH, KW, C / groups, K] and result[N, OH, OW, K]:
//   Forward: image, filter -> result; BackpropInput: filter, result -> image; BackpropFilter: image, result -> filter.
// Parameters: ConvolutionPass, stride y, x, dilation y, x, padding top, left. The shapes give the number of groups, and
// a depthwise convolution is the case groups = C. Whatever a window finds outside the image is zero.
void convolution(const Call& call);
// With image[N, H, W, C] and result[N, OH, OW, C]:
//   Max, Avg: image -> result; AvgGrad: result -> image; MaxGrad: image, result gradient -> image gradient;
//   MaxGradGrad: image, values like the image -> the values at each window's maximum, like the result.
// Parameters: PoolOp, window height, width, stride y, x, padding top, left. Padding never wins and is not counted, NaN
// wins, and the first of a tie wins.
void pool(const Call& call);

// [low[], high[] for UniformInt] -> out; Distribution, then key and stream, each an integer in [0, 2^53). Element i
// depends only on key, stream and i. Uniform is in [0, 1) in every dtype; TruncatedNormal is within two deviations.
void random(const Call& call);
// logits[rows, n] -> indices[rows, samples]; key, stream.
void multinomial(const Call& call);

// One optimizer step on operands of one size and float dtype. The first parameter is the UpdateRule.
//   GradientDescent: w, g -> w'; rate.
//   Momentum: w, m, g -> w', m'; rate, momentum, nesterov. m' = momentum m + g;
//     w' = w - rate (nesterov ? g + momentum m' : m').
//   RmsProp: w, ms, mg, mom, g -> w', ms', mg', mom'; rate, decay, momentum, epsilon, centered. ms' and mg' are moving
//     averages of g^2 and g; mom' = momentum mom + rate g / sqrt(ms' + epsilon - (centered ? mg'^2 : 0)); w' = w -
//     mom'.
//   Adam: w, m, v, g -> w', m', v'; rate, beta1, beta2, epsilon, beta1^t, beta2^t, weight decay.
//     w' = w (1 - rate decay) - rate (m' / (1 - beta1^t)) / (sqrt(v' / (1 - beta2^t)) + epsilon).
void update(const Call& call);

// x of any dtype -> float64[7]: min, max, sum and sum of squares of the finite elements; counts of zeros, NaN and
// infinities. The sums hold for tiny and huge float32 values, whose squares float32 cannot hold.
void statistics(const Call& call);
// x of any dtype -> float64[bins]; low, high. The last bin includes high.
void histogram(const Call& call);

}  // namespace tapescope
