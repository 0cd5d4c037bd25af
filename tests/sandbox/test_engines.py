import asyncio
import time

from strut.sandbox.engines import ask


def test_a_cancellation_is_never_lost_as_the_engine_answers():
    """A command's watcher is cancelled when the command ends. If it went on, the run would wait for it for ever."""

    async def cancelled_after(turns):
        task = asyncio.ensure_future(ask("true"))
        for _ in range(turns):
            await asyncio.sleep(0)
            time.sleep(0.003)  # noqa: ASYNC251
        if not task.cancel():
            return None
        await asyncio.wait([task])
        return task.cancelled()

    outcomes = []
    while (outcome := asyncio.run(cancelled_after(len(outcomes)))) is not None:
        outcomes.append(outcome)
    assert len(outcomes) > 3
    assert all(outcomes)
