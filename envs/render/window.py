"""Render modes, and the window of the `human` one."""

from typing import Any

from twelve.envs.jit.compiled import Array
from twelve.support.errors import TwelveError, unknown

METADATA: dict[str, Any] = {"render_modes": ["ansi", "rgb_array", "human"], "render_fps": 4}


def checked_mode(mode: str | None) -> str | None:
    if mode is not None and mode not in METADATA["render_modes"]:
        raise unknown("render_mode", mode, METADATA["render_modes"])
    return mode


class Window:
    def __init__(self, title: str) -> None:
        try:
            import pygame
        except ImportError as error:
            raise TwelveError(
                'render_mode="human" needs the `window` extra, which is pygame-ce'
            ) from error
        self._pygame, self._clock = pygame, pygame.time.Clock()
        pygame.display.init()
        pygame.display.set_caption(title)

    def show(self, pixels: Array) -> None:
        pygame, columns = self._pygame, pixels.swapaxes(0, 1)
        screen = pygame.display.get_surface() or pygame.display.set_mode(columns.shape[:2])
        screen.blit(pygame.surfarray.make_surface(columns), (0, 0))
        pygame.event.pump()
        pygame.display.flip()
        self._clock.tick(METADATA["render_fps"])

    def close(self) -> None:
        self._pygame.display.quit()
