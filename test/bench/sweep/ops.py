"""PyTorch's side of a case of the sweep. Where its op gives a view, the view is copied, as ours is."""

import math

import torch
import torch.nn.functional as F


def operand_for(operand, seed, dtype):
    operand = {"shape": operand} if isinstance(operand, list) else operand
    kind, shape = operand.get("kind"), operand["shape"]
    squares = torch.arange(1, math.prod(shape) + 1, dtype=torch.float64) ** 2
    x = (0.5 + 0.4 * torch.sin((1.7 + seed) * squares)).reshape(shape)
    if kind == "indices":
        return (x * operand["below"]).to(torch.int64 if dtype.is_floating_point else dtype)
    if kind == "mask":
        return x < 0.5
    if kind == "aboveOne":
        return (x + 1).to(dtype)
    if kind == "definite":
        return (x @ x.mT / shape[-1] + torch.eye(shape[-1])).to(dtype)
    return x.to(dtype)


def gradients_of(f, *inputs):
    watched = [x.detach().requires_grad_() for x in inputs]
    return torch.autograd.grad(f(*watched).sum(), watched)[0]


def conv2d(x, weights, stride=1, groups=1):
    return F.conv2d(x, weights, None, stride, weights.shape[-1] // 2, 1, groups)


def in_own_layout(op, tensors):
    """Images and filters are laid out once, before the clock starts, in PyTorch's channels-last format."""
    if "onv2d" not in op and "Pool" not in op:
        return tensors
    image = tensors[0].permute(0, 3, 1, 2)
    if "Pool" in op:
        return [image]
    weights = tensors[1].flatten(2).unsqueeze(2) if op == "depthwiseConv2d" else tensors[1]
    # Its float64 backward pass refuses a channels-last filter with one output.
    layout = torch.channels_last if weights.shape[3] > 1 else torch.contiguous_format
    return [image, weights.permute(3, 2, 0, 1).contiguous(memory_format=layout)]


def special(dtype):
    return {
        "isNaN": torch.isnan,
        "leakyRelu": lambda x: F.leaky_relu(x, 0.2),
        "tanh": lambda x, _=None: torch.tanh(x),
        "mod": torch.remainder,
        "floorDiv": torch.floor_divide,
        "squaredDifference": lambda a, b: (a - b).square(),
        "equal": torch.eq,
        "clipByValue": torch.clamp,
        "cast": lambda x, name: x.to(getattr(torch, name)),
        "max": torch.amax,
        "min": torch.amin,
        "argMax": torch.argmax,
        "logSumExp": torch.logsumexp,
        "topk": lambda x, k: torch.topk(x, k).values,
        "crossEntropy": lambda labels, logits: F.cross_entropy(logits, labels),
        "transpose": lambda x, order: x.permute(order).contiguous(),
        "concat": lambda a, b, axis: torch.cat([a, b], axis),
        "stack": lambda a, b, axis: torch.stack([a, b], axis),
        "reverse": lambda x, axis: x.flip(axis),
        "gather": lambda x, positions, axis: x.index_select(axis, positions),
        "slice": lambda x, begin, size: x[begin[0] : begin[0] + size[0], begin[1] : begin[1] + size[1]].contiguous(),
        "pad": lambda x, pairs: F.pad(x, [side for pair in reversed(pairs) for side in pair]),
        "unsortedSegmentSum": lambda x, ids, count: x.new_zeros(count, x.shape[1]).index_add_(0, ids, x),
        "oneHot": F.one_hot,
        "randomNormal": lambda shape: torch.randn(shape, dtype=dtype),
        "randomUniform": lambda shape: torch.rand(shape, dtype=dtype),
        "matMul": lambda a, b, flips_a, flips_b: (a.T if flips_a else a) @ (b.T if flips_b else b),
        "einsum": lambda a, b, equation: torch.einsum(equation, a, b).contiguous(),
        "cholesky": torch.linalg.cholesky,
        "inv": torch.linalg.inv,
        "solve": torch.linalg.solve,
        "conv2d": conv2d,
        "conv2dGradients": lambda x, weights, stride: gradients_of(lambda a, b: conv2d(a, b, stride), x, weights),
        "depthwiseConv2d": lambda x, weights: conv2d(x, weights, groups=x.shape[1]),
        "maxPool": lambda x, size: F.max_pool2d(x, size, 2),
        "avgPool": lambda x, size: F.avg_pool2d(x, size, 2),
        "maxPoolGradient": lambda x, size: gradients_of(lambda a: F.max_pool2d(a, size, 2), x),
    }


def prepare_case(op, operands, args, dtype):
    dtype = getattr(torch, dtype)
    tensors = in_own_layout(op, [operand_for(operand, seed, dtype) for seed, operand in enumerate(operands)])
    run = special(dtype).get(op) or getattr(torch, op, None) or getattr(F, op)
    return lambda: run(*tensors, *args)
