from dataclasses import replace
from pathlib import Path

import pytest
from hypothesis import settings
from PIL import Image, ImageOps

import faezip

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=25, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def examples():
    return Path(__file__).parents[1] / "examples"


@pytest.fixture(scope="session")
def fae():
    return faezip.FaeNetPipeline.from_pretrained()


@pytest.fixture(scope="session")
def zp():
    return faezip.ZipPipeline.from_pretrained()


@pytest.fixture(scope="session")
def portrait(examples):
    return examples / "faces" / "astronaut.jpg"


@pytest.fixture(scope="session")
def couple(portrait, tmp_path_factory):
    """The portrait beside a smaller, mirrored copy."""
    photo, one = Image.new("RGB", (940, 512), "grey"), Image.open(portrait)
    photo.paste(one)
    photo.paste(ImageOps.mirror(one).resize((420, 420)), (520, 40))
    photo.save(path := tmp_path_factory.mktemp("photos") / "couple.png")
    return path


@pytest.fixture
def quick_lessons(zp, monkeypatch):
    """Teaching practises on two pictures."""
    monkeypatch.setattr(zp, "domain", replace(zp.domain, pictures=2, batch=2, updates=2))
