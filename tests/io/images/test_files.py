"""Reading and writing image files of every kind."""

from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from pictures import scene
from PIL import Image, ImageCms, ImageOps

from eckart._cli.main import main
from eckart.image import psnr, read, write

PROFILE = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()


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
