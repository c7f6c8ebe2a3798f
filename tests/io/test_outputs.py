"""From Python too, an output is what its name says, and harms no input."""

import gzip
import os
import pickle
from pathlib import Path

import numpy as np
import pandas as pd
import psutil
import pytest
from numpy.testing import assert_allclose

import eckart
from eckart import InputError
from eckart._base import files

A = np.random.default_rng(0).random((12, 3))
TEXTS = "car road bus\nbus road car\ncake oven car\n"


@pytest.fixture(autouse=True)
def inputs(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    np.savez("a.npz", A)
    np.savetxt("a.txt", A)
    A.tofile("raw.dat")
    Path("log.dat").write_text("user,item\nann,1\nbob,2\nann,2\n")
    Path("titles.txt").write_text("id,title\n1,Alien\n2,Heat\n")
    for name in "texts/a.txt", "texts/more/b.txt", "c.txt":
        Path(name).parent.mkdir(exist_ok=True)
        Path(name).write_text(TEXTS)
    Path("parts").mkdir()
    for i, part in enumerate(np.split(A, 2)):
        pd.DataFrame(part, columns=list("xyz")).to_parquet(f"parts/{i}.parquet")
    eckart.image.write("a.png", np.zeros((4, 4, 3), np.uint8))


def assert_refused(save, message):
    def contents():
        return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}

    before = contents()
    with pytest.raises(InputError, match=message):
        save()
    assert contents() == before


def words(corpus):
    return eckart.WordVectors(2, min_count=1).fit(corpus)


def mapped():
    return np.memmap("raw.dat", float, "r", shape=A.shape)


@pytest.mark.parametrize(
    "save",
    [
        lambda: eckart.svd("a.npz", out="a.npz"),
        lambda: eckart.svd("a.npz").truncate(1).save("a.npz"),
        lambda: eckart.svd(A).update("a.npz").save("a.npz"),
        lambda: eckart.svd(mapped()[:5]).save("raw.dat"),
        lambda: eckart.svd(np.asarray(mapped()), out="raw.dat"),
        lambda: eckart.svd("parts", out="parts/0.parquet"),
        lambda: eckart.denoise("a.npz").save("a.npz"),
        lambda: eckart.complete("a.npz").save("a.npz"),
        lambda: eckart.PCA(1).fit("a.npz").save("a.npz"),
        lambda: eckart.PCA(1).partial_fit("a.npz").partial_fit(A).save("a.npz"),
        lambda: eckart.reduce("a.npz").model.save("a.npz"),
        lambda: eckart.reduce("a.txt").save_report("a.txt"),
        lambda: eckart.reduce("parts").save_scores("parts/../parts/1.parquet"),
        lambda: eckart.Recommender().fit("log.dat").save("log.dat"),
        lambda: eckart.Recommender().fit("log.dat", titles="titles.txt").save("titles.txt"),
        lambda: words("texts").export("texts/more/b.txt"),
        lambda: words(Path().glob("c.*")).export("c.txt"),
        lambda: words([Path("c.txt"), Path("texts/a.txt")]).save("c.txt"),
        lambda: eckart.DocumentIndex().fit("texts").add("c.txt").save("texts/a.txt"),
        lambda: eckart.DocumentIndex().fit("texts").add([Path("c.txt")]).save("c.txt"),
        lambda: eckart.explain("a.txt").save("a.txt"),
        lambda: eckart.image.write("a.png", "a.png"),
    ],
)
def test_no_save_replaces_an_input(save):
    assert_refused(save, "would replace the input")


def test_an_open_corpus_and_a_loaded_model_are_inputs():
    with open("c.txt") as lines:
        vectors = words(lines)
    assert_refused(lambda: vectors.export("c.txt"), "replace the input")
    vectors.save("words")
    assert_refused(lambda: eckart.load("words").export("words"), "replace the input")


def test_a_loaded_result_may_be_saved_in_its_place():
    eckart.svd(A).save("f.npz")
    eckart.load("f.npz").update(A).save("f.npz")
    assert eckart.load("f.npz").shape == (24, 3)


def test_an_input_is_known_from_another_working_folder(monkeypatch):
    result = eckart.svd("a.npz")
    monkeypatch.chdir("texts")
    assert_refused(lambda: result.save("../a.npz"), "replace the input")


def test_nothing_new_joins_a_data_set():
    message = "would become a part of the input"
    assert_refused(lambda: eckart.reduce("parts").save_scores("parts/2.parquet"), message)
    assert_refused(lambda: eckart.svd("parts", out="parts/f.npz"), message)
    assert_refused(lambda: words("texts").export("texts/more/vectors.txt"), message)
    words("texts").save("texts/words.npz")  # which is no text
    assert "car" in eckart.load("texts/words.npz")


