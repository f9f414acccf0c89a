// The numbers that cross the binding. Each enum has a twin in TypeScript, and a test compares their names.
#pragma once

namespace tapescope {

// Declares an enum, its number of members as kNameCount, and their comma-separated names as kNameNames.
#define TAPESCOPE_ENUM(Name, ...)                             \
  enum class Name { __VA_ARGS__, End };                       \
  constexpr int k##Name##Count = static_cast<int>(Name::End); \
  constexpr const char* k##Name##Names = #__VA_ARGS__

TAPESCOPE_ENUM(DType, Float32, Float64, Float16, BFloat16, Int32, Int64, Uint8, Bool);

TAPESCOPE_ENUM(Status, Ok, Cancelled, Unknown, InvalidArgument, DeadlineExceeded, NotFound, AlreadyExists,
               PermissionDenied, ResourceExhausted, FailedPrecondition, Aborted, OutOfRange, Unimplemented, Internal,
               Unavailable, DataLoss, Unauthenticated);

TAPESCOPE_ENUM(Kernel, Map, Cast, Reduce, ArgReduce, Scan, TopK, Softmax, CrossEntropy, Copy, Gather, GatherNd,
               ScatterNd, OneHot, BandPart, Range, MatMul, Cholesky, Solve, TriangularSolve, Determinant, Convolution,
               Pool, Random, Multinomial, Update, Statistics, Histogram);

TAPESCOPE_ENUM(MapOp,
               // One input.
               Abs, Neg, Sign, Square, Sqrt, Rsqrt, Reciprocal, Exp, Expm1, Log, Log1p, Sin, Cos, Tan, Asin, Acos, Atan,
               Sinh, Cosh, Tanh, Asinh, Acosh, Atanh, Erf, Erfc, Floor, Ceil, Round, IsNan, IsInf, IsFinite,
               LogicalNot, Sigmoid, Softplus, Softsign, Relu, Relu6, LeakyRelu, Elu, Selu,
               // Two inputs.
               AddV2, Sub, Mul, RealDiv, DivNoNan, FloorDiv, FloorMod, Pow, Maximum, Minimum, SquaredDifference, Atan2,
               Xlogy, Xdivy, Equal, NotEqual, Less, LessEqual, Greater, GreaterEqual, LogicalAnd, LogicalOr, TanhGrad,
               SigmoidGrad, SqrtGrad, RsqrtGrad, ReciprocalGrad, ReluGrad, Relu6Grad, LeakyReluGrad, EluGrad, SeluGrad,
               SoftplusGrad, SoftsignGrad,
               // Three inputs.
               SelectV2, ClipByValue);

TAPESCOPE_ENUM(ReduceOp, Sum, Mean, Prod, Max, Min);
TAPESCOPE_ENUM(ConvolutionPass, Forward, BackpropInput, BackpropFilter);
TAPESCOPE_ENUM(PoolOp, Max, MaxGrad, MaxGradGrad, Avg, AvgGrad);
TAPESCOPE_ENUM(Distribution, Uniform, UniformInt, Normal, TruncatedNormal);
TAPESCOPE_ENUM(UpdateRule, GradientDescent, Momentum, RmsProp, Adam);

#undef TAPESCOPE_ENUM

constexpr int inputCountOf(MapOp op) { return op < MapOp::AddV2 ? 1 : op < MapOp::SelectV2 ? 2 : 3; }

constexpr bool takesAlpha(MapOp op) { return op == MapOp::LeakyRelu || op == MapOp::LeakyReluGrad; }

constexpr bool givesBool(MapOp op) {
  return (op >= MapOp::IsNan && op <= MapOp::LogicalNot) || (op >= MapOp::Equal && op <= MapOp::LogicalOr);
}

// The number of tensors that a rule updates: the weights and its state.
constexpr int slotCountOf(UpdateRule rule) {
  return rule == UpdateRule::GradientDescent ? 1 : rule == UpdateRule::Momentum ? 2 : rule == UpdateRule::Adam ? 3 : 4;
}

}  // namespace tapescope
