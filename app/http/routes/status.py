"""Health, readiness, settings and metrics. None of them waits in the queue."""

import asyncio
from importlib.metadata import version

from fastapi import Request, Response
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest

from graphwalks.formats import EXTENSIONS

from ...problems import NotReadyError
from ...settings import Limits
from ..encoding import model_response
from ..openapi import make_router, operation
from ..schemas.answers import Health, Info
from ..service import Call

router = make_router("status")

VERSION = version("graphwalks")


@router.get("/healthz", **operation(Health))
async def get_health(request: Request) -> Response:
    """Whether the process is alive."""
    return model_response(Health(status="alive"))


@router.get("/readyz", **operation(Health))
async def get_readiness(request: Request) -> Response:
    """Whether the kernels are warm and the store can be reached; otherwise 503."""
    service = Call(request).service
    if not service.warm:
        raise NotReadyError("the kernels are being compiled or loaded; try again shortly")
    await asyncio.to_thread(service.store.ping)
    return model_response(Health(status="ready"))


@router.get("/info", **operation(Info))
async def get_info(request: Request) -> Response:
    """The version, the device, the weights and the limits."""
    call = Call(request)
    call.no_parameters()
    engine = call.service.engine
    info = Info(
        version=VERSION,
        device=engine.device,
        threads=engine.threads,
        weights=engine.weights_hash,
        store=call.service.store.kind,
        formats=sorted(EXTENSIONS),
        limits=Limits(**{name: getattr(call.limits, name) for name in Limits.model_fields}),
    )
    return model_response(info)


@router.get("/metrics", **operation(other_type="text/plain"))
async def get_metrics(request: Request) -> Response:
    """Metrics in Prometheus's text format."""
    return Response(generate_latest(Call(request).service.metrics.registry), media_type=CONTENT_TYPE_LATEST)
