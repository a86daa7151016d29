"""Answers that are encoded, or even computed, while they are sent, at the pace of their reader."""

import asyncio
from collections.abc import Awaitable, Callable, Iterator
from concurrent.futures import ThreadPoolExecutor

from starlette.requests import Request
from starlette.responses import Response
from starlette.types import Receive, Scope, Send

from ..array_files import PIECE_BYTES
from ..problems import AbandonedError

# Encoding holds the GIL, so more threads would gain nothing, and each would slow the small requests.
_encoder = ThreadPoolExecutor(1, "encoder")
_PIECES_UNDER_WAY = 3


class Streamed(Response):
    """A failure after the start leaves the body short of its length or of its last chunk."""

    def __init__(
        self,
        pieces: Iterator[bytes],
        media_type: str,
        held: float,
        *,
        size: int | None = None,
        is_encoded: bool = False,
    ) -> None:
        """`held` is the memory behind the pieces. Unless they are encoded already, a thread draws them."""
        self.status_code, self.media_type, self.background = 200, media_type, None
        self.init_headers(None if size is None else {"Content-Length": str(size)})
        self.held = held + _PIECES_UNDER_WAY * min(held, PIECE_BYTES)
        self.later: Iterator[Callable[[], Awaitable[Response]]] = iter(())
        """Each computes a response whose pieces come next."""
        self._pieces, self._is_encoded = pieces, is_encoded

    async def _draw(self) -> bytes | None:
        if not self._is_encoded:
            return await asyncio.get_running_loop().run_in_executor(_encoder, next, self._pieces, None)
        await asyncio.sleep(0)  # A send that need not wait gives no other request a turn.
        return next(self._pieces, None)

    async def _send_pieces(self, request: Request, send: Send) -> None:
        while (piece := await self._draw()) is not None:
            if await request.is_disconnected():
                raise AbandonedError("the client left")
            await send({"type": "http.response.body", "body": piece, "more_body": True})

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        request = Request(scope, receive)
        try:
            await send({"type": "http.response.start", "status": 200, "headers": self.raw_headers})
            await self._send_pieces(request, send)
            for compute in self.later:
                part = await compute()
                assert isinstance(part, Streamed)
                self._pieces, part._pieces = part._pieces, iter(())
                await self._send_pieces(request, send)
            await send({"type": "http.response.body", "body": b""})
        finally:
            self._pieces = self.later = iter(())


def held_by(response: Response) -> float:
    return response.held if isinstance(response, Streamed) else len(response.body)
