import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from PIL import Image

from faezip import FaeNetPipeline
from faezip.cli import main


@pytest.fixture
def run(capsys):
    def run(*arguments):
        with pytest.raises(SystemExit) as stop:
            main([str(argument) for argument in arguments])
        return stop.value.code, *capsys.readouterr()

    return run


@pytest.fixture
def loaded(fae, monkeypatch):
    monkeypatch.setattr(FaeNetPipeline, "from_pretrained", lambda source: fae)
    return fae


@pytest.fixture
def shirt(examples, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return Path(shutil.copy(examples / "blue-t-shirt.jpg", "shirt.jpg"))


def test_help_imports_nothing_heavy():
    command = [sys.executable, "-X", "importtime", "-c", "from faezip.cli import main; main()"]
    done = subprocess.run([*command, "--help"], capture_output=True, text=True, check=True)
    imported = {line.split("|")[-1].strip() for line in done.stderr.splitlines()}
    assert "transfer" in done.stdout
    assert "typer" in imported
    assert not imported & {"torch", "gradio", "numpy"}


def test_edit_writes_the_librarys_picture_and_a_panel_per_attribute(run, loaded, shirt):
    options = ("--color", "red", "--sleeve", "long", "--seed", 3, "--attention", "maps.png")
    assert run("edit", shirt, *options)[:2] == (0, "shirt-edited.png\n")
    expected = loaded.edit(shirt, color="red", sleeve="long", seed=3).image
    assert Image.open("shirt-edited.png").tobytes() == expected.tobytes()
    width, height = Image.open("maps.png").size
    assert width / height == pytest.approx(2 * expected.width / expected.height, rel=0.01)


def test_transfer_writes_the_librarys_picture(run, loaded, shirt, examples):
    source = examples / "trousers.jpg"
    options = ("--attribute", "color", "--attribute", "pattern", "-o", "out.png")
    assert run("transfer", shirt, source, *options)[0] == 0
    expected = loaded.transfer(shirt, source, ["color", "pattern"]).image
    assert Image.open("out.png").tobytes() == expected.tobytes()


def test_describe_prints_json(run, loaded, examples):
    labels = json.loads(run("describe", examples / "trousers.jpg")[1])
    assert (labels["category"], labels["sleeve"]) == ("trousers", None)


def test_a_refusal_is_one_line_and_writes_nothing(run, loaded, examples, tmp_path):
    trousers = examples / "trousers.jpg"
    code, out, err = run("edit", trousers, "--sleeve", "long", "-o", tmp_path / "out.png")
    assert (code, out, err.count("\n")) == (1, "", 1)
    assert "invalid attribute manipulation" in err
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("edit shirt.jpg", "Say what to change"),
        ("edit shirt.jpg --color red -o shirt.jpg", "is an input photo"),
        ("edit shirt.jpg --color red -o link.jpg", "is an input photo"),
        ("edit shirt.jpg --color red --attention shirt.jpg", "is an input photo"),
        ("transfer other.jpg shirt.jpg --attribute color -o shirt.jpg", "is an input photo"),
        ("edit shirt.jpg --color red -o a.png --attention a.png", "the same file"),
        ("edit shirt.jpg --color red -o missing/a.png", "Cannot write 'missing/a.png'"),
        ("edit shirt.jpg --color red -o a.txt", "a.txt'. End its name in .png"),
        ("edit shirt.jpg --color red -o .", "is a folder"),
        ("train photos --output shirt.jpg", "Cannot write"),
        ("train photos --model unet", "Unknown model 'unet'"),
        ("evaluate photos --output shirt.jpg", "Cannot write"),
    ],
)
def test_mistakes_are_refused_before_the_weights_load(run, shirt, monkeypatch, command, message):
    monkeypatch.setattr(FaeNetPipeline, "from_pretrained", lambda source: pytest.fail("loaded"))
    Path("link.jpg").symlink_to(shirt)
    code, _, err = run(*command.split())
    assert code == 1
    assert message in err


def test_serving_without_weights_says_so_in_one_line(run, tmp_path):
    code, _, err = run("serve", "--checkpoints", tmp_path)
    assert (code, err.count("\n")) == (1, 1)
    assert str(tmp_path) in err
