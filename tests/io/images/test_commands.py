"""`eckart image`."""

from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from pictures import HEART, scene
from PIL import Image

import eckart
from eckart.image import psnr, read, write


def test_compress_says_what_it_made(run):
    facts = run("compress a.png --max-bytes 1kB --json")
    assert facts["bytes"] == Path("a.eck").stat().st_size <= 1000
    assert facts["psnr"] == psnr(scene(), eckart.image.decompress("a.eck"))
    assert facts["jpeg_bytes"] > 1300
    assert "JPEG needs" in run("compress a.png --rank 3 --force")


def test_denoise_and_ranks(run):
    assert run("denoise a.png --sigma 5 --json")["output"] == "a-denoised.png"
    assert_array_equal(read("a-denoised.png"), eckart.image.denoise(scene(), 5))
    write("heart.png", HEART * 255)
    shown = run("ranks heart.png --json")["ranks"]
    assert [(stage["rank"], stage["psnr"]) for stage in shown][-1] == (4, None)
    assert read("heart-ranks.png").std() > 20
    shown = run("ranks a.png --rank 2,9,4 -o a.gif --json")["ranks"]
    assert shown[1]["bytes"] == len(eckart.image.compress(scene(), rank=4))
    with Image.open("a.gif") as animation:
        assert animation.n_frames == 3


def test_one_bad_file_does_not_stop_the_others(run):
    Path("bad.png").write_bytes(Path("a.png").read_bytes()[:500])
    said = run("compress bad.png a.png -o out", status=1)
    assert "bad.png is cut off" in said
    assert [path.name for path in Path("out").iterdir()] == ["a.eck"]


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("decompress a.eck", "a.png exists"),
        ("denoise a.png -o a.png", "replace the input"),
        ("compress a.png cmyk.jpg -o x.eck", "Give a folder"),
        ("compress a.png -o x.jpg", "End its name in .eck"),
        ("compress cmyk.jpg", "CMYK images are not supported"),
        ("compress float.tif", "floating-point"),
        ("compress moving.gif", "Animations"),
        ("compress a.eck -o b.eck", "not an image"),
        ("compress huge.pbm", "limit"),
        ("decompress a.png -o x.png", "not an .eck"),
        ("decompress a.eck -o x.jpg", "transparency and 16 bits, which JPEG would lose"),
        ("decompress a.eck -o x.doc", "End its name in"),
        ("ranks a.png --rank 0", "from 1 to 70"),
    ],
)
def test_refusals_are_one_line_and_lose_nothing(line, message, run):
    image = Image.fromarray(scene())
    image.convert("CMYK").save("cmyk.jpg")
    image.convert("F").save("float.tif")
    image.save("moving.gif", save_all=True, append_images=[image.rotate(9)])
    Path("huge.pbm").write_bytes(b"P4 13000 13000\n")
    Path("a.eck").write_bytes(eckart.image.compress(scene(9, 9, 4, np.uint16)))
    before = {path: path.read_bytes() for path in Path().iterdir()}
    said = run(line, status=1)
    assert (message in said, said.count("\n")) == (True, 1), said
    assert before == {path: path.read_bytes() for path in Path().iterdir()}
