"""Damages dressed tables at random, and reads each as every kind of input.

Run as a program, it caps its own memory and each read's time. Its arguments are a folder and the
number of files. A file must be read or refused; an error from our own code is a failure, even
where it has been reported as damage.
"""

import resource
import signal
import sys
import traceback
import warnings
from pathlib import Path

from dressing import Dresser

import eckart
from eckart._apps.ratings.tables import read_log
from eckart._apps.tables.reading import read_measurements
from eckart._apps.tables.roles import Roles
from eckart._apps.text.corpus import CorpusOptions, read_corpus
from eckart._io.dialect import Dialect

MEMORY_BYTES = 6_000_000_000  # of address space, most of which the libraries only reserve
SECONDS = 20
PIECES = [
    b'"',
    b",",
    b";",
    b"\t",
    b"\n",
    b" ",
    b"#",
    b"\0",
    b"-",
    b"1e999",
    b"-999",
    b"Total",
    b"[",
]
READERS = [
    eckart.read_matrix,
    lambda path: read_measurements(path, Dialect(), Roles()),
    lambda path: read_measurements(path, Dialect(every_row=True, header_rows=2), Roles()),
    read_log,
    lambda path: list(read_corpus(path, CorpusOptions(), [], whole_files=False)),
]


def damaged(data, dresser):
    data = bytearray(data[: dresser.pick([30, 100, 400, 10_000])])
    for _ in range(dresser.pick([1, 2, 5, 20])):
        start = int(dresser.rng.integers(len(data) + 1))
        end = start + dresser.pick([0, 0, 1, 3, 30])
        data[start:end] = dresser.pick([b"", *PIECES]) * dresser.pick([1, 1, 1, 4, 300])
    return data


def failure_of(read, path):
    signal.alarm(SECONDS)
    try:
        read(path)
    except eckart.InputError as error:
        cause = error.__cause__
        is_ours = cause and "eckart" in traceback.extract_tb(cause.__traceback__)[-1].filename
        return cause if is_ours and path.suffix == ".csv" else None
    except Exception as error:
        return error
    return None


def main(folder, count):
    resource.setrlimit(resource.RLIMIT_AS, (MEMORY_BYTES, MEMORY_BYTES))
    warnings.simplefilter("error")
    for seed in range(count):
        dresser = Dresser(seed)
        sheet = dresser.pick([dresser.log(), dresser.corpus(), dresser.measurements(True)])[0]
        path = dresser.save(sheet, folder)
        path.write_bytes(damaged(path.read_bytes(), dresser))
        for error in filter(None, (failure_of(read, path) for read in READERS)):
            place = traceback.extract_tb(error.__traceback__)[-1]
            print(f"{error!r:.100} at {place.filename}:{place.lineno}, seed {seed}")


if __name__ == "__main__":
    main(Path(sys.argv[1]), int(sys.argv[2]))
