import json
import sys
from collections import Counter
from dataclasses import replace
from types import SimpleNamespace
from unittest.mock import Mock

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image, ImageOps
from transformers import ViTConfig, ViTModel

import faezip
from faezip import FaezipError
from faezip.evaluation import cost
from faezip.evaluation.blind.key import read_key
from faezip.evaluation.vit import LAYERS, Vit
from faezip.evaluation.zip import finding, judge, quality, run
from faezip.evaluation.zip.attributes import ATTRIBUTES, READINGS, draw_cases, truth
from faezip.evaluation.zip.bench import Bench
from faezip.evaluation.zip.copies import score_copies
from faezip.evaluation.zip.edits import score_edits
from faezip.evaluation.zip.glasses import score_glasses
from faezip.evaluation.zip.judge import FaceJudge, Look, accuracy
from faezip.photo.frame import Frame
from faezip.training.photos import UNKNOWN, LabelledPhoto
from faezip.zip.vocabulary import TRAITS

CHANGES = {change.text: change for changes in ATTRIBUTES.values() for change in changes}
PLAIN = {trait: TRAITS[trait][0] for trait in READINGS}
FACE, EYES = np.s_[60:90, 30:70], np.s_[20:40, 20:80]
FOREHEAD, CHEEK = np.s_[5:18, 35:65], np.s_[44:56, 24:37]


def spell(pixels, trait, reading):
    """The first pixels of a stand-in face spell out its traits."""
    pixels[0, list(READINGS).index(trait)] = list(READINGS[trait]).index(reading)


def saved(folder, number, labels, split="test"):
    """A flat skin tone, lighter with `number`, and blotches of its own for the face and eyes."""
    photo = LabelledPhoto(folder / f"{number}.png", split, PLAIN | labels, True)
    pixels = np.full((100, 100, 3), 60 + 3 * number, np.uint8)
    rng = np.random.default_rng(number)
    pixels[FACE] = rng.integers(256, size=(3, 4, 3)).repeat(10, 0).repeat(10, 1)
    if labels.get("eyewear") == "glasses":
        pixels[EYES] = rng.integers(256, size=(2, 6, 3)).repeat(10, 0).repeat(10, 1)
    for trait in READINGS:
        spell(pixels, trait, truth(photo, trait))
    Image.fromarray(pixels).save(photo.path)
    return photo


class PixelJudge:
    def __init__(self, work):
        self.work = work

    def look(self, image):
        pixels = np.asarray(image)
        reading = {
            trait: list(readings)[pixels[0, x, 0] % len(readings)]
            for x, (trait, readings) in enumerate(READINGS.items())
        }
        parts = (pixels[FACE], pixels[EYES], pixels.mean((0, 1)))
        return Look(reading, *(part.astype(np.float32).ravel() for part in parts))

    def look_real(self, photo):
        return self.look(Image.open(photo.path))


class Pipeline:
    """Edits perfectly, then lets `fault` change the pixels. Without a reference it does nothing."""

    domain = SimpleNamespace(name="faces", prompts=lambda text: ("a person", f"with {text}"))
    finder = SimpleNamespace(find=lambda image: [])

    def __init__(self, fault=lambda pixels, text: None):
        self.fault, self.analysed, self.edited = fault, Counter(), Counter()

    def analyze(self, path):
        self.analysed[path] += 1
        return path

    def draw(self, seed):
        blotches = np.random.default_rng([1, seed]).integers(256, size=(10, 10, 3), dtype=np.uint8)
        return Image.fromarray(blotches).resize((100, 100))

    def edit(self, path, text, seed, reference=None, use_reference=True):
        self.edited[path, text, seed, reference, use_reference] += 1
        pixels = np.array(Image.open(path))
        if use_reference:
            spell(pixels, CHANGES[text].trait, CHANGES[text].seen)
        if reference:
            pixels[EYES] = np.asarray(Image.open(reference))[EYES]
        self.fault(pixels, text)
        drawn = self.draw(seed) if use_reference else None
        return SimpleNamespace(image=Image.fromarray(pixels), reference=drawn)


