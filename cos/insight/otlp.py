"""Sending history to an OpenTelemetry collector as log events. It needs the extra `otlp`."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Any
from urllib.parse import urlsplit

from opentelemetry.exporter.otlp.proto.http.log_exporter import OTLPLogExporter
from opentelemetry.sdk.logs import LoggerProvider
from opentelemetry.sdk.logs.export import (
    InMemoryLogRecordExporter,
    LogRecordExportResult,
    SimpleLogRecordProcessor,
)
from opentelemetry.sdk.resources import Resource

from cos.model import CosError, UsageError

_BATCH = 512


def send(records: Iterable[dict[str, Any]], endpoint: str) -> int:
    """Batches go out one by one: the SDK's own batching drops events in silence when a collector is slow."""
    address = urlsplit(endpoint)
    if address.scheme not in ("http", "https"):
        raise UsageError(
            f"{endpoint} is no OTLP/HTTP address", "write one such as http://localhost:4318"
        )
    exporter = OTLPLogExporter(
        endpoint if address.path.strip("/") else f"{endpoint.rstrip('/')}/v1/logs"
    )
    gathered, provider = (
        InMemoryLogRecordExporter(),
        LoggerProvider(Resource.create({"service.name": "cos"})),
    )
    provider.add_log_record_processor(SimpleLogRecordProcessor(gathered))
    logger, events, sent = provider.get_logger("cos"), _events(records), 0
    while batch := list(islice(events, _BATCH)):
        for name, at, attributes in batch:
            logger.emit(
                timestamp=int(at * 1e9) or None, event_name=name, body=name, attributes=attributes
            )
        if exporter.export(gathered.get_finished_logs()) is not LogRecordExportResult.SUCCESS:
            raise CosError(
                f"the collector at {address.hostname} took only {sent:,} events",
                "check its address and headers",
            )
        gathered.clear()
        sent += len(batch)
    return sent


def _events(records: Iterable[dict[str, Any]]) -> Iterator[tuple[str, float, dict[str, Any]]]:
    """`cos.load` and one `cos.rule` for each of its rules; `cos.fact`; `cos.text`."""
    for record in records:
        kind, at, rules = record.pop("type"), record.pop("at", 0), record.pop("rules", ())
        yield f"cos.{kind}", at, _attributes(record)
        shared = {name: record[name] for name in ("key", "consumer", "session", "agent") if rules}
        yield from (("cos.rule", at, _attributes(shared | rule)) for rule in rules)


def _attributes(fields: dict[str, Any]) -> dict[str, Any]:
    return {
        "session.id" if name == "session" else f"cos.{name}": value
        for name, value in fields.items()
    }
