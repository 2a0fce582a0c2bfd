"""The study's window: instructions, the question at each step, and each trial's outcome."""

import re
from enum import Enum, auto

import pygame

from agents.behavioral.study.session import Session

SIZE = 920, 520
SLIDER = pygame.Rect(510, 290, 360, 8)
BUTTON = pygame.Rect(590, 420, 200, 52)
_PAPER, _INK, _FAINT = (247, 244, 236), (38, 42, 51), (176, 172, 162)
_BLUE, _RED, _GREEN = (36, 104, 190), (200, 72, 48), (40, 130, 70)
_PANEL = pygame.Rect(490, 24, 400, 380)
_CONFIRM_KEYS = pygame.K_RETURN, pygame.K_KP_ENTER
_PERCENT = re.compile(r" *(\d+[.,]?\d{0,4}|[.,]\d{1,4}) *%? *")
_LONGEST = 9  # characters
_NUDGES = {pygame.K_LEFT: -1, pygame.K_RIGHT: 1, pygame.K_DOWN: -10, pygame.K_UP: 10}

INSTRUCTIONS = """\
Your blue UAV flies along the marked path to the green goal, one sector at a time.

A red predator may move whenever you do. You see it only at the start. If both end a move in the \
same sector before the goal, the mission is lost.

Before each move, say how likely you think it is that the UAV will reach the goal, from 0% \
(certain to be caught) to 100% (certain to arrive).

There are {trials} trials. Each answer is saved at once."""


class Page(Enum):
    INSTRUCTIONS = auto()
    QUESTION = auto()
    OUTCOME = auto()
    THANKS = auto()
    CLOSED = auto()


