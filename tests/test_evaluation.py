import json
from collections import Counter
from dataclasses import replace
from itertools import product
from pathlib import Path
from types import SimpleNamespace
from unittest.mock import Mock

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image
from transformers import ViTConfig, ViTModel

from faezip import FaezipError, InvalidManipulation
from faezip.evaluation import faenet, judge
from faezip.evaluation.ablation import PlainInversion
from faezip.evaluation.analysis import score_analysis
from faezip.evaluation.blind.key import read_key
from faezip.evaluation.cases import Case, draw_cases
from faezip.evaluation.counts import agreement
from faezip.evaluation.edits import score_edits
from faezip.evaluation.features import view
from faezip.evaluation.judge import Judge
from faezip.evaluation.likeness import Likeness
from faezip.evaluation.vit import LAYERS, Vit
from faezip.faenet.attributes import LABELS, TARGETS
from faezip.photo.arrays import mix, to_array, to_image
from faezip.training.photos import ABSENT, UNKNOWN, LabelledPhoto

TOP = {"color": "red", "sleeve": "long", "pattern": "solid", "neckline": "v", "category": "top"}
SKIRT = {**TOP, "sleeve": ABSENT, "neckline": ABSENT, "category": "skirt"}


def picture(labels):
    """A picture whose first four pixels spell out `labels`."""
    image = Image.new("RGB", (32, 40), "grey")
    for x, name in enumerate(TARGETS):
        known = labels[name] in LABELS[name]
        image.putpixel((x, 0), (LABELS[name].index(labels[name]) if known else 0, 0, 0))
    return image


class PixelJudge:
    def __init__(self, balanced=1.0):
        self.balanced = balanced

    def read(self, image):
        return {name: LABELS[name][image.getpixel((x, 0))[0]] for x, name in enumerate(TARGETS)}

    def accuracy(self, photos):
        return {name: {**agreement([("a", "a")]), "balanced": self.balanced} for name in TARGETS}


class Pipeline:
    """Edits perfectly, then applies `fault` to the labels that it is about to draw."""

    def __init__(self, photos, fault=lambda labels, changes: labels):
        self.truth = {photo.path: photo.labels for photo in photos}
        self.fault, self.analysed = fault, Counter()

    def analyze(self, path):
        self.analysed[path] += 1
        labels = self.truth[path]
        return SimpleNamespace(
            labels={k: None if v == ABSENT else v for k, v in labels.items()}, worn=False
        )

    def edit(self, garment, seed, preview=None, **changes):
        if any(garment.labels[name] is None for name in changes):
            raise InvalidManipulation("it has none")
        return SimpleNamespace(image=picture(self.fault(garment.labels | changes, changes)))

    def transfer(self, garment, source, attributes, seed):
        return self.edit(garment, seed, **{name: source.labels[name] for name in attributes})


def saved(folder, rows):
    photos = [LabelledPhoto(folder / f"{i}.png", "test", row, True) for i, row in enumerate(rows)]
    for photo in photos:
        picture(photo.labels).save(photo.path)
    return photos


@pytest.fixture
def photos(tmp_path):
    """13 tops that have every target between them, and 3 skirts."""
    tops = [TOP | {n: labels[i % len(labels)] for n, labels in TARGETS.items()} for i in range(13)]
    return saved(tmp_path, tops + [SKIRT] * 3)


@pytest.fixture
def score(photos, tmp_path):
    def run(pipeline, **choices):
        output = tmp_path / "out"
        return score_edits(pipeline, PixelJudge(), photos, output, count=99, seed=0, **choices)

    return run


@settings(derandomize=True, max_examples=20, deadline=None)
@given(st.sampled_from(list(TARGETS)), st.integers(1, 60), st.integers(0, 99))
def test_targets_are_spread_evenly_over_the_other_labels(name, count, seed):
    photos = [LabelledPhoto(Path(str(i)), "test", TOP, True) for i in range(60)]
    targets = Counter(case.target for case in draw_cases(photos, name, count, seed))
    others = [targets[label] for label in TARGETS[name] if label != TOP[name]]
    assert sum(others) == count
    assert max(others) - min(others) <= 1


