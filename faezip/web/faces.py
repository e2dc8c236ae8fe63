"""What a photo box says and shows of the faces that ZIP found."""

from typing import Any

import numpy as np
from PIL import Image, ImageDraw

from faezip.photo.arrays import on_white, reduced
from faezip.web.photo_box import PREVIEW_SIDE, Labels
from faezip.zip.subject import Subject

_OUTLINE = np.array([[0, 0], [1, 0], [1, 1], [0, 1]])


def describe_faces(subject: Subject) -> tuple[Labels, Image.Image]:
    """Where there are several faces, each is outlined and numbered from 1, the largest."""
    if not subject.domain.faces:
        return {"to edit": "the whole photo"}, subject.image
    labels = {"faces found": str(len(subject.frames))}
    if len(subject.frames) == 1:
        return labels, subject.image
    picture = on_white(reduced(subject.image, PREVIEW_SIDE)).copy()
    pen, size = ImageDraw.Draw(picture), max(max(picture.size) // 20, 12)
    line = 1 + size // 12
    font: dict[str, Any] = {"font_size": size, "stroke_width": line, "stroke_fill": "black"}
    for number, frame in enumerate(subject.frames, 1):
        corners = frame.to_picture(_OUTLINE) * picture.width / subject.image.width
        pen.polygon(corners.ravel().tolist(), outline="white", width=line)
        x, y = corners[2:].mean(0).clip(0, np.subtract(picture.size, size))
        pen.text((x, y), str(number), "white", anchor="ma", **font)
    return labels, picture


def face_choices(count: int) -> list[tuple[str, int]]:
    return [(str(index + 1) if index else "1 (largest)", index) for index in range(count)]
