"""Lists the envs' render modes, and opens the desktop window for `render_mode="human"`."""

from typing import Any

from twelve.envs.jit.compiled import Array
from twelve.support.errors import TwelveError, unknown

METADATA: dict[str, Any] = {"render_modes": ["ansi", "rgb_array", "human"], "render_fps": 4}


def checked_mode(mode: str | None) -> str | None:
    """Return `mode` if it is None or a known render mode, and otherwise raise `TwelveError`."""
    if mode is not None and mode not in METADATA["render_modes"]:
        raise unknown("render_mode", mode, METADATA["render_modes"])
    return mode


class Window:
    """A pygame window that shows one image at a time.

    Raises:
        TwelveError: If pygame is not installed.
    """

    def __init__(self, title: str) -> None:
        try:
            import pygame
        except ImportError as error:
            raise TwelveError(
                'render_mode="human" needs the `window` extra, which is pygame-ce: '
                "pip install 'twelve-games[window]'"
            ) from error
        self._pygame = pygame
        self._clock = pygame.time.Clock()
        pygame.display.init()
        pygame.display.set_caption(title)

    def show(self, pixels: Array) -> None:
        """Show an RGB image of shape (height, width, 3), and wait to keep to the frame rate."""
        pygame = self._pygame
        columns = pixels.swapaxes(0, 1)  # pygame indexes by x first.
        screen = pygame.display.get_surface() or pygame.display.set_mode(columns.shape[:2])
        screen.blit(pygame.surfarray.make_surface(columns), (0, 0))
        pygame.event.pump()  # Otherwise the system reports the window as unresponsive.
        pygame.display.flip()
        self._clock.tick(METADATA["render_fps"])

    def close(self) -> None:
        """Close the window."""
        self._pygame.display.quit()
