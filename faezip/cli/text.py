"""ZIP's command: edit a photo by naming an attribute."""

import sys
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from faezip.cli.options import CheckpointsOrDomain, Editors, Output, Seed, VisualGenerator, load_zip
from faezip.cli.outputs import checked_output
from faezip.errors import FaezipError


def text(
    photo: Annotated[Path, Argument(help="A portrait, or a photo in the chosen domain.")],
    text: Annotated[str, Argument(help='What to change, such as "glasses and a smile".')],
    strength: Annotated[float, Option(help="From 0, which changes nothing, to 2.")] = 1.0,
    seed: Seed = 0,
    reference: Annotated[
        Path | None, Option(help="A photo that shows the attribute. By default one is drawn.")
    ] = None,
    no_reference: Annotated[
        bool, Option("--no-reference", help="The ablation (Asyrp): edit with no reference.")
    ] = False,
    face: Annotated[int, Option(min=0, help="Which face, counting from 0, the largest.")] = 0,
    editor: Editors = None,
    output: Output = None,
    save_reference: Annotated[
        Path | None, Option(help="Also write the reference to this file.")
    ] = None,
    noise: Annotated[
        Path | None, Option(help="Also write the per-step noise pictures to this file.")
    ] = None,
    visual_generator: VisualGenerator = None,
    checkpoints: CheckpointsOrDomain = None,
) -> None:
    """Give a face the attributes named in a text (ZIP)."""
    if no_reference and (reference or save_reference):
        raise FaezipError(
            "--no-reference cannot go with --reference or --save-reference. Leave one out."
        )
    extras = {"--save-reference": save_reference, "--noise": noise}
    output = checked_output(output, extras, [photo, reference] if reference else [photo])
    from faezip.photo.files import save_photo

    pipeline = load_zip(checkpoints, visual_generator, editor or ())
    result = pipeline.edit(
        photo, text, strength, seed, reference, face=face, use_reference=not no_reference
    )
    save_photo(result.image, output)
    if noise:
        save_photo(result.noise(), noise)
    if save_reference and result.reference:
        save_photo(result.reference, save_reference)
    elif save_reference:
        print("faezip: No reference can be drawn for this text, so none is saved.", file=sys.stderr)
    print(output)
