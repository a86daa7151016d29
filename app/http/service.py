"""What the routes share, and how a request's work reaches a thread."""

from collections.abc import Callable
from typing import TypeVar

from starlette.requests import Request
from starlette.responses import Response

from graphwalks import Engine, Surface
from graphwalks.errors import InvalidQueryError
from graphwalks.results import Metric

from ..catalog.meshes import Catalog
from ..catalog.preparation import Preparations
from ..catalog.stores import open_store
from ..jobs import costs
from ..jobs.scheduler import Job, Scheduler
from ..monitoring.metrics import Metrics
from ..records import MeshRecord
from ..settings import Settings
from .parsing import SLICE_BYTES, Model, parse_body, parse_parameters
from .schemas.requests import Fields, MetricChoice, QueryOptions

Result = TypeVar("Result")

# A GPU merges the requests that wait for it at the same time, so it gains from many more threads.
_SMALL_THREADS_ON_GPU = 64


class Service:
    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.metrics = Metrics()
        self.store = open_store(settings)
        self.engine = Engine(settings.device, settings.threads, settings.weights, settings.device_memory)
        self.catalog = Catalog(self.store, self.engine, settings.max_hot_bytes, self.metrics)
        threads = self.engine.threads + 2 if self.engine.device == "cpu" else _SMALL_THREADS_ON_GPU
        self.scheduler = Scheduler(settings, threads, self.metrics)
        self.preparations = Preparations(self.catalog, self.scheduler)
        self.warm = False

    async def close(self) -> None:
        await self.preparations.abandon()
        self.scheduler.close()
        self.store.close()


class Call:
    """One request's dealings with the service."""

    def __init__(self, request: Request) -> None:
        self.request = request
        self.service: Service = request.app.state.service
        self.job: Job = request.scope["graphwalks.job"]
        self.limits = self.service.settings

    def parameters(self, model: type[Model]) -> Model:
        return parse_parameters(model, self.request.query_params.multi_items())

    def no_parameters(self) -> None:
        if self.request.scope["query_string"]:
            self.parameters(Fields)

    async def body(self, model: type[Model]) -> Model:
        body = b"".join([piece async for piece in self.request.stream()])
        if len(body) <= SLICE_BYTES:
            return parse_body(model, body, self.limits)
        return await self.run(lambda: parse_body(model, body, self.limits), costs.parsing(len(body)))

    async def run(self, function: Callable[[], Result], work: float = 0, set_up: float = 0) -> Result:
        """Run on a thread. `set_up` is work shared with other requests, which costs no place in the queue."""
        self.service.scheduler.admit(self.job, work)
        return await self.service.scheduler.run(
            self.job, work + set_up, function, self.request.is_disconnected
        )

    async def mesh(self, mesh_id: str) -> MeshRecord:
        """The record from which to size a request. If the shape is hot, the store is not asked yet."""
        shape = self.service.catalog.hot.get(mesh_id)
        record = shape.record if shape else await self.run(lambda: self.service.catalog.record(mesh_id))
        self.request.scope["graphwalks.mesh_id"] = mesh_id
        return record

    async def query(
        self,
        mesh: MeshRecord,
        options: MetricChoice,
        work: float,
        answer: Callable[[Surface, Metric], Response],
    ) -> Response:
        """Check a query against the limits, then call `answer` on a thread, with the shape prepared."""
        metric, catalog = options.metric or mesh.metrics[0], self.service.catalog
        if metric not in mesh.metrics:
            raise InvalidQueryError(f"this {mesh.kind} has no `{metric}` metric; use `{mesh.metrics[0]}`")
        if isinstance(options, QueryOptions):
            costs.check(self.limits, "max_beam_width", options.beam_width, "beam_width")
        costs.check(self.limits, "max_work", work, "estimated work")

        def prepare_and_answer() -> Response:
            shape = catalog.open(mesh.id)
            catalog.prepare(shape, metric)
            return answer(shape.surface, metric)

        hot = catalog.hot.get(mesh.id)
        set_up = 0 if hot and metric in hot.prepared else costs.preparing(mesh.vertex_count)
        return await self.run(prepare_and_answer, work, set_up)
