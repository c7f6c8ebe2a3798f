"""Image files of every kind, and the image commands."""

import json
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from pictures import HEART, scene
from PIL import Image, ImageCms, ImageOps

import eckart
from eckart._cli.main import main
from eckart.image import psnr, read, write

PROFILE = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    write("a.png", scene())

    def run(line, status=0):
        assert main(["image", *line.split()]) == status
        out, err = capsys.readouterr()
        return err if status else json.loads(out) if "--json" in line else out

    return run


@pytest.mark.parametrize("ending", [".png", ".tif"])
@pytest.mark.parametrize("dtype", [np.uint8, np.uint16])
@pytest.mark.parametrize("channels", [1, 2, 3, 4])
def test_every_depth_and_layout_survives(ending, dtype, channels, run):
    pixels = scene(21, 33, channels, dtype)
    write(f"in{ending}", pixels)
    if (ending, dtype, channels) == (".tif", np.uint16, 2):  # Pillow lacks this layout
        assert "Save it as PNG" in run("compress in.tif", status=1)
        return
    run(f"compress in{ending} --psnr inf -o x.eck")
    run(f"decompress x.eck -o out{ending}")
    assert read(f"out{ending}").dtype == dtype
    assert_array_equal(read(f"out{ending}"), pixels)


@pytest.mark.parametrize("ending", [".png", ".jpg", ".tif", ".webp"])
@pytest.mark.parametrize("orientation", range(1, 9))
def test_orientation_is_applied_and_the_profile_kept(ending, orientation, run):
    exif = Image.Exif()
    exif[0x0112], exif[0x013B] = orientation, "the photographer"
    Image.fromarray(scene(20, 30)).save(f"in{ending}", exif=exif, icc_profile=PROFILE)
    run(f"compress in{ending} --psnr 45 -o x.eck")
    run(f"decompress x.eck -o out{ending}")
    with Image.open(f"in{ending}") as before, Image.open(f"out{ending}") as after:
        assert psnr(ImageOps.exif_transpose(before), ImageOps.exif_transpose(after)) > 38
        assert after.info["icc_profile"] == PROFILE
    assert b"photographer" not in Path("x.eck").read_bytes()


@pytest.mark.parametrize("ending", [".png", ".gif"])
def test_a_palette_with_a_transparent_entry(ending, run):
    image = Image.fromarray(scene()).quantize(16)
    image.save(f"in{ending}", transparency=3)
    assert_array_equal(read(f"in{ending}")[..., 3] == 0, np.asarray(image) == 3)
    assert_array_equal(read(f"in{ending}")[..., :3], image.convert("RGB"))


def test_real_kinds(data, run):
    files = sorted((data / "image-kinds").glob("*.[pj][np]g"))
    assert main(["image", "compress", *map(str, files), "--psnr", "38", "-o", "small"]) == 0
    assert main(["image", "decompress", *map(str, Path("small").iterdir()), "-o", "back"]) == 0
    for file in files:
        original, back = read(file), read(path := Path("back", f"{file.stem}.png"))
        assert (back.shape, back.dtype) == (original.shape, original.dtype)
        assert psnr(original, back) >= 38
        with Image.open(file) as before, Image.open(path) as after:
            assert before.info.get("gamma") == after.info.get("gamma")
            if original.dtype == np.uint8:
                shown = ImageOps.exif_transpose(before).convert("RGBA")
                assert psnr(shown, after.convert("RGBA")) >= 38
                assert_array_equal(shown.getchannel("A"), after.convert("RGBA").getchannel("A"))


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
        ("compress a.png -o x.jpg", "End it in .eck"),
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
