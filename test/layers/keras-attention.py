"""Writes fixtures/keras-attention.npz: the outputs and gradients of Keras's MultiHeadAttention. It needs TensorFlow."""

from pathlib import Path

import keras
import numpy as np
import tensorflow as tf

random = np.random.default_rng(0)
arrays = {}


def draw(*shape):
    return tf.constant(random.normal(0, 0.7, shape), "float32")


def record(case, layer, inputs, **options):
    sources = inputs if len(inputs) > 1 else inputs * 2
    layer(*sources)
    layer.set_weights([draw(*weight.shape) for weight in layer.weights])
    with tf.GradientTape() as tape:
        tape.watch(inputs)
        output = layer(*sources, **options)
        loss = tf.reduce_sum(tf.sin(output))
    gradients = tape.gradient(loss, inputs + [weight.value for weight in layer.weights])
    for role, values in {"input": inputs, "weight": layer.weights, "output": [output], "gradient": gradients}.items():
        arrays.update({f"{case}.{role}.{index:02}": value.numpy() for index, value in enumerate(values)})


Attention = keras.layers.MultiHeadAttention
record("self", Attention(2, 3), [draw(2, 4, 5)])
record("causal", Attention(3, 2, use_bias=False), [draw(2, 4, 5)], use_causal_mask=True)
mask = np.array([[[1, 0, 1], [0, 1, 1]], [[1, 1, 0], [0, 0, 1]]], bool)
record("cross", Attention(2, 3, value_dim=4), [draw(2, 2, 5), draw(2, 3, 4), draw(2, 3, 2)], attention_mask=mask)
np.savez_compressed(Path(__file__).parent / "fixtures" / "keras-attention.npz", mask=mask, **arrays)