@pytest.fixture(scope="module")
def photos(tmp_path_factory):
    """12 plain faces, half of them women, and 6 men who have something of everything."""
    folder = tmp_path_factory.mktemp("faces")
    rich = {"mouth": "closed-smile", "eyewear": "glasses", "beard": "beard", "age": "elderly"}
    rows = [{}, {"gender": "female"}, rich] * 6
    return [saved(folder, number, row) for number, row in enumerate(rows)]


@pytest.fixture
def bench(tmp_path):
    return lambda pipeline: Bench(pipeline, PixelJudge(tmp_path), 0)


@pytest.fixture
def score(bench, photos, tmp_path):
    def edits(fault, *attributes):
        choices = {"count": 99, "attributes": attributes, "asyrp": False}
        return score_edits(bench(Pipeline(fault)), photos, tmp_path, **choices)["edits"]

    return edits


@pytest.fixture(autouse=True)
def no_metrics_extra(monkeypatch):
    for module in ("torch_fidelity", "torchmetrics.multimodal"):
        monkeypatch.setitem(sys.modules, module, None)


def test_inputs_truly_lack_the_attribute_and_gender_goes_both_ways(photos):
    unsure = [
        replace(photos[0], labels=PLAIN | {"mouth": label, "gender": UNKNOWN})
        for label in ("open", UNKNOWN)
    ]
    smiles = draw_cases(photos + unsure, "smile", 99, seed=0)
    assert [case.photo.labels["mouth"] for case in smiles] == ["neutral"] * 12
    genders = draw_cases(photos + unsure, "gender", 99, seed=0)
    asked = Counter((case.photo.labels["gender"], case.change.text) for case in genders)
    assert asked == {("male", "woman"): 12, ("female", "man"): 6}


def test_the_seed_fixes_the_faces_and_attributes_share_them(photos):
    def drawn(name, seed):
        return [case.photo for case in draw_cases(photos, name, 6, seed)]

    assert drawn("smile", 1) == drawn("old", 1) != drawn("old", 2)


def test_only_the_linked_traits_are_exempt(score):
    def fault(pixels, text):
        for trait, reading in (("gender", "woman"), ("beard", "stubble"), ("mouth", "open")):
            if trait != CHANGES[text].trait:
                spell(pixels, trait, reading)

    edits = score(fault, "glasses", "makeup", "beard", "gender", "old")
    skipped = {
        name: {trait for trait, part in figures["stays"].items() if not part["count"]}
        for name, figures in edits.items()
    }
    assert skipped == {
        "glasses": {"eyewear"},
        "makeup": {"makeup", "gender"},
        "beard": {"beard", "gender", "age"},
        "gender": {"gender", "beard", "makeup"},
        "old": {"age", "beard"},
    }
    rates = [edits["glasses"]["stays"][trait]["rate"] for trait in ("mouth", "gender", "age")]
    assert rates == [0, 0.5, 1]


@pytest.mark.parametrize(
    ("patch", "step", "glasses", "sunglasses"),
    [(CHEEK, 6, 1, 1), (CHEEK, 16, 0, 1), (FOREHEAD, 16, 0, 0), (EYES, 99, 1, 1)],
)
def test_skin_is_read_at_the_forehead_and_uncovered_cheeks(score, patch, step, glasses, sunglasses):
    def fault(pixels, text):
        pixels[patch] += step

    edits = score(fault, "glasses", "sunglasses")
    assert [part["skin"]["rate"] for part in edits.values()] == [glasses, sunglasses]


def test_lightening_only_dark_skin_shows_in_the_dark_third(score):
    def fault(pixels, text):
        pixels[CHEEK] += np.uint8(30 if pixels[CHEEK].mean() < 60 + 3 * 6 else 0)

    tones = score(fault, "makeup")["makeup"]["skin_by_tone"]
    assert {tone: (part["hits"], part["count"]) for tone, part in tones.items()} == {
        "dark": (0, 6),
        "middle": (6, 6),
        "light": (6, 6),
    }


