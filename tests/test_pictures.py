import base64
import io
import json
import shutil
import struct
import subprocess
import sys
import zlib

import cv2
import imagecodecs
import numpy as np
import pillow_heif
import pytest
import tifffile
from PIL import Image, ImageOps

import objnet_rs as objnet
from helpers import assert_exact, contents, counts, stage
from objnet_rs import scenes
from objnet_rs.pictures.pages import list_pages


def twelve(rgb):
    return (rgb / 255 * 4095).round().astype(np.uint16)


EXACT = {
    **{
        f"{name}.tif": lambda path, rgb, name=name: tifffile.imwrite(path, rgb, compression=name)
        for name in ["jpeg2000", "jpegxl", "lerc", "zstd"]
    },
    "bands.tif": lambda path, rgb: tifffile.imwrite(
        path, rgb, photometric="minisblack", planarconfig="contig"
    ),
    "motorola.tif": lambda path, rgb: tifffile.imwrite(path, rgb, bigtiff=True, byteorder=">"),
    "12.ppm": lambda path, rgb: cv2.imwrite(str(path), twelve(rgb)[..., ::-1]),
    "12.jp2": lambda path, rgb: path.write_bytes(imagecodecs.jpeg2k_encode(twelve(rgb), reversible=True)),
    "a.png": lambda path, rgb: Image.fromarray(rgb).convert("RGBA").save(path),
    "a.bmp": lambda path, rgb: Image.fromarray(rgb).save(path),
    "a.webp": lambda path, rgb: Image.fromarray(rgb).save(path, lossless=True),
    "lzw.TIF": lambda path, rgb: Image.fromarray(rgb).save(path, compression="tiff_lzw"),
    "16.png": lambda path, rgb: cv2.imwrite(str(path), rgb[..., ::-1].astype(np.uint16) * 257),
    "12.png": lambda path, rgb: cv2.imwrite(str(path), twelve(rgb)[..., ::-1]),
    "16.tif": lambda path, rgb: tifffile.imwrite(path, rgb.astype(np.uint16) * 257, byteorder=">"),
    "12.tif": lambda path, rgb: tifffile.imwrite(path, twelve(rgb)),
    "big.tif": lambda path, rgb: tifffile.imwrite(path, rgb.astype(np.uint16) * 257, bigtiff=True),
    "planar.tif": lambda path, rgb: tifffile.imwrite(
        path, rgb.transpose(2, 0, 1).astype(np.uint16) * 257, photometric="rgb", planarconfig="separate"
    ),
    "float.tif": lambda path, rgb: tifffile.imwrite(path, (rgb / 255).astype(np.float32), photometric="rgb"),
    "really a png.jpg": lambda path, rgb: Image.fromarray(rgb).save(path, "PNG"),
    "étagère 棚": lambda path, rgb: Image.fromarray(rgb).save(path, "PNG"),
}
CLOSE = {
    "progressive.jpg": lambda path, rgb: Image.fromarray(rgb).save(path, progressive=True, quality=90),
    "cmyk.jpg": lambda path, rgb: Image.fromarray(rgb).convert("CMYK").save(path, quality=90),
    "palette.png": lambda path, rgb: Image.fromarray(rgb).quantize().save(path),
    "grey.png": lambda path, rgb: Image.fromarray(rgb).convert("LA").save(path),
    "grey16.png": lambda path, rgb: Image.fromarray(rgb[..., 1].astype(np.uint16) * 257).save(path),
    "grey12.tif": lambda path, rgb: tifffile.imwrite(path, rgb[..., 1].astype(np.uint16) * 16),
    "grey64.tif": lambda path, rgb: tifffile.imwrite(path, rgb[..., 1] * 3.7),
    "a.avif": lambda path, rgb: Image.fromarray(rgb).save(path, quality=85, speed=10),
    "a.heic": lambda path, rgb: pillow_heif.from_pillow(Image.fromarray(rgb)).save(path, quality=80),
}


