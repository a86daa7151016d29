"""Windows advance in passes until the question is answered.

There is no priority queue. Each pass moves the nearer windows one triangle on, in loops with few branches,
and a node that improves later sends its windows again, so the result is exact whatever the order.
"""

import numpy as np

from ...kernels.compiled import inlined, kernel, routine, signed, unsigned
from ..triangles import next_side
from .arrivals import enqueue, touch
from .crossing import cross_seeing, cross_unseeing, offer_to_points
from .emission import emit, most_windows_from
from .filtering import add_remaining, filter_windows
from .forks import cross_irregular
from .front import SAMPLES, Front, Query, has_room
from .mesh import Mesh
from .windows import MARGIN, larger, smaller

DONE, PAUSED, NEEDS_ROOM = 0, 1, 2
_RANK, _RANK_TOWARD_GOAL = 10, 3
"""Which of the sampled keys, in rising order, limits a pass."""
_LONG_QUEUE = 64
_LARGEST = float(np.finfo(np.float64).max)


@inlined
def _begin(mesh: Mesh, query: Query, front: Front) -> None:
    front.counts[0].limit = front.counts[0].node_limit = np.inf
    for position in range(len(query.sources)):
        slot = unsigned(query.sources[position])
        if front.distances[slot] > 0:
            touch(mesh, query, front, slot)
            enqueue(front, slot)
            front.distances[slot], arrival = 0.0, front.arrivals[slot]
            arrival.origin, arrival.source, arrival.doubt = -1, position, np.inf
    for slot in query.targets:
        if slot >= len(mesh.positions):
            triangle = query.point_triangles[slot - len(mesh.positions)]
            front.next_point[slot], front.first_point[triangle] = front.first_point[triangle], slot


