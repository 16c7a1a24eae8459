"""`Execution`, the settings that say where and how a match or a training run does its work."""

from dataclasses import dataclass

from twelve.support.errors import whole_number
from twelve.support.progress import Progress
from twelve.support.workers import MAX_WORKERS


@dataclass(frozen=True)
class Execution:
    """The settings that every command shares. None of them changes which games are played.

    Attributes:
        workers: The number of worker processes. If both this and `ray` are None, the agent objects
            that the user passed play in this process, and are not copied.
        ray: The address of a Ray cluster, or "local" to start one.
        same_agents: Whether to reuse saved games or checkpoints even if an agent seems to have
            changed since they were saved.
        show_progress: Whether to report progress on standard error.
        bar: A progress bar that several matches share. By default each makes its own.
    """

    workers: int | None = None
    ray: str | None = None
    same_agents: bool = False
    show_progress: bool = False
    bar: Progress | None = None

    def __post_init__(self) -> None:
        if self.workers is not None:
            whole_number("workers", self.workers, 1, MAX_WORKERS)

    @property
    def uses_copies(self) -> bool:
        """Whether copies of the agents play in place of the objects that were given."""
        return self.workers is not None or self.ray is not None

    @property
    def uses_other_processes(self) -> bool:
        """Whether agents may have to be sent to another process."""
        return self.ray is not None or (self.workers or 1) > 1