def test_a_result_with_another_inner_face_is_not_the_same_face(photos, score):
    def fault(pixels, text):
        pixels[FACE] = np.asarray(Image.open(photos[0].path))[FACE]

    assert score(fault, "smile")["smile"]["same_face"] == {"hits": 1, "count": 12, "rate": 1 / 12}


@pytest.mark.parametrize("error", [FaezipError("no face"), RuntimeError("crash")])
def test_a_refusal_or_an_error_fails_every_measure(score, error):
    def fault(pixels, text):
        if text == "man":
            raise error

    edits = score(fault, "gender")["gender"]
    for measure in ("seen", "others_stay", "skin", "same_face"):
        assert edits[measure]["rate"] == pytest.approx(12 / 18)
    assert edits["errors"] == {f"{type(error).__name__}: {error}": 6}


def test_glasses_match_only_when_they_come_from_the_reference(bench, photos, tmp_path):
    def one_pair(pixels, text):
        pixels[EYES] = np.asarray(Image.open(photos[2].path))[EYES]

    def faint(pixels, text):
        spell(pixels, "eyewear", "none")

    faithful, blind, ghostly = (
        score_glasses(bench(pipeline), photos, tmp_path, count=12)
        for pipeline in (Pipeline(), Pipeline(one_pair), Pipeline(faint))
    )
    assert (
        faithful["matched"] == faithful["matched_and_seen"] == {"hits": 12, "count": 12, "rate": 1}
    )
    assert faithful["chance"] == {"hits": 0, "count": 6, "rate": 0}
    assert (ghostly["matched"]["rate"], ghostly["matched_and_seen"]["rate"]) == (1, 0)
    assert blind["matched"]["rate"] < 0.5
    assert score_glasses(bench(Pipeline()), photos[:12], tmp_path, count=9)["matched"]["count"] == 0


def test_a_mirrored_training_face_is_caught_among_new_ones(bench, photos, tmp_path):
    training = [saved(tmp_path, number, {}, "train") for number in range(20, 40)]
    pipeline, copy = Pipeline(), ImageOps.mirror(Image.open(training[7].path))
    pipeline.draw = lambda seed: copy if seed == 2 else Pipeline().draw(seed)
    figures = score_copies(bench(pipeline), photos, training, tmp_path, count=6)
    assert (figures["nearer"]["hits"], figures["nearer"]["count"]) == (1, 6)
    assert figures["references"]["least"] < 0.001 < figures["held_out"]["least"]


def frame(x=0.0, scale=1.0, degrees=0.0):
    across = 100 * scale * np.array([np.cos(np.radians(degrees)), np.sin(np.radians(degrees))])
    down = np.array([-across[1], across[0]])
    return Frame.of(np.array([x, 0]) - (across + down) / 2, across, down)


@pytest.mark.parametrize(
    ("part", "near", "far"),
    [("x", 4.9, 5.1), ("scale", 1.07, 1.09), ("scale", 0.93, 0.91), ("degrees", -4.9, -5.1)],
)
def test_alignment_has_its_tolerances(part, near, far):
    assert finding.aligned(frame(**{part: near}), frame())
    assert not finding.aligned(frame(**{part: far}), frame())


@settings(max_examples=5)
@given(st.integers(0, 999))
def test_a_scene_holds_the_whole_face_at_its_frame(seed):
    face = np.asarray(Pipeline().draw(seed), np.float32) / 255
    scene, true = finding.compose(face, np.random.default_rng(seed))
    cut = true.cut(np.asarray(scene, np.float32) / 255, 100, outside=9)
    assert 80 <= true.side <= 300
    assert np.abs(cut - face)[15:85, 15:85].mean() < 0.04
    assert cut[2:-2, 2:-2].max() <= 1


