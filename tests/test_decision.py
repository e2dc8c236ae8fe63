import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from faezip import FaezipError, InvalidManipulation
from faezip.faenet.attributes import ATTRIBUTES, TARGETS
from faezip.faenet.decision import DecisionModule, Reading
from faezip.faenet.encoder import Z_SIZE

TOP = {"color": "red", "sleeve": "short", "pattern": "solid", "neckline": "v", "category": "top"}
BOTTOM = TOP | {"sleeve": None, "neckline": None, "category": "trousers"}
SHIRT, OTHER_SHIRT, TROUSERS = (
    Reading(torch.full((5, Z_SIZE), value), labels, ground=None)
    for value, labels in ((-1.0, TOP), (-2.0, TOP), (-3.0, BOTTOM))
)
DECISION = DecisionModule({name: dict.fromkeys(labels, 4) for name, labels in TARGETS.items()})
DECISION.pools += torch.arange(len(DECISION.pools))[:, None]

requests = st.fixed_dictionaries(
    {}, optional={name: st.sampled_from(labels) for name, labels in TARGETS.items()}
)


@given(requests, st.integers(0, 2**40))
def test_algorithm_1_replaces_the_named_projections_from_their_pools(targets, seed):
    z = DECISION.by_label(SHIRT, targets, seed)
    for row, name in zip(z, ATTRIBUTES, strict=True):
        expected = DECISION.pool(name, targets[name]) if name in targets else SHIRT.z
        assert row.tolist() in expected.tolist()
    assert (SHIRT.z == -1).all()


def test_the_seed_reaches_the_whole_pool():
    drawn = {DECISION.by_label(SHIRT, {"sleeve": "long"}, seed)[1, 0].item() for seed in range(40)}
    assert drawn == set(DECISION.pool("sleeve", "long")[:, 0].tolist())


@given(requests)
def test_algorithm_2_takes_the_named_projections_from_the_source(names):
    z = DECISION.by_source(SHIRT, OTHER_SHIRT, names)
    assert z[:, 0].tolist() == [-2 if name in names else -1 for name in ATTRIBUTES]


def test_algorithm_1_refuses_what_the_garment_lacks():
    message = "^invalid attribute manipulation: these trousers have no sleeves$"
    with pytest.raises(InvalidManipulation, match=message):
        DECISION.by_label(TROUSERS, {"color": "red", "sleeve": "long"}, 0)
    assert DECISION.by_label(TROUSERS, {"color": "red"}, 0)[0, 0] >= 0


@pytest.mark.parametrize(
    ("photo", "source", "why"),
    [
        (TROUSERS, SHIRT, "these trousers have no neckline"),
        (SHIRT, TROUSERS, "these trousers in the source photo have no neckline"),
    ],
)
def test_algorithm_2_refuses_what_either_garment_lacks(photo, source, why):
    with pytest.raises(InvalidManipulation, match=why):
        DECISION.by_source(photo, source, ["neckline"])


def test_a_label_that_the_weights_never_saw_is_named():
    with pytest.raises(FaezipError, match="no plain garment whose neckline is hood"):
        DecisionModule({"neckline": {"v": 2}}).by_label(SHIRT, {"neckline": "hood"}, 0)


def test_a_z_outside_the_pools_finds_its_nearest():
    wanted = DECISION.pool("neckline", "high")[2]
    label, z = DECISION.nearest("neckline", wanted + 0.3)
    assert (label, z.tolist()) == ("high", wanted.tolist())


def test_the_nearest_z_keeps_its_own_label_where_that_has_a_pool():
    z = DECISION.pool("neckline", "v")[0]
    assert DECISION.nearest("neckline", z, "hood")[0] == "hood"
    assert DECISION.nearest("neckline", z, "other")[0] == "v"
