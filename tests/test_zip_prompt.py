import pytest
from hypothesis import given
from hypothesis import strategies as st

from faezip import FaezipError
from faezip.zip.domains import DOMAINS
from faezip.zip.prompt import UnknownWords, understand
from faezip.zip.vocabulary import ATTRIBUTES, phrase


@pytest.mark.parametrize(
    ("text", "names"),
    [
        ("Smiling", ["smile"]),
        ("add specs", ["glasses"]),
        ("no beard", ["clean-shaven"]),
        ("glasses and a smile", ["glasses", "smile"]),
        ("  Make him look OLDER!  ", ["old"]),
        ("make-up", ["makeup"]),
        ("old man with a mustache", ["old", "man", "moustache"]),
        ("dark glasses", ["sunglasses"]),
        ("removing glasses", ["no glasses"]),
        ("take her glasses off", ["no glasses"]),
        ("take off the shades and smile", ["no glasses", "smile"]),
        ("glasses off, beard", ["no glasses", "beard"]),
        ("remove glasses and beard", ["no glasses", "clean-shaven"]),
        ("remove glasses and add a beard", ["no glasses", "beard"]),
        ("no glasses or beard", ["no glasses", "clean-shaven"]),
        ("no glasses and a beard", ["no glasses", "beard"]),
        ("no beard old man", ["clean-shaven", "old", "man"]),
        ("without a beard with glasses", ["clean-shaven", "glasses"]),
        ("not wearing glasses", ["no glasses"]),
        ("not smiling", ["neutral expression"]),
        ("shave his beard", ["clean-shaven"]),
        ("shave", ["clean-shaven"]),
        ("close her eyes", ["closed eyes"]),
        ("beard & moustache", ["beard"]),
    ],
)
def test_peoples_own_wording(text, names):
    assert understand(text) == names


@pytest.mark.parametrize(
    "text",
    [
        "red glasses",
        "hat",
        "glasses remove",
        "less makeup",
        "not old",
        "don't smile",
        "do not remove glasses",
        "眼镜",
    ],
)
def test_other_text_is_never_taken_for_something_known(text):
    with pytest.raises(UnknownWords):
        understand(text)


@pytest.mark.parametrize("text", ["old and young", "glasses, no glasses", "smile " * 100])
def test_contradictions_and_essays_are_refused(text):
    with pytest.raises(FaezipError):
        understand(text)


def test_a_taught_attribute_outranks_the_words_in_it():
    assert understand("Red glasses and a smile", ["red glasses"]) == ["red glasses", "smile"]
    assert understand("red hat", ["a red hat"]) == ["a red hat"]
    assert understand("gothic", ["gothic"], known={}) == ["gothic"]


@given(st.lists(st.sampled_from(list(ATTRIBUTES)), unique_by=lambda name: ATTRIBUTES[name].trait))
def test_every_target_prompt_reads_back_as_its_attributes(names):
    source, target = DOMAINS["faces"].prompts(" and ".join(map(phrase, names[:5])))
    assert (understand(source), understand(target)) == ([], names[:5])


@given(st.text(max_size=60))
def test_any_text_gives_known_attributes_or_a_message(text):
    try:
        assert set(understand(text)) <= set(ATTRIBUTES)
    except FaezipError as error:
        assert str(error).endswith(".")
