"""Checks tf.io against NumPy and the safetensors package. It needs numpy, ml_dtypes and safetensors.

    python test/io/interop.py make     writes the fixtures that `npm test` reads
    python test/io/interop.py check    reads what Tapescope writes (after `npm run build`)
"""

import gzip
import struct
import subprocess
import sys
import tempfile
from pathlib import Path

import ml_dtypes
import numpy as np
from safetensors import safe_open
from safetensors.numpy import load_file, save_file

FIXTURES = Path(__file__).parent / "fixtures"
SHARED = ["float16", "float32", "float64", "int32", "int64", "uint8", "bool"]
WIDENED = ["int8", "int16", "uint16", "uint32", "uint64"]


def sample(name):
    """A [2, 3] array that ends in the greatest value that both sides can hold."""
    if name == "bool":
        return np.array([[0, 1, 1], [0, 0, 1]], bool)
    if "float" in name:
        return np.array([[0.5, -2, 3], [np.inf, np.nan, -0.0]], ml_dtypes.bfloat16 if name == "bfloat16" else name)
    limits = np.iinfo(name)
    return np.array([[0, 1, 2], [3, limits.min, min(limits.max, 2**63 - 1)]], name)


def make():
    cube = np.arange(24, dtype="float32").reshape(2, 3, 4)
    arrays = {name: sample(name) for name in SHARED + WIDENED}
    np.savez(FIXTURES / "dtypes.npz", **arrays)
    swapped = {name: np.asfortranarray(a.astype(a.dtype.newbyteorder(">"))) for name, a in arrays.items()}
    np.savez_compressed(FIXTURES / "big-endian-fortran.npz", **swapped)
    save_file({**arrays, "bfloat16": sample("bfloat16")}, FIXTURES / "dtypes.safetensors", {"format": "np"})
    for major in (1, 2, 3):
        with open(FIXTURES / f"version-{major}.npy", "wb") as file:
            np.lib.format.write_array(file, cube, (major, 0))
    np.save(FIXTURES / "fortran.npy", np.asfortranarray(cube))
    np.save(FIXTURES / "scalar.npy", np.float64(2.5))
    np.save(FIXTURES / "empty.npy", np.zeros((0, 3), "float32"))
    np.save(FIXTURES / "complex.npy", np.array([1j], "complex64"))
    np.save(FIXTURES / "strings.npy", np.array(["a"]))
    np.save(FIXTURES / "objects.npy", np.array([None]))
    np.save(FIXTURES / "dates.npy", np.array(["2020-01-01"], "datetime64[D]"))
    np.save(FIXTURES / "records.npy", np.zeros(1, [("a", "f4"), ("b", "i4")]))
    np.save(FIXTURES / "huge-uint64.npy", np.array([2**63], "uint64"))
    np.savetxt(FIXTURES / "savetxt.txt", cube[0], header="a b c d")
    idx = struct.pack(">4B2I", 0, 0, 0x0B, 2, 2, 3) + sample("int16").astype(">i2").tobytes()
    (FIXTURES / "int16.idx.gz").write_bytes(gzip.compress(idx, mtime=0))


REWRITE = """
import * as tf from 'tapescope'
const [from, to] = process.argv.slice(1)
const { bfloat16, ...all } = await tf.io.readSafetensors(`${from}/dtypes.safetensors`)
Object.assign(all, { scalar: tf.scalar(2.5), empty: tf.zeros([0, 3]), vector: tf.range(0, 5) })
for (const [name, tensor] of Object.entries(all)) await tf.io.writeNpy(`${to}/${name}.npy`, tensor)
await tf.io.writeNpz(`${to}/plain.npz`, all)
await tf.io.writeNpz(`${to}/packed.npz`, all, { compress: true })
await tf.io.writeSafetensors(`${to}/all.safetensors`, { ...all, bfloat16 }, { metadata: { note: 'é' } })
await tf.io.writeCsv(`${to}/table.csv`, all.float32)
await tf.io.writeIdx(`${to}/int32.idx.gz`, all.int32)
"""


def check():
    expected = {name: sample(name) for name in SHARED}
    expected.update(scalar=np.array(2.5, "float32"), empty=np.zeros((0, 3), "float32"), vector=np.arange(5, dtype="f4"))
    with tempfile.TemporaryDirectory() as folder:
        out = Path(folder)
        subprocess.run(["node", "--input-type=module", "-e", REWRITE, FIXTURES.resolve(), out], check=True)
        sources = [{name: np.load(out / f"{name}.npy") for name in expected}, load_file(out / "all.safetensors")]
        for arrays in sources + [dict(np.load(out / name)) for name in ("plain.npz", "packed.npz")]:
            for name, array in expected.items():
                np.testing.assert_array_equal(arrays[name], array, strict=True)
        assert sources[1]["bfloat16"].tobytes() == sample("bfloat16").tobytes()
        with safe_open(out / "all.safetensors", "np") as file:
            assert file.metadata() == {"note": "é"}
        np.testing.assert_array_equal(np.loadtxt(out / "table.csv", delimiter=",", skiprows=1), sample("float32"))
        idx = struct.pack(">4B2I", 0, 0, 0x0C, 2, 2, 3) + sample("int32").astype(">i4").tobytes()
        assert gzip.decompress((out / "int32.idx.gz").read_bytes()) == idx
    assert "model/Dense#1/kernel" in load_file(FIXTURES / "checkpoint-v1.safetensors")
    print("NumPy and safetensors read everything that Tapescope wrote.")


if __name__ == "__main__":
    {"make": make, "check": check}[sys.argv[1]]()
