"""Writes a pyramidal slide of any size in Aperio's format. Its file is small: the tiles repeat."""

import struct
import zlib
from pathlib import Path
from typing import IO

import numpy as np

from engine.runtime.arrays import Array

TILE = 256
GLASS, TISSUE, LABEL = (240, 240, 240), (200, 110, 170), (0, 255, 0)
PATIENT = "Erika Mustermann"
_ASCII, _SHORT, _LONG = 2, 3, 4  # TIFF's types


def write_slide(
    path: Path, side: int, tissue: tuple[int, int], microns: float | None = 0.5, levels: int = 3
) -> Path:
    """The tissue is a square from and to the coordinates in `tissue`. There is a label too."""
    description = f"Aperio Image Library\n{side}x{side}|Patient = {PATIENT}"
    description += f"|MPP = {microns}" if microns else ""
    noise = np.random.default_rng(0).integers(-30, 30, (TILE, TILE, 1))
    with path.open("wb") as file:
        file.write(b"II*\0\0\0\0\0")
        link, written = 4, dict[bytes, tuple[int, int]]()
        for shrink in (4**level for level in range(levels)):
            places = np.arange(-(-side // shrink // TILE) * TILE) * shrink
            strips = ((places >= tissue[0]) & (places < tissue[1])).reshape(-1, TILE)
            tiles = []
            for rows in strips:
                for columns in strips:
                    if (key := rows.tobytes() + columns.tobytes()) not in written:
                        inside = np.outer(rows, columns)[..., None]
                        written[key] = _put_pixels(file, np.where(inside, TISSUE + noise, GLASS))
                    tiles.append(written[key])
            offsets, counts = map(list, zip(*tiles, strict=True))
            layout = {322: [TILE], 323: [TILE], 324: offsets, 325: counts}
            link = _put_page(file, link, side // shrink, description, layout)
        offset, count = _put_pixels(file, np.full((64, 64, 3), LABEL))
        layout = {254: [1], 273: [offset], 278: [64], 279: [count]}
        _put_page(file, link, 64, "Aperio Image Library\nlabel 64x64", layout)
    return path


def _put(file: IO[bytes], content: bytes) -> int:
    offset = file.seek(0, 2)
    file.write(content + bytes(len(content) % 2))
    return offset


def _put_pixels(file: IO[bytes], pixels: Array) -> tuple[int, int]:
    packed = zlib.compress(pixels.astype(np.uint8).tobytes(), 1)
    return _put(file, packed), len(packed)


def _put_page(
    file: IO[bytes], link: int, side: int, text: str, layout: dict[int, list[int]]
) -> int:
    """`link` is where the page's offset is noted. Gives that place for the next page."""
    shorts = {258: [8, 8, 8], 259: [8], 262: [2], 277: [3], 284: [1]}  # deflated RGB
    fields = {270: (_ASCII, np.frombuffer(text.encode() + b"\0", np.uint8))}
    fields |= {tag: (_SHORT, np.array(values, "<u2")) for tag, values in shorts.items()}
    longs = {256: [side], 257: [side], **layout}
    fields |= {tag: (_LONG, np.array(values, "<u4")) for tag, values in longs.items()}
    page = struct.pack("<H", len(fields))
    for tag, (kind, values) in sorted(fields.items()):
        content = values.tobytes()
        content = struct.pack("<I", _put(file, content)) if len(content) > 4 else content
        page += struct.pack("<HHI4s", tag, kind, len(values), content)
    offset = _put(file, page + bytes(4))
    file.seek(link)
    file.write(struct.pack("<I", offset))
    return offset + len(page)