class Form:
    """What the window shows, and how input changes it."""

    def __init__(self, session: Session) -> None:
        self.session = session
        self.page = Page.INSTRUCTIONS
        self.text = ""  # starts empty, so that no value anchors the answer
        self._typing = self._dragging = False

    @property
    def percent(self) -> float | None:
        """What is shown, if that is a number from 0 to 100."""
        found = _PERCENT.fullmatch(self.text)
        number = float(found[1].replace(",", ".")) if found else None
        return number if number is not None and number <= 100 else None

    def handle(self, event: pygame.event.Event) -> None:
        key = event.key if event.type == pygame.KEYDOWN else None
        clicked = event.type == pygame.MOUSEBUTTONDOWN and event.button == pygame.BUTTON_LEFT
        turns_the_page = key == pygame.K_SPACE and self.page is not Page.QUESTION
        if event.type == pygame.QUIT:
            self.page = Page.CLOSED
        elif key in _CONFIRM_KEYS or turns_the_page or (clicked and BUTTON.collidepoint(event.pos)):
            self._confirm()
        elif self.page is Page.QUESTION and key is not None:
            self._press(key, event.unicode)
        elif self.page is Page.QUESTION:
            self._point(event, clicked)

    def _confirm(self) -> None:
        session = self.session
        if self.page is Page.THANKS:
            self.page = Page.CLOSED
        elif self.page is Page.QUESTION:
            if self.percent is not None:
                session.answer(self.percent / 100)
                self.text = ""
                self._typing = False
                self._dragging = False
                self.page = Page.QUESTION if session.outcome is None else Page.OUTCOME
        elif session.complete:
            self.page = Page.THANKS
        else:
            if session.outcome is not None:
                session.next_trial()
            self.page = Page.QUESTION

    def _press(self, key: int, character: str) -> None:
        if key == pygame.K_BACKSPACE:
            self.text = self.text[:-1]
            self._typing = True
        elif key in _NUDGES:
            nudged = 50 if self.percent is None else self.percent + _NUDGES[key]
            self.text = f"{min(max(nudged, 0), 100):g}"
            self._typing = False
        elif character and character.isprintable():
            # Signs and letters are shown too, so that 1/2 or 5O cannot pass for another number.
            self.text = (self.text * self._typing + character).lstrip()[:_LONGEST]
            self._typing = True

    def _point(self, event: pygame.event.Event, clicked: bool) -> None:
        if clicked:
            self._dragging = SLIDER.inflate(40, 56).collidepoint(event.pos)
        elif event.type == pygame.MOUSEBUTTONUP:
            self._dragging = False
        if self._dragging and (clicked or event.type == pygame.MOUSEMOTION):
            share = (event.pos[0] - SLIDER.left) / SLIDER.width
            self.text = str(min(max(round(100 * share), 0), 100))
            self._typing = False

    def draw(self, surface: pygame.Surface) -> None:
        surface.fill(_PAPER)
        session = self.session
        board = pygame.surfarray.make_surface(session.protocol.env.render().swapaxes(0, 1))  # type: ignore[union-attr]
        surface.blit(board, board.get_rect(midleft=(16, SIZE[1] // 2)))
        if self.page is Page.INSTRUCTIONS:
            _write(surface, "The UAV mission", 0, 38)
            _write(surface, INSTRUCTIONS.format(trials=session.protocol.trials), 48, 24)
            _button(surface, "Continue" if session.rows else "Begin")
        elif self.page is Page.THANKS:
            _write(surface, "Thank you!", 0, 38)
            _write(surface, "That was the last trial, and your answers are saved.", 64, 30)
            _button(surface, "Close")
        else:
            _write(surface, f"Trial {session.trial} of {session.protocol.trials}", 0, 38)
            (self._draw_question if self.page is Page.QUESTION else self._draw_outcome)(surface)

    def _draw_question(self, surface: pygame.Surface) -> None:
        _write(surface, "What is the chance that the UAV will reach the goal?", 64, 30)
        valid = self.percent is not None
        shown = f"{self.text.rstrip(' %') or '?'} %"
        colour = _BLUE if valid else _RED if self.text else _FAINT
        _label(surface, shown, (SLIDER.centerx, 220), 72, colour)
        pygame.draw.rect(surface, _FAINT, SLIDER, border_radius=4)
        for tick in range(0, 101, 25):
            _label(surface, str(tick), (_along(tick), SLIDER.bottom + 26), 22, _INK)
        if valid:
            pygame.draw.aacircle(surface, _BLUE, (_along(self.percent or 0), SLIDER.centery), 12)
        hint = "Type a number from 0 to 100, or use the slider."
        _label(surface, hint, (SLIDER.centerx, 372), 22, _RED if colour == _RED else _INK)
        _button(surface, "Confirm", valid)

    def _draw_outcome(self, surface: pygame.Surface) -> None:
        if (self.session.outcome or 0) > 0:
            _write(surface, "The UAV reached the goal.", 160, 40, _GREEN)
        else:
            _write(surface, "The predator caught the UAV.", 160, 40, _RED)
        _button(surface, "Finish" if self.session.complete else "Next trial")


def run(session: Session) -> None:
    """Show the study until its window is closed. The environment must render RGB arrays."""
    pygame.display.init()
    pygame.font.init()
    try:
        surface = pygame.display.set_mode(SIZE)
        form = Form(session)
        pygame.display.set_caption("The UAV mission")
        while form.page is not Page.CLOSED:
            if not pygame.event.peek():
                form.draw(surface)
                pygame.display.flip()
            form.handle(pygame.event.wait(250))  # not for ever, so that Ctrl-C is noticed
    finally:
        pygame.display.quit()


def _along(percent: float) -> int:
    return SLIDER.left + int(SLIDER.width * percent / 100)


def _write(
    surface: pygame.Surface, text: str, top: int, size: int, colour: tuple[int, int, int] = _INK
) -> None:
    picture = pygame.font.Font(None, size).render(text, True, colour, wraplength=_PANEL.width)
    surface.blit(picture, _PANEL.move(0, top))


def _label(
    surface: pygame.Surface,
    text: str,
    centre: tuple[int, int],
    size: int,
    colour: tuple[int, int, int],
) -> None:
    picture = pygame.font.Font(None, size).render(text, True, colour)
    surface.blit(picture, picture.get_rect(center=centre))


def _button(surface: pygame.Surface, text: str, enabled: bool = True) -> None:
    pygame.draw.rect(surface, _BLUE if enabled else _FAINT, BUTTON, border_radius=8)
    _label(surface, f"{text} (Enter)", BUTTON.center, 26, _PAPER)
