"""PyTorch's side of matmul.js. Reads two matrices and Tapescope's product, then times a round for each line of input."""

import json
import sys
import time

import torch

size, threads, products = map(int, sys.argv[1:])
torch.set_num_threads(threads)


def read_matrix() -> torch.Tensor:
    data = bytearray(sys.stdin.buffer.read(4 * size * size))
    return torch.frombuffer(data, dtype=torch.float32).reshape(size, size).clone()


a, b, ours = read_matrix(), read_matrix(), read_matrix()
print(json.dumps({"version": torch.__version__, "difference": (a @ b - ours).abs().max().item()}), flush=True)

for _ in sys.stdin.buffer:
    start = time.perf_counter()
    for _ in range(products):
        torch.mm(a, b)
    print((time.perf_counter() - start) * 1000 / products, flush=True)
