"""Runs the service under uvicorn: it listens at once, and is ready when its kernels are warm."""

import gc
import logging
import signal
import socket
import sys
import threading

import uvicorn

from graphwalks import Surface

from .http.application import create_app
from .http.service import Service
from .monitoring.logs import configure_logs
from .problems import InvalidSettingsError, NotReadyError
from .settings import Settings

# Longer than nginx's and most load balancers', so that the proxy is the one to close an idle connection.
_KEEP_ALIVE_SECONDS = 75
# How long a small request waits for the GIL while a large one runs Python; the default is five times this.
_SWITCH_SECONDS = 0.001

log = logging.getLogger(__name__)


def _listen(settings: Settings) -> socket.socket:
    family = socket.AF_INET6 if ":" in settings.host else socket.AF_INET
    try:
        listener = socket.create_server((settings.host, settings.port), family=family, backlog=2048)
    except OSError as error:
        raise InvalidSettingsError(
            f"cannot listen: {error.strerror}; choose another --port or --host"
        ) from None
    # Accepted sockets inherit this. Without it, a peer that never reads keeps its socket for good.
    if hasattr(socket, "TCP_USER_TIMEOUT"):
        milliseconds = int(min(2000 * settings.idle_seconds, 2**31 - 1))
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_USER_TIMEOUT, milliseconds)
    return listener


def _url(listener: socket.socket) -> str:
    host, port = listener.getsockname()[:2]
    host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host)
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"


def _load_sample(service: Service, url: str) -> None:
    from graphwalks.shapes.generated import sample_shape

    shape, _ = service.catalog.add(Surface(*sample_shape(), engine=service.engine), "sample")
    service.catalog.prepare(shape, shape.record.metrics[0])
    source, target = shape.surface.samples(3)[1:].tolist()
    key = ' -H "Authorization: Bearer $GRAPHWALKS_API_KEY"' if service.settings.api_key else ""
    print(
        f"\nGraphWalks is ready, with a sample shape. Open {url} or paste:\n\n"
        f'  curl "{url}/distances/{shape.record.id}?source={source}&target={target}"{key}\n',
        flush=True,
    )


def run(settings: Settings) -> None:
    if not (settings.on_loopback or settings.api_key or settings.allow_no_key):
        raise InvalidSettingsError(
            f"anyone who can reach {settings.host} could read and delete meshes; "
            "set GRAPHWALKS_API_KEY, or pass --allow-no-key"
        )
    service = Service(settings)
    configure_logs(settings.log_level)
    sys.setswitchinterval(_SWITCH_SECONDS)
    with _listen(settings) as listener:
        url = _url(listener)
        config = uvicorn.Config(
            create_app(service),
            log_config=None,
            access_log=False,
            server_header=False,
            proxy_headers=False,
            ws="none",
            timeout_keep_alive=_KEEP_ALIVE_SECONDS,
            timeout_graceful_shutdown=settings.shutdown_seconds,
        )
        server, failed = uvicorn.Server(config), threading.Event()

        def become_ready() -> None:
            if settings.sample:
                _load_sample(service, url)
            service.warm = True
            log.info("ready", extra={"fields": {"url": url, "device": service.engine.device}})

        def warm_up() -> None:
            try:
                service.engine.warm_up(become_ready)
                # Collections then skip the compiler's objects, which are many and stay for good.
                gc.collect()
                gc.freeze()
            except Exception:
                log.exception("start-up failed")
                failed.set()
                server.should_exit = True

        # uvicorn raises the signal again once it has shut down, and a clean end would look like a crash.
        for stop in (signal.SIGINT, signal.SIGTERM):
            signal.signal(stop, server.handle_exit)
        log.info("listening; the first start compiles the kernels", extra={"fields": {"url": url}})
        threading.Thread(target=warm_up, name="warm-up", daemon=True).start()
        server.run([listener])
    if failed.is_set():
        raise NotReadyError("the service could not start; its log has the cause")
