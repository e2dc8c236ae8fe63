"""The figures as a Markdown page: every table with its counts, its floors and the verdicts.

The page is FAE-Net's. ZIP's is written with the same cells and tables.
"""

from collections.abc import Iterable, Iterator, Sequence

from faezip.evaluation import floors
from faezip.evaluation.counts import Figures
from faezip.faenet.attributes import TARGETS

NOTHING = "–"


def report(figures: Figures) -> str:
    opening = (
        f"# FAE-Net on the {figures['split']} photos\n\n"
        f"{figures['photos']} photos, up to {figures['count']} edited per attribute, seed"
        f" {figures['seed']}. A refusal or an error counts as a failure. A floor on the judge's"
        " readings is lowered to the judge's own balanced accuracy where that is below it."
    )
    others = () if figures["edits_only"] else (_ablation, _refusals, _describe, _probes, _cost)
    sections = (_judge, _targets, _alike, _stays, *others, _failures)
    return "\n\n".join([opening, *(part for write in sections for part in write(figures))]) + "\n"


def _judge(figures: Figures) -> Iterator[str]:
    yield "## The judge on real photos"
    yield table(
        ("attribute", "balanced accuracy", "accuracy", "by label"),
        (
            (name, percent(read["balanced"]), counted(read), tallies(read["labels"]))
            for name, read in figures["judge"].items()
        ),
    )


def _targets(figures: Figures) -> Iterator[str]:
    yield "## The judge sees the target"
    yield table(
        ("attribute", "by", "seen", "floor", "verdict", "by target", "first cases"),
        (
            (
                name,
                algorithm,
                *against(edits, floors.target(name, algorithm), figures["judge"][name]["balanced"]),
                tallies(edits["targets"]),
                f"[sheet]({edits['sheet']})",
            )
            for name, algorithm, edits in _edits(figures)
        ),
    )


def _alike(figures: Figures) -> Iterator[str]:
    yield "## A transfer is like its own source"
    yield (
        "The commonest colour lies within 8 in Lab. A stripe, check or dot is nearer to its source"
        " than to four other photos of that label, by Gabor energies."
    )
    yield table(
        ("attribute", "alike", "floor", "verdict"),
        (
            (name, *against(edits["alike"], floors.ALIKE[name]))
            for name, _, edits in _edits(figures)
            if "alike" in edits
        ),
    )


def _ablation(figures: Figures) -> Iterator[str]:
    yield "## The plain inversion edit"
    yield "The whole garment is inverted and resampled by the same models, with nothing added."
    plain = figures["plain_inversion"]
    yield table(
        ("attribute", "target seen", "stays when another is edited", "first cases"),
        (
            (
                name,
                counted(edits),
                counted(plain["stays"][name]),
                f"[sheet](plain-inversion/{edits['sheet']})",
            )
            for name, _, edits in _edits(plain)
        ),
    )


def _stays(figures: Figures) -> Iterator[str]:
    yield "## Each other attribute stays"
    yield (
        "The judge's reading before and after, of the attributes that the garment has. Colour is"
        " exempt when the target is a pattern other than solid."
    )
    yield table(
        ("attribute", "stays, over all edits", "floor", "verdict"),
        (
            (name, *against(stays, floors.STAYS, figures["judge"][name]["balanced"]))
            for name, stays in figures["stays"].items()
        ),
    )
    yield table(
        ("edited", "by", *(f"{other} stays" for other in TARGETS)),
        (
            (name, algorithm, *(counted(edits["stays"][other]) for other in TARGETS))
            for name, algorithm, edits in _edits(figures)
        ),
    )


def _refusals(figures: Figures) -> Iterator[str]:
    yield "## Flat and hung garments are not taken for worn"
    yield counted(figures["unworn"])
    yield "## Edits of trousers, skirts and shoes are refused"
    yield table(
        ("attribute", "refused", "floor", "verdict"),
        ((name, *against(part, floors.REFUSED)) for name, part in figures["refusals"].items()),
    )


