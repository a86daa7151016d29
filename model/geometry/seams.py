"""Closes a mesh's seams: exact copies, near copies and T-junctions. Only the boundary ever joins."""

from typing import NamedTuple

import numpy as np

from ..kernels.arrays import Flags, Floats, Ints
from .junctions import NO_JUNCTIONS, find_junctions, split_at
from .reach import Rim, groups_of, least_by, open_sides
from .triangles import Triangles, connect, corners_from, side_ends
from .weld import weld_copies, weld_near


class Closed(NamedTuple):
    welded: Ints
    """A new number for each node, shared by those that are one point."""
    triangles: Triangles
    """On the new numbers."""
    t_junctions: int


def _open_ends(triangles: Triangles) -> Ints:
    """Both ends of every boundary side."""
    return corners_from(triangles, np.flatnonzero(open_sides(triangles)))[:, :2].ravel()


def _leaders(welded: Ints, vertex_of: Ints) -> Ints:
    """For each new number, the old node with the lowest vertex number, whose position it takes."""
    lowest = np.full(welded.max() + 1, len(welded), np.int32)
    np.minimum.at(lowest, welded, vertex_of)
    leaders = np.empty_like(lowest)
    is_leader = lowest[welded] == vertex_of
    leaders[welded[is_leader]] = np.flatnonzero(is_leader)
    return leaders


def _pinches(welded: Ints, before: Triangles, after: Triangles) -> Flags:
    """The new numbers at which one piece of the file touches itself, with no seam through the place.

    A file gives such a place two vertices in order to keep them apart.
    """
    count = int(welded.max()) + 1
    was_open = np.bincount(welded[_open_ends(before)], minlength=count)
    pinched = (np.bincount(welded) > 1) & (np.bincount(_open_ends(after), minlength=count) == was_open)
    if pinched.any():
        pieces = groups_of(len(welded), before.corners, side_ends(before))
        one_piece = np.empty(count, np.int32)
        one_piece[welded] = pieces
        pinched[welded[one_piece[welded] != pieces]] = False
    return pinched


def close_seams(positions: Floats, vertex_of: Ints, faces: Ints, given: Triangles, share: float) -> Closed:
    """Join the boundary of `given`, which connects `faces` [m, 3], to what is within reach of it."""
    old_nodes = np.arange(len(positions), dtype=np.int32)
    boundary = np.flatnonzero(np.bincount(_open_ends(given))).astype(np.int32)
    if not len(boundary):
        return Closed(old_nodes, given, 0)

    def connected(corners: Ints, numbers: Ints) -> Triangles:
        return connect(welded[corners], numbers, int(welded.max()) + 1)

    face_numbers = np.arange(len(faces), dtype=np.int32)
    welded, leaders, triangles, junctions = weld_copies(positions, boundary), old_nodes, given, NO_JUNCTIONS
    if welded.max() + 1 < len(positions):
        leaders, triangles = _leaders(welded, vertex_of), connected(faces, face_numbers)
    if share > 0:
        nodes = np.flatnonzero(np.bincount(welded[boundary])).astype(np.int32)
        clusters, rim_reach = weld_near(Rim(positions.take(leaders, axis=0), triangles, nodes, share))
        merged = np.arange(len(leaders), dtype=np.int32)
        if clusters.max() + 1 < len(nodes):
            firsts = nodes[np.unique(clusters, return_index=True)[1]]
            merged = groups_of(len(leaders), nodes, firsts[clusters])
            welded = merged[welded]
            leaders, triangles = _leaders(welded, vertex_of), connected(faces, face_numbers)
        reach = least_by(merged[nodes], rim_reach, len(leaders))
        reach[reach == np.inf] = 0
        junctions = find_junctions(positions.take(leaders, axis=0), triangles, reach)

    if len(leaders) == len(positions) and not len(junctions.nodes):
        return Closed(old_nodes, given, 0)
    corners, numbers = faces.take(triangles.faces, axis=0), triangles.faces
    if len(junctions.nodes):
        corners, numbers = split_at(junctions._replace(nodes=leaders[junctions.nodes]), corners, numbers)
        triangles = connected(corners, numbers)
    if len(leaders) < len(positions) and (pinched := _pinches(welded, given, triangles)).any():
        welded = groups_of(len(welded), old_nodes, np.where(pinched[welded], old_nodes, leaders[welded]))
        triangles = connected(corners, numbers)
    return Closed(welded, triangles, len(np.unique(junctions.nodes)))
