"""A peer's side of the comparison: `python workloads.py torch` or `tensorflow`. See workloads.js and serve.js."""

import json
import math
import sys
import time
from pathlib import Path

import numpy as np

sys.path.append(str(Path(__file__).parent.parent))

RATE = 0.01


class PyTorch:
    def __init__(self):
        import torch

        self.lib, self.version = torch, torch.__version__
        self.tensor, self.tanh, self.relu, self.rsqrt = torch.from_numpy, torch.tanh, torch.relu, torch.rsqrt
        self.sum, self.reshape, self.permute, self.square = torch.sum, torch.reshape, torch.permute, torch.square

    def variable(self, values):
        return self.tensor(values).requires_grad_()

    def mean(self, x):
        return x.mean(-1, keepdim=True)

    def attention(self, q, k):
        return (q @ k.transpose(-1, -2) * 32**-0.5).softmax(-1)

    def filter(self, values):
        return self.tensor(values).permute(3, 2, 0, 1).contiguous(memory_format=self.lib.channels_last).requires_grad_()

    def block(self, image, weights, bias):
        """The permutes are views: PyTorch computes in its channels-last format."""
        functions = self.lib.nn.functional
        convolved = functions.conv2d(image.permute(0, 3, 1, 2), weights, bias, padding=1)
        return functions.max_pool2d(convolved.relu(), 2).permute(0, 2, 3, 1)

    def training(self, predict, target, variables):
        optimizer = self.lib.optim.SGD(variables, RATE)

        def step():
            optimizer.zero_grad()
            loss = (predict() - target).square().mean()
            loss.backward()
            optimizer.step()
            return loss.detach()

        return step


class TensorFlow:
    def __init__(self):
        import tensorflow as tf

        self.lib, self.version = tf, tf.__version__
        self.tensor, self.tanh, self.relu, self.rsqrt = tf.constant, tf.tanh, tf.nn.relu, tf.math.rsqrt
        self.sum, self.reshape, self.permute, self.square = tf.reduce_sum, tf.reshape, tf.transpose, tf.square
        self.variable = self.filter = tf.Variable

    def mean(self, x):
        return self.lib.reduce_mean(x, -1, keepdims=True)

    def attention(self, q, k):
        return self.lib.nn.softmax(self.lib.matmul(q, k, transpose_b=True) * 32**-0.5)

    def block(self, image, weights, bias):
        nn = self.lib.nn
        return nn.max_pool2d(nn.relu(nn.bias_add(nn.conv2d(image, weights, 1, "SAME"), bias)), 2, 2, "VALID")

    def training(self, predict, target, variables):
        """Keras's optimizers cost far more an eager step than the raw op does."""
        tf = self.lib
        rate = tf.constant(RATE)

        def step():
            with tf.GradientTape() as tape:
                loss = tf.reduce_mean(tf.square(predict() - target))
            for variable, gradient in zip(variables, tape.gradient(loss, variables)):
                tf.raw_ops.ResourceApplyGradientDescent(var=variable.handle, alpha=rate, delta=gradient)
            return loss

        return step


