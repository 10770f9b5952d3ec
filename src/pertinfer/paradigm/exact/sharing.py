"""Parents that several votes have in common are tallied once.

Pathways often list a whole family of proteins as parents of each of its targets. Eight kinases have
3⁸ joint states, but their targets feel only the tally, which has 18. So the tally becomes a
variable of its own, and stands in for those parents in every vote. No probability changes.
"""

from collections import defaultdict
from itertools import combinations

from pertinfer.paradigm.graph import NEGATIVE, POSITIVE, FactorGraph
from pertinfer.paradigm.tally import ROLE_PART

Edge = tuple[int, int]  # a parent and its role


def share_parents(graph: FactorGraph) -> tuple[FactorGraph, list[int]]:
    """The graph with the tallies after its own variables, and each tally's part of a vote."""
    groups: dict[tuple[int, int], set[Edge]] = defaultdict(set)  # by child and kind of role
    for child, parent, role in zip(
        graph.child.tolist(), graph.parent.tolist(), graph.role.tolist(), strict=True
    ):
        groups[child, POSITIVE if role == NEGATIVE else role].add((parent, role))
    lone = {name: groups.pop(name) for name in list(groups) if len(groups[name]) < 2}
    parts: list[int] = []
    while candidates := _overlaps(groups):
        for common, users in candidates:
            if not all(common <= groups[user] for user in users):
                continue  # a larger saving has taken some of these parents
            tally, kind = graph.size + len(parts), users[0][1]
            for user in users:
                groups[user] = groups[user] - common | {(tally, kind)}
            groups[tally, kind] = common
            tallies = (parent - graph.size for parent, _ in common)
            parts.append(sum(parts[at] if at >= 0 else ROLE_PART[kind] for at in tallies))
    edges = {(child, *edge) for (child, _), group in (lone | groups).items() for edge in group}
    return FactorGraph.from_edges(graph.size + len(parts), edges), parts


def _overlaps(
    groups: dict[tuple[int, int], set[Edge]],
) -> list[tuple[set[Edge], list[tuple[int, int]]]]:
    """Sets of parents with the groups that hold them; first those that save the most edges."""
    holders = defaultdict(list)
    for name, group in groups.items():
        for pair in combinations(sorted(group), 2):
            holders[pair].append(name)
    shared = sorted({tuple(users) for users in holders.values() if len(users) > 1})
    found = [(set.intersection(*(groups[one] for one in users)), list(users)) for users in shared]
    return sorted(found, key=lambda one: -(len(one[0]) - 1) * (len(one[1]) - 1))
