"""The server's memory over many edits: python -m benchmarks.memory [EDITS [TAB]]. Linux only.

Each visitor uploads a file that the server has not seen, edits it, asks for a download and leaves;
they take turns on the tabs, unless one is named ("faenet" or "zip"). The same round comes every
100 edits, so that rounds can be compared.
"""

import sys
import threading
from itertools import cycle
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.server import enlarged, served
from benchmarks.visitor import Visitor
from faezip.resident import gigabytes

EXAMPLES = {"faenet": "green-polo.jpg", "zip": "faces/astronaut.jpg"}
#: Each visitor's megapixels and edits.
ROUND = ((48, 2), (48, 2), (12, 6), (12, 6), (2, 14), (2, 14), (0.3, 28), (0.3, 28))
WISHES = {
    "faenet": ({"color": "red"}, {"pattern": "striped"}, {"color": "navy"}, {"sleeve": "long"}),
    "zip": ({"text": "glasses"}, {"text": "old"}, {"text": "beard"}),
}
NOTHING = {"faenet": dict.fromkeys(("color", "pattern", "sleeve")), "zip": {}}


def visit(visitor: Visitor, photo: Path, edits: int) -> None:
    with photo.open("ab") as file:
        file.write(b"\0")  # the same picture in a new file
    visitor.upload(photo)
    wishes = WISHES[visitor.tab]
    for seed in range(edits):
        visitor.set(**NOTHING[visitor.tab] | wishes[seed % len(wishes)], seed=seed)
        if visitor.find('class="status problem"'):
            raise SystemExit(visitor.status)
    visitor.click("download")
    threading.Thread(target=visitor.close).start()


def main(edits: str = "500", *named: str) -> None:
    with TemporaryDirectory() as scratch, served(folder := Path(scratch)) as (url, pid):
        tabs = cycle(named or EXAMPLES)
        plan = [
            (tab, enlarged(EXAMPLES[tab], megapixels, folder), count)
            for tab, (megapixels, count) in zip(tabs, ROUND, strict=False)
        ]
        print("| edits | resident, GB | peak so far, GB |\n|---|---|---|")
        for done in range(100, int(edits) + 1, 100):
            for tab, photo, count in plan:
                visit(Visitor(url, folder, tab), photo, count)
            now, peak = gigabytes(pid, peak=False), gigabytes(pid)
            print(f"| {done} | {now:.2f} | {peak:.2f} |", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
