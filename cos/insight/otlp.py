"""Sending history to an OpenTelemetry collector as log events. It needs the extra `otlp`."""

from __future__ import annotations

import time
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Any

from opentelemetry.proto.collector.logs.v1.logs_service_pb2 import ExportLogsServiceRequest
from opentelemetry.proto.common.v1.common_pb2 import AnyValue, ArrayValue, KeyValue
from opentelemetry.sdk.resources import Resource

from cos.insight.collector import Collector
from cos.model import CosError, count

_BATCH = 512

Event = tuple[str, float, dict[str, Any]]  # Its name, its time and its attributes.


def send(records: Iterable[dict[str, Any]], address: str) -> tuple[int, CosError | None]:
    """The number of events that the collector accepted, and why it did not accept them all.

    The SDK's exporter is not used: it counts a redirect and a partial rejection as success.
    """
    collector = Collector(address)
    events = _events(records)
    accepted = 0
    rejected = 0
    reason = ""
    while batch := list(islice(events, _BATCH)):
        try:
            answer = collector.post(_request(batch))
        except CosError as error:
            left = rejected + len(batch) + sum(1 for _ in events)
            message = f"{error.message}; {count(left, 'event')} did not arrive"
            return accepted, CosError(message, error.remedy)
        # The collector's figure is believed only as far as it is possible.
        refused = min(max(answer.rejected_log_records, 0), len(batch))
        accepted += len(batch) - refused
        rejected += refused
        reason = answer.error_message or reason
    if rejected:
        message = f"the collector rejected {count(rejected, 'event')}: {reason[:300]!r}"
        return accepted, CosError(message, "see the collector's log")
    return accepted, None


def _request(batch: list[Event]) -> bytes:
    request = ExportLogsServiceRequest()
    logs = request.resource_logs.add()
    resource = Resource.create({"service.name": "cos"})
    logs.resource.attributes.extend(_pairs(dict(resource.attributes)))
    scope = logs.scope_logs.add()
    scope.scope.name = "cos"
    for name, at, attributes in batch:
        scope.log_records.add(
            time_unix_nano=int(at * 1e9),
            observed_time_unix_nano=time.time_ns(),
            event_name=name,
            body=_value(name),
            attributes=_pairs(attributes),
        )
    return bytes(request.SerializeToString())


def _pairs(attributes: dict[str, Any]) -> list[KeyValue]:
    return [KeyValue(key=name, value=_value(value)) for name, value in attributes.items()]


def _value(value: object) -> AnyValue:
    if isinstance(value, bool):  # First, since a bool is also an int.
        return AnyValue(bool_value=value)
    if isinstance(value, int):
        return AnyValue(int_value=value)
    if isinstance(value, list):
        return AnyValue(array_value=ArrayValue(values=map(_value, value)))
    return AnyValue(string_value=str(value))


def _events(records: Iterable[dict[str, Any]]) -> Iterator[Event]:
    """`cos.load` and one `cos.rule` for each of its rules; `cos.fact`; `cos.text`."""
    for record in records:
        kind = record.pop("type")
        at = record.pop("at", 0)  # A text has no time.
        rules = record.pop("rules", ())
        yield f"cos.{kind}", at, _attributes(record)
        if rules:
            of_the_load = {name: record[name] for name in ("key", "consumer", "session", "agent")}
            for rule in rules:
                yield "cos.rule", at, _attributes(of_the_load | rule)


def _attributes(fields: dict[str, Any]) -> dict[str, Any]:
    attributes = {}
    for name, value in fields.items():
        if name == "session":
            attributes["session.id"] = value  # OpenTelemetry has a name of its own for this.
        else:
            attributes[f"cos.{name}"] = value
    return attributes