@inlined
def _set_limits(front: Front, rank: int) -> None:
    """Choose the keys up to which windows and nodes take part in the next pass, from a sample."""
    counts, sample, size = front.counts[0], front.sample, 0
    stride = counts.windows // SAMPLES + 1
    for index in range((counts.work & 0xFFFF) % stride, counts.windows, stride):
        key = front.keys[unsigned(index)]
        for place in range(size):
            sample[place], key = smaller(sample[place], key), larger(sample[place], key)
        sample[size] = key
        size += key < np.inf
    counts.limit = sample[size * rank // SAMPLES] if size else np.inf
    counts.node_limit = sample[0] if size else np.inf
    if counts.queued > counts.windows + _LONG_QUEUE:  # looking through it would cost more than the pass
        slot = front.queue[counts.work % counts.queued]
        counts.node_limit = larger(counts.node_limit, front.distances[slot] + front.remaining[slot])


@inlined
def _choose_windows(front: Front, limit: float, bound: float) -> tuple[int, float]:
    """Remove the windows past `bound`, and list those up to `limit`. Returns how many, and the least key."""
    keys, ready, size, count, index, least = front.keys, front.ready, front.counts[0].windows, 0, 0, np.inf
    while index < size:
        key = keys[unsigned(index)]
        if key > bound:
            size -= 1
            keys[unsigned(index)] = keys[unsigned(size)]
            front.windows[unsigned(index)] = front.windows[unsigned(size)]
            continue
        ready[unsigned(count)], least = index, smaller(least, key)
        count += key <= limit
        index += 1
    front.counts[0].windows = size
    return count, least


@inlined
def _survey_nodes(mesh: Mesh, front: Front, limit: float) -> tuple[int, float]:
    """The most windows that the queued slots up to a key can send, and the least key of all."""
    room, least = 0, np.inf
    for index in range(front.counts[0].queued):
        slot = unsigned(front.queue[index])
        key = front.distances[slot] + front.remaining[slot]
        least = smaller(least, key)
        if key <= limit:
            room += most_windows_from(mesh, slot)
    return room, least


@inlined
def _choose_nodes(front: Front, limit: float, bound: float) -> int:
    """Move the slots up to `limit` from the queue to `emitting`, and let those past `bound` go."""
    count, later = 0, 0
    for index in range(front.counts[0].queued):
        slot = front.queue[index]
        front.emitting[unsigned(count)] = front.queue[unsigned(later)] = slot
        key = front.distances[slot] + front.remaining[slot]
        front.is_queued[slot] = key <= bound
        count += key <= limit
        later += limit < key <= bound
    front.counts[0].queued = later
    return count


@inlined
def _is_answered(query: Query, front: Front, final: float) -> bool:
    """Whether the query can stop, now that distances below `final` cannot change."""
    counts = front.counts[0]
    while counts.answered < len(query.targets) and front.distances[query.targets[counts.answered]] < final:
        counts.answered += 1
    if 0 < counts.answered == len(query.targets):
        return True
    within = 0  # one more than enough, since a source may be a point
    for index in range(counts.touched if counts.touched > query.enough else 0):
        within += front.distances[front.touched[index]] < final
    return within > query.enough


@routine
def advance(mesh: Mesh, query: Query, front: Front, most_work: int) -> int:
    """Begin or resume a propagation. It pauses once `counts.work`, in windows moved, is past `most_work`."""
    counts = front.counts[0]
    if not counts.touched:
        _begin(mesh, query, front)
    while counts.work <= most_work:
        if counts.pending and not cross_irregular(mesh, front):
            return NEEDS_ROOM
        bound = smaller(
            query.radius, front.distances[query.targets[0]] if len(query.targets) == 1 else np.inf
        )
        bound = smaller(bound * (1 + MARGIN), _LARGEST)
        limit, node_limit = smaller(counts.limit, bound), smaller(counts.node_limit, bound)
        count, least = _choose_windows(front, limit, bound)
        room, least_node = _survey_nodes(mesh, front, node_limit)
        least = smaller(least, least_node)
        if least > bound or _is_answered(query, front, least / (1 + MARGIN)):
            return DONE
        if not has_room(front, count + room):
            return NEEDS_ROOM
        old = counts.windows
        if len(query.points):
            offer_to_points(mesh, query, front, count)
        emitting = _choose_nodes(front, node_limit, bound)
        cross_seeing(mesh, query, front, cross_unseeing(mesh, front, count))
        emit(mesh, query, front, emitting)
        for index in range(old, counts.windows):
            front.ready[count] = index
            count += 1
        filter_windows(mesh, front, count, bound)
        if len(query.goal):
            add_remaining(mesh, query, front, count)
        counts.work += count + emitting + 1
        _set_limits(front, _RANK_TOWARD_GOAL if len(query.goal) else _RANK)
    return PAUSED


@routine
def forget(mesh: Mesh, query: Query, front: Front) -> None:
    """Make the front fit for another query."""
    counts = front.counts[0]
    for index in range(counts.touched):
        slot = signed(front.touched[index])
        front.distances[slot], front.is_queued[slot] = np.inf, False
        if slot < len(mesh.positions):
            for place in range(mesh.fans.offsets[slot], mesh.fans.offsets[slot + 1]):
                front.sightings[next_side(signed(mesh.fans.corners[unsigned(place)])), 0] = 0.0
    for slot in query.targets:
        if slot >= len(mesh.positions):
            front.first_point[query.point_triangles[slot - len(mesh.positions)]] = 0
    for row in range(1, counts.crossings + 1):
        front.last_crossing[front.crossings[row].edge] = 0
    counts.windows = counts.legs = counts.crossings = counts.pending = 0
    counts.queued = counts.touched = counts.answered = counts.work = 0


@kernel
def propagate(mesh: Mesh, query: Query, front: Front, work: int) -> int:
    return advance(mesh, query, front, front.counts[0].work + work)


@kernel
def clear(mesh: Mesh, query: Query, front: Front) -> None:
    forget(mesh, query, front)
