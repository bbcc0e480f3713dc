"""After a pause of an hour, the client may replace old tool results by a stub.

Its makers switch that on from afar, and neither an event nor a row tells of it. But it shows in
the size of the next request, which otherwise only grows.
"""

from __future__ import annotations

from cos.hosts import log
from cos.record import Record

TYPE_CHECKING = False
if TYPE_CHECKING:
    from cos.model import Json

_PAUSE = 3_300  # Seconds. The times of rows are not quite those that the client goes by.
_INPUTS = ("input_tokens", "cache_read_input_tokens", "cache_creation_input_tokens")


class Response(Record):
    at: float
    tokens: int  # The size of its request.

    def follows_a_pause(self, earlier: Response) -> bool:
        return self.at - earlier.at >= _PAUSE


def response_in(row: Json) -> Response | None:
    usage = log.dig(row, "message", "usage")
    tokens = sum(log.number(usage, name) for name in _INPUTS)
    if row.get("type") != "assistant" or not tokens or "timestamp" not in row:
        return None
    from datetime import datetime

    return Response(datetime.fromisoformat(row["timestamp"]).timestamp(), tokens)


def has_cleared(earlier: Response, later: Response) -> bool:
    return later.follows_a_pause(earlier) and later.tokens < earlier.tokens
