"""Contact sheets."""

from collections.abc import Sequence

from PIL import Image, ImageDraw, ImageOps


def contact_sheet(
    images: Sequence[Image.Image], columns: int, cell: int, captions: Sequence[str] = ()
) -> Image.Image:
    sheet = Image.new("RGB", (columns * cell, -(-len(images) // columns) * cell), "dimgray")
    corners = [(i % columns * cell, i // columns * cell) for i in range(len(images))]
    for image, corner in zip(images, corners, strict=True):
        sheet.paste(ImageOps.contain(image, (cell - 2, cell - 2)), corner)
    pen = ImageDraw.Draw(sheet)
    for caption, (x, y) in zip(captions, corners, strict=False):
        pen.text((x + 3, y + 2), caption, "yellow", stroke_width=1, stroke_fill="black")
    return sheet