def read(path):
    [page] = list_pages(path)
    return page.read().pixels


@pytest.mark.parametrize("name", EXACT)
def test_lossless_files_give_the_same_pixels(scene, tmp_path, name):
    EXACT[name](tmp_path / name, scene.pictures[0])
    assert np.array_equal(read(tmp_path / name), scene.pictures[0])


@pytest.mark.parametrize("name", CLOSE)
def test_lossy_and_grey_files_give_the_same_sets(scene, tmp_path, name):
    CLOSE[name](tmp_path / name, scene.pictures[0])
    assert_exact(objnet.discover(read(tmp_path / name)), scene)


@pytest.mark.parametrize("name", [*EXACT, *CLOSE])
def test_labelme_is_given_a_picture_that_it_can_read(tmp_path, name):
    (EXACT | CLOSE)[name](tmp_path / name, scenes.backdrop(0, (64, 48)))
    [path] = objnet.discover(tmp_path / name).export("labelme", tmp_path / "labels")
    document = json.loads(path.read_text())
    embedded = document["imageData"] and io.BytesIO(base64.b64decode(document["imageData"]))
    with Image.open(embedded or path.parent / document["imagePath"], formats=["JPEG", "PNG"]) as image:
        assert (image.size, image.mode) == ((64, 48), "RGB")


@pytest.mark.parametrize("orientation", range(1, 9))
@pytest.mark.parametrize("name", ["a.jpg", "a.png", "a.webp", "a.tif", "16.tif", "16.png"])
def test_pictures_are_placed_as_displayed(tmp_path, name, orientation):
    path, image = tmp_path / name, Image.fromarray(scenes.backdrop(0, (64, 48)))
    image.getexif()[0x0112] = orientation
    deep = np.asarray(image).astype(np.uint16) * 257
    if name == "16.tif":
        tifffile.imwrite(path, deep, extratags=[(0x0112, "H", 1, orientation)])
    elif name == "16.png":
        plain = cv2.imencode(".png", deep[..., ::-1])[1].tobytes()
        path.write_bytes(plain[:33] + chunk(b"eXIf", image.getexif().tobytes()[6:]) + plain[33:])
    else:
        image.save(path, exif=image.getexif(), **({} if name == "a.tif" else {"quality": 95}))
    assert np.abs(read(path) - np.asarray(ImageOps.exif_transpose(image), float)).mean() < 3


def chunk(kind, content):
    return struct.pack(">I", len(content)) + kind + content + struct.pack(">I", zlib.crc32(kind + content))


@pytest.mark.parametrize("depth", [np.uint8, np.uint16])
def test_every_page_of_a_tiff_is_a_picture(tmp_path, depth):
    scene = scenes.clutter(1, (3,), pictures=3, size=(400, 300))
    tifffile.imwrite(tmp_path / "pages.tif", np.array(scene.pictures, depth), photometric="rgb")
    found = objnet.discover(tmp_path / "pages.tif")
    assert [picture.page for picture in found.pictures] == [0, 1, 2]
    assert [each.image for each in found.networks[0].instances] == [0, 1, 2]


def test_transparent_and_ignored_pixels_are_never_found(scene, tmp_path):
    hidden = scene.labels[0] == 0
    Image.fromarray(hidden).save(tmp_path / "mask.png")
    rgb = scene.pictures[0]
    for found in [
        objnet.discover(np.dstack([rgb, np.where(hidden, 0, 255).astype(np.uint8)])),
        objnet.discover(rgb, ignore=tmp_path / "mask.png"),
        objnet.discover([rgb], region=[~hidden]),
    ]:
        assert counts(found) == [2, 2]
        assert not any(each.mask[hidden].any() for network in found.networks for each in network.instances)
    with pytest.raises(objnet.InputError, match="size"):
        objnet.discover(rgb, region=hidden[1:])


