"""Drive the terminal UI with Textual's Pilot, and read what is on its screen."""

import asyncio
import time

from textual import events

from strut.tui import StrutApp


class User:
    def __init__(self, pilot):
        self.pilot, self.app, self.press = pilot, pilot.app, pilot.press

    @property
    def rows(self):
        return [strip.text for strip in self.app.screen._compositor.render_strips()]

    @property
    def screen(self):
        return "\n".join(self.rows)

    async def sees(self, *texts):
        await self.until(lambda: all(text in self.screen for text in texts))

    async def until(self, condition):
        deadline = time.monotonic() + 60
        while not condition():
            assert time.monotonic() < deadline, self.screen
            await asyncio.sleep(0.03)

    async def pastes(self, text):
        self.app.post_message(events.Paste(text))
        await self.pilot.pause()

    async def enters(self, text, *seen):
        await self.until(lambda: not self.app.session.is_busy)
        await self.pastes(text)
        await self.press("enter")
        await self.sees(*seen)

    async def clicks(self, text):
        y, row = next((y, row) for y, row in enumerate(self.rows) if text in row)
        await self.pilot.click(offset=(row.index(text) + 1, y))


def as_user(act, size=(100, 40), **settings):
    async def session():
        async with StrutApp(**settings).run_test(size=size, notifications=True) as pilot:
            await (user := User(pilot)).sees("Strut, in")
            await act(user)

    asyncio.run(session())
