"""The server's settings. Each is a `GRAPHWALKS_*` variable and a flag of `graphwalks serve`."""

import ipaddress
from contextlib import suppress
from pathlib import Path
from typing import Literal, Self

import psutil
from platformdirs import user_data_path
from pydantic import BaseModel, ByteSize, Field, SecretStr, field_validator, model_validator
from pydantic_settings import BaseSettings, SettingsConfigDict

from graphwalks.inputs.environment import PREFIX
from graphwalks.results import MAX_BEAM_WIDTH

_CONTAINER_CAPS = ("/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes")


def _memory_of_process() -> ByteSize:
    caps = [psutil.virtual_memory().total]
    for file in _CONTAINER_CAPS:
        with suppress(OSError, ValueError):
            caps.append(int(Path(file).read_text()))
    if psutil.LINUX:
        caps += [psutil.Process().rlimit(kind)[0] for kind in (psutil.RLIMIT_AS, psutil.RLIMIT_DATA)]
    return ByteSize(min(cap for cap in caps if cap > 0))


class Limits(BaseModel):
    """What the server refuses to go past."""

    max_upload_bytes: ByteSize = Field(ByteSize(2**30), gt=0, description="Size of an upload, also unpacked.")
    max_request_bytes: ByteSize = Field(ByteSize(2**28), gt=0, description="Size of a query's body.")
    max_vertices: int = Field(5_000_000, gt=0, description="Vertices of a shape.")
    max_faces: int = Field(20_000_000, gt=0, description="Triangles of a shape.")
    max_pairs: int = Field(1_000_000, gt=0, description="Pairs or waypoints of a request.")
    max_matrix_cells: int = Field(2_500_000_000, gt=0, description="Cells of a distance matrix.")
    max_beam_width: int = Field(MAX_BEAM_WIDTH, gt=0, le=MAX_BEAM_WIDTH, description="Width of the beam.")
    max_work: int = Field(10**11, gt=0, description="Estimated work of a query, in vertices visited.")
    max_answer_items: int = Field(
        50_000_000, gt=0, description="Path points, neighbourhood entries or listed distances of an answer."
    )
    max_memory_bytes: ByteSize = Field(
        default_factory=_memory_of_process,
        gt=0,
        description="Memory of the whole process. Default: the machine's or the container's.",
    )
    max_hot_bytes: ByteSize = Field(
        default_factory=lambda: ByteSize(_memory_of_process() // 4),
        gt=0,
        description="Memory for prepared shapes kept in the process. Default: a quarter of the process's.",
    )
    max_queue: int = Field(512, gt=0, description="Small requests admitted at once; large ones get fewer.")
    deadline_seconds: float = Field(900, gt=0, description="Time that a request may wait and work.")
    idle_seconds: float = Field(60, gt=0, description="Time that a client may stall in a body or an answer.")


class Settings(BaseSettings, Limits):
    model_config = SettingsConfigDict(env_prefix=PREFIX, env_ignore_empty=True)

    host: str = Field("127.0.0.1", min_length=1, description="Address to listen on.")
    port: int = Field(8000, ge=0, le=65535, description="Port to listen on; 0 picks a free one.")
    api_key: SecretStr | None = Field(None, description="Bearer key that requests must carry.")
    allow_no_key: bool = Field(False, description="Listen beyond loopback without a key.")
    allowed_hosts: str = Field(
        "localhost,127.0.0.1,[::1]",
        description="Names, between commas, that Host and Origin may have when no key is set.",
    )
    redis_url: SecretStr | None = Field(None, description="Redis or a node of a Redis Cluster to store in.")
    redis_timeout_seconds: float = Field(3, gt=0, description="Silence after which Redis counts as down.")
    data_dir: Path = Field(
        default_factory=lambda: user_data_path("graphwalks"),
        description="Folder to store in without Redis. Default: the user's data folder.",
    )
    device: str = Field("auto", description="auto, cpu or cuda.")
    threads: int | None = Field(
        None, gt=0, description="Threads for a batch. Default: every core, or the quota."
    )
    device_memory: ByteSize | None = Field(None, gt=0, description="GPU memory for tables and work.")
    weights: Path | None = Field(None, description="The model's weights. Default: the shipped ones.")
    shutdown_seconds: int = Field(30, ge=0, description="Time that requests get to finish at shutdown.")
    log_level: Literal["debug", "info", "warning", "error"] = Field(
        "info", description="debug, info, warning or error."
    )
    sample: bool = Field(False, description="Load a generated shape and print a request to paste.")

    @field_validator("api_key")
    @classmethod
    def _trim_key(cls, key: SecretStr | None) -> SecretStr | None:
        """A key read from a file often ends in a line break, which no header can carry."""
        if key is not None and not key.get_secret_value().strip():
            raise ValueError("the key is blank")
        return key and SecretStr(key.get_secret_value().strip())

    @model_validator(mode="after")
    def _share_memory(self) -> Self:
        if "max_hot_bytes" not in self.model_fields_set:
            self.max_hot_bytes = ByteSize(max(self.max_memory_bytes // 4, 1))
        return self

    @property
    def on_loopback(self) -> bool:
        try:
            return ipaddress.ip_address(self.host).is_loopback
        except ValueError:
            return self.host.lower() == "localhost"
