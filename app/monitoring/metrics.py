"""What `/metrics` reports."""

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, ProcessCollector

_SECONDS = (0.0005, 0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 10, 30, 120, 600)


class Metrics:
    def __init__(self) -> None:
        self.registry = registry = CollectorRegistry()
        ProcessCollector(registry=registry)
        self.request_seconds = Histogram(
            "graphwalks_request_seconds",
            "Time from a request's headers to the end of its answer.",
            ["method", "route", "status"],
            buckets=_SECONDS,
            registry=registry,
        )
        # Dashboards know a queue by the label `lane`.
        self.admitted = Gauge(
            "graphwalks_queue_requests", "Requests waiting or at work.", ["lane"], registry=registry
        )
        self.running = Gauge("graphwalks_running_jobs", "Threads at work on requests.", registry=registry)
        self.hot_bytes = Gauge("graphwalks_hot_bytes", "Memory of the hot shapes.", registry=registry)
        self.claimed_bytes = Gauge(
            "graphwalks_claimed_bytes", "Memory set aside for requests in progress.", registry=registry
        )
        self.shape_lookups = Counter(
            "graphwalks_shape_cache_total",
            "Shapes found in the process (hit) or read from the store (miss).",
            ["result"],
            registry=registry,
        )
        self.table_lookups = Counter(
            "graphwalks_table_cache_total",
            "Tables read from the store (hit), built (miss), or found damaged.",
            ["result"],
            registry=registry,
        )
        self.routes = Counter(
            "graphwalks_routes_total",
            "Paths answered, by the method asked for and the one that finished the route.",
            ["asked", "finished_by"],
            registry=registry,
        )
        for result in ("hit", "miss"):
            self.shape_lookups.labels(result)
        for result in ("hit", "miss", "damaged"):
            self.table_lookups.labels(result)
        for method in ("walk", "search"):
            self.routes.labels("auto", method)
