"""The errors that GraphWalks raises. Each has a stable `code`, which the service passes on."""


class GraphWalksError(Exception):
    """Base of every error that GraphWalks raises on purpose."""

    code = "error"


class InvalidInputError(GraphWalksError, ValueError):
    """The caller's input is at fault; the message names the cause and the remedy."""

    code = "invalid_input"


class InvalidFileError(InvalidInputError):
    """A file cannot be read as the format that its name claims."""

    code = "invalid_file"


class UnsupportedFormatError(InvalidInputError):
    """A file's extension names no format that GraphWalks reads."""

    code = "unsupported_format"


class InvalidGeometryError(InvalidInputError):
    """Vertices, faces or a shape's options describe no shape."""

    code = "invalid_geometry"


class InvalidQueryError(InvalidInputError):
    """A query names a location or an option that the shape cannot answer for."""

    code = "invalid_query"


class UnknownKeywordError(InvalidQueryError, TypeError):
    """A query was given a keyword that it does not take."""


class LimitExceededError(InvalidInputError):
    """An input or an answer is larger than a stated limit."""

    code = "limit_exceeded"


class InvalidWeightsError(GraphWalksError):
    """A weights file is missing, damaged or of another format."""

    code = "invalid_weights"


class DeviceUnavailableError(GraphWalksError):
    """The device that was asked for is not there."""

    code = "device_unavailable"


class MissingExtraError(GraphWalksError, ImportError):
    """A job needs a package that the plain install leaves out."""

    code = "missing_extra"
