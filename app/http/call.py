"""How a request's body is read, and how its work reaches a thread."""

from collections.abc import Callable
from functools import partial
from typing import TypeVar

import numpy as np
from starlette.requests import Request
from starlette.responses import Response

from graphwalks import Surface
from graphwalks.errors import InvalidQueryError
from graphwalks.kernels.arrays import Array
from graphwalks.results import Method, Metric
from graphwalks.work import slices

from ..array_files import read_npy
from ..catalog.meshes import table_groups
from ..jobs import costs
from ..jobs.costs import SMALL_WORK, Cost
from ..jobs.job import Job
from ..problems import InvalidRequestError
from ..records import MeshRecord
from .encoding import Block, wants
from .parsing import SLICE_BYTES, Model, parse_body
from .schemas.requests import MetricChoice, QueryOptions
from .schemas.values import for_surface
from .service import Service
from .streaming import Streamed, held_by

Result = TypeVar("Result")

_BLOCK_BYTES_PER_THREAD = 32 << 20
_BLOCK_WORK_PER_THREAD = 1e7
_BLOCK_WORK_ON_GPU = 1e9
_FEWEST_SAMPLES, _MOST_SAMPLES = 8, 32
_STANDARD_ERRORS = 4


def _method_of(options: MetricChoice) -> Method:
    return options.method if isinstance(options, QueryOptions) else "auto"


