"""Results go to standard output; messages and progress go to standard error."""

import itertools
import json
import logging
import os
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

from gaitwatch.support.text import printable

if TYPE_CHECKING:
    from gaitwatch.matching.verdict import Result


TABLE_PART = 2000  # Rows


def tell(message: str) -> None:
    print(printable(message), file=sys.stderr, flush=True)


def _write(text: str) -> None:
    encoding = sys.stdout.encoding or "utf-8"
    print(text.encode(encoding, "backslashreplace").decode(encoding), flush=True)


def say(line: str) -> None:
    _write(printable(line))


def say_json(record: dict[str, Any]) -> None:
    print(json.dumps(record), flush=True)


def say_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """A long table is printed in parts, and a later part may widen a column."""
    from rich.cells import cell_len

    remaining, widths = itertools.chain([header], rows), [0] * len(header)
    while part := list(itertools.islice(remaining, TABLE_PART)):
        columns = []
        for index, values in enumerate(zip(*part, strict=True)):
            cells = [" ".join(printable(str(value)).split()) for value in values]
            lengths = [len(cell) if cell.isascii() else cell_len(cell) for cell in cells]
            widths[index] = width = max(widths[index], *lengths)
            columns.append([c + " " * (width - n) for c, n in zip(cells, lengths, strict=True)])
        _write("\n".join("  ".join(row).rstrip() for row in zip(*columns, strict=True)))


def described(result: "Result") -> str:
    verdict = result.verdict
    if verdict.named:
        who = f"{verdict.named.name} ({verdict.named.score:.2f})"
    else:
        status = f"{verdict.status}, {verdict.cause}" if verdict.cause else verdict.status
        nearest = (f" (nearest: {best.name} {best.score:.2f})" for best in verdict.candidates[:1])
        who = status + "".join(nearest)
    span = f"track {result.walk.track}, {result.start_s:.1f} to {result.end_s:.1f} s"
    return f"{span}: {who}{'' if result.final else ', still walking'}"


class _ToTerminal(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        tell(self.format(record))


def show_log() -> None:
    log = logging.getLogger("gaitwatch")
    log.setLevel(logging.DEBUG if os.environ.get("GAITWATCH_DEBUG") else logging.INFO)
    log.handlers = [_ToTerminal()]


@contextmanager
def progress_bar(text: str) -> Iterator[Callable[[float], None]]:
    """Yields a function that takes the share done. The bar shows only on a terminal."""
    from rich.console import Console
    from rich.progress import Progress

    shown = sys.stderr.isatty()
    with Progress(
        console=Console(stderr=True, soft_wrap=True),
        transient=True,
        disable=not shown,
        redirect_stdout=sys.stdout.isatty(),
    ) as bar:
        task = bar.add_task(text, total=1)
        yield lambda share: bar.update(task, completed=share)


def watched(text: str) -> Callable[[Iterable[Any], int], Iterator[Any]]:
    """Wraps an iterable of known length in a progress bar."""

    def watch(items: Iterable[Any], total: int) -> Iterator[Any]:
        with progress_bar(text) as progress:
            for done, item in enumerate(items, 1):
                yield item
                progress(done / max(total, 1))

    return watch
