"""What each of the page's buttons does. An action is quick: anything slow becomes a task."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from faezip.errors import FaezipError
from faezip.photo.files import MAX_BYTES, check_photo
from faezip.web.desk import Desk, Step, Task
from faezip.web.errand import Errand
from faezip.web.shares import Store
from faezip.web.shares.store import NoSuchShare
from faezip.web.temporary import content, uploaded

#: What can go wrong in the browser, before the server has a photo.
_TROUBLES = {
    "size": f"The photo is over {MAX_BYTES / 1e6:g} MB. Save a smaller copy as JPEG.",
    "upload": "The photo could not be uploaded. Check the connection and try again.",
    "camera": "The camera could not be opened. Allow it in your browser, or upload a photo.",
    "clipboard": "No picture could be read from the clipboard. Copy one, then press Ctrl+V or ⌘V.",
}
#: The tasks that start from a finished result.
_ON_A_RESULT = {
    "keep": ("Keeping the result…", Errand.keep),
    "download": ("Saving at full size…", Errand.download),
    "explain": ("Looking inside the model…", Errand.explain),
    "share": ("Publishing…", Errand.share),
}


@dataclass(frozen=True)
class Actions:
    desk: Desk
    examples: Sequence[Path]
    editors: list[str]
    store: Store

    def take(self, action: Any) -> None:
        """`action` is whatever the browser sent."""
        desk = self.desk
        desk.note, desk.problem, desk.refused, desk.download = "", "", None, ""
        try:
            self._take(action)
        except FaezipError as error:
            desk.problem = str(error)

    def _take(self, action: Any) -> None:
        desk, wanted = self.desk, self.desk.wanted
        edit = wanted.recipe.edit
        match action:
            case {"do": "open", "share": str(share_id)} if share_id:
                self._settle(wanted)
                self._borrow(share_id)
            case {"do": "open"}:
                self._settle(wanted)
            case {"do": "upload", "slot": slot, "file": str(path)}:
                check_photo(content(file := uploaded(path)))
                self._add(slot, file)
            case {"do": "example", "slot": slot, "index": int(i)} if 0 <= i < len(self.examples):
                self._add(slot, self.examples[i])
            case {"do": "trouble", "with": str(what)} if what in _TROUBLES:
                raise FaezipError(_TROUBLES[what])
            case {"do": "drop donor"}:
                self._add("donor", None)
            case {"do": "set", "controls": dict(controls)}:
                desk.borrowed = None
                self._settle(wanted.but(edit=edit.changed(controls)))
            case {"do": "vary"}:
                self._settle(wanted.but(edit=edit.changed({"seed": edit.seed + 1})))
            case {"do": "grid", "group": str(group)}:
                fill = partial(Errand.fill_grid, edits=edit.variants(group, self.editors))
                desk.task = Task("Drawing each one…", self._equipped(wanted), fill)
            case {"do": "tile", "label": str(label)} if tile := desk.grid.get(label):
                self._stop()
                desk.show(tile.step)
            case {"do": "close grid"}:
                self._stop()
            case {"do": "stop"} if desk.task:
                desk.task, desk.note = None, "Stopped."
                desk.grid = {label: tile for label, tile in desk.grid.items() if tile}
            case {"do": "undo"} if desk.past:
                self._stop()
                desk.show(desk.past.pop(), undoable=False)
            case {"do": str(name)} if name in _ON_A_RESULT and desk.shown.result:
                doing, run = _ON_A_RESULT[name]
                desk.task = Task(doing, desk.shown, run)
            case {"do": "unshare", "id": str(share_id)} if share_id in desk.shares:
                with suppress(NoSuchShare):
                    self.store.delete(share_id, desk.shares[share_id].key)
                desk.shares = {other: s for other, s in desk.shares.items() if other != share_id}
                desk.note = "The link and its pictures are deleted."

    def _add(self, slot: object, photo: Path | None) -> None:
        wanted = self.desk.wanted
        edit = wanted.recipe.edit
        if slot == "donor":
            self._settle(wanted.but(donor=photo, edit=edit.for_a_new_donor()))
        else:
            self._settle(wanted.but(photo=photo, edit=self.desk.borrowed or type(edit)()))

    def _borrow(self, share_id: str) -> None:
        """Set the controls as a share had them, if it is one of this tab's."""
        request, wanted = self.store.request(share_id), self.desk.wanted
        if request.tab == wanted.recipe.edit.TAB and isinstance(request.controls, dict):
            self.desk.borrowed = type(wanted.recipe.edit)().changed(request.controls)
            self.desk.unborrowed = self.desk.borrowed.lacks(request.summary)
            self._settle(wanted.but(edit=self.desk.borrowed))

    def _settle(self, step: Step) -> None:
        step = self._equipped(step)
        unread = not step.look or (step.recipe.donor and not step.donor)
        doing = "Drawing…" if step.recipe.edit.asks else "Looking at the photo…" if unread else ""
        self.desk.grid, self.desk.task = {}, Task(doing, step, Errand.settle)

    def _equipped(self, step: Step) -> Step:
        return step.but(editors=tuple(self.desk.editors.values()))

    def _stop(self) -> None:
        self.desk.task, self.desk.grid = None, {}
