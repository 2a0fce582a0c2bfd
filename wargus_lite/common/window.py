"""A pygame window for `render_mode="human"` and the interactive commands."""

import os
import sys
from typing import Any

import numpy as np

_DISPLAY_VARIABLES = ("DISPLAY", "WAYLAND_DISPLAY", "SDL_VIDEODRIVER")
_WINDOWLESS_DRIVERS = ("dummy", "offscreen")


def has_display() -> bool:
    """Whether a window would be seen. A driver chosen by SDL_VIDEODRIVER is taken as meant."""
    # Asking SDL where Linux names no display would make the Wayland library print an error.
    if sys.platform == "linux" and not any(map(os.environ.get, _DISPLAY_VARIABLES)):
        return False
    import pygame

    try:
        pygame.display.init()
    except pygame.error:
        return False
    return "SDL_VIDEODRIVER" in os.environ or pygame.display.get_driver() not in _WINDOWLESS_DRIVERS


class Window:
    """Shows frames at a steady rate. It opens on the first frame; a copy opens its own."""

    def __init__(self, title: str) -> None:
        self._title = title
        self._window: Any = None
        self._clock: Any = None

    def __reduce__(self) -> tuple[type, tuple[str]]:
        return Window, (self._title,)

    def show(self, frame: np.ndarray, fps: float) -> None:
        """Show an RGB array of shape (height, width, 3)."""
        import pygame

        size = frame.shape[1], frame.shape[0]
        if self._window is None:
            pygame.display.init()
            self._window = pygame.Window(self._title, size)
            self._clock = pygame.time.Clock()
        if self._window.size != size:
            self._window.size = size
        pygame.event.pump()
        picture = pygame.image.frombuffer(np.ascontiguousarray(frame).data, size, "RGB")
        self._window.get_surface().blit(picture, (0, 0))
        self._window.flip()
        self._clock.tick(fps)

    def close(self) -> None:
        if self._window is not None:
            self._window.destroy()
            self._window = None
