"""The study's window, driven by scripted events."""

from dataclasses import replace

import pygame
import pytest

from agents.behavioral.study.session import Session
from agents.behavioral.study.window import BUTTON, SIZE, SLIDER, Form, Page

KEYS = {"\n": pygame.K_RETURN, "\b": pygame.K_BACKSPACE, "<": pygame.K_LEFT, "^": pygame.K_UP}


@pytest.fixture
def saved():
    return []


@pytest.fixture
def form(protocol, saved):
    return Form(Session(replace(protocol, trials=2), "ann", 0, saved.append))


def press(form, text):
    for character in text:
        key = KEYS.get(character, ord(character))
        form.handle(pygame.event.Event(pygame.KEYDOWN, key=key, unicode=character))


def mouse(form, kind, position, button=pygame.BUTTON_LEFT):
    form.handle(pygame.event.Event(kind, pos=position, button=button))


@pytest.mark.parametrize(
    ("typed", "answers"),
    [
        ("35\n100\n", [0.35, 1]),
        ("0\n", [0]),
        ("7.5\n2,5\n0.8\n", [0.075, 0.025, 0.008]),
        (".5\n12.25 %\n", [0.005, 0.1225]),
        ("7.5<\n", [0.065]),
        *((f"{typed}\n", []) for typed in ("1/2", "-5", "1 in 4", "1.2.3", "100.5", ".")),
        ("\n\n", []),
        ("35\n\n", [0.35]),  # a second Enter repeats nothing
        ("150\n", []),
        ("150\b\n", [0.15]),
        ("7\b\n", []),
        ("1e1\n", []),
        ("<<^\n", [0.59]),
        ("95^\n", [1]),
    ],
)
def test_typing(form, saved, typed, answers):
    press(form, "9\n" + typed)
    assert [table["judgment"].iloc[-1] for table in saved] == answers


def test_the_mouse(form, saved):
    mouse(form, pygame.MOUSEBUTTONDOWN, BUTTON.center)
    mouse(form, pygame.MOUSEMOTION, SLIDER.center)
    mouse(form, pygame.MOUSEBUTTONDOWN, SLIDER.center, pygame.BUTTON_WHEELUP)
    assert (form.page, form.percent) == (Page.QUESTION, None)
    mouse(form, pygame.MOUSEBUTTONDOWN, SLIDER.center)
    assert form.percent == 50
    mouse(form, pygame.MOUSEMOTION, (SIZE[0], 0))
    mouse(form, pygame.MOUSEBUTTONUP, (SIZE[0], 0))
    mouse(form, pygame.MOUSEMOTION, BUTTON.center)
    mouse(form, pygame.MOUSEBUTTONDOWN, BUTTON.center)
    assert saved[-1]["judgment"].tolist() == [1]


def test_every_page_is_drawn_and_the_predator_hides(form):
    pygame.font.init()
    surface, pages = pygame.Surface(SIZE), []
    while form.page is not Page.CLOSED:
        form.draw(surface)
        board = pygame.surfarray.array3d(surface)[: SIZE[0] // 2]
        seen = (board == (200, 72, 48)).all(axis=-1).any()
        assert seen == (form.session.step == 0 or form.session.outcome == -1)
        pages.append(form.page)
        press(form, "50\n")
    assert pages[0] is Page.INSTRUCTIONS
    assert pages[-2:] == [Page.OUTCOME, Page.THANKS]
    assert pages.count(Page.OUTCOME) == 2
    assert pages.count(Page.QUESTION) == len(form.session.rows)