def test_only_the_first_face_found_counts(photos, tmp_path, monkeypatch):
    monkeypatch.setattr(finding, "compose", lambda *_: (Image.new("RGB", (99, 99)), frame()))
    find = Mock(side_effect=[[frame(), frame(50)], [frame(50), frame()], [], ValueError("crash")])
    figures = finding.score_finding(find, photos, tmp_path, count=4, seed=0)
    assert figures["aligned"] == {"hits": 1, "count": 4, "rate": 0.25}
    assert figures["errors"] == {"ValueError: crash": 1}


@given(st.integers(0, 999))
def test_the_frechet_distance_is_equation_9(seed):
    rng = np.random.default_rng(seed)
    first, second = rng.normal(size=(9, 4)), rng.normal(1, 2, (7, 4))
    a, b = np.cov(first.T), np.cov(second.T)
    expected = np.sum((first.mean(0) - second.mean(0)) ** 2) + np.trace(a + b)
    expected -= 2 * np.sqrt(np.linalg.eigvals(a @ b).real).sum()
    assert quality.frechet(first, second) == pytest.approx(expected)


def test_a_library_without_weights_leaves_the_other_its_figures(bench, photos, monkeypatch):
    def calculate_metrics(input1, input2, **_):
        assert (input1[0].dtype, input1[0].shape) == (torch.uint8, (3, 224, 224))
        return {"inception_score_mean": len(input1), "frechet_inception_distance": len(input2)}

    fidelity = SimpleNamespace(calculate_metrics=calculate_metrics)
    multimodal = SimpleNamespace(CLIPScore=Mock(side_effect=OSError("offline\nsee the docs")))
    monkeypatch.setitem(sys.modules, "torch_fidelity", fidelity)
    monkeypatch.setitem(sys.modules, "torchmetrics.multimodal", multimodal)
    figures = quality.score_quality(bench(Pipeline()), photos, count=8)
    smile = figures["attributes"]["smile"]["asyrp"]
    assert (smile["isc"], smile["fid"], "clip" in smile) == (4, 6, False)
    assert figures["missing"] == {"CLIP score (TorchMetrics)": "OSError: offline"}

    metric = Mock(**{"compute.side_effect": range(99)})
    multimodal.CLIPScore = lambda name: metric
    arms = quality.score_quality(bench(Pipeline()), photos, count=8)["attributes"]["smile"]
    assert (arms["zip"]["clip"], arms["asyrp"]["clip"]) == (0, 1)
    assert metric.update.call_args_list[0].args[1] == ["with smile"] * 4


def test_the_whole_run_edits_nothing_twice_and_reports_every_row(photos, tmp_path, monkeypatch):
    class BlindToAge(PixelJudge):
        def look(self, image):
            look = super().look(image)
            return replace(look, reading=look.reading | {"age": "under 50"})

    spent = {"count": 7, "median_seconds": 1, "worst_seconds": 6, "peak_gigabytes": 2}
    monkeypatch.setattr(FaceJudge, "fitted", lambda *_: BlindToAge(tmp_path))
    monkeypatch.setattr(run, "measure_cost", lambda *_: spent)
    pipeline, out = Pipeline(), tmp_path / "out"
    everything = [*photos, saved(tmp_path, 20, {}, "train")]
    figures = run.evaluate(pipeline, everything, out, work=tmp_path, count=6, seed=0)

    page = (out / "report.md").read_text(encoding="utf-8")
    for row in (
        "| smile | 100.0% (6/6) | 85.0% | met | 0.0% (0/6) |",
        "| old | 0.0% (0/6) | 50.0% (lowered from 85.0%) | **not met** |",
        "| young | 100.0% (2/2) | 50.0% (lowered from 85.0%) | met | 100.0% (2/2) | – |",
        "| same face | 100.0% (42/42) | 95.0% | met |",
        "| 100.0% (6/6) | 50.0% | met | 0.0% (0/3) |",
        "| 0.0% (0/12) | 95.0% | **not met** |",
        "| smile | ZIP | 100.0% (3/3) |",
        "| smile | Asyrp | 0.0% (0/3) |",
        "| smile | ZIP | 3 | 6 | – | – | – |",
        "ISC and FID (torch-fidelity) could not be computed",
        "| worst seconds | 6.00 | 5 | **not met** |",
    ):
        assert row in page
    assert json.loads((out / "figures.json").read_text()) == figures
    assert set(pipeline.analysed.values()) == set(pipeline.edited.values()) == {1}
    assert [f"({sheet.name})" in page for sheet in out.glob("*.jpg")] == [True] * 15