def test_a_folder_gives_its_pictures_and_passes_over_strays(photo, tmp_path):
    for name in ["b.JPG", "a", "._a.png"]:
        shutil.copy(photo, tmp_path / name)
    for name in [".DS_Store", "notes.txt", "Thumbs.db"]:
        (tmp_path / name).write_bytes(b"\0\0\0\1Bud1")
    (tmp_path / "inner").mkdir()
    assert [page.path for page in list_pages(tmp_path)] == [str(tmp_path / "a"), str(tmp_path / "b.JPG")]
    with pytest.raises(objnet.PictureError, match="holds no picture"):
        list_pages(tmp_path / "inner")


def test_the_same_file_twice_is_not_a_discovery(photo, found):
    twice = objnet.discover([photo, photo])
    assert twice.scenes == ((0, 1),)
    assert contents(twice)[2] == contents(found)[2]


@pytest.mark.parametrize("name", ["a.jpg", "a.png", "a.tif", "a.webp", "a.bmp", "a.avif", "16.png", "16.tif"])
@pytest.mark.parametrize("share", [0.0001, 0.6])
def test_a_truncated_file_is_named_in_one_line(scene, tmp_path, capfd, name, share):
    path = tmp_path / name
    EXACT[name](path, scene.pictures[0]) if name[0] == "1" else Image.fromarray(scene.pictures[0]).save(path)
    path.write_bytes(path.read_bytes()[: int(path.stat().st_size * share)])
    with pytest.raises(objnet.PictureError, match=f"{name}: .+$"):
        objnet.discover(path)
    assert capfd.readouterr().err == ""


def run_python(code):
    return subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)


def test_a_vast_picture_is_refused_from_its_header(tmp_path):
    def write(side):
        header = chunk(b"IHDR", struct.pack(">IIBBBBB", side, side, 8, 2, 0, 0, 0))
        (tmp_path / "vast.png").write_bytes(b"\x89PNG\r\n\x1a\n" + header + chunk(b"IDAT", b""))
        return tmp_path / "vast.png"

    assert len(list_pages(write(15_000))) == 1
    with pytest.raises(objnet.PictureError, match="250 megapixels"):
        objnet.discover(write(20_000))


def test_heic_names_its_extra(scene, tmp_path):
    CLOSE["a.heic"](tmp_path / "a.heic", scene.pictures[0])
    code = f"import sys, objnet_rs as o; sys.modules['pillow_heif'] = None; o.discover('{tmp_path}/a.heic')"
    assert "[heic]" in run_python(code).stderr.splitlines()[-1]


def test_a_large_photo_keeps_its_small_objects_and_its_coordinates():
    scene = stage(size=(4000, 3000))
    for k in range(3):
        scene.paste(scenes.design(1), 0, (700 + 1300 * k, 2600), 64, turn=50 * k)
        scene.paste(scenes.design(2, (720, 960)), 1, (700 + 1300 * k, 1100), 1100, turn=20 * k)
    assert_exact(objnet.discover(scene.photographed().pictures), scene, iou=0.88)


def test_hot_pixels_do_not_blacken_deep_data(scene):
    deep = (scene.pictures[0] / 255 * 4095).round().astype(np.uint16)
    deep[0], deep[9, 9] = 65535, 65535
    assert np.array_equal(list_pages(deep)[0].read().pixels[10:], scene.pictures[0][10:])


@pytest.mark.parametrize("kind", [tuple, list, np.array])
def test_a_box_may_be_any_row_of_numbers(scene, kind):
    for region in (kind([10, 20, 30, 40]), [kind([10, 20, 30, 40])]):
        assert list_pages(scene.pictures, region)[0].read().visible.sum() == 1200
    with pytest.raises(objnet.InputError, match="in pixels"):
        objnet.discover(scene.pictures, region=kind([0.1, 0.1, 0.5, 0.5]))


def test_overviews_thumbnails_and_masks_are_not_pictures(scene, tmp_path):
    rgb = scene.pictures[0]
    with tifffile.TiffWriter(tmp_path / "a.tif") as tiff:
        tiff.write(rgb[::4, ::4], subfiletype=1)
        tiff.write(rgb)
        tiff.write(np.ones(rgb.shape[:2], bool), subfiletype=4, photometric="mask")
    assert np.array_equal(read(tmp_path / "a.tif"), rgb)