class Workloads:
    """Each public method prepares a workload, and gives a function that runs it once and returns its result."""

    def __init__(self, peer):
        self.peer, self.made, self.variables = peer, 0, []

    def _values(self, shape, scale):
        self.made += 1
        squares = np.arange(1, math.prod(shape) + 1, dtype="float64") ** 2
        return (scale * np.sin((0.7 + self.made) * squares)).astype("float32").reshape(shape)

    def _wave(self, *shape):
        return self.peer.tensor(self._values(shape, 1))

    def _variable(self, shape, scale):
        make = self.peer.filter if len(shape) == 4 else self.peer.variable
        self.variables.append(make(self._values(shape, scale)))
        return self.variables[-1]

    def _weights(self, *shape):
        return self._variable(shape, math.sqrt(shape[-1] / math.prod(shape)))

    def _bias(self, size):
        return self._variable([size], 0.1)

    def _training(self, predict, *shape):
        return self.peer.training(predict, self._wave(*shape), self.variables)

    def _mlp(self, sizes, batch):
        layers = [(self._weights(inward, units), self._bias(units)) for inward, units in zip(sizes, sizes[1:])]
        x = self._wave(batch, sizes[0])

        def predict():
            h = x
            for at, (w, b) in enumerate(layers):
                h = (self.peer.relu(h) if at else h) @ w + b
            return h

        return self._training(predict, batch, sizes[-1])

    def scalarAdd(self):
        a, b = self._wave(), self._wave()
        return lambda: a + b

    def scalarChain(self):
        w, b, start = self._variable([], 0.01), self._variable([], 0.01), self._wave()

        def predict():
            h = start
            for _ in range(100):
                h = self.peer.tanh(h * w + b) + h
            return h * 0.01

        return self._training(predict)

    def smallMlp(self):
        return self._mlp([2, 32, 32, 1], 64)

    def rnn(self):
        wx, wh, b = self._weights(32, 64), self._weights(64, 64), self._bias(64)
        start, xs = self._wave(16, 64), [self._wave(16, 32) for _ in range(50)]

        def predict():
            h = start
            for x in xs:
                h = self.peer.tanh(x @ wx + h @ wh + b)
            return h

        return self._training(predict, 16, 64)

    def largeMlp(self):
        return self._mlp([784, 256, 128, 10], 128)

    def cnn(self):
        first, second = (self._weights(3, 3, 1, 16), self._bias(16)), (self._weights(3, 3, 16, 32), self._bias(32))
        w, b, x = self._weights(7 * 7 * 32, 10), self._bias(10), self._wave(64, 28, 28, 1)
        block = self.peer.block
        return self._training(lambda: self.peer.reshape(block(block(x, *first), *second), [64, -1]) @ w + b, 64, 10)

    def transformer(self):
        peer = self.peer
        wq, wk, wv, wo = (self._weights(128, 128) for _ in range(4))
        w1, b1, w2, b2 = self._weights(128, 512), self._bias(512), self._weights(512, 128), self._bias(128)
        x = self._wave(512, 128)

        def norm(h):
            centered = h - peer.mean(h)
            return centered * peer.rsqrt(peer.mean(peer.square(centered)) + 1e-5)

        def predict():
            q, k, v = (peer.permute(peer.reshape(x @ w, [8, 64, 4, 32]), [0, 2, 1, 3]) for w in (wq, wk, wv))
            h = norm(x + peer.reshape(peer.permute(peer.attention(q, k) @ v, [0, 2, 1, 3]), [512, 128]) @ wo)
            return norm(h + (peer.relu(h @ w1 + b1) @ w2 + b2))

        return self._training(predict, 512, 128)

    def matmul(self):
        a, b = self._wave(1024, 1024), self._wave(1024, 1024)
        return lambda: a @ b

    def tanh(self):
        x = self._wave(10**6)
        return lambda: self.peer.tanh(x)

    def sum(self):
        x = self._wave(10**6)
        return lambda: self.peer.sum(x)

    def add(self):
        a, b = self._wave(10**6), self._wave(10**6)
        return lambda: a + b


def reply(**fields):
    print(json.dumps(fields), flush=True)


peer = PyTorch() if sys.argv[1] == "torch" else TensorFlow()
reply(version=peer.version)
for line in sys.stdin:
    request = json.loads(line)
    if "workload" in request:
        run = getattr(Workloads(peer), request["workload"])()
        run()
        reply(check=float(np.abs(run().numpy()).mean(dtype="float64")))
    elif "sweepCase" in request:
        from sweep.ops import prepare_case

        run = prepare_case(**request["sweepCase"])
        reply(check=run().double().abs().mean().item())
    else:
        start = time.perf_counter()
        for _ in range(request["repeats"]):
            run()
        reply(seconds=time.perf_counter() - start)
