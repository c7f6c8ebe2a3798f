"""Damage small files at random, and read them. Only a result or an InputError may come of it.

    python tests/support/fuzz.py FOLDER CASES [KIND ...]

It runs in a process of its own, under a cap on memory and on the time for one case. Each case is
named before it starts, so that a crash shows where it was. The last line counts the outcomes.
"""

import faulthandler
import gzip
import io
import json
import random
import resource
import sys
import traceback
import warnings
from collections import Counter
from pathlib import Path

import numpy as np
import scipy.io
from array_files import write_netcdf
from compression import zstd
from folders import SAVED
from safetensors.numpy import save as safetensors_of
from scipy import sparse

import eckart

MEMORY_CAP = 6_000_000_000  # of address space, much of which libraries reserve and never use
SECONDS_CAP = 60
A = np.arange(20.0).reshape(5, 4) % 7
ODD_WORDS = [
    b"\0\0\0\0",
    b"\xff\xff\xff\xff",
    b"\x7f\xff\xff\xff",
    b"\xff\xff\xff\x7f",
    b"9e99",
    b" \n -",
]
ODD_FACTS = [None, "x", -1, 1e300, [], {}, [[]], ["x"], {"x": 1}, True]


def written(write):
    file = io.BytesIO()
    write(file)
    return file.getvalue()


def sample_files(folder):
    """The content of a sound file of each format whose parser can be made safe."""
    cells = np.empty(2, object)
    cells[:] = ["text", np.ones(2)]
    field = np.arange(24, dtype="i2").reshape(3, 2, 4)
    netcdf = write_netcdf(folder / "nc", field, "NETCDF3_CLASSIC", fill=5, scale_factor=0.5)
    npy = written(lambda file: np.save(file, A))
    return {
        "npy": npy,
        "npy.gz": gzip.compress(npy, mtime=0),
        "npy.zst": zstd.compress(npy),
        "npz": written(lambda file: np.savez_compressed(file, X=A, y=A[0])),
        "mtx": written(lambda file: scipy.io.mmwrite(file, sparse.coo_array(A / 3))),
        "dense mtx": written(lambda file: scipy.io.mmwrite(file, A.T @ A)),
        "mat": written(lambda file: scipy.io.savemat(file, {"X": A + 1j, "s": {"c": cells}})),
        "sparse mat": written(lambda file: scipy.io.savemat(file, {"X": sparse.csc_array(A)})),
        "netcdf": netcdf.read_bytes(),
        "safetensors": safetensors_of({"X": A, "y": A[0]}),
    }


def with_damaged_bytes(content, rng):
    damaged = bytearray(content)
    for _ in range(rng.choice([1, 1, 2, 4])):
        place = rng.randrange(len(damaged))
        match rng.randrange(6):
            case 0:
                del damaged[place + 1 :]
            case 1:
                place -= place % 4
                damaged[place : place + 4] = rng.choice(ODD_WORDS)
            case 2:
                damaged[place] ^= 1 << rng.randrange(8)
            case 3:
                damaged[place] = rng.randrange(20)
            case 4:
                damaged[place:place] = rng.choice(ODD_WORDS)
            case 5:
                damaged[place] = rng.choice(b"0123456789 -.e\n\xff")
    return bytes(damaged)


def with_damaged_entry(arrays, rng):
    """A sound ZIP file in which one array, or one fact, does not fit the others."""
    arrays = dict(arrays)
    key = rng.choice(sorted(arrays) + ["facts"] * 3 * ("facts" in arrays))
    array = arrays.pop(key)
    if key == "facts":
        arrays[key] = json.dumps(with_damaged_fact(json.loads(str(array)), rng))
    elif array.dtype.kind not in "fiu" or not array.size:
        arrays[key] = rng.choice([np.ones(2), "x", array[None]])
    elif rng.random() < 0.4:
        arrays[key] = array.copy()
        odd = rng.choice([0, 1, 9, -1, 2**31 - 1, array.flat[0]])
        arrays[key].flat[rng.randrange(array.size)] = np.array(odd).astype(array.dtype)
    elif rng.random() < 0.9:
        flat = np.atleast_1d(array)
        retyped = array.astype(rng.choice(["f2", "i1", "u8", "c16", ">f8", "U3", "?"]))
        arrays[key] = rng.choice([flat[:-1], flat[..., :0], flat.T, flat[None], flat[0], retyped])
    return written(lambda file: np.savez(file, **arrays))


def with_damaged_fact(facts, rng):
    if not isinstance(facts, dict) or not facts:
        return rng.choice(ODD_FACTS)
    key = rng.choice(sorted(facts))
    if rng.random() < 0.2:
        return {name: fact for name, fact in facts.items() if name != key}
    return facts | {key: with_damaged_fact(facts[key], rng)}


def use_matrix(path):
    matrix = eckart.read_matrix(path)
    if max(matrix.shape, default=0) < 10_000:
        eckart.svd(matrix, 1)


def use_saved(path):
    model = eckart.load(path)
    repr(model)
    match type(model).__name__:
        case "Decomposition":
            repr(model.truncate(1).update(model.reconstruct()))
        case "PCA" | "TruncatedSVD":
            model.transform(np.ones((2, model.n_features_in_)))
        case "TableModel":
            model.apply({name: [1, 2, np.nan] for name in model.columns})
        case "Recommender":
            model.recommend(model.users)
            model.similar(model.items[0])
            model.predict(model.users[:1], model.items[:1])
        case "WordVectors":
            model.similar(model.words[-1])
        case "DocumentIndex":
            model.topics()
            model.search(" ".join(dict(model.topics()[0].words)))
            model.similar(0)


def targets(folder):
    """For each kind of file: what to damage, how, and what to do with it then."""
    found = {
        kind: (content, with_damaged_bytes, use_matrix)
        for kind, content in sample_files(folder).items()
    }
    for layout in ("csr", "coo", "bsr", "dia"):
        content = written(
            lambda file, L=layout: sparse.save_npz(file, sparse.csr_array(A).asformat(L))
        )
        found[layout] = (dict(np.load(io.BytesIO(content))), with_damaged_entry, use_matrix)
    for path in sorted(SAVED.glob("*.npz")):
        if not path.name.startswith("image"):
            arrays = dict(np.load(io.BytesIO(path.read_bytes())))
            found[path.stem] = (arrays, with_damaged_entry, use_saved)
    found["saved"] = ((SAVED / "words-2.npz").read_bytes(), with_damaged_bytes, use_saved)
    return found


def main(folder, cases, *kinds):
    resource.setrlimit(resource.RLIMIT_AS, (MEMORY_CAP, MEMORY_CAP))
    faulthandler.enable()
    warnings.simplefilter("ignore")
    outcomes = Counter(read=0, refused=0, failed=0)
    path = Path(folder) / "damaged"
    for kind, (sound, damage, use) in targets(Path(folder)).items():
        for seed in range(int(cases)) if kind in kinds or not kinds else ():
            print(kind, seed, flush=True)
            path.write_bytes(damage(sound, random.Random(seed)))
            faulthandler.dump_traceback_later(SECONDS_CAP, exit=True)
            try:
                use(path)
                outcomes["read"] += 1
            except eckart.InputError:
                outcomes["refused"] += 1
            except Exception:
                outcomes["failed"] += 1
                print(kind, seed, traceback.format_exc(-2), file=sys.stderr)
    print(json.dumps(outcomes))


if __name__ == "__main__":
    main(*sys.argv[1:])