def test_cases_have_the_attribute_and_sources_have_the_target(photos):
    unknown = replace(photos[0], labels=TOP | {"sleeve": UNKNOWN})
    cases = draw_cases([*photos, unknown], "sleeve", 99, seed=0)
    assert sorted(case.photo.path for case in cases) == sorted(p.path for p in photos[:13])
    assert all(case.source.labels["sleeve"] == case.target for case in cases)


def test_the_seed_fixes_the_cases_and_attributes_share_photos(photos):
    def drawn(name, seed):
        return [case.photo for case in draw_cases(photos, name, 6, seed)]

    assert draw_cases(photos, "color", 6, 1) == draw_cases(photos, "color", 6, 1)
    assert drawn("sleeve", 1) == drawn("neckline", 1) != drawn("neckline", 2)


def test_balanced_accuracy_weighs_labels_equally():
    figures = agreement([("solid", "solid")] * 9 + [("dotted", "solid")])
    assert (figures["rate"], figures["balanced"], figures["count"]) == (0.9, 0.5, 10)


def test_perfect_edits_score_fully_on_one_analysis_per_photo(photos, score):
    pipeline = Pipeline(photos)
    figures = score(pipeline)
    for name, algorithm in product(TARGETS, ("label", "source")):
        edits = figures["edits"][name][algorithm]
        assert edits["hits"] == edits["count"] == (16 if name in ("color", "pattern") else 13)
    assert {stays["rate"] for stays in figures["stays"].values()} == {1}
    assert set(pipeline.analysed.values()) == {1}


def test_an_edit_that_changes_nothing_scores_nothing(photos, score):
    pipeline = Pipeline(photos)
    pipeline.edit = lambda garment, seed, **_: SimpleNamespace(image=picture(garment.labels))
    figures = score(pipeline, attributes=["neckline"], algorithms=["label"])
    assert {name: list(edits) for name, edits in figures["edits"].items()} == {
        "neckline": ["label"]
    }
    assert figures["edits"]["neckline"]["label"]["rate"] == 0


@pytest.mark.parametrize("error", [InvalidManipulation("no"), RuntimeError("crash")])
def test_a_refusal_or_an_error_fails_the_target_and_the_other_attributes(photos, score, error):
    def fault(labels, changes):
        if changes["sleeve"] == "long":
            raise error
        return labels

    edits = score(Pipeline(photos, fault), attributes=["sleeve"])["edits"]["sleeve"]["source"]
    failed = edits["targets"]["long"]["count"]
    assert failed > 0
    assert (edits["hits"], edits["count"]) == (13 - failed, 13)
    assert edits["stays"]["color"] == {key: edits[key] for key in ("hits", "count", "rate")}
    assert edits["errors"] == {f"{type(error).__name__}: {error}": failed}


def test_colour_is_exempt_only_when_a_pattern_is_added(photos, score):
    edits = score(Pipeline(photos, lambda labels, _: labels | {"color": "multi"}))["edits"]
    pattern, sleeve = edits["pattern"]["label"], edits["sleeve"]["label"]
    assert 0 < pattern["stays"]["color"]["count"] == pattern["targets"]["solid"]["count"] < 16
    assert sleeve["stays"]["color"] == {"hits": 0, "count": 13, "rate": 0}
    assert pattern["stays"]["sleeve"]["count"] == 13  # the skirts have none to keep


