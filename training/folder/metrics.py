"""A run's log, which has a row for each update, both in metrics.jsonl and for TensorBoard."""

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
    """Appends rows to both logs, after dropping any that are newer than the resume checkpoint.

    It writes TensorBoard's events itself. `SummaryWriter` does that in a background thread, where a
    full disk would print a traceback instead of raising an error in the run.

    Args:
        folder: The run's folder.
        step: The checkpoint's step, or 0 in a new run.
        kept_bytes: The size that metrics.jsonl had at the checkpoint.
    """

    def __init__(self, folder: Path, step: int, kept_bytes: int) -> None:
        self._metrics_file = folder / METRICS_FILE
        self._metrics_file.touch()
        kept = self._metrics_file.read_bytes()[:kept_bytes]
        os.truncate(self._metrics_file, kept.rfind(b"\n") + 1)  # Keep whole lines only.

        name = f"events.out.tfevents.{int(time.time()):010d}.{uuid.uuid4().hex[:8]}"
        self._events_file = folder / "tensorboard" / name
        self._events_file.parent.mkdir(exist_ok=True)
        self._add_event(file_version="brain.Event:2")
        # A START event makes TensorBoard discard the older files' events from that step on.
        self._add_event(step=step + 1, session_log=SessionLog(status=SessionLog.START))

    def add(self, step: int, seconds: float, metrics: dict[str, float]) -> int:
        """Log one update, and return the new size of metrics.jsonl in bytes."""
        scalars = [{"tag": name, "simple_value": value} for name, value in metrics.items()]
        self._add_event(step=step, summary={"value": scalars})
        row = json.dumps({"step": step, "seconds": seconds, **metrics})
        # `naming` puts the file's name into an OSError.
        with naming(self._metrics_file), self._metrics_file.open("ab") as file:
            file.write(row.encode() + b"\n")
            return file.tell()

    def _add_event(self, **fields: Any) -> None:
        event = Event(wall_time=time.time(), **fields)
        with naming(self._events_file), self._events_file.open("ab") as file:
            RecordWriter(file).write(event.SerializeToString())
