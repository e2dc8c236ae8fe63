"""FAE-Net's controls: Algorithm 1 (by label) and Algorithm 2 (from a source photo)."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Annotated, Any, ClassVar, Self

from PIL import Image
from pydantic import Field

from faezip.errors import FaezipError
from faezip.faenet.attributes import CUTS, HEX_COLOR, TARGETS
from faezip.web.attention import attention_picture
from faezip.web.edit import Edit, Findings, Materials
from faezip.web.workshop import Bench

if TYPE_CHECKING:
    from faezip.faenet.garment import Garment
    from faezip.faenet.pipeline import FaeNetResult

#: Each attribute as the page writes it.
NOUNS = {"color": "colour", "sleeve": "sleeves", "pattern": "pattern", "neckline": "neckline"}

Fraction = Annotated[float, Field(ge=0, le=1)]


def _one_of(*patterns: str) -> Any:
    return Field(pattern=f"^({'|'.join(patterns)})$")


class GarmentEdit(Edit, frozen=True):
    TAB: ClassVar[str] = "faenet"

    color: Annotated[str, _one_of(*TARGETS["color"], HEX_COLOR)] | None = None
    sleeve: Annotated[str, _one_of(*TARGETS["sleeve"])] | None = None
    pattern: Annotated[str, _one_of(*TARGETS["pattern"])] | None = None
    neckline: Annotated[str, _one_of(*TARGETS["neckline"])] | None = None
    taken: frozenset[Annotated[str, _one_of(*TARGETS)]] = frozenset()  # from the source photo
    at: tuple[Fraction, Fraction] | None = None  # of the photo's width and height

    @property
    def labels(self) -> dict[str, str]:
        return {name: label for name in TARGETS if (label := getattr(self, name))}

    @property
    def asks(self) -> bool:
        return bool(self.labels or self.taken)

    @property
    def pick(self) -> tuple[float, float] | None:
        return self.at

    def changed(self, controls: Mapping[str, Any]) -> Self:
        """An edit goes by labels or by the source, so asking for one lets go of the other."""
        if controls.get("taken"):
            return super().changed({**controls, **dict.fromkeys(TARGETS)})
        by_label = any(controls.get(name) for name in TARGETS)
        return super().changed({**controls, "taken": ()} if by_label else controls)

    def for_a_new_donor(self) -> Self:
        return self.changed({"taken": ()})

    def blank(self) -> Self:
        return type(self)(at=self.at)

    def portable(self, donor: Findings | None) -> dict[str, Any]:
        """The source photo is not published, so its labels stand in for it."""
        taken = {name: donor.as_source[name] for name in self.taken} if donor else {}
        nameable = {name: label for name, label in taken.items() if label in TARGETS[name]}
        return {**self.labels, **nameable, "seed": self.seed}

    def lacks(self, caption: str) -> list[str]:
        named = (name for name in TARGETS if f"{NOUNS[name]}: " in caption.lower())
        return [NOUNS[name] for name in named if name not in self.labels]

    def variants(self, group: str, editors: list[str]) -> dict[str, Self]:
        return {label: self.changed({group: label}) for label in TARGETS.get(group, ())}

    def analyze(self, bench: Bench, photo: Any) -> "Garment":
        if self.at is None:
            return bench.fae.analyze(photo)
        (x, y), (width, height) = self.at, photo.image.size
        return bench.fae.analyze(photo, at=(x * (width - 1), y * (height - 1)))

    def findings(self, found: "Garment") -> Findings:
        barred = dict.fromkeys(CUTS if found.worn else (), "locked: we never draw a person’s body")
        lacking = {name: "this garment has none" for name in TARGETS if not found.labels[name]}
        return Findings(found.labels, found.as_source.labels, barred | lacking)

    def apply(self, bench: Bench, materials: Materials) -> "FaeNetResult":
        garment, source = materials.found, materials.donor
        if not self.taken:
            return bench.fae.edit(garment, seed=self.seed, preview=bench.preview, **self.labels)
        if source is None:
            raise FaezipError("Add a source photo first.")
        return bench.fae.transfer(garment, source, self._taken, self.seed, preview=bench.preview)

    def caption(self, materials: Materials, result: "FaeNetResult") -> str:
        source = materials.donor
        labels = self.labels or {name: source.as_source.labels[name] for name in self._taken}
        asked = ", ".join(f"{NOUNS[name]}: {label}" for name, label in labels.items())
        return f"{asked}, from a source photo".capitalize() if self.taken else asked.capitalize()

    def explain(self, bench: Bench, materials: Materials) -> dict[str, Image.Image]:
        maps = self.apply(bench, materials).attention
        return {
            f"Cross-attention of the {NOUNS[name]}": attention_picture(
                materials.found.image, {name: weights}
            )
            for name, weights in maps.items()
        }

    @property
    def _taken(self) -> list[str]:
        return [name for name in TARGETS if name in self.taken]
