"""NetCDF, and the CF conventions wherever they are used."""

import base64
import gzip
import pickle
import struct

import numpy as np
import pytest
from array_files import write_netcdf
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

import eckart
from eckart._io.matrix import open_matrix

h5py = pytest.importorskip("h5py")
zarr = pytest.importorskip("zarr")
netCDF4 = pytest.importorskip("netCDF4")

KINDS = ["NETCDF3_CLASSIC", "NETCDF3_64BIT_OFFSET", "NETCDF4_CLASSIC", "NETCDF4"]
PACKED = np.random.default_rng(0).integers(-100, 100, (6, 3, 4)).astype("i2")
PLANE = ("lat", "lon")


@pytest.fixture
def path(tmp_path):
    return tmp_path / "field"


@pytest.mark.parametrize("kind", KINDS)
def test_a_packed_field_with_land(kind, path):
    stored = PACKED.copy()
    stored[:, 0, 1] = -999
    write_netcdf(path, stored, kind, fill=-999, scale_factor=0.5, add_offset=280.0)
    expected = np.delete(PACKED.reshape(6, -1), 1, axis=1) * 0.5 + 280
    packed = path.with_name("packed")
    packed.write_bytes(gzip.compress(path.read_bytes()))
    for each in (path, packed):
        result = eckart.svd(each)
        assert_allclose(result.reconstruct(), expected)
        assert result.row_names[:2] == ["2000-02-28", "2000-03-01"]
        assert result.column_names[:2] == ["lat=0, lon=0", "lat=0, lon=5"]
        assert [note.split()[0] for note in result.notes] == ["Unpacked", "Read", "Left"]
    assert len(eckart.reduce(path, 1).columns) == 11


@pytest.mark.parametrize("kind", [KINDS[0], KINDS[-1]])
@pytest.mark.parametrize(
    ("dtype", "attributes"),
    [
        ("i2", {"missing_value": np.int16([5, 7])}),
        ("i2", {"valid_range": np.int16([-3, 9]), "scale_factor": -2.0}),
        ("i2", {"valid_min": np.int16(0)}),
        ("f4", {"valid_max": np.float32(9)}),
        ("f4", {"fill": 5}),
        ("i1", {"_Unsigned": "true"}),
        ("i1", {"_Unsigned": "true", "fill": -1, "valid_range": np.int8([2, -3])}),
    ],
    ids=str,
)
def test_values_are_those_of_the_netcdf_library(dtype, attributes, kind, path):
    write_netcdf(path, np.arange(-8, 12).reshape(4, 5).astype(dtype), kind, PLANE, **attributes)
    with netCDF4.Dataset(path) as file:
        expected = np.ma.filled(file["t"][:].astype(float), np.nan)
    assert_array_equal(eckart.read_matrix(path), expected)


@pytest.mark.parametrize("kind", [KINDS[0], KINDS[-1]])
def test_what_was_never_written_is_a_gap(kind, path):
    with netCDF4.Dataset(path, "w", format=kind) as file:
        file.createDimension("x", 2)
        file.createDimension("y", 2)
        file.createVariable("t", "f4", ("x", "y"))[0] = [1, 2]
    assert_array_equal(eckart.read_matrix(path), [[1, 2], [np.nan, np.nan]])


def test_attributes_in_other_types_than_the_data(path):
    with h5py.File(path, "w") as file:
        file["rounded"] = np.float32([[1, 9.97e36], [-1e34, 4]])
        file["rounded"].attrs.update(_FillValue=9.97e36, missing_value="-1e34")
        file["true units"] = np.int16([[0, 10], [20, 30]])
        file["true units"].attrs.update(
            scale_factor=0.1, add_offset=200.0, valid_range=[201, 202.0]
        )
    assert_array_equal(eckart.read_matrix(path, key="rounded"), [[1, np.nan], [np.nan, 4]])
    assert_array_equal(eckart.read_matrix(path, key="true units"), [[np.nan, 201], [202, np.nan]])