def test_the_edits_alone_are_scored_and_fill_the_blind_review(photos, tmp_path, monkeypatch):
    def fault(pixels, text):
        if text == "old":
            raise FaezipError("no face")

    monkeypatch.setattr(FaceJudge, "fitted", lambda *_: PixelJudge(tmp_path))
    pipeline = Pipeline(fault)
    run.evaluate(pipeline, photos, tmp_path, work=tmp_path, count=3, seed=0, edits_only=True)
    assert pipeline.edited.total() == 7 * 3 + 5 + 3  # the last with uploaded glasses
    assert "| old | 3 | FaezipError: no face |" in (tmp_path / "report.md").read_text()
    shown = Counter(entry.kind for entry in read_key(tmp_path) if entry.number)
    assert (shown["smile"], shown["young"], shown["old"], len(shown)) == (3, 1, 0, 12)


@pytest.mark.parametrize(
    ("choices", "message"),
    [({"split": "validation"}, "validation"), ({"count": 0}, "at least one"), ({}, "church")],
)
def test_what_cannot_be_scored_is_refused(photos, tmp_path, choices, message):
    church = SimpleNamespace(finder=None, domain=SimpleNamespace(name="church"))
    with pytest.raises(FaezipError, match=message):
        run.evaluate(church, photos, tmp_path, work=tmp_path, seed=0, **{"count": 1, **choices})


def test_the_timed_process_edits_with_zip_and_leaves_out_refusals(monkeypatch):
    kind = Mock()
    edit = kind.from_pretrained.return_value.edit
    edit.side_effect = [None, FaezipError("no face")]
    monkeypatch.setitem(vars(faezip), "ZipPipeline", kind)
    monkeypatch.setattr(cost.os, "sched_setaffinity", lambda *_: None)
    spent = cost._measure_here("folder", [("a.png", "smile"), ("b.png", "old")], 3, "zip")
    assert spent["count"] == 1
    edit.assert_called_with("b.png", "old", seed=3)


def test_the_judge_learns_merged_readings_from_train_faces(tmp_path, monkeypatch):
    def tiny_vit():
        torch.manual_seed(0)
        sizes = {"hidden_size": 16, "intermediate_size": 16, "num_attention_heads": 1}
        return Vit(ViTModel(ViTConfig(num_hidden_layers=max(LAYERS), **sizes)))

    def swatch(age, colour, split):
        path = tmp_path / f"{age}-{split}.png"
        Image.new("RGB", (40, 40 + len(split)), colour).save(path)
        return LabelledPhoto(path, split, PLAIN | {"age": age, "beard": UNKNOWN}, True)

    monkeypatch.setattr(Vit, "pretrained", tiny_vit)
    monkeypatch.setattr(judge, "_FACES", replace(judge._FACES, steps=15))
    train = [swatch("young", "blue", "train"), swatch("elderly", "red", "train")]
    test = [swatch("middle-aged", "blue", "test"), swatch("old", "red", "test")]
    fitted = FaceJudge.fitted(train + test, tmp_path)
    figures = accuracy(fitted, test)["attributes"]
    assert (figures["old"]["balanced"], figures["old"]["count"]) == (1, 2)
    assert figures["beard"]["count"] == 0
    assert fitted.look(Image.new("RGB", (300, 300), "red")).reading["age"] == "50 and over"