def test_only_an_invalid_manipulation_counts_as_a_refusal(photos):
    pipeline = Pipeline(photos)
    pipeline.truth[photos[-1].path] = SKIRT | {"sleeve": "short"}
    del pipeline.truth[photos[-2].path]
    figures = score_analysis(pipeline, photos)
    assert [(part["hits"], part["count"]) for part in figures["refusals"].values()] == [
        (1, 3),
        (2, 3),
    ]
    assert [figures["describe"][name]["hits"] for name in ("color", "sleeve")] == [15, 14]
    assert figures["describe"]["sleeve"]["present"] == {"hits": 13, "count": 13, "rate": 1}
    assert list(figures["unanalysed"]) == [photos[-2].path.name]

    def no_garment(*_, **__):
        raise FaezipError("no garment")

    pipeline.edit = no_garment
    assert score_analysis(pipeline, photos)["refusals"]["sleeve"]["hits"] == 0


@pytest.mark.parametrize(
    ("balanced", "cells"),
    [(0.9, "| 90.0% | **not met** |"), (0.4, "| 40.0% (lowered from 90.0%) | met |")],
)
def test_the_report_lowers_a_floor_to_a_weaker_judge(
    photos, tmp_path, monkeypatch, balanced, cells
):
    probe = {"projection": "color", "attribute": "sleeve", "count": 13, "label_only": 0.4}
    probe |= {"with_reversal": 0.6, "without_reversal": 0.45}
    timed = []

    def measure_cost(checkpoints, edits, seed):
        timed.extend(edits)
        return {"count": 12, "median_seconds": 1, "worst_seconds": 6, "peak_gigabytes": 2}

    def never_long(labels, changes):
        return labels | {"sleeve": "short"} if changes.get("sleeve") == "long" else labels

    monkeypatch.setattr(Judge, "fitted", lambda *_: PixelJudge(balanced))
    monkeypatch.setattr(faenet, "leakage", lambda *_: [probe])
    monkeypatch.setattr(faenet, "PlainInversion", lambda pipeline: pipeline)
    monkeypatch.setattr(faenet, "Likeness", lambda *_: lambda case, *_: case.attribute == "color")
    monkeypatch.setattr(faenet, "measure_cost", measure_cost)
    out, other = tmp_path / "out", replace(photos[0], split="train")
    pipeline = Pipeline(photos, never_long)
    figures = faenet.evaluate(pipeline, [*photos, other], out, work=tmp_path, count=13, seed=0)

    lines = (out / "report.md").read_text(encoding="utf-8").splitlines()

    def row(start):
        return next(line for line in lines if line.startswith(start))

    assert cells in row("| sleeve | label |")
    assert "not met" in row("| color | sleeve |")
    assert "| met |" in row("| color | 100.0% (13/13) | 85.0%")
    assert "not met" in row("| pattern | 0.0% (0/")
    assert "not met" in row("| worst seconds |")
    assert "| met |" in row("| peak gigabytes |")
    assert json.loads((out / "figures.json").read_text()) == figures
    assert figures["photos"] == 16
    assert len(dict(timed)) == 12
    assert [Image.open(sheet).width <= 1600 for sheet in out.glob("*.jpg")] == [True] * 8


def test_the_edits_alone_are_scored_and_fill_the_blind_review(photos, tmp_path, monkeypatch):
    def fault(labels, changes):
        if "neckline" in changes:
            raise FaezipError("no neck")
        return labels

    monkeypatch.setattr(Judge, "fitted", lambda *_: PixelJudge())
    monkeypatch.setattr(faenet, "Likeness", lambda *_: None)
    pipeline, out = Pipeline(photos, fault), tmp_path / "out"
    pipeline.edit = Mock(wraps=pipeline.edit)
    faenet.evaluate(pipeline, photos, out, work=tmp_path, count=3, seed=0, edits_only=True)
    assert pipeline.edit.call_count == 4 * 2 * 3
    assert "| neckline by label | 3 | FaezipError: no neck |" in (out / "report.md").read_text()
    shown = Counter((entry.kind, bool(entry.number)) for entry in read_key(out))
    assert shown.pop(("real", True)) >= 3
    kinds = ("color", "sleeve", "pattern", "pattern by source")
    assert shown == {("neckline", False): 3} | {(kind, True): 3 for kind in kinds}


