"""A report's gallery of the top instances, for bags whose source can show them."""

import struct
import zlib
from collections.abc import Iterator

import numpy as np

from engine.documents import Exhibit, Gallery, Heading, Paragraph, Part
from engine.evaluation.result import Result
from engine.inspection.key_instances import instance_name
from engine.inspection.run_scores import instance_scores, scored_labels
from engine.runtime.arrays import Array
from engine.runtime.monitor import Monitor
from engine.sources.previews import can_preview, preview_or_excuse
from .instances import wants_top_instances

_MOST_SHOWN = 24


def top_instance_parts(result: Result, monitor: Monitor) -> Iterator[Part]:
    data = result.queried
    if not can_preview(data) or not wants_top_instances(result):
        return
    scores, labels = instance_scores(result, monitor=monitor), scored_labels(result)
    shown = np.argsort([-each.max() for each in scores], kind="stable")[:_MOST_SHOWN]
    exhibits = []
    for place in shown.tolist():
        monitor.check()
        bag, position = int(result.bags[place]), int(scores[place].argmax())
        preview = preview_or_excuse(data, int(data.offsets[bag]) + position)
        lines = (
            f"{data.ids[bag]}, instance {instance_name(data, bag, position)}",
            f"{scores[place][position]:+.3f} for {labels[place]}",
            preview.text,
        )
        exhibits.append(Exhibit(lines, None if preview.image is None else _png(preview.image)))
    which = (
        "each bag" if len(shown) == len(scores) else f"the {len(shown)} bags where it is highest"
    )
    yield Heading("Top instances")
    yield Paragraph(
        f"The instance with the highest score in {which}, "
        "by the fold or model that classified the bag."
    )
    yield Gallery(exhibits)


def _png(pixels: Array) -> bytes:
    """Of grey or RGB in uint8. Pillow is optional, and any source may give images."""

    def chunk(kind: bytes, content: bytes) -> bytes:
        check = zlib.crc32(kind + content)
        return struct.pack(">I", len(content)) + kind + content + struct.pack(">I", check)

    height, width = pixels.shape[:2]
    header = struct.pack(">IIBBBBB", width, height, 8, 2 if pixels.ndim == 3 else 0, 0, 0, 0)
    rows = np.pad(pixels.reshape(height, -1), ((0, 0), (1, 0)))  # a 0 says that a row is unfiltered
    chunks = (b"IHDR", header), (b"IDAT", zlib.compress(rows.tobytes())), (b"IEND", b"")
    return b"\x89PNG\r\n\x1a\n" + b"".join(chunk(*each) for each in chunks)
