"""Pictures come back as the numbers that were written, or are refused."""

import io
import struct
import zlib

import numpy as np
import pytest
import tifffile
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image, ImageOps

from eigenscape._files.images.read import read_image

RNG = np.random.default_rng(0)
STACK = RNG.integers(0, 256, (5, 6, 7)).astype(np.uint8)
GREY = STACK[0]
COLOURS = RNG.integers(0, 1 << 16, (6, 7, 3)).astype(np.uint16)
LUMA = [0.299, 0.587, 0.114]
PALETTE = RNG.integers(0, 256, (3, 256)).astype(np.uint16)
GREEN = np.outer([0, 256, 0], np.arange(256)).astype(np.uint16)


def tiff(array, **options):
    tifffile.imwrite(file := io.BytesIO(), array, **options)
    return file.getvalue()


def in_turn(*writes, **options):
    with tifffile.TiffWriter(file := io.BytesIO(), **options) as writer:
        for array, more in writes:
            writer.write(array, **more)
    return file.getvalue()


def pillow(first, format, *others, **options):
    if others:
        options |= {"save_all": True, "append_images": others}
    first.save(file := io.BytesIO(), format, **options)
    return file.getvalue()


def png(samples, colour_type, height=None):
    def chunk(body):
        return struct.pack(">I", len(body) - 4) + body + struct.pack(">I", zlib.crc32(body))

    size = (samples.shape[1], height or len(samples))
    rows = b"".join(b"\0" + row.astype(">u2").tobytes() for row in samples)
    header = b"IHDR" + struct.pack(">II5B", *size, 16, colour_type, 0, 0, 0)
    parts = (header, b"IDAT" + zlib.compress(rows), b"IEND")
    return b"\x89PNG\r\n\x1a\n" + b"".join(map(chunk, parts))


def with_tag(contents, name, value):
    with tifffile.TiffFile(file := io.BytesIO(contents)) as opened:
        opened.pages[0].tags[name].overwrite(value)
    return file.getvalue()


def pixels(contents):
    return read_image(contents).matrix


@pytest.mark.parametrize("dtype", ["u1", "i1", "u2", "i2", "u4", "i4", "f2", "f4", "f8"])
@pytest.mark.parametrize("compression", [None, "zlib", "lzw", "packbits"])
@pytest.mark.parametrize("byteorder", "<>")
def test_each_type_of_number_keeps_its_values(dtype, compression, byteorder):
    if dtype[0] == "f":
        stack = (STACK / 7 - 9).astype(dtype)
    else:
        stack = np.linspace(np.iinfo(dtype).min, np.iinfo(dtype).max, 210).astype(dtype)
    stack = stack.reshape(STACK.shape)
    assert_array_equal(pixels(tiff(stack, compression=compression, byteorder=byteorder)), stack)


FIRST, *OTHERS = map(Image.fromarray, STACK)
STACKS = {
    "bare": tiff(STACK, metadata=None),
    "BigTIFF": tiff(STACK, bigtiff=True),
    "tiles": tiff(STACK, tile=(16, 16), compression="zlib"),
    "strips": tiff(STACK, rowsperstrip=2, compression="lzw"),
    "volume": tiff(STACK, volumetric=True),
    "bands": tiff(STACK, photometric="minisblack", planarconfig="separate", metadata=None),
    "one directory": tiff(STACK, truncate=True),
    "ImageJ": tiff(STACK, imagej=True, metadata={"axes": "ZYX"}),
    "ImageJ, one directory": tiff(STACK.astype(">u2"), imagej=True, truncate=True),
    "OME": tiff(STACK, ome=True, metadata={"axes": "ZYX"}),
    "OME, in turn": in_turn(*((page, {}) for page in STACK), ome=True),
    "in turn": in_turn(*((page, {}) for page in STACK)),
    "in turn, contiguous": in_turn(*((page, {"contiguous": True}) for page in STACK)),
    "in two parts": in_turn((STACK[:2], {}), (STACK[2:], {"photometric": "minisblack"})),
    "thumbnail": in_turn((GREY[::2, ::2], {"subfiletype": 1}), (STACK, {})),
    "pyramid": in_turn((STACK, {"subifds": 1}), (STACK[:, ::2, ::2], {"subfiletype": 1})),
    "Pillow": pillow(FIRST, "TIFF", *OTHERS),
    "libtiff": pillow(FIRST, "TIFF", *OTHERS, compression="tiff_lzw"),
    "animated PNG": pillow(FIRST, "PNG", *OTHERS),
}


