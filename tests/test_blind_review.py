import json
from collections import Counter
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from faezip import FaezipError
from faezip.cli import main
from faezip.evaluation.blind.dealing import Exhibit, deal
from faezip.evaluation.blind.folder import MARGIN, SIDE, BlindFolder
from faezip.evaluation.blind.key import KEY, REAL, read_key
from faezip.evaluation.blind.verdicts import report
from faezip.training.photos import LabelledPhoto

PHOTOS = [
    LabelledPhoto(Path(str(i)), "test", {"pattern": "solid" if i % 5 else "dotted"}, True)
    for i in range(400)
]


def dealt(kinds, cases, seed=0, photos=PHOTOS):
    """Every kind edits the same photos. The last takes its pattern from 20 of them."""
    edits = [
        Exhibit(kind, photo.path, "pattern", "dotted", PHOTOS[i % 20 + 5].path if lent else None)
        for kind, lent in [*((str(n), False) for n in range(kinds - 1)), ("by source", True)]
        for i, photo in enumerate(PHOTOS[:cases])
    ]
    wanted = {edit.kind: 30 for edit in edits}
    return deal(edits, wanted, photos, lambda photo, trait: photo.labels[trait], seed)


@given(st.integers(1, 9), st.integers(1, 70), st.integers(0, 99))
def test_every_wanted_edit_is_dealt_and_no_reviewer_sees_a_photo_twice(kinds, cases, seed):
    sets = dealt(kinds, cases, seed)
    everything = [exhibit for exhibits in sets for exhibit in exhibits]
    edits = [exhibit for exhibit in everything if exhibit.kind != REAL]
    assert list(Counter(edit.kind for edit in edits).values()) == [min(cases, 30)] * kinds
    assert len(set(everything)) == len(everything)
    edited = set().union(*(edit.photos for edit in edits))
    assert not edited & {exhibit.photo for exhibit in everything if exhibit.kind == REAL}
    for exhibits in sets:
        photos = [photo for exhibit in exhibits for photo in exhibit.photos]
        assert len(set(photos)) == len(photos)


def test_four_shuffled_sets_share_the_first_cases_and_real_photos_that_look_alike():
    sets = dealt(5, 120)
    assert sets == dealt(5, 120) != dealt(5, 120, seed=1)
    assert len(sets) == 4
    for exhibits in sets:
        kinds = Counter(exhibit.kind for exhibit in exhibits)
        assert kinds.pop(REAL) == 10
        assert len(kinds) == 5
        assert set(kinds.values()) <= {7, 8}
        assert any(exhibit.kind == REAL for exhibit in exhibits[:-10])
        for exhibit in exhibits:
            number = int(exhibit.photo.name)
            assert number % 5 == 0 if exhibit.kind == REAL else number < 60


def test_a_few_spare_photos_are_shared_between_the_sets():
    sets = dealt(1, 30, photos=PHOTOS[:34])
    assert [sum(exhibit.kind == REAL for exhibit in exhibits) for exhibits in sets] == [1] * 4


@pytest.fixture
def write(tmp_path):
    """Set 1 shows pictures 1 to 5 and has a failed edit. Set 2 shows 6 and 7."""
    noise = np.random.default_rng(0).integers(256, size=(60, 40, 3), dtype=np.uint8)
    Image.fromarray(noise).save(real := tmp_path / "real.png")

    def edit(kind, name):
        return Exhibit(kind, Path(name), kind, "target")

    first = [edit("color", "a"), Exhibit(REAL, real), edit("color", "failed")]
    first += [edit("color", "b"), edit("sleeve", "c"), edit("sleeve", "d")]
    sets = [first, [edit("color", "c"), edit("sleeve", "a")]]

    def write():
        folder = BlindFolder(sets, tmp_path)
        for exhibit in folder.edits - {first[2]}:
            folder.offer(exhibit, Image.fromarray(noise))
        folder.write()
        return tmp_path

    return write


@pytest.fixture
def output(write):
    return write()


def fill(output, second="number,fault,note\n6,no,\n7,yes,a seam\n", encoding="utf-8"):
    first = 'number,fault,note\n1,no,\n2,yes,"odd, flat"\n3,no,\n4,no,\n5,no,\n'
    (output / "blind/set-1/verdicts.csv").write_text(first)
    (output / "blind/set-2/verdicts.csv").write_bytes(second.encode(encoding))


