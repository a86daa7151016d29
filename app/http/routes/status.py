"""Health, readiness, settings and metrics. None of them waits in a queue."""

import asyncio
from importlib.metadata import version

from fastapi import Request, Response
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest

from graphwalks.formats import EXTENSIONS

from ...problems import NotReadyError
from ...settings import Limits
from ..call import Call
from ..openapi import make_router, operation
from ..schemas.answers import Health, Info

# Probes and scrapers may add parameters of their own.
router = make_router("status", strict=False)

VERSION = version("graphwalks")


@router.get("/healthz", **operation(Health))
async def get_health() -> Health:
    """Whether the process is alive."""
    return Health(status="alive")


@router.get("/readyz", **operation(Health))
async def get_readiness(request: Request) -> Health:
    """Whether the kernels are warm and the store can be reached; otherwise 503."""
    service = Call(request).service
    if not service.warm:
        raise NotReadyError("the kernels are being compiled or loaded; try again shortly")
    await asyncio.to_thread(service.store.ping)
    return Health(status="ready")


@router.get("/info", **operation(Info))
async def get_info(request: Request) -> Info:
    """The version, the device, the weights and the limits."""
    service = Call(request).service
    return Info(
        version=VERSION,
        compiling=not service.warm,
        device=service.engine.device,
        threads=service.engine.threads,
        weights=service.engine.weights_hash,
        store=service.store.kind,
        formats=sorted(EXTENSIONS),
        limits=Limits(**{name: getattr(service.settings, name) for name in Limits.model_fields}),
    )


@router.get("/metrics", **operation(other_types=["text/plain"]))
async def get_metrics(request: Request) -> Response:
    """Metrics in Prometheus's text format."""
    return Response(generate_latest(Call(request).service.metrics.registry), media_type=CONTENT_TYPE_LATEST)
