"""Freezes small models with TensorFlow, and stores its outputs and gradients for them.

    python test/graphdef/freeze.py              writes the fixtures
    python test/graphdef/freeze.py DIR DTYPE    writes MobileNetV2 with random weights, which is too large to keep

Each model is NAME.pb, with the input "x:0" and the output "Identity:0", and NAME.npz. That holds the input "x", the
output "y", a cotangent "dy", and the gradients "dx" and "d:NODE" for each constant that was a variable.
"""

import pathlib
import sys

import keras
import numpy as np
import tensorflow as tf
from keras import layers
from tensorflow.python.framework.convert_to_constants import convert_variables_to_constants_v2

random = np.random.default_rng(0)


def normal(*shape):
    return random.standard_normal(shape).astype(keras.config.floatx())


def chain(shape, *parts, dtype="float32"):
    return keras.Sequential([keras.Input(shape, dtype=dtype), *parts])


def attention():
    tokens = keras.Input((6,), dtype="int32")
    h = layers.Embedding(11, 8)(tokens)
    attended = layers.MultiHeadAttention(num_heads=2, key_dim=4)(h, h, use_causal_mask=True)
    h = layers.LayerNormalization()(h + attended)
    h = layers.LayerNormalization()(h + layers.Dense(8)(layers.Dense(16, "gelu")(h)))
    return keras.Model(tokens, layers.Dense(3)(layers.GlobalAveragePooling1D()(h)))


def activations():
    x = keras.Input((5,))
    names = "elu selu softplus softsign silu mish hard_sigmoid hard_silu leaky_relu relu6 exponential log_softmax"
    branches = [layers.Dense(2, name)(x) for name in names.split()]
    return keras.Model(x, layers.Concatenate()([*branches, layers.PReLU()(x), layers.UnitNormalization()(x)]))


def older(x):
    """Ops that TensorFlow 1 wrote."""
    raw = tf.raw_ops
    positive = lambda name: tf.constant(np.abs(normal(3)) + 0.5, name=name)
    h = raw.Add(x=x, y=tf.constant(normal(3)))
    statistics = dict(scale=positive("scale"), offset=positive("offset"), mean=positive("mean"), variance=positive("v"))
    h = raw.FusedBatchNormV3(x=h, **statistics, is_training=False, epsilon=0.01)[0]
    h, mean, variance = raw.FusedBatchNorm(x=h, scale=positive("s"), offset=positive("o"), mean=[], variance=[])[:3]
    h, count = raw.IdentityN(input=[h, raw.Size(input=h)])
    with tf.control_dependencies([raw.NoOp(), tf.debugging.Assert(count > 0, ["it is empty"])]):
        h = raw.Div(x=h, y=tf.cast(count + raw.Rank(input=h), tf.float32)) + tf.stop_gradient(mean * variance)
    h = raw.LRN(input=h * 100, depth_radius=1, alpha=0.1, beta=0.75)
    h = tf.nn.atrous_conv2d(h, normal(2, 2, 3, 4), 2, "SAME")
    h = raw.DepthToSpace(input=raw.SpaceToDepth(input=h, block_size=2) * normal(16), block_size=2)
    h = raw.MirrorPad(input=h, paddings=[[0, 0], [1, 2], [0, 0], [0, 0]], mode="REFLECT")
    h = raw.Concat(concat_dim=0, values=[h, raw.Inv(x=1 + h * h)])
    h = tf.reshape(h, [raw.ShapeN(input=[h, x])[0][0], -1, 4])
    h = raw.BatchMatMul(x=h, y=h, adj_x=True) + tf.stop_gradient(raw.Snapshot(input=h))[:, :4]
    h = raw.Select(condition=tf.range(tf.shape(h)[0]) % 2 > 0, x=h, y=raw.Erfc(x=h / 10))
    return raw.Gather(params=h, indices=[1, 0, 1]) * raw.PlaceholderWithDefault(input=2.0, shape=[])


