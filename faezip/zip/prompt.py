"""Read people's own wording as attributes. A word that is not known is never guessed at."""

import re
import unicodedata
from collections.abc import Iterable, Mapping

from faezip.errors import FaezipError
from faezip.zip.vocabulary import ATTRIBUTES, Attribute

MAX_LENGTH = 200

Words = tuple[str, ...]


def _set(text: str) -> frozenset[str]:
    return frozenset(text.split())


_SILENT = _set("the his her their my your its s please some person people photo picture")
_FILLERS = _set(
    "is be to into as on of it me him them look looks looking more face expression pair i want"
    " would like can could you turn change become also take get or"
)
_ADDING = _set("a an add adding with put wear wears wearing give grow has have make but")
_JOINING = {"and", ",", "plus", "then"}
#: These reach over "and": "remove glasses and beard" removes both.
_REMOVING = _set("without remove removing erase delete lose rid minus shave off")
_DENYING = {"no", "not", "non", "stop", "nor"}  # these reach only over "or"


class UnknownWords(FaezipError):
    """The text asks for something outside the vocabulary."""


def words(text: str) -> Words:
    if not isinstance(text, str) or len(text) > MAX_LENGTH:
        raise FaezipError(f"Name the attribute in text of at most {MAX_LENGTH} characters.")
    tidy = unicodedata.normalize("NFKC", text).casefold()
    tidy = re.sub(r"[;/]", ",", re.sub(r"[&+]", " and ", tidy))
    return tuple(re.findall(r"[^\s,.!?:'’\"“”()_-]+|,", tidy))


def understand(
    text: str, taught: Iterable[str] = (), known: Mapping[str, Attribute] = ATTRIBUTES
) -> list[str]:
    """The names of the attributes that `text` asks for, among those `known` and `taught`."""
    phrases = {
        _spoken(synonym): name
        for name, attribute in known.items()
        for synonym in (name, *attribute.synonyms.split(","))
        if synonym and name.split()[0] != "no"
    } | {_spoken(re.sub("^an? ", "", name)): name for name in taught if name not in known}
    names, rest = [], _spoken(text)
    waiting = ""  # a negating word that has yet to meet its attribute
    reaching = ""  # one that has, and may reach the next in a list
    while rest:
        length = next((n for n in range(len(rest), 0, -1) if rest[:n] in phrases), 0)
        if length and not _shaves_something(rest, phrases):
            name, rest = phrases[rest[:length]], rest[length:]
            if rest[:1] in (("off",), ("removed",)):
                waiting, rest = "removed", rest[1:]
            elif reaching in _REMOVING and _is_worn(name):  # but not "remove glasses and smile"
                waiting = waiting or reaching
            names.append(_opposite(name, known) if waiting else name)
            if rest[:1] != ("or",):
                waiting, reaching = "", waiting if rest[:1] and rest[0] in _JOINING else ""
            continue
        word, rest = rest[0], rest[1:]
        if (waiting in _DENYING and word in _REMOVING) or (waiting and word in _JOINING):
            break
        if word in _REMOVING or word in _DENYING:
            waiting = word
        elif word in _ADDING:
            reaching = ""
        elif word not in _FILLERS and word not in _JOINING:
            raise UnknownWords(f"“{word}” is not in the vocabulary.")
    if waiting:
        raise UnknownWords(f"It is not clear what “{waiting}” belongs to.")
    return _consistent(list(dict.fromkeys(names)), known)


def _spoken(text: str) -> Words:
    return tuple(word for word in words(text) if word not in _SILENT)


def _shaves_something(rest: Words, phrases: Mapping[Words, str]) -> bool:
    return rest[0] == "shave" and (rest[1:2] == ("off",) or rest[1:2] in phrases)


def _is_worn(name: str) -> bool:
    return name not in ATTRIBUTES or ATTRIBUTES[name].trait in ("eyewear", "beard", "makeup")


def _opposite(name: str, known: Mapping[str, Attribute]) -> str:
    if name not in known or not (opposite := known[name].opposite):
        raise UnknownWords(f"Taking away “{name}” is not in the vocabulary.")
    return opposite


def _consistent(names: list[str], known: Mapping[str, Attribute]) -> list[str]:
    if "beard" in names and "moustache" in names:  # the beards that are drawn have one
        names.remove("moustache")
    by_trait: dict[str, str] = {}
    for name in names:
        if name in known and (other := by_trait.setdefault(known[name].trait, name)) != name:
            raise FaezipError(f"“{other}” and “{name}” cannot both be had. Ask for one of them.")
    return names
