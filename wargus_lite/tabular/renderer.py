"""The render modes, shared by the views of finite games."""

import gymnasium
import numpy as np

from wargus_lite.common.arguments import one_of, whole_number
from wargus_lite.common.window import Window
from wargus_lite.tabular.engine import Engine
from wargus_lite.tabular.game import Game


class Renderer:
    def __init__(self, game: Game, mode: str | None) -> None:
        metadata = game.metadata()
        self.mode = one_of("render_mode", mode, [None, *metadata["render_modes"]])
        self._fps = metadata["render_fps"]
        self._window = Window(game.name)

    def render(self, engine: Engine, row: int = 0) -> np.ndarray | str | None:
        if self.mode is None:
            gymnasium.logger.warn("render() draws nothing unless render_mode is set")
            return None
        game = engine.game
        scene = engine.scene(row)
        if self.mode == "ansi":
            return game.describe(game, scene)
        if self.mode == "rgb_array":
            return game.draw(game, scene)
        if self._window.wanted:
            self._window.show(game.draw(game, scene), self._fps)
        return None

    def picture(self, engine: Engine, scale: int) -> np.ndarray:
        scene = engine.scene(0)._replace(scale=whole_number("scale", scale, 1, 8))
        return engine.game.draw(engine.game, scene)

    def follow(self, engine: Engine) -> None:
        """In human mode, show the first row as it now stands."""
        if self.mode == "human":
            self.render(engine)

    def close(self) -> None:
        self._window.close()
