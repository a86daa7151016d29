"""`graphwalks serve`, with a flag for every setting."""

from inspect import Parameter, Signature
from typing import Annotated, Any

import typer
from pydantic import ValidationError
from pydantic.fields import FieldInfo

from ..settings import Limits, Settings


def serve(**flags: Any) -> None:
    """Run the HTTP service. Every flag is also a variable: --redis-url is GRAPHWALKS_REDIS_URL."""
    try:
        settings = Settings(**{name: value for name, value in flags.items() if value is not None})
    except ValidationError as error:
        fault = error.errors()[0]
        name = str(fault["loc"][0])
        hint = f"--{name.replace('_', '-')} or GRAPHWALKS_{name.upper()}"
        raise typer.BadParameter(fault["msg"], param_hint=hint) from None
    from ..server import run

    run(settings)


def _flag(name: str, field: FieldInfo) -> Parameter:
    """Values stay text, so that `Settings` reads a flag as it reads a variable."""
    is_switch = field.annotation is bool
    has_plain_default = not (is_switch or field.default_factory or field.default is None)
    option = typer.Option(
        f"--{name.replace('_', '-')}",
        help=f"{field.description} Default: {field.default}." if has_plain_default else field.description,
        metavar=None if is_switch else "VALUE",
    )
    annotation = Annotated[bool | None if is_switch else str | None, option]  # type: ignore[valid-type]
    return Parameter(name, Parameter.KEYWORD_ONLY, default=None, annotation=annotation)


_names = sorted(Settings.model_fields, key=lambda name: name in Limits.model_fields)
_flags = [_flag(name, Settings.model_fields[name]) for name in _names]
serve.__signature__ = Signature(_flags)  # type: ignore[attr-defined]
serve.__annotations__ = {flag.name: flag.annotation for flag in _flags}
