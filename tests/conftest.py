from pathlib import Path

import pytest
from hypothesis import settings

import faezip

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=25, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def examples():
    return Path(__file__).parents[1] / "examples"


@pytest.fixture(scope="session")
def fae():
    return faezip.FaeNetPipeline.from_pretrained()