@pytest.mark.parametrize("name", STACKS)
def test_a_stack_is_read_whole_or_refused(name, caplog, capfd):
    contents = STACKS[name]
    assert_array_equal(pixels(contents), STACK)
    for end in range(0, len(contents), len(contents) // 40):
        try:
            found = pixels(contents[:end])
        except ValueError:
            continue
        assert_array_equal(found, STACK)
    assert (caplog.text, capfd.readouterr().err) == ("", "")


@pytest.mark.parametrize("count", [3, 4])
def test_grey_pages_stored_as_colour_planes_stay_a_stack(count):
    contents = tiff(STACK[:count], photometric="rgb", planarconfig="separate")
    assert_array_equal(pixels(contents), STACK[:count])


def test_colours_give_their_brightness():
    planes, opaque = np.moveaxis(COLOURS, -1, 0), np.full_like(COLOURS[..., 0], 65535)
    for contents in (
        tiff(COLOURS, photometric="rgb"),
        tiff(np.dstack([COLOURS, opaque]), photometric="rgb"),
        tiff(planes, photometric="rgb", planarconfig="separate", metadata=None),
        tiff(planes, photometric="rgb", planarconfig="separate", ome=True),
        png(COLOURS, 2),
        png(np.dstack([COLOURS, opaque]), 6),
        b"P6 7 6 65535\n" + COLOURS.astype(">u2").tobytes(),
    ):
        found = read_image(contents)
        assert_allclose(found.matrix, COLOURS @ LUMA)
        assert found.notices == ("took the brightness of its colours",)


@pytest.mark.parametrize(
    ("format", "mode"),
    [
        *(("TIFF", mode) for mode in ("1", "LA", "P", "RGBA", "CMYK", "YCbCr")),
        *(("PNG", mode) for mode in ("1", "LA", "P", "RGBA")),
        *(("BMP", "P"), ("PPM", "1"), ("JPEG", "RGB")),
    ],
)
def test_pictures_of_eight_bits_agree_with_pillow(format, mode):
    contents = pillow(Image.fromarray(np.dstack(STACK[:3])).convert(mode), format)
    expected = np.asarray(Image.fromarray(np.dstack(STACK[:3])).convert(mode).convert("L"))
    if format == "JPEG":
        expected = np.asarray(Image.open(io.BytesIO(contents)).convert("L"))
    assert_allclose(pixels(contents), expected, atol=0.51)


def test_jpeg_within_a_tiff():
    smooth = np.dstack([np.add.outer(np.arange(32), np.arange(32)) * k for k in (1, 2, 3)])
    contents = tiff(smooth.astype(np.uint8), photometric="rgb", compression="jpeg")
    assert_allclose(pixels(contents), smooth @ LUMA, atol=2)


def test_transparency_is_no_page():
    pair = np.dstack(STACK[:2])
    for contents in (pillow(Image.fromarray(pair), "TIFF"), png(pair, 4)):
        found = read_image(contents)
        assert_array_equal(found.matrix, GREY)
        assert found.notices == ("left out its transparency",)


@pytest.mark.parametrize("widening", [1, 256, 257])
def test_a_palette_gives_its_brightness(widening):
    picture = tiff(GREY, colormap=widening * PALETTE, metadata=None)
    assert_allclose(pixels(picture), PALETTE.T[GREY] @ LUMA)


@pytest.mark.parametrize("table", [GREEN, 256 * PALETTE])
def test_a_saved_array_keeps_its_values_under_any_table(table):
    assert_array_equal(pixels(tiff(STACK, colormap=table)), STACK)


def test_a_ramp_of_colours_from_an_unknown_writer_has_two_readings():
    with pytest.raises(ValueError, match="only display measured values"):
        pixels(tiff(GREY, colormap=GREEN, metadata=None))
    greys = np.tile(GREEN[1, ::-1], (3, 1))
    assert_array_equal(pixels(tiff(GREY, colormap=greys, metadata=None)), 255 - GREY)


def test_imagej_shows_measured_values_through_its_tables():
    assert_array_equal(pixels(tiff(STACK, imagej=True, colormap=GREEN)), STACK)
    negative = with_tag(tiff(COLOURS[..., 0], imagej=True), "PhotometricInterpretation", 0)
    assert_array_equal(pixels(negative), COLOURS[..., 0])
    signed = tiff(COLOURS[..., 0], imagej=True, metadata={"cf": 0, "c0": -32768.0, "c1": 1.0})
    assert_array_equal(pixels(signed), COLOURS[..., 0].astype(int) - 32768)


def test_a_negative_is_inverted_but_a_saved_mask_is_not():
    assert_array_equal(pixels(tiff(GREY, photometric="miniswhite")), 255 - GREY)
    assert_array_equal(pixels(tiff(COLOURS[..., 0], photometric="miniswhite")), ~COLOURS[..., 0])
    assert_array_equal(pixels(tiff(GREY > 99)), GREY > 99)
    assert_array_equal(pixels(tiff(GREY > 99, metadata=None)), 255 * (GREY <= 99))


@pytest.mark.parametrize("orientation", range(1, 9))
def test_a_tiff_is_turned_upright(orientation):
    image = Image.fromarray(GREY)
    image.getexif()[274] = orientation
    contents = tiff(GREY, extratags=[(274, "H", 1, orientation)])
    assert_array_equal(pixels(contents), np.asarray(ImageOps.exif_transpose(image)))


def ome_planes(*planes):
    """Each plane is a directory, its slice and its file."""
    data = "".join(
        f'<TiffData IFD="{at}" FirstZ="{z}"><UUID>{file}</UUID></TiffData>'
        for at, z, file in planes
    )
    sizes = f'SizeZ="{len(planes)}" SizeC="1" SizeT="1"'
    return (
        f'<?xml version="1.0"?><OME UUID="a"><Image><Pixels {sizes}>{data}</Pixels></Image></OME>'
    )


def test_ome_orders_the_pages_and_may_spread_them_over_files():
    for others in ([], [(0, 2, "b"), (1, 3, "b")]):
        said = ome_planes((1, 0, "a"), (0, 1, "a"), *others)
        assert_array_equal(pixels(tiff(STACK[:2], description=said, metadata=None)), STACK[1::-1])


def test_grey_counts_are_not_rescaled():
    counts = COLOURS[..., 0] >> 4
    assert_array_equal(pixels(png(COLOURS[..., 0], 0)), COLOURS[..., 0])
    for header in (b"P5\n# 12 bits\n7 6\n4095\n", b"P5\r\n7 6\r\n4095\r\n"):
        assert_array_equal(pixels(header + counts.astype(">u2").tobytes()), counts)
    assert_array_equal(pixels(b"P2 2 2 100\n0 7 # a note\r\n50 100"), [[0, 7], [50, 100]])
    assert_array_equal(pixels(b"".join(b"P5 7 6 255\n" + page.tobytes() for page in STACK)), STACK)


def test_lzw_is_checked_past_each_clearing_of_its_table():
    noise = RNG.integers(0, 256, (1, 20_000)).astype(np.uint8)
    assert_array_equal(
        pixels(pillow(Image.fromarray(noise), "TIFF", compression="tiff_lzw")), noise
    )
    widths = [9] * 254 + [10] * 512 + [11] * 1024 + [12] * 9
    for length in (1, 253, 254, 765, 766, 1789, 1790):
        codes = zip([7] * length + [256], widths, strict=False)
        bits = "100000000" + "".join(f"{code:0{width}b}" for code, width in codes)
        strip = np.packbits([bit == "1" for bit in f"{bits}{329:09b}{7:09b}"]).tobytes()
        contents = tiff(iter([strip]), shape=(1, 4000), dtype="u1", compression="lzw")
        with pytest.raises(ValueError, match="before it is defined"):
            read_image(contents)


PAIRS = np.stack([STACK, STACK], axis=1)
PACKED = tiff(GREY, compression="zlib", metadata=None)
REFUSED = {
    "5 slices x 2 channels": tiff(PAIRS, imagej=True, metadata={"axes": "ZCYX"}),
    "5 time points x 2 channels": tiff(PAIRS, ome=True, metadata={"axes": "TCYX"}),
    "5 x 2 pages": tiff(PAIRS),
    "page 2 is 3 x 4": in_turn((GREY, {}), (GREY[::2, ::2], {})),
    "may be a picture's palette": tiff(GREY, imagej=True, colormap=256 * PALETTE),
    "no value for black": tiff(GREY.astype(float), photometric="miniswhite"),
    "complex": tiff(GREY.astype(complex)),
    "CIELAB": tiff(COLOURS, photometric="cielab"),
    "describes 9 pages": tiff(STACK, description="ImageJ=1.54\nimages=9\n", metadata=None),
    "pixels are missing": with_tag(PACKED, "StripByteCounts", 0),
    "the image needs": with_tag(
        with_tag(with_tag(PACKED, "ImageWidth", 2**31), "ImageLength", 2**16), "RowsPerStrip", 2**16
    ),
    "cannot read it as an image": png(COLOURS[..., 0], 0, height=9),
    "ends before its pixels": b"P5 100000 100000 255\n" + bytes(9),
    "more follows": b"P5 2 2 255\n" + bytes(8),
    "its header allows 100": b"P5 1 1 100\n\xff",
    "not 4 whole numbers": b"P2 2 2 9\n1 2 3\n",
    "no header of TIFF": b"1,2\n3,4\n",
}


@pytest.mark.parametrize("words", REFUSED)
def test_what_is_not_one_stack_of_brightness_is_refused(words):
    with pytest.raises(ValueError, match=words):
        read_image(REFUSED[words])
