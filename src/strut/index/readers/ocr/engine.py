"""Recognise the text in pictures with RapidOCR, in a process whose limits grow with their number and not their bytes."""

import math
import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache
from itertools import takewhile
from pathlib import Path
from statistics import median
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from strut.base.limited_process import ProcessLimits, call_limited
from strut.index.readers.pdf.geometry import Box, Point

MOST_PICTURES = 500
"""In one file."""
LONGEST_SIDE = 2000
SECONDS_PER_PICTURE = 120
SECONDS_PER_WORD = 1
MEGABYTES = 2500
MOST_THREADS = 4
VOTING_LINES = 9
LEAST_CONFIDENCE = 0.8
SURE_OF_A_WORD = 0.95
MOST_DOUBTFUL = 0.15
"""The share of a picture's text that may be below that confidence, as specks and signatures are, without a warning."""

Pixels = NDArray[np.uint8]
_Corners = Sequence[Point]
"""Clockwise from the top left."""
_MODELS = {
    "Det": "PP-OCRv6_det_small.onnx",
    "Cls": "ch_ppocr_mobile_v2.0_cls_mobile.onnx",
    "Rec": "PP-OCRv6_rec_small.onnx",
}


class Recognised(NamedTuple):
    lines: Sequence[tuple[str, Box]]
    """On the picture turned upright and straightened, in fractions of its width and height."""
    aspect: float
    """Its width over its height, once upright."""
    turns: int
    doubtful: float
    """The share of the text that was left out, since it could not be read with confidence."""


def recognise(pictures: Callable[..., Iterable[Pixels]], *arguments: object, count: int) -> list[Recognised]:
    """`pictures(*arguments)` is called in that process, so that only one picture is in memory at a time."""
    return call_limited(ProcessLimits(SECONDS_PER_PICTURE * count, MEGABYTES), _recognise_all, pictures, arguments)


def recognise_words(pictures: Callable[..., Iterable[Pixels]], *arguments: object, count: int) -> list[str]:
    """Each picture is of one upright word. The text is empty where it is in doubt."""
    limits = ProcessLimits(SECONDS_PER_PICTURE + SECONDS_PER_WORD * count, MEGABYTES)
    return call_limited(limits, _recognise_all_words, pictures, arguments)


def _recognise_all_words(pictures: Callable[..., Iterable[Pixels]], arguments: Sequence[object]) -> list[str]:
    results = (_engine()(picture, use_det=False, use_cls=False, use_rec=True) for picture in pictures(*arguments))
    return [found.txts[0].strip() if found.txts and found.scores[0] >= SURE_OF_A_WORD else "" for found in results]


def _recognise_all(pictures: Callable[..., Iterable[Pixels]], arguments: Sequence[object]) -> list[Recognised]:
    """It stops if its caller is killed, since the work may take an hour."""
    caller = os.getppid()
    return [_read_upright(picture) for picture in takewhile(lambda _: os.getppid() == caller, pictures(*arguments))]


@cache
def _engine() -> Any:
    """Given the paths of the models in its wheel, it has nothing to download."""
    os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
    import onnxruntime
    import rapidocr

    from strut.workers import cores

    onnxruntime.disable_telemetry_events()
    folder = Path(rapidocr.__file__).parent / "models"
    settings = {
        **{f"{stage}.model_path": str(folder / name) for stage, name in _MODELS.items()},
        "Global.text_score": 0,
        "Global.log_level": "critical",
        "Global.max_side_len": LONGEST_SIDE,
        "Det.limit_side_len": 64,
        "Rec.rec_batch_num": 1,
        "EngineConfig.onnxruntime.enable_cpu_mem_arena": True,
        "EngineConfig.onnxruntime.intra_op_num_threads": min(MOST_THREADS, cores()),
    }
    return rapidocr.RapidOCR(params=settings)


def _read_upright(picture: Pixels) -> Recognised:
    """If much of it is unreadable, it may have been turned the wrong way."""
    first = _read(picture, _turns_of(picture))
    if first.doubtful < 2 * MOST_DOUBTFUL:
        return first
    return min(first, _read(picture, (first.turns + 2) % 4), key=lambda found: found.doubtful)


def _turns_of(picture: Pixels) -> int:
    """Tall lines show a quarter turn, and a classifier tells whether the longest are upside down."""
    step = 2 if max(picture.shape) > LONGEST_SIDE / 2 else 1
    found = _engine()(np.ascontiguousarray(picture[::step, ::step]), use_det=True, use_cls=False, use_rec=False)
    if getattr(found, "boxes", None) is None:
        return 0
    sides = [(math.dist(*corners[:2]), math.dist(*corners[1:3])) for corners in found.boxes]
    turns = int(sum(height for _, height in sides) > 1.5 * sum(width for width, _ in sides))
    longest = np.argsort([-lengths[turns] for lengths in sides])[:VOTING_LINES]
    votes = 0.0
    # The engine turns a tall line anticlockwise as it cuts it out.
    for line in _engine().crop_text_regions(np.ascontiguousarray(picture), found.boxes[longest] * np.float32(step)):
        start = np.ascontiguousarray(line[:, : 5 * len(line)])
        ((label, confidence),) = _engine()(start, use_det=False, use_cls=True, use_rec=False).cls_res
        votes += (confidence - 0.5) * (1 if label == "180" else -1)
    return turns + 2 * bool(votes > 0)


def _read(picture: Pixels, turns: int) -> Recognised:
    picture = np.ascontiguousarray(np.rot90(picture, turns))
    found, (height, width) = _engine()(picture, use_det=True, use_cls=False, use_rec=True), picture.shape[:2]
    if not getattr(found, "txts", None):
        return Recognised([], width / height, turns, 0)
    lines = list(zip(found.txts, found.boxes.tolist(), found.scores, strict=True))
    sure = [(text.strip(), corners) for text, corners, confidence in lines if confidence >= LEAST_CONFIDENCE]
    doubtful = 1 - sum(math.dist(*line[1][:2]) for line in sure) / sum(math.dist(*line[1][:2]) for line in lines)
    return Recognised(list(_straightened(sure, height, width)), width / height, turns, doubtful)


def _straightened(lines: Sequence[tuple[str, _Corners]], height: int, width: int) -> Iterator[tuple[str, Box]]:
    """A page lies a little askew on the glass, so that the end of a row is level with the start of the next."""
    angle = _skew([corners for _, corners in lines])
    cosine, sine = math.cos(angle), math.sin(angle)
    for text, corners in lines:
        x, y = (np.mean(corners, axis=0) - (width / 2, height / 2)).tolist()
        x, y = x * cosine + y * sine + width / 2, y * cosine - x * sine + height / 2
        across, down = math.dist(*corners[:2]) / 2, math.dist(*corners[1:3]) / 2
        yield text, Box((x - across) / width, (y - down) / height, (x + across) / width, (y + down) / height)


def _skew(lines: Sequence[_Corners]) -> float:
    """The slope of the long lines. A table may have none, and then its cells show it by the next cell in their row."""
    pairs = [corners[:2] for corners in lines if math.dist(*corners[:2]) > 10 * math.dist(*corners[1:3])]
    centres = [Box.around(corners).centre for corners in lines] if len(pairs) < 3 else []
    for (x, y), corners in zip(centres, lines, strict=False):
        beside = [other for other in centres if other[0] > x and abs(other[1] - y) < 0.7 * math.dist(*corners[1:3])]
        pairs += [[(x, y), min(beside)]] if beside else []
    return median([math.atan2(end[1] - start[1], end[0] - start[0]) for start, end in pairs] or [0])