MODELS = {
    "dense": lambda: chain((6,), layers.Dense(8, "relu"), layers.Dropout(0.5), layers.Dense(3, "softmax")),
    "convolutional": lambda: chain(
        (10, 10, 3),
        layers.Rescaling(0.5, 0.1),
        layers.Conv2D(4, 3, padding="same"),
        layers.BatchNormalization(),
        layers.ReLU(6.0),
        layers.ZeroPadding2D(((0, 1), (0, 1))),
        layers.DepthwiseConv2D(3, strides=2, depth_multiplier=2),
        layers.SeparableConv2D(4, 2, dilation_rate=2, padding="same", activation="tanh"),
        layers.Conv2DTranspose(3, 2, strides=2),
        layers.MaxPooling2D(),
        layers.UpSampling2D(interpolation="bilinear"),
        layers.GroupNormalization(3),
        layers.UpSampling2D(),
        layers.Cropping2D(2),
        layers.AveragePooling2D(4),
        layers.Flatten(),
        layers.Dense(2),
    ),
    "sequence": lambda: chain(
        (8, 3),
        layers.Conv1D(4, 2, padding="causal", dilation_rate=2),
        layers.MaxPooling1D(),
        layers.Bidirectional(layers.SimpleRNN(3, unroll=True, return_sequences=True)),
        layers.GlobalMaxPooling1D(),
    ),
    "attention": attention,
    "activations": activations,
    "gru": lambda: chain((3, 4), layers.GRU(5, unroll=True), layers.Dense(2)),
    "lstm": lambda: chain((3, 4), layers.Masking(), layers.LSTM(5, unroll=True, return_sequences=True), layers.Dense(2)),
}


def freeze(function, shape, dtype="float32"):
    concrete = tf.function(lambda x: function(x)).get_concrete_function(tf.TensorSpec(shape, dtype, name="x"))
    return convert_variables_to_constants_v2(concrete).graph.as_graph_def()


def write(folder, name, graph_def, x):
    """The answers come from the frozen graph, which a session runs and differentiates."""
    (folder / f"{name}.pb").write_bytes(graph_def.SerializeToString(deterministic=True))
    # A custom gradient is Python code, which is not in the file.
    for node in graph_def.node:
        node.attr.pop("_gradient_op_type", None)
    with tf.Graph().as_default() as graph, tf.compat.v1.Session() as session:
        tf.import_graph_def(graph_def, name="")
        feed, y = graph.get_tensor_by_name("x:0"), graph.get_tensor_by_name("Identity:0")
        sources = {f"d:{op.name}": op.outputs[0] for op in graph.get_operations() if op.name.endswith("/resource")}
        sources["dx"] = feed
        dy = normal(*session.run(y, {feed: x}).shape)
        gradients = zip(sources, tf.gradients(y, list(sources.values()), dy))
        dense = {key: tf.convert_to_tensor(gradient) for key, gradient in gradients if gradient is not None}
        np.savez_compressed(folder / f"{name}.npz", x=x, dy=dy, **session.run({"y": y, **dense}, {feed: x}))
    print(name, sorted({node.op for node in graph_def.node}))


def write_fixtures(folder):
    for name, build in MODELS.items():
        model = build()
        # Fresh biases and moving statistics are all 0 or 1, which would hide a mix-up.
        for weight in model.weights:
            weight.assign(weight + 0.2 * np.abs(normal(*weight.shape)))
        (_, *shape), dtype = model.inputs[0].shape, model.inputs[0].dtype
        x = normal(3, *shape) if dtype == "float32" else random.integers(0, 11, (3, *shape), dtype)
        write(folder, name, freeze(model, [None, *shape], dtype), x)
    traced = tf.function(older).get_concrete_function(tf.TensorSpec([None, 4, 4, 3], name="x"))
    write(folder, "older", traced.graph.as_graph_def(), normal(2, 4, 4, 3))
    looped = freeze(chain((3, 2), layers.GRU(2)), [None, 3, 2])
    (folder / "looped.pb").write_bytes(looped.SerializeToString(deterministic=True))


def write_mobilenet(folder):
    model = keras.applications.MobileNetV2(weights=None)
    # With its initial moving statistics the signal dies away, and any two programs would agree on a constant.
    for layer in model.layers:
        if isinstance(layer, layers.BatchNormalization):
            layer.momentum = 0.0
    model(normal(4, 224, 224, 3), training=True)
    write(folder, "mobilenet", freeze(model, [None, 224, 224, 3], keras.config.floatx()), normal(2, 224, 224, 3))


keras.utils.set_random_seed(0)
if len(sys.argv) > 1:
    keras.config.set_floatx(sys.argv[2])
    write_mobilenet(pathlib.Path(sys.argv[1]))
else:
    write_fixtures(pathlib.Path(__file__).with_name("fixtures"))
