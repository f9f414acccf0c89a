#!/usr/bin/env python3
"""Writes conformance vectors: seeded calls of every built-in op but the random and gradient ones, with TensorFlow's answers."""

from __future__ import annotations

import argparse
import gzip
import json
import math
import sys
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

sys.dont_write_bytecode = True

import numpy as np  # noqa: E402

import cases_elementwise  # noqa: E402, F401  (the cases_* modules register their recipes)
import cases_linalg  # noqa: E402, F401
import cases_reductions  # noqa: E402, F401
import cases_shapes  # noqa: E402, F401
import engine  # noqa: E402
from draw import RECIPES, Array, Draw, is_float  # noqa: E402
from oracle import Omission, Oracle  # noqa: E402

TENSORFLOW_VERSION = "2.19.1"
CHECKS = ("outputs", "error", "vjp", "jvp", "second")


def encode_float(value: Any) -> float | str:
    exact = float(value)
    if not math.isfinite(exact):
        return "NaN" if math.isnan(exact) else "Infinity" if exact > 0 else "-Infinity"
    short = float(str(value)) if isinstance(value, np.float32) else exact
    return short if type(value)(short) == value else exact


def encode_tensor(x: Array) -> dict[str, Any]:
    values = [encode_float(value) for value in x.flat] if is_float(x) else x.ravel().tolist()
    return {"dtype": x.dtype.name, "shape": x.shape, "values": values}


def records(ops: list[str], seed: int, oracle: Oracle) -> Iterator[dict[str, Any]]:
    for op in ops:
        for number, case in enumerate(RECIPES[op](Draw(seed, op), op)):
            case_id = f"{op}/{number:02}"
            if record := oracle.record(op, case, Draw(seed, case_id)):
                yield {"id": case_id} | record


def report(kept: list[dict[str, Any]], omissions: list[Omission], verbose: bool) -> None:
    for (what, reason), total in sorted(Counter((o.what, o.reason) for o in omissions).items()):
        group = [o for o in omissions if (o.what, o.reason) == (what, reason)]
        ops = ", ".join(f"{op} {count}" for op, count in Counter(o.op for o in group).items())
        print(f"left out {total}: {what} {reason} ({ops})")
        for line in dict.fromkeys(f"{o.op}: {o.detail}" for o in group if verbose):
            print(f"    {line}")
    counts = ", ".join(f"{sum(check in record for record in kept)} {check}" for check in CHECKS)
    print(f"{len(kept)} cases of {len({record['op'] for record in kept})} ops: {counts}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, required=True, help="decides all shapes, attrs and values")
    parser.add_argument("--out", type=Path, required=True, metavar="FILE.jsonl.gz")
    parser.add_argument("--verbose", action="store_true", help="show the numbers behind everything left out")
    args = parser.parse_args()
    if engine.VERSION != TENSORFLOW_VERSION:
        sys.exit(f"The oracle is TensorFlow {TENSORFLOW_VERSION}, but this is {engine.VERSION}.")

    oracle = Oracle()
    with np.errstate(all="ignore"):
        kept = list(records(list(RECIPES), args.seed, oracle))
    lines = (json.dumps(r, default=encode_tensor, separators=(",", ":"), allow_nan=False) + "\n" for r in kept)
    args.out.write_bytes(gzip.compress("".join(lines).encode(), mtime=0))
    report(kept, oracle.omissions, args.verbose)


if __name__ == "__main__":
    main()