@pytest.mark.parametrize("streamed", [False, True])
def test_a_gap_is_filled_or_refused(streamed, path, request):
    exact = np.outer(np.arange(1.0, 9), [1, 2, 3, 4])
    write_netcdf(path, np.where(exact == 32, -1, exact), axes=("time", "station"), fill=-1)
    assert_allclose(eckart.complete(path).reconstruct(), exact, atol=0.01)
    assert any("1 missing cell" in note for note in eckart.reduce(path).notes)
    if streamed:
        request.getfixturevalue("no_shortcuts")
    with pytest.raises(eckart.InputError, match=r"row 7, column 3 .* missing.*complete"):
        eckart.svd(path, 1)


@pytest.mark.parametrize("version", [2, 3])
def test_zarr_as_xarray_writes_it(version, path):
    root = zarr.open_group(path, zarr_format=version)

    def add(name, values, axes, fill=None):
        if version == 2:
            options = {"attributes": {"_ARRAY_DIMENSIONS": axes}, "fill_value": fill}
        else:
            coded = base64.b64encode(struct.pack("<d", fill or np.nan)).decode()
            options = {"attributes": {"_FillValue": coded}, "dimension_names": axes}
        root.create_array(name, data=values, **options)

    values = PACKED.astype(float)
    values[0, 0] = -999
    add("t", values, ["x", "y", "time"], fill=-999.0)
    add("time", np.arange(4.0) + 1990, ["time"])
    result = eckart.svd(path)
    assert_allclose(result.reconstruct(), PACKED.reshape(-1, 4).T[:, 1:], atol=1e-9)
    assert result.row_names == ["1990", "1991", "1992", "1993"]
    assert result.column_names[0] == "x=0, y=1"


@settings(max_examples=25)
@given(st.lists(st.integers(1, 4), min_size=2, max_size=3), st.data())
def test_any_block_of_an_unfolded_field(tmp_path, cell_shape, data):
    cell_shape[-1] += 1
    place = data.draw(st.integers(0, len(cell_shape)))
    expected = np.arange(5.0 * np.prod(cell_shape)).reshape(5, -1)
    land = data.draw(st.lists(st.integers(1, expected.shape[1] - 1), max_size=3))
    stored = expected.copy()
    stored[:, land] = np.nan
    expected = np.delete(expected, land, axis=1)
    axes = list("abc"[: len(cell_shape)])
    axes.insert(place, "time")
    values = np.moveaxis(stored.reshape(5, *cell_shape), 0, place)
    matrix = open_matrix(write_netcdf(tmp_path / "field", values, axes=axes)).matrix
    for axis in (0, 1):
        spans, read = matrix.blocks(axis, data.draw(st.integers(1, 300)), 0)
        assert_array_equal(np.concatenate([read(span) for span in spans], axis), expected)


@pytest.mark.parametrize("kind", [KINDS[0], KINDS[-1]])
def test_a_streamed_field(kind, path):
    rng = np.random.default_rng(0)
    stored = (rng.normal(size=(30, 2)) @ rng.normal(size=(2, 20_000)) * 900).astype("i2")
    stored[:, ::7] = -32000
    write_netcdf(path, stored.reshape(30, 100, 200), kind, fill=-32000, scale_factor=0.01)
    handle = pickle.loads(pickle.dumps(eckart.read_matrix(path, memory="3MB")))
    expected = np.linalg.svdvals(np.delete(stored, np.s_[::7], axis=1) * 0.01)[:2]
    assert_allclose(eckart.svd(handle, 2, memory="3MB").s, expected, rtol=1e-6)


def test_a_single_time_is_a_map(path):
    assert_array_equal(eckart.read_matrix(write_netcdf(path, PACKED[:1])), PACKED[0])


@pytest.mark.parametrize("kind", KINDS)
def test_a_file_cut_short(kind, path):
    path.write_bytes(write_netcdf(path, PACKED, kind).read_bytes()[:-20])
    with pytest.raises(eckart.InputError, match="cut off"):
        eckart.svd(path)


def test_the_variant_that_scipy_lacks_names_its_remedy(path):
    with pytest.raises(eckart.InputError, match="nccopy"):
        eckart.svd(write_netcdf(path, PACKED, "NETCDF3_64BIT_DATA"))
