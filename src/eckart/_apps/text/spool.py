"""Keeping a corpus in a scratch file, so that it can be gone through a second time."""

from collections.abc import Iterable, Iterator

import numpy as np

from eckart._apps.text.tokens import Batch
from eckart._base.files import scratch_file, scratch_space, write_all
from eckart._base.types import Array

DROPPED = -1  # in place of a word's new number


class Spool:
    """Batches of numbered words on disk, and how often each word occurs in them.

    Counting pairs needs every word's count first, and the corpus may be readable only once.
    """

    def __init__(self, batches: Iterable[Batch]) -> None:
        self.word_counts: Array = np.zeros(0, np.int64)
        self._sizes: list[tuple[int, int]] = []  # each batch's numbers of words and of texts
        self._file = scratch_file()
        try:
            for batch in batches:
                self._append(batch)
        except BaseException:
            self.close()
            raise

    def __len__(self) -> int:
        return len(self._sizes)

    def close(self) -> None:
        self._file.close()

    def _append(self, batch: Batch) -> None:
        # A batch can bring new words, so its counts may be the longer array.
        counts = np.bincount(batch.words, minlength=len(self.word_counts))
        counts[: len(self.word_counts)] += self.word_counts
        self.word_counts = counts

        self._sizes.append((len(batch.words), len(batch.lengths)))
        record = np.concatenate([batch.words, batch.lengths], dtype=np.int32)
        with scratch_space():
            write_all(self._file, record.view(np.uint8))

    def replay(self, new_numbers: Array, chances: Array | None = None) -> Iterator[Batch]:
        """Yield the batches again, with each word renumbered or `DROPPED`.

        ``chances`` gives, by new number, the probability that an occurrence of a word is kept.
        """
        self._file.seek(0)
        rng = np.random.default_rng(0)
        for word_count, text_count in self._sizes:
            record = np.fromfile(self._file, np.int32, word_count + text_count)
            words = new_numbers[record[:word_count]]
            text_ends = record[word_count:].cumsum()

            keep = words != DROPPED
            if chances is not None:
                keep &= rng.random(word_count, np.float32) < chances[words]
            kept = np.flatnonzero(keep)
            new_ends = np.searchsorted(kept, text_ends)
            yield Batch(words[kept], np.diff(new_ends, prepend=0))
