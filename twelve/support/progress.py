"""Shows the progress of long work: as a bar in a terminal, and elsewhere as a line now and then."""

import sys
from typing import TYPE_CHECKING, Any

from tqdm import tqdm

if TYPE_CHECKING:
    Progress = tqdm[Any]
else:
    Progress = tqdm

SECONDS_BETWEEN_LINES = 15


class _ProgressLines(Progress):
    """Prints whole lines, since a log file would keep every redrawing of a bar."""

    def display(self, msg: str | None = None, pos: int | None = None) -> None:
        if msg is None:  # Closing passes an empty text, to erase the bar.
            print(self, file=sys.stderr, flush=True)


def progress_bar(activity: str, is_shown: bool, **options: Any) -> Progress:
    """Return a `tqdm` that reports on standard error. `options` are tqdm's, such as `total`."""
    if sys.stderr.isatty():
        return tqdm(desc=activity, disable=not is_shown, **options)
    options |= {"delay": SECONDS_BETWEEN_LINES, "mininterval": SECONDS_BETWEEN_LINES}
    return _ProgressLines(
        desc=activity, disable=not is_shown, leave=False, ncols=0, miniters=1, **options
    )