def test_the_chunks_of_an_open_zarr_array():
    zarr = pytest.importorskip("zarr")
    array = zarr.create_array("a.zarr", data=A, chunks=(6, 3))
    assert_refused(lambda: eckart.svd(array, out="a.zarr/c/0/0"), "replace the input")
    assert_refused(lambda: eckart.svd("a.zarr").save("a.zarr/f.npz"), "a part of the input")


@pytest.mark.skipif(os.name != "posix", reason="needs links")
@pytest.mark.parametrize("output", ["c.txt", "texts/link.txt", "into.txt", "alias/a.txt"])
def test_links_into_a_folder_and_out_of_it(output):
    os.symlink("../c.txt", "texts/link.txt")
    os.symlink("texts/a.txt", "into.txt")
    os.symlink("texts", "alias")
    os.symlink("..", "texts/up")
    words("texts").export("beside.txt")
    assert_refused(lambda: words("texts").export(output), "replace the input")


def test_neither_a_pickle_nor_a_model_names_the_users_folders(tmp_path):
    for model in eckart.svd("a.npz"), eckart.PCA(1).fit("a.npz"), words("c.txt"):
        model.save("m.npz")
        assert tmp_path.name.encode() not in pickle.dumps(model) + Path("m.npz").read_bytes()


@pytest.mark.parametrize(
    "save",
    [
        lambda: eckart.svd("missing.npy", out="f.csv"),  # so it is refused before any reading
        lambda: eckart.svd(A).save("f.npy"),
        lambda: eckart.svd(A).save("f.npz.gz"),
        lambda: eckart.PCA(1).fit(A).save("m.pkl"),
        lambda: eckart.reduce(A).save("m.csv"),
        lambda: eckart.reduce(A).save_loadings("l.json"),
        lambda: eckart.reduce(A).save_report("r.pdf"),
        lambda: eckart.Recommender().fit("log.dat").save("m.json"),
        lambda: words("c.txt").export("v.csv"),
        lambda: eckart.explain("3 0; 4 5").save("e.jpg"),
        lambda: eckart.image.write("b.pdf", "a.png"),
    ],
)
def test_no_save_writes_another_format_than_its_name_says(save):
    assert_refused(save, "End its name in")


def test_a_pgm_holds_no_colour():
    assert_refused(lambda: eckart.image.write("b.pgm", "a.png"), "colour, which PGM would lose")


@pytest.mark.parametrize("ending", [".txt", ".bin"])
def test_word_vectors_may_be_compressed(ending):
    vectors = words("c.txt")
    vectors.export(f"v{ending}")
    vectors.export(f"v{ending}.gz")
    assert gzip.decompress(Path(f"v{ending}.gz").read_bytes()) == Path(f"v{ending}").read_bytes()


def in_use():
    process = psutil.Process()
    return {entry.path for entry in [*process.open_files(), *process.memory_maps()]}


@pytest.fixture
def windows(monkeypatch):
    """As on Windows, a file that is open or mapped is neither renamed nor replaced."""
    if not psutil.LINUX:
        pytest.skip("needs the list of mapped files")
    replace = os.replace

    def replace_unless_in_use(source, target):
        if {str(source), str(target)} & in_use():
            raise PermissionError(13, "Access is denied")
        replace(source, target)

    monkeypatch.setattr(os, "replace", replace_unless_in_use)
    monkeypatch.setattr(files, "LOCKS_OPEN_FILES", True)


def test_on_windows_a_streamed_result_is_saved_and_saved_again(windows, no_shortcuts):
    np.save("a.npy", A)
    first = eckart.svd("a.npy", 2, out="f.npz")
    second = eckart.svd("a.npy", 3, out="f.npz")
    assert isinstance(first.U, np.memmap)
    assert_allclose(eckart.load("f.npz").reconstruct(), A)
    assert_allclose(first.U, second.U[:, :2], atol=1e-6)


def test_on_windows_an_open_output_is_named_as_such(windows):
    Path("scores.csv").write_text("old")
    with open("scores.csv"):
        assert_refused(lambda: eckart.reduce(A).save_scores("scores.csv"), "has it open")


def test_saving_leaves_no_file_open(tmp_path):
    reduction = eckart.reduce(A)
    for name in "s.csv", "s.csv.zst", "s.xlsx", "s.parquet", "s.npy":
        reduction.save_scores(name)
    reduction.save("m.npz")
    eckart.load("m.npz")
    assert not [file for file in psutil.Process().open_files() if str(tmp_path) in file.path]
