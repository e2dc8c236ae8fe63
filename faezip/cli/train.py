"""The command that trains: either method's models on labelled photos, or one new editor."""

from collections.abc import Iterable
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from faezip.cli.batch import photos_in
from faezip.cli.editor_file import check_destination, checked_file, save_new
from faezip.cli.options import CheckpointsOrDomain, Seed, VisualGenerator, load_zip
from faezip.cli.outputs import make_folders
from faezip.errors import FaezipError

OUTPUT, WORK = Path("runs/checkpoints"), Path("runs/work")


def train(
    folders: Annotated[
        list[Path] | None, Argument(help="Folders that hold images/ and labels.csv.")
    ] = None,
    model: Annotated[
        list[str] | None,
        Option(
            help="For garments: finder, scout, or one of the default encoder, vae, denoiser. For"
            " faces: face_finder, autoencoder, polish, or one of the default generator, text_image,"
            " editors. Repeatable."
        ),
    ] = None,
    output: Annotated[
        Path | None,
        Option(
            "--output",
            "-o",
            help=f"A checkpoints folder, by default {OUTPUT}. Training resumes from the weights in"
            " it. With --attribute: a new .safetensors file, or its folder, by default this one.",
        ),
    ] = None,
    work: Annotated[
        Path | None, Option(help=f"The folder for caches and sample sheets, by default {WORK}.")
    ] = None,
    steps: Annotated[
        int | None, Option(min=1, help="For each model. By default its recipe's own.")
    ] = None,
    seed: Seed = 0,
    compile: Annotated[bool, Option("--compile", help="Use torch.compile.")] = False,
    from_scratch: Annotated[
        bool, Option("--from-scratch", help="Start from random weights, not from --checkpoints.")
    ] = False,
    checkpoints: CheckpointsOrDomain = None,
    attribute: Annotated[
        str | None, Option(help='Teach ZIP this, such as "closed eyes". It needs no folders.')
    ] = None,
    clip: Annotated[
        bool, Option("--clip", help="Teach against CLIP, which knows any text.")
    ] = False,
    clip_model: Annotated[
        str | None, Option(metavar="ID", help="Teach against this CLIP model: a hub id or folder.")
    ] = None,
    reference: Annotated[
        list[Path] | None,
        Option(help="A photo that shows the attribute, or a folder of them. Repeatable."),
    ] = None,
    photo: Annotated[
        list[Path] | None,
        Option(help="A photo that lacks it, to practise on, or a folder of them. Repeatable."),
    ] = None,
    visual_generator: VisualGenerator = None,
) -> None:
    """Train FAE-Net on labelled garments or ZIP on labelled faces, or teach ZIP an attribute."""
    if attribute is None:
        _refuse(
            "--attribute",
            clip=clip,
            clip_model=clip_model,
            reference=reference,
            photo=photo,
            visual_generator=visual_generator,
        )
        if not folders:
            raise FaezipError("Name folders of labelled photos, or an --attribute to teach.")
        make_folders(output := output or OUTPUT, work := work or WORK)
        from faezip.cli.train_models import train_models
        from faezip.training.loop import Run

        run = Run(output, work, steps, seed, compile)
        train_models(folders, model or (), from_scratch, checkpoints, run)
    elif folders:
        raise FaezipError(
            f"--attribute takes no folders. Put --reference or --photo before '{folders[0]}'."
        )
    else:
        _refuse("folders", model=model, work=work, compile=compile, from_scratch=from_scratch)
        check_destination(output := output or Path())
        from faezip.training.zip.teach import attribute_named, teach
        from faezip.zip.editor import file_name

        pipeline = load_zip(checkpoints, visual_generator)
        name = attribute_named(pipeline, attribute, bool(clip or clip_model))
        path = checked_file(output, file_name(name))
        editor = teach(
            pipeline,
            attribute,
            references=_files(reference or ()),
            photos=_files(photo or ()),
            clip=clip_model or clip,
            steps=steps,
            seed=seed,
        )
        print(save_new(editor, path))


def _refuse(needed: str, **options: object) -> None:
    for name, value in options.items():
        if value:
            raise FaezipError(f"--{name.replace('_', '-')} goes only with {needed}. Leave it out.")


def _files(paths: Iterable[Path]) -> list[Path]:
    """Each path, with a folder's own files in its place."""
    return [file for path in paths for file in (photos_in(path) if path.is_dir() else [path])]
