"""Laying out the graph of a run's stages, from left to right."""

from graphlib import TopologicalSorter
from statistics import fmean
from typing import NamedTuple

from .recorded import RecordedRun, RecordedStage

WIDTH, HEIGHT = 168, 44
_ACROSS, _DOWN = WIDTH + 56, HEIGHT + 12


class Node(NamedTuple):
    stage: RecordedStage
    left: float
    top: float
    seconds: float
    """Its own and its members'."""


class Graph(NamedTuple):
    nodes: list[Node]
    edges: list[tuple[Node, Node]]
    width: float
    height: float


def lay_out(run: RecordedRun) -> Graph:
    stages = {stage.name: stage for stage in run.top_stages}
    needs = {
        name: {n.partition("/")[0] for member in run.family(stage) for n in member.entry["inputs"]}
        & (stages.keys() - {name})
        for name, stage in stages.items()
    }
    above: dict[str, set[str]] = {}
    depths: dict[str, int] = {}
    for name in TopologicalSorter(needs).static_order():
        above[name] = needs[name].union(*(above[needed] for needed in needs[name]))
        depths[name] = 1 + max((depths[needed] for needed in needs[name]), default=-1)
    # An arrow that others imply is left out.
    direct = {name: own.difference(*(above[n] for n in own)) for name, own in needs.items()}

    rows: dict[str, float] = {}
    for depth in range(1 + max(depths.values(), default=-1)):
        column = [name for name in stages if depths[name] == depth]
        wishes = {name: fmean([rows[n] for n in direct[name]] or [0]) for name in column}
        free = 0.0
        for name in sorted(column, key=wishes.__getitem__):
            rows[name] = max(free, wishes[name])
            free = rows[name] + 1
    nodes = {
        name: Node(
            stage,
            depths[name] * _ACROSS,
            rows[name] * _DOWN,
            sum(m.entry["seconds"] for m in run.family(stage)),
        )
        for name, stage in stages.items()
    }
    edges = [(nodes[needed], nodes[name]) for name in stages for needed in sorted(direct[name])]
    width = WIDTH + max((node.left for node in nodes.values()), default=0)
    height = HEIGHT + max((node.top for node in nodes.values()), default=0)
    return Graph(list(nodes.values()), edges, width, height)
