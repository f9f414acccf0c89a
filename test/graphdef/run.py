"""Runs each NAME.pb of a folder in TensorFlow, on the inputs in NAME.npz, and writes NAME.out.npz.

    python test/graphdef/run.py FOLDER

The outputs are the nodes named y0, y1 and so on. What TensorFlow refuses is printed, as JSON by name.
"""

import json
import pathlib
import re
import sys

import numpy as np
import tensorflow as tf

refused = {}
for path in pathlib.Path(sys.argv[1]).glob("*.pb"):
    graph_def = tf.compat.v1.GraphDef.FromString(path.read_bytes())
    try:
        with tf.Graph().as_default(), tf.compat.v1.Session() as session:
            tf.import_graph_def(graph_def, name="")
            feeds = {f"{name}:0": value for name, value in np.load(path.with_suffix(".npz")).items()}
            fetches = {node.name: f"{node.name}:0" for node in graph_def.node if re.fullmatch(r"y\d+", node.name)}
            np.savez(path.with_suffix(".out.npz"), **session.run(fetches, feeds))
    except (ValueError, tf.errors.OpError) as error:
        refused[path.stem] = str(error)
print(json.dumps(refused))