def test_likeness_knows_a_source_s_own_stripes_and_colour(fae, examples, tmp_path):
    shirt, sources = fae.analyze(examples / "blue-t-shirt.jpg"), []
    scene = shirt.scene
    for period in (24, 70):
        bands = np.arange(len(scene.mask))[:, None] // (period // 2) % 2 * scene.matte.alpha
        to_image(mix(scene.picture, 0.3 * scene.picture, bands)).save(
            path := tmp_path / f"{period}.png"
        )
        sources.append(LabelledPhoto(path, "test", TOP | {"pattern": "striped"}, True))
    likeness = Likeness(fae, sources, seed=0)
    donors = [fae.analyze(source.path) for source in sources]
    for own, donor in enumerate(donors):
        result = fae.transfer(shirt, donor, "pattern").image
        cases = [Case(None, "pattern", "striped", source) for source in sources]
        verdicts = [likeness(case, shirt, d, result) for case, d in zip(cases, donors, strict=True)]
        assert verdicts == [own == 0, own == 1]
    colour, red = Case(None, "color", "blue", None), fae.edit(shirt, color="red").image
    assert [likeness(colour, shirt, shirt, image) for image in (shirt.image, red)] == [True, False]


def test_the_plain_inversion_draws_the_garment_anew(fae, examples):
    plain = PlainInversion(fae)
    shirt = plain.analyze(examples / "blue-t-shirt.jpg")
    red, green = (to_array(plain.edit(shirt, color=c, seed=0).image) for c in ("red", "green"))
    assert (red - green).mean((0, 1))[0] > 0.02


def test_a_split_with_no_photos_is_refused(photos, tmp_path):
    with pytest.raises(FaezipError, match="validation"):
        faenet.evaluate(None, photos, tmp_path, work=tmp_path, split="validation", count=1, seed=0)


@pytest.mark.parametrize("size", [(1, 1), (7, 300), (640, 480)])
def test_the_judge_views_any_shape_and_sees_transparency_as_white(size):
    assert np.array_equal(view(Image.new("RGBA", size)), np.ones((224, 224, 3)))


def test_the_judge_learns_from_train_photos_and_refits_only_when_they_change(tmp_path, monkeypatch):
    def tiny_vit():
        torch.manual_seed(0)
        sizes = {"hidden_size": 16, "intermediate_size": 16, "num_attention_heads": 1}
        return Vit(ViTModel(ViTConfig(num_hidden_layers=max(LAYERS), **sizes)))

    def swatch(name, color, split):
        noise = np.random.default_rng(list(name.encode())).integers(30, size=(32, 32, 3))
        pixels = np.asarray(Image.new("RGB", (32, 32), color)) * 0.8 + noise
        Image.fromarray(pixels.astype(np.uint8)).save(tmp_path / f"{name}.png")
        return LabelledPhoto(tmp_path / f"{name}.png", split, SKIRT | {"color": color}, True)

    def judges_after(photos):
        Judge.fitted(photos, tmp_path)
        return {file: file.stat().st_mtime_ns for file in tmp_path.glob("judges/*/*.safetensors")}

    monkeypatch.setattr(Vit, "pretrained", tiny_vit)
    monkeypatch.setattr(judge, "STEPS", 15)
    train = [swatch(f"train{i}", color, "train") for i, color in enumerate(["red"] * 3 + ["blue"])]
    test = [swatch(color, color, "test") for color in ("red", "blue")]

    first = judges_after(train)
    fitted = Judge.fitted(train + test, tmp_path)
    assert fitted.accuracy(test)["color"]["balanced"] == 1
    assert fitted.accuracy(test)["sleeve"]["count"] == 0
    assert fitted.read(Image.open(test[1].path))["color"] == "blue"
    assert judges_after(train + test) == first

    monkeypatch.setattr(judge, "STEPS", 1)
    assert len(judges_after([replace(train[0], labels=TOP), *train[1:]])) == 2
    swatch("train0", "green", "train")
    assert len(judges_after(train)) == 3
