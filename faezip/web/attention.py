"""Cross-attention maps as a picture to look at. The command line uses it too: no Gradio here."""

from collections.abc import Mapping

from PIL import Image, ImageDraw, ImageOps

from faezip.photo.arrays import reduced, to_array, to_image

PANEL_SIDE = 768


def attention_picture(photo: Image.Image, maps: Mapping[str, Image.Image]) -> Image.Image:
    """One named panel per edited attribute, two to a row: its "L" map as heat over the photo."""
    grey = ImageOps.grayscale(to_image(to_array(reduced(photo, PANEL_SIDE)))).convert("RGB")
    columns, rows = min(len(maps), 2), (len(maps) + 1) // 2
    picture = Image.new("RGB", (columns * grey.width, rows * grey.height))
    for index, (attribute, attention) in enumerate(maps.items()):
        heat = ImageOps.colorize(attention.resize(grey.size), "midnightblue", "yellow", "crimson")
        panel = Image.blend(grey, heat, 0.6)
        pen, size = ImageDraw.Draw(panel), max(grey.width // 16, 10)
        pen.text((10, 6), attribute, "white", font_size=size, stroke_width=2, stroke_fill="black")
        picture.paste(panel, (index % 2 * grey.width, index // 2 * grey.height))
    return picture
