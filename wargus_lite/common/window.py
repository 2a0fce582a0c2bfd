"""A pygame window for `render_mode="human"` and the interactive commands."""

import os
import signal
import sys
import threading
import warnings
import weakref
from typing import Any

import numpy as np

_DISPLAY_VARIABLES = ("DISPLAY", "WAYLAND_DISPLAY", "SDL_VIDEODRIVER")
_WINDOWLESS_DRIVERS = ("dummy", "offscreen")
_opened: "weakref.WeakSet[Window]" = weakref.WeakSet()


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
    """Shows frames at a steady rate. It opens on the first frame; a copy opens its own.

    Once a person has closed it, or if there is no display, frames are dropped at no cost.
    """

    def __init__(self, title: str) -> None:
        self._title = title
        self._window: Any = None
        self._clock: Any = None
        self._wanted: bool | None = None

    def __reduce__(self) -> tuple[type, tuple[str]]:
        return Window, (self._title,)

    @property
    def wanted(self) -> bool:
        """Whether a frame would be seen."""
        if self._wanted is None:
            self._wanted = has_display()
            if not self._wanted:
                warnings.warn(
                    'there is no display, so render_mode="human" shows nothing; "rgb_array" '
                    "needs none",
                    stacklevel=1,
                )
        return self._wanted

    def show(self, frame: np.ndarray, fps: float) -> None:
        """Show an RGB array of shape (height, width, 3)."""
        import pygame

        if not self.wanted:
            return
        size = frame.shape[1], frame.shape[0]
        if not self._is_open():
            self._open(size)
        if self._window.size != size:
            self._window.size = size
        if self._was_closed():
            self.close()
            self._wanted = False
            return
        picture = pygame.image.frombuffer(np.ascontiguousarray(frame).data, size, "RGB")
        self._window.get_surface().blit(picture, (0, 0))
        self._window.flip()
        self._clock.tick(fps)

    def close(self) -> None:
        if self._window is not None:
            self._window.destroy()
            self._window = None

    def _is_open(self) -> bool:
        """False also once another library has shut pygame down, and our window with it."""
        if self._window is None:
            return False
        import pygame

        try:
            self._window.get_surface()
        except pygame.error:
            return False
        return True

    def _open(self, size: tuple[int, int]) -> None:
        import pygame

        # A window that pygame lost keeps its address, at which it would later destroy a new one.
        for other in _opened:
            if not other._is_open():
                other.close()
        _opened.add(self)
        pygame.display.init()
        pygame.register_quit(_close_all)
        self._window = pygame.Window(self._title, size)
        self._clock = pygame.time.Clock()
        # SDL turns SIGTERM into an event, which a training loop would never see.
        in_main_thread = threading.current_thread() is threading.main_thread()
        if in_main_thread and signal.getsignal(signal.SIGTERM) is signal.SIG_DFL:
            signal.signal(signal.SIGTERM, signal.SIG_DFL)

    def _was_closed(self) -> bool:
        import pygame

        closed = bool(pygame.event.get(pygame.QUIT))
        for event in pygame.event.get(pygame.WINDOWCLOSE):
            if getattr(event, "window", None) in (self._window, None):
                closed = True
            else:
                pygame.event.post(event)
        return closed


def _close_all() -> None:
    for window in _opened:
        window.close()
