"""The figures as tables and plots."""

from collections.abc import Sequence
from math import nan
from pathlib import Path
from typing import NamedTuple

from benchmarks.peers.contenders import PEERS


class Row(NamedTuple):
    shape: str
    vertices: int
    metric: str
    contender: str
    task: str
    mode: str
    seconds: float
    megabytes: float
    """The contender's peak over all of its tasks, above what its imports took."""
    mean_error: float | None = None
    worst_error: float | None = None
    unanswered: float | None = None
    from_model: float | None = None
    """The share of `auto`'s routes that no search replaced."""

    @property
    def label(self) -> str:
        return f"{self.contender} {self.mode}".strip()


class Duel(NamedTuple):
    """Our time for a task against the fastest of some peers'."""

    metric: str
    task: str
    mode: str
    peers: tuple[str, ...]


DUELS = {
    "`auto` path / RoutingKit": Duel("edges", "path", "auto", ("RoutingKit",)),
    "`search` path / RoutingKit": Duel("edges", "path", "search", ("RoutingKit",)),
    "`auto` path / SciPy": Duel("edges", "path", "auto", ("SciPy",)),
    "`search` path / SciPy": Duel("edges", "path", "search", ("SciPy",)),
    "Set-up / RoutingKit": Duel("edges", "set-up", "", ("RoutingKit",)),
    "Matrix / RoutingKit": Duel("edges", "matrix", "", ("RoutingKit",)),
    "Field / SciPy": Duel("edges", "field", "", ("SciPy",)),
    "`auto` path / MeshLib, fastest": Duel("surface", "path", "auto", ("MeshLib",)),
    "`auto` path / MeshLib, accurate": Duel("surface", "path", "auto", ("MeshLib FastMarching",)),
    "`search` path / MeshLib, fastest": Duel("surface", "path", "search", ("MeshLib",)),
    "`auto` path / `search`": Duel("surface", "path", "auto", ("GraphWalks search",)),
    "Field / heat or MeshLib": Duel("surface", "field", "", ("heat method", "MeshLib")),
    "First field / heat": Duel("surface", "first-field", "", ("heat method",)),
    "First `auto` path / MeshLib": Duel("surface", "first", "auto", ("MeshLib",)),
    "First `exact` path / MeshLib": Duel("surface", "first", "exact", ("MeshLib",)),
}
_BREAK_EVEN = {"surface": "MeshLib", "edges": "SciPy"}
"""The peer with the quicker set-up."""


def _print_table(header: Sequence[str], lines: Sequence[Sequence[str]]) -> None:
    for line in (header, ["---"] * len(header), *lines):
        print("| " + " | ".join(line) + " |")
    print()


def _ratio(rows: Sequence[Row], duel: Duel) -> str:
    rows = [row for row in rows if (row.metric, row.task) == (duel.metric, duel.task)]
    contender = "GraphWalks, unprepared" if duel.task.startswith("first") else "GraphWalks"
    ours = [row.seconds for row in rows if (row.contender, row.mode) == (contender, duel.mode)]
    theirs = [row.seconds for row in rows if {row.contender, row.label} & set(duel.peers)]
    return f"{min(theirs) / ours[0]:.{1 if min(theirs) > ours[0] else 2}f}" if ours and theirs else ""


def _break_even(rows: Sequence[Row], metric: str) -> str:
    """After how many default paths on a new shape we are ahead, set-up included."""

    def seconds(task: str, name: str) -> float:
        return min(
            (row.seconds for row in rows if row.task == task and name in (row.contender, row.label)),
            default=nan,
        )

    peer = _BREAK_EVEN[metric]
    ours = next((row.seconds for row in rows if (row.task, row.label) == ("set-up", "GraphWalks")), nan)
    gain = seconds("path", peer) - seconds("path", "GraphWalks auto")
    return f"{(ours - seconds('set-up', peer)) / gain:.0f}" if gain > 0 else "never" if gain <= 0 else ""


def _is_empty_set_up(row: Row) -> bool:
    return row.task == "set-up" and row.contender.endswith(("unprepared", "command"))


def _cell(row: Row) -> str:
    time = f"{row.seconds:.3g} s" if row.seconds >= 1 else f"{row.seconds * 1000:.3g} ms"
    if row.task == "set-up":
        return f"{time}, {row.megabytes:.0f} MB" if "," not in row.contender else time
    parts = [time]
    if row.mean_error is not None and row.worst_error is not None:
        parts.append("exact" if row.worst_error < 1e-9 else f"{row.mean_error:.3%} ({row.worst_error:.2%})")
    parts += [f"{row.unanswered:.1%} lost"] if row.unanswered else []
    parts += [] if row.from_model is None else [f"{row.from_model:.0%} from the model"]
    return ", ".join(parts)


def print_report(rows: Sequence[Row]) -> None:
    sizes = dict(sorted({row.shape: row.vertices for row in rows}.items(), key=lambda item: item[1]))
    for metric in PEERS:
        own = [row for row in rows if row.metric == metric and not _is_empty_set_up(row)]
        shapes = [shape for shape in sizes if any(row.shape == shape for row in own)]
        print(f"`{metric}`: time, mean error (worst error), and with set-up the peak memory\n")
        cells = {(row.task, row.label, row.shape): _cell(row) for row in own}
        tasks = list(dict.fromkeys(row.task for row in own))
        keys = sorted(
            dict.fromkeys((row.task, row.label) for row in own), key=lambda key: tasks.index(key[0])
        )
        _print_table(
            ["Task", "Contender", *shapes],
            [[*key, *(cells.get((*key, shape), "") for shape in shapes)] for key in keys],
        )
        print(f"`{metric}`: how many times as fast\n")
        duels = {title: duel for title, duel in DUELS.items() if duel.metric == metric}
        _print_table(
            ["Shape", "Vertices", *duels, f"Paths to overtake {_BREAK_EVEN[metric]}"],
            [
                [
                    shape,
                    f"{sizes[shape]:,}",
                    *(_ratio([r for r in own if r.shape == shape], d) for d in duels.values()),
                    _break_even([r for r in own if r.shape == shape], metric),
                ]
                for shape in shapes
            ],
        )


def draw_plots(rows: Sequence[Row], folder: Path) -> None:
    from matplotlib.figure import Figure

    figure = Figure(figsize=(11, 8), layout="constrained")
    panels = [(metric, task) for metric in ("surface", "edges") for task in ("path", "field")]
    for axes, (metric, task) in zip(figure.subplots(2, 2).flat, panels, strict=True):
        shown = [row for row in rows if (row.metric, row.task) == (metric, task) and "," not in row.contender]
        for label in dict.fromkeys(row.label for row in shown):
            points = sorted((row.vertices, row.seconds * 1000) for row in shown if row.label == label)
            style = (
                {"linewidth": 2.5} if label.startswith("GraphWalks") else {"linewidth": 1, "linestyle": "--"}
            )
            axes.loglog(*zip(*points, strict=True), marker="o", markersize=3, label=label, **style)
        axes.set(title=f"One {task}, {metric} metric", xlabel="vertices", ylabel="milliseconds")
        axes.grid(alpha=0.3)
        axes.legend(fontsize=8)
    folder.mkdir(parents=True, exist_ok=True)
    figure.savefig(folder / "peers.png", dpi=100)
