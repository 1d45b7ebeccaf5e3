"""TensorBoard logs, written as protocol buffers so that TensorFlow is not needed."""

from __future__ import annotations

import io
import struct
import time
import uuid
from collections.abc import Iterable, Mapping
from itertools import combinations, islice
from os import PathLike
from pathlib import Path
from textwrap import indent

import numpy as np
from tensorboard.compat.proto.event_pb2 import Event
from tensorboard.compat.proto.summary_pb2 import Summary
from tensorboard.plugins.text.summary_v2 import text_pb
from tensorboard.summary.writer.record_writer import RecordWriter

from multiband_gp.arrays import Floats
from multiband_gp.model import Problem
from multiband_gp.training.result import Fit

_DPI = 90
MOST_CORRELATIONS = 28
"""Every pair of eight bands; of more, those with the first bands come first."""


class Board:
    """One run's event file. Each record is flushed, so the run can be watched as it goes."""

    def __init__(self, logdir: str | PathLike[str]) -> None:
        folder = Path(logdir).expanduser()
        folder.mkdir(parents=True, exist_ok=True)
        name = f"events.out.tfevents.{time.time():.6f}.{uuid.uuid4().hex[:8]}"
        self._records = RecordWriter((folder / name).open("xb"))
        self._records.write(Event(file_version="brain.Event:2").SerializeToString())

    def describe(self, problem: Problem, settings: Mapping[str, object]) -> None:
        """The model, the data and the settings, as text."""
        listed = "\n".join(f"{name}: {value}" for name, value in settings.items())
        for tag, text in ("model", repr(problem)), ("data", repr(problem.lc)), ("settings", listed):
            # TensorBoard reads Markdown, in which an indented block stays as it is.
            self._write(0, text_pb(tag, indent(text, "    ")).value)

    def numbers(self, step: int, loss: float, slopes: Floats, fit: Fit) -> None:
        """The loss, its ``slopes`` (P,) per standard error, the parameters and B's correlations."""
        named = {"loss": loss, "log_likelihood": fit.log_likelihood}
        named.update((f"parameters/{name}", value) for name, value in fit.parameters.items())
        named["gradient_norm"] = float(np.linalg.norm(slopes))
        for name, slope in zip(fit.parameters, slopes, strict=True):
            tag = f"gradient_norms/{name.partition('[')[0]}"
            named[tag] = np.hypot(named.get(tag, 0.0), slope)
        B, bands = fit.B, fit.lc.bands
        for a, b in islice(combinations(range(len(bands)), 2), MOST_CORRELATIONS):
            if (scale := np.sqrt(B[a, a]) * np.sqrt(B[b, b])) > 0:
                named[f"correlations/{bands[a]},{bands[b]}"] = B[a, b] / scale
        self._write(step, (Summary.Value(tag=tag, simple_value=x) for tag, x in named.items()))

    def figures(self, step: int, fit: Fit) -> None:
        values = []
        for tag, figure in fit.figures().items():
            figure.savefig(png := io.BytesIO(), format="png", dpi=_DPI)
            width, height = struct.unpack_from(">II", png.getvalue(), 16)  # From the PNG's header.
            image = Summary.Image(
                height=height, width=width, colorspace=4, encoded_image_string=png.getvalue()
            )
            values.append(Summary.Value(tag=tag, image=image))
        self._write(step, values)

    def close(self) -> None:
        self._records.close()

    def _write(self, step: int, values: Iterable[Summary.Value]) -> None:
        event = Event(wall_time=time.time(), step=step, summary=Summary(value=values))
        self._records.write(event.SerializeToString())
        self._records.flush()
