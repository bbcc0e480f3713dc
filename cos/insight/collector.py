"""Talking to an OpenTelemetry collector, as the OTLP/HTTP specification describes."""

from __future__ import annotations

import gzip
import os
import time
import zlib
from collections.abc import Callable
from urllib.parse import urlsplit

import requests
from google.protobuf import json_format
from google.protobuf.message import DecodeError
from opentelemetry.proto.collector.logs.v1.logs_service_pb2 import (
    ExportLogsPartialSuccess,
    ExportLogsServiceResponse,
)
from opentelemetry.util.re import parse_env_headers
from urllib3.exceptions import InvalidHeader
from urllib3.util import Retry

from cos.model import CosError, UsageError, seconds
from cos.terminal import say

_TRY_AGAIN = (429, 502, 503, 504)  # The specification forbids retrying any other status.
_PAUSES = (1, 2, 4, 8)  # Seconds between tries, where the collector names no time.
_LONGEST_PAUSE = 300
_COMPRESSORS: dict[str, Callable[[bytes], bytes]] = {
    "gzip": gzip.compress,
    "deflate": zlib.compress,
}
_CHECK = "check its address and OTEL_EXPORTER_OTLP_HEADERS"


class Collector:
    def __init__(self, address: str) -> None:
        self.url, self.name = _endpoint(address)
        self.timeout = seconds(f"{_setting('TIMEOUT')}s") or 10
        self.session = requests.Session()
        self.session.headers["Content-Type"] = "application/x-protobuf"
        self.session.headers.update(parse_env_headers(_setting("HEADERS"), liberal=True))
        if certificate := _setting("CLIENT_CERTIFICATE"):
            self.session.cert = (certificate, _setting("CLIENT_KEY") or certificate)

    def post(self, body: bytes) -> ExportLogsPartialSuccess:
        """Deliver one request, and return what the collector says that it rejected."""
        response = self._try(body)
        for usual in _PAUSES:
            if response.status_code not in _TRY_AGAIN:
                break
            pause = _pause_asked(response) or usual
            if pause > _LONGEST_PAUSE:
                raise CosError(f"{self.name} is busy for {pause:,.0f} s", "send again after that")
            say(f"cos: {self.name} is busy; trying again in {pause:.0f} s")
            time.sleep(pause)
            response = self._try(body)
        return self._read(response)

    def _try(self, body: bytes) -> requests.Response:
        headers = {}
        compression = _setting("COMPRESSION").lower()
        if compression in _COMPRESSORS:
            headers["Content-Encoding"] = compression
            body = _COMPRESSORS[compression](body)
        try:
            return self.session.post(
                self.url,
                body,
                headers=headers,
                timeout=self.timeout,
                verify=_setting("CERTIFICATE") or True,
                # The history and the headers go only where the person sent them.
                allow_redirects=False,
            )
        except OSError as error:
            raise CosError(f"{self.name} did not answer ({type(error).__name__})", _CHECK) from None

    def _read(self, response: requests.Response) -> ExportLogsPartialSuccess:
        if response.is_redirect:
            raise CosError(
                f"{self.name} redirects to {response.headers['Location']!r}",
                "give that address if it is the collector's; if it is a login, check the headers",
            )
        if not 200 <= response.status_code < 300:
            raise CosError(f"{self.name} answered with HTTP {response.status_code}", _CHECK)
        answer = ExportLogsServiceResponse()
        try:
            if response.content and "json" in response.headers.get("Content-Type", ""):
                json_format.Parse(response.text, answer, ignore_unknown_fields=True)
            else:
                answer.ParseFromString(response.content)
        except (DecodeError, json_format.ParseError):
            raise CosError(f"{self.name} did not answer in OTLP", _CHECK) from None
        return answer.partial_success


def _endpoint(address: str) -> tuple[str, str]:
    """The URL for logs, and a name for messages that holds no password."""
    refusal = UsageError("--otlp needs an HTTP address", "write one such as http://localhost:4318")
    try:
        parts = urlsplit(address.strip())
    except ValueError:
        raise refusal from None
    if parts.scheme not in ("http", "https") or not parts.hostname:
        raise refusal
    if not parts.path.strip("/"):
        parts = parts._replace(path="/v1/logs")
    return parts.geturl(), f"the collector at {parts.hostname}"


def _setting(name: str) -> str:
    """One of the exporter's standard variables. The one for logs outranks the general one."""
    general = os.environ.get(f"OTEL_EXPORTER_OTLP_{name}", "")
    return (os.environ.get(f"OTEL_EXPORTER_OTLP_LOGS_{name}") or general).strip()


def _pause_asked(response: requests.Response) -> float | None:
    try:
        return Retry().parse_retry_after(response.headers.get("Retry-After", ""))
    except InvalidHeader:
        return None