class Call:
    """One request's dealings with the service."""

    def __init__(self, request: Request) -> None:
        self.request = request
        self.service: Service = request.app.state.service
        self.job: Job = request.scope["graphwalks.job"]
        self.limits = self.service.settings

    def wants(self, media_type: str) -> bool:
        return wants(self.request.headers.get("accept", ""), media_type)

    async def _bytes(self) -> bytearray:
        body = bytearray()
        async for piece in self.request.stream():
            body += piece
            if len(body) > SLICE_BYTES:
                self.service.memory.hold_body(self.job, len(body))
        return body

    async def body(self, model: type[Model]) -> Model:
        body = await self._bytes()

        def hold(parsed_bytes: int) -> None:
            self.service.memory.hold_body(self.job, len(body) + parsed_bytes)

        parse = partial(parse_body, model, body, self.limits, hold)
        return parse() if len(body) <= SLICE_BYTES else await self.run(parse, costs.parsing(len(body)))

    async def array(self) -> Array:
        """The numbers of a body that is a `.npy` file."""
        body = await self._bytes()
        try:
            return read_npy(body)
        except ValueError as error:
            raise InvalidRequestError(f"the body must be a .npy file, but {str(error)[:200]}") from None

    async def run(self, function: Callable[[], Result], cost: Cost = costs.FREE) -> Result:
        """Take a place in the queue, and call `function` on a thread."""
        self.service.scheduler.admit(self.job, cost.work)
        return await self.step(function, lambda: cost)

    async def step(self, function: Callable[[], Result], price: Callable[[], Cost]) -> Result:
        """Call `function` on a thread, from the place in the queue that this request has."""
        result = await self.service.scheduler.run(self.job, function, price, self.request.is_disconnected)
        if isinstance(result, Response):
            self.service.memory.shrink(self.job, held_by(result))
        return result

    async def mesh(self, mesh_id: str, *, from_store: bool = False) -> MeshRecord:
        """The record from which to size a request. If the shape is hot, the store is not asked yet."""
        catalog = self.service.catalog
        shape = None if from_store else catalog.hot.get(mesh_id)
        record = shape.record if shape else await self.run(partial(catalog.record, mesh_id))
        self.job.mesh_id = mesh_id
        if record.is_outdated:
            cost = costs.storing(record.vertex_count, record.face_count)
            # One that is too large for this server can still be looked at.
            if cost.memory <= self.service.memory.most_for(self.job):
                record = await self.run(partial(catalog.recount, mesh_id), cost)
        return record

    def _admit(self, mesh: MeshRecord, options: MetricChoice, work: float) -> Metric:
        metric = options.metric or mesh.metrics[0]
        if metric not in mesh.metrics:
            raise InvalidQueryError(f"this {mesh.kind} has no `{metric}` metric; use `{mesh.metrics[0]}`")
        if isinstance(options, QueryOptions):
            costs.check(self.limits, "max_beam_width", options.beam_width, "beam_width")
        shape = self.service.catalog.hot.get(mesh.id)
        if shape and _method_of(options) != "exact":
            work *= shape.slowness.get(metric, 1)
        work += costs.points(options.point_count).work
        costs.check(self.limits, "max_work", work, "estimated work")
        self.service.scheduler.admit(self.job, work)
        return metric

    async def _on_shape(
        self,
        mesh: MeshRecord,
        options: MetricChoice,
        metric: Metric,
        cost: Cost,
        answer: Callable[[Surface, Metric], Result],
    ) -> Result:
        """Set-up is shared with other requests, so it decides the thread but costs no place in the queue."""
        catalog, method = self.service.catalog, _method_of(options)
        groups = [*table_groups(metric, method), *(["points"] if options.point_count else [])]
        cost += costs.points(options.point_count)

        def prepare_and_answer() -> Result:
            with catalog.hot.using(mesh.id):
                shape = catalog.open(mesh.id)
                catalog.prepare(shape, metric, method)
                result = answer(shape.surface, metric)
                if cost.work > SMALL_WORK or not shape.prepared.issuperset(groups):
                    shape.prepared.update(groups)  # The first point has built its index.
                    catalog.hot.weigh(shape)
                return result

        return await self.step(prepare_and_answer, lambda: cost.after(catalog.set_up_cost(mesh, groups)))

    async def query(
        self, mesh: MeshRecord, options: MetricChoice, cost: Cost, answer: Callable[[Surface, Metric], Result]
    ) -> Result:
        """Check a query against the limits, then call `answer` on a thread, with the shape prepared."""
        return await self._on_shape(mesh, options, self._admit(mesh, options, cost.work), cost, answer)

    def rows_at_once(self, total: int, cost: Cost, *, timed: bool = True) -> int:
        """The size of a block that takes little memory and, if `timed`, about a second. `cost` is for all."""
        threads = self.service.engine.threads
        most_bytes = min(self.service.memory.room / 16, threads * _BLOCK_BYTES_PER_THREAD)
        most_work = _BLOCK_WORK_ON_GPU if self.service.on_gpu else threads * _BLOCK_WORK_PER_THREAD
        return max(int(total / max(cost.memory / most_bytes, cost.work / most_work if timed else 0, 1)), 1)

    async def stream(
        self,
        mesh: MeshRecord,
        options: MetricChoice,
        total: int,
        at_once: int,
        price: Callable[[int], Cost],
        answer: Callable[[Block, Surface, Metric], Response],
    ) -> Response:
        """Answer `total` rows in blocks, each computed once the one before has been read.

        `price` is given a number of rows. The first block is computed before the status is sent, so it must
        refuse whatever is wrong with the request.
        """
        cost = price(min(at_once, total))
        metric = self._admit(mesh, options, cost.work * max(total / at_once, 1))
        steps = (
            partial(self._on_shape, mesh, options, metric, cost, partial(answer, Block(rows, total)))
            for rows in slices(total, at_once) or [slice(0, 0)]
        )
        response = await next(steps)()
        if isinstance(response, Streamed):
            response.later = steps
        return response

    async def ball_size(
        self,
        mesh: MeshRecord,
        options: QueryOptions,
        radius: float,
        sources: Array | None = None,
        *,
        is_answer: bool = False,
    ) -> float:
        """The mean number of vertices within `radius` of the sources (default: every vertex).

        A shape's area says little where its vertices are uneven, so many sources are sampled. If the
        vertices are the answer, and surely too many, the request is refused at once.
        """
        count = mesh.vertex_count if sources is None else len(sources)
        guess = costs.vertices_within(mesh, radius)
        if count <= _MOST_SAMPLES or count * mesh.vertex_count <= SMALL_WORK:
            return guess
        quick = QueryOptions(metric=options.metric, method="exact" if options.method == "exact" else "search")
        each_work = costs.neighborhoods(mesh, 1, guess, quick).work
        sampled = int(np.clip(SMALL_WORK // each_work, _FEWEST_SAMPLES, _MOST_SAMPLES))
        chosen = np.random.default_rng(0).choice(count, sampled, replace=False)
        sample = for_surface(chosen if sources is None else sources[chosen])

        def measure(surface: Surface, metric: Metric) -> Array:
            each = (surface.neighborhood(source, radius, **quick.keywords()) for source in sample)
            return np.array([len(found.vertices) for found in each])

        cost = costs.neighborhoods(mesh, 1, mesh.vertex_count, quick).with_work(sampled * each_work)
        sizes = await self.query(mesh, options, cost, measure)
        if is_answer:
            least = sizes.mean() - _STANDARD_ERRORS * sizes.std() / np.sqrt(len(sizes))
            costs.check(self.limits, "max_answer_items", count * least, "neighbourhood entries, at the least")
        return float(sizes.mean())
