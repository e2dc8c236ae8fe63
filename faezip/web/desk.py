"""What one visitor has on one tab: names of files and short texts, and never a picture."""

from collections import deque
from collections.abc import Callable, Generator
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from faezip.web.edit import Edit, Recipe
from faezip.web.jobs import Look, Result
from faezip.web.pictures import Picture

if TYPE_CHECKING:
    from faezip.web.errand import Errand

UNDO_STEPS = 30


@dataclass(frozen=True)
class Step:
    """A recipe, with as much as is known so far of what comes of it."""

    recipe: Recipe
    look: Look | None = None
    donor: Look | None = None
    result: Result | None = None

    def but(self, **changes: Any) -> Self:
        """With parts of the recipe changed, less whatever depended on them."""
        old, new = self.recipe, replace(self.recipe, **changes)
        same_subject = (old.photo, old.edit.pick) == (new.photo, new.edit.pick)
        return type(self)(
            new,
            self.look if same_subject else None,
            self.donor if old.donor == new.donor else None,
            self.result if old == new else None,
        )


@dataclass(eq=False)
class Task:
    """Work that waits for the models. It ends as soon as it is no longer its desk's."""

    doing: str
    step: Step
    run: Callable[["Errand", Step], Generator[bool, None, None]]
    started: bool = False
    preview: str = ""


@dataclass(frozen=True)
class Tile:
    step: Step
    close_up: Picture


@dataclass(frozen=True)
class Share:
    caption: str
    key: str
    link: str
    delete_link: str


@dataclass
class Desk:
    shown: Step
    past: deque[Step] = field(default_factory=lambda: deque(maxlen=UNDO_STEPS))
    task: Task | None = None
    refused: Edit | None = None  # stays in the text box, to be put right
    borrowed: Edit | None = None  # from a shared link; each new photo gets it
    unborrowed: list[str] = field(default_factory=list)  # what that link could not carry
    note: str = ""
    problem: str = ""
    grid: dict[str, Tile | None] = field(default_factory=dict)
    explanation: dict[str, Picture] = field(default_factory=dict)
    download: str = ""
    shares: dict[str, Share] = field(default_factory=dict)
    taught: dict[str, Path] = field(default_factory=dict)  # editors, by attribute

    @property
    def wanted(self) -> Step:
        """What the next action builds on, so that quick clicks add up."""
        return task.step if (task := self.task) else self.shown

    @property
    def editors(self) -> dict[str, Path]:
        return {attribute: file for attribute, file in self.taught.items() if file.exists()}

    def show(self, step: Step, *, undoable: bool = True) -> None:
        if step.recipe != self.shown.recipe:
            if undoable and self.shown.look:
                self.past.append(self.shown)
            self.explanation = {}
        self.shown = step
