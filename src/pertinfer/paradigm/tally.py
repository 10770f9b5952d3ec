"""The state of a vote after some of its parents have been counted.

A *part* is a set of a vote's parents, known only by how many signed parents, components and
members it has. The three numbers share one integer, so that parts add and subtract. A *tally* is
what a part contributes: (net vote, whether any vote was cast, minimum, maximum). Tallies that the
rest of the parents cannot tell apart share a *state*, so the states grow only linearly with the
part, and shrink again to three as it nears the whole.
"""

from pertinfer.kernels import kernel
from pertinfer.paradigm.graph import COMPONENT, MEMBER, NEGATIVE, POSITIVE

Tally = tuple[int, bool, int, int]

_BITS = 20
_MASK = (1 << _BITS) - 1
ROLE_PART = (1, 1, 1 << _BITS, 1 << 2 * _BITS)  # a single parent, by role
CHILD = 1 << 3 * _BITS  # marks the variable that is voted on
NO_MINIMUM, NO_MAXIMUM = 2, -2


@kernel
def _layout(part: int, whole: int) -> tuple[int, int, int, int, int]:
    """The lowest and highest net vote worth keeping, and the number of counts, minima, maxima."""
    rest = whole - part
    components, more_components = (part >> _BITS) & _MASK > 0, (rest >> _BITS) & _MASK > 0
    members, more_members = (part >> 2 * _BITS) & _MASK > 0, (rest >> 2 * _BITS) & _MASK > 0
    votes = (part & _MASK) + (components and not more_components) + (members and not more_members)
    to_come = (rest & _MASK) + more_components + more_members
    low, high = -min(votes, to_come), min(votes, to_come + 1)
    can_tie = votes >= 2 or (votes == 1 and to_come == 0)
    minima = 3 if components and more_components else 1
    maxima = 3 if members and more_members else 1
    return low, high, high - low + 1 + can_tie, minima, maxima


@kernel
def state_count(part: int, whole: int) -> int:
    _, _, counts, minima, maxima = _layout(part, whole)
    return counts * minima * maxima


@kernel
def state_of(tally: Tally, part: int, whole: int) -> int:
    """A minimum or maximum votes once it is complete. A tie follows the highest net vote."""
    net, cast, minimum, maximum = tally
    low, high, counts, minima, maxima = _layout(part, whole)
    if minima == 1 and minimum != NO_MINIMUM:
        net, cast = net + minimum, cast or minimum != 0
    if maxima == 1 and maximum != NO_MAXIMUM:
        net, cast = net + maximum, cast or maximum != 0
    net = min(max(net, low), high)
    count = counts - 1 if net == 0 and cast else net - low
    return count + counts * ((minimum + 1) % minima + minima * ((maximum + 1) % maxima))


@kernel
def tally_of(state: int, part: int, whole: int) -> Tally:
    low, high, counts, minima, maxima = _layout(part, whole)
    net, extremes = low + state % counts, state // counts
    minimum = extremes % minima - 1 if minima > 1 else NO_MINIMUM
    maximum = extremes // minima - 1 if maxima > 1 else NO_MAXIMUM
    return (0 if net > high else net), net != 0, minimum, maximum


@kernel
def combine(one: Tally, other: Tally) -> Tally:
    return one[0] + other[0], one[1] or other[1], min(one[2], other[2]), max(one[3], other[3])


@kernel
def parent_tally(level: int, roles: int) -> Tally:
    """The tally of one parent at level -1, 0 or +1. `roles` has a bit for each of its roles."""
    is_positive, is_negative = roles >> POSITIVE & 1, roles >> NEGATIVE & 1
    return (
        level * (is_positive - is_negative),
        level != 0 and is_positive + is_negative > 0,
        level if roles >> COMPONENT & 1 else NO_MINIMUM,
        level if roles >> MEMBER & 1 else NO_MAXIMUM,
    )


@kernel
def expected_level(state: int, whole: int) -> int:
    """The outcome, -1, 0 or +1, of a vote that is in this state once all parents are counted."""
    net, cast, _, _ = tally_of(state, whole, whole)
    return 1 if net > 0 else -1 if cast else 0


@kernel
def counted_part(held: int, whole: int) -> int:
    """The part whose tally a tensor is indexed by: the parents on the side without the child."""
    return whole - held if held >= CHILD else held