def test_raw_files_are_passed_over_by_name(photo, tmp_path):
    shutil.copy(photo, tmp_path / "a.jpg")
    tifffile.imwrite(tmp_path / "a.NEF", np.zeros((9, 9), np.uint8))
    assert [page.path for page in list_pages(tmp_path)] == [str(tmp_path / "a.jpg")]
    with pytest.raises(objnet.PictureError, match="RAW"):
        list_pages(tmp_path / "a.NEF")


def test_a_stack_of_one_directory_gives_every_plane(scene, tmp_path):
    planes = scene.pictures[0].transpose(2, 0, 1)
    tifffile.imwrite(
        tmp_path / "a.tif", planes.astype(">u2") * 257, imagej=True, truncate=True, byteorder=">"
    )
    assert np.array_equal([page.read().pixels[..., 0] for page in list_pages(tmp_path / "a.tif")], planes)


@pytest.mark.parametrize(
    ("mode", "compression"),
    [
        ("1", "group4"),
        ("1", "group3"),
        ("P", None),
        ("CMYK", None),
        ("LAB", None),
        ("LA", None),
        ("YCbCr", "jpeg"),
        ("YCbCr", None),
        ("RGB", "jpeg"),
    ],
)
def test_every_colour_space_of_tiff_is_read(scene, tmp_path, mode, compression):
    image = Image.fromarray(scene.pictures[0]).convert(mode)
    image.save(tmp_path / "a.tif", compression=compression)
    assert np.abs(read(tmp_path / "a.tif") - np.asarray(image.convert("RGB"), float)).mean() < 4


def test_an_oddly_typed_exif_tag_is_no_obstacle(scene, tmp_path):
    tags = struct.pack("<HHII", 274, 3, 1, 6) + struct.pack("<HHI4s", 282, 2, 3, b"72")
    exif = b"Exif\0\0II*\0\x08\0\0\0\x02\0" + tags + bytes(4)
    Image.fromarray(scene.pictures[0]).save(tmp_path / "a.jpg", exif=exif)
    assert read(tmp_path / "a.jpg").shape == (720, 540, 3)


@pytest.mark.parametrize(
    ("kind", "white", "marker", "width"),
    [
        ("u2", 4095, 65535, 2),
        ("u2", 4095, 65535, 50),
        ("f4", 1, -9999, 50),
        ("f4", 1, np.nan, 50),
        ("f4", 255, -3.4e38, 50),
        ("f8", 4095, 1e308, 50),
    ],
)
def test_saturation_and_missing_data_leave_the_rest_as_it_is(scene, kind, white, marker, width):
    deep = (scene.pictures[0] / 255 * white).astype(kind)
    deep[:width, :width] = marker
    assert np.abs(read(deep) - scene.pictures[0].astype(int))[width:].max() <= 1


def test_data_far_from_zero_is_stretched(scene):
    assert read(290 + scene.pictures[0] / 100).std() >= scene.pictures[0].std()


def test_a_mask_is_set_wherever_it_is_not_zero(scene, tmp_path):
    labels = np.zeros((540, 720), np.uint16)
    labels[:99], labels[400:] = 1, 60000
    Image.fromarray(labels > 0).convert("L").save(tmp_path / "lossy.jpg")
    for mask in (labels, tmp_path / "lossy.jpg"):
        assert np.array_equal(list_pages(scene.pictures, mask)[0].read().visible, labels > 0)


def test_several_areas_are_used_together(scene):
    boxes = [(0, 0, 10, 10), (50, 50, 20, 10)]
    for pictures, region, areas in [(1, boxes, [300]), (2, boxes, [100, 200]), (2, [boxes], [300, 300])]:
        assert [page.read().visible.sum() for page in list_pages(scene.pictures * pictures, region)] == areas