def _describe(figures: Figures) -> Iterator[str]:
    yield "## `describe` is right"
    yield "On all photos with a known label; an absent attribute is one more label to get right."
    yield table(
        ("attribute", "right", "floor", "verdict", "balanced", "right where present"),
        (
            (
                name,
                *against(said, floors.DESCRIBE.get(name)),
                percent(said["balanced"]),
                counted(said["present"]),
            )
            for name, said in figures["describe"].items()
        ),
    )


def _probes(figures: Figures) -> Iterator[str]:
    yield "## A fresh probe reads one attribute from another's projection"
    yield "Balanced accuracy, on tops. The ceiling is for the encoder with gradient reversal."
    values = ("without_reversal", "with_reversal", "label_only")
    rows = []
    for row in figures["probes"]:
        ceiling = row["label_only"] + floors.PROBE_ALLOWANCE
        cells = (row["projection"], row["attribute"], str(row["count"]))
        percents = [percent(value) for value in (*(row[key] for key in values), ceiling)]
        rows.append((*cells, *percents, _verdict(ceiling, row["with_reversal"])))
    headings = (key.replace("_", " ") for key in values)
    yield table(("projection", "attribute", "count", *headings, "ceiling", "verdict"), rows)


def _cost(figures: Figures) -> Iterator[str]:
    cost = figures["cost"]
    yield "## One edit on two cores"
    yield f"{cost['count']} edits by label, each from its file, in a fresh process that only edits."
    yield cost_table(cost, floors.GIGABYTES)


def _failures(figures: Figures) -> Iterator[str]:
    unanalysed = figures.get("unanalysed", {})
    rows = [(f"describe {file}", "1", error) for file, error in unanalysed.items()]
    for name, algorithm, edits in _edits(figures):
        rows += [(f"{name} by {algorithm}", str(n), error) for error, n in edits["errors"].items()]
    if rows:
        yield "## Refusals and errors that counted as failures"
        yield table(("in", "count", "message"), rows)


def _edits(figures: Figures) -> Iterator[tuple[str, str, Figures]]:
    for name, algorithms in figures["edits"].items():
        for algorithm, edits in algorithms.items():
            yield name, algorithm, edits


def cost_table(cost: Figures, gigabytes: float | None) -> str:
    """`gigabytes` is the ceiling on memory, if there is one."""
    ceilings = {
        "median_seconds": floors.SECONDS,
        "worst_seconds": floors.SECONDS,
        "peak_gigabytes": gigabytes,
    }
    return table(
        ("", "measured", "ceiling", "verdict"),
        (
            (
                key.replace("_", " "),
                number(cost[key]),
                *((f"{most:g}", _verdict(most, cost[key])) if most else (NOTHING, NOTHING)),
            )
            for key, most in ceilings.items()
        ),
    )


def against(part: Figures, floor: float | None, judge: float | None = None) -> tuple[str, ...]:
    """The cells for a share, its floor and the verdict."""
    if floor is None:
        return counted(part), NOTHING, NOTHING
    held = floors.lowered(floor, judge)
    note = f" (lowered from {percent(floor)})" if held < floor else ""
    return counted(part), percent(held) + note, _verdict(part["rate"], held)


def _verdict(high: float | None, low: float | None) -> str:
    if high is None or low is None:
        return "not measured"
    return "met" if round(high - low, 9) >= 0 else "**not met**"


def number(value: float | None) -> str:
    return NOTHING if value is None else f"{value:.2f}"


def percent(rate: float | None) -> str:
    return NOTHING if rate is None else f"{rate:.1%}"


def counted(part: Figures) -> str:
    return f"{percent(part['rate'])} ({part['hits']}/{part['count']})" if part["count"] else NOTHING


def tallies(parts: Figures) -> str:
    return ", ".join(f"{label} {part['hits']}/{part['count']}" for label, part in parts.items())


def table(headings: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    return "\n".join(
        "| " + " | ".join(" ".join(cell.split()).replace("|", r"\|") for cell in row) + " |"
        for row in (headings, ["---"] * len(headings), *rows)
    )
