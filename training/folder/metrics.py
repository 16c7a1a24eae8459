"""A run's row for each update, in metrics.jsonl and for TensorBoard."""

import json
import os
import time
import uuid
from pathlib import Path
from typing import Any

from tensorboard.compat.proto.event_pb2 import Event, SessionLog  # type: ignore[import-untyped]
from tensorboard.summary.writer.record_writer import RecordWriter  # type: ignore[import-untyped]

from twelve.support.files import naming
from twelve.support.run_files import METRICS_FILE


class MetricsLog:
    """It writes on the caller's thread. SummaryWriter's own would die of a full disk, loudly."""

    def __init__(self, folder: Path, step: int, kept_bytes: int) -> None:
        """Drop what was logged after the checkpoint at `step`, which knew of `kept_bytes`."""
        self._rows = folder / METRICS_FILE
        self._rows.touch()
        os.truncate(self._rows, self._rows.read_bytes()[:kept_bytes].rfind(b"\n") + 1)
        name = f"events.out.tfevents.{int(time.time()):010d}.{uuid.uuid4().hex[:8]}"
        self._events = folder / "tensorboard" / name
        self._events.parent.mkdir(exist_ok=True)
        self._add_event(file_version="brain.Event:2")
        self._add_event(step=step + 1, session_log=SessionLog(status=SessionLog.START))

    def add(self, step: int, seconds: float, metrics: dict[str, float]) -> int:
        """Returns the size of metrics.jsonl."""
        scalars = [{"tag": name, "simple_value": value} for name, value in metrics.items()]
        self._add_event(step=step, summary={"value": scalars})
        with naming(self._rows), self._rows.open("ab") as file:
            file.write(json.dumps({"step": step, "seconds": seconds, **metrics}).encode() + b"\n")
            return file.tell()

    def _add_event(self, **fields: Any) -> None:
        with naming(self._events), self._events.open("ab") as file:
            RecordWriter(file).write(Event(wall_time=time.time(), **fields).SerializeToString())