def test_nothing_but_its_content_tells_an_edit_from_a_real_photo(output):
    assert sorted(str(f.relative_to(output / "blind")) for f in output.glob("blind/**/*.*")) == [
        "instruction.txt",
        *(f"set-1/{name}" for name in ("sheet-01.png", "sheet-02.png", "verdicts.csv")),
        *(f"set-2/{name}" for name in ("sheet-01.png", "verdicts.csv")),
    ]
    assert (output / "blind/set-2/verdicts.csv").read_text() == "number,fault,note\n6,,\n7,,\n"
    assert [entry.kind for entry in read_key(output)[:2]] == ["color", REAL]
    sheet = np.asarray(Image.open(output / "blind/set-1/sheet-01.png"))
    margins, pictures = np.split(sheet, [MARGIN])
    edit, real = np.hsplit(pictures[:SIDE], 2)
    assert np.array_equal(edit, real)
    assert edit[-1].std() > 20  # enlarged to reach the last row
    assert not np.array_equal(*np.hsplit(margins, 2))


def test_the_command_counts_a_failed_edit_as_a_fault(output, capsys):
    fill(output)
    with pytest.raises(SystemExit) as stop:
        main(["review", str(output)])
    assert stop.value.code == 0
    assert [line for line in capsys.readouterr().out.splitlines() if "| ---" not in line][4:] == [
        "| kind | no visible fault | floor | verdict |",
        "| color | 75.0% (3/4) | 85.0% | **not met** |",
        "| sleeve | 66.7% (2/3) | 60.0% | met |",
        "| real | 0.0% (0/1) | – | – |",
        "",
        "## Faults",
        "",
        "| kind | target | picture | photo | note |",
        "| color | target | – | failed | refused or failed |",
        "| sleeve | target | set-2: 7 | a | a seam |",
        "| real |  | set-1: 2 | real.png | odd, flat |",
    ]


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("Set 2;;\r\nNumber;Fault;Note\r\n7; Yes ;a seam\r\n;;\r\n6;NO;café\r\n", "cp1252"),
        ("note\tfault\tnumber\n\tn\t6.0\na seam\ty\t007", "utf-8-sig"),
        ("number,fault,note\n6,,\n7,,\n6,no\n7,yes,a seam\n", "utf-8"),
    ],
)
def test_verdicts_are_read_as_spreadsheets_save_them(output, text, encoding):
    fill(output)
    plain = report(output)
    fill(output, text, encoding)
    assert report(output) == plain


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("6,\n", "set-2/verdicts.csv has no verdict on 6, 7"),
        ("6,no\n7,maybe\n", "row 3: 'maybe' is no verdict on picture 7"),
        ("6,no\n7,no\n6,yes\n", "row 4: picture 6 is judged twice"),
        ("1,no\n2,no\n", "row 2: '1' is no picture of this set. Its numbers are 6 to 7"),
        ("6.5,no\n7,no\n", "'6.5' is no picture"),
    ],
)
def test_a_missing_or_unknown_verdict_is_refused_by_name(output, rows, message):
    fill(output, "number,fault\n" + rows)
    with pytest.raises(FaezipError, match=message):
        report(output)


def test_a_missing_table_and_a_foreign_damaged_or_missing_key_are_refused(output):
    (output / "blind/set-1/verdicts.csv").unlink()
    with pytest.raises(FaezipError, match=r"set-1/verdicts\.csv is missing"):
        report(output)
    for text, message in ((json.dumps({"format": 2}), "has format 2"), ("{", "damaged")):
        (output / KEY).write_text(text)
        with pytest.raises(FaezipError, match=message):
            report(output)
    with pytest.raises(FaezipError, match="Name the --output"):
        report(output / "blind")


def test_a_rerun_replaces_blank_sets_and_never_filled_ones(output, write):
    (own := output / "blind/set-1/notes.txt").write_text("mine")
    BlindFolder([], output).write()
    assert list(output.glob("blind/set-*/*")) == [own]
    fill(write())
    before = report(output)
    with pytest.raises(FaezipError, match="has been filled in"):
        write()
    assert report(output) == before
