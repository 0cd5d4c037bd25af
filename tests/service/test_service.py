import asyncio
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from strut import InputError, RunStopped, Strut, StrutError
from strut.base.progress import Notice
from strut.journal import RunState
from strut.service.handle import ApprovalEvent
from strut.service.requests.history import ListRuns
from strut.service.requests.index import Index, Search
from strut.service.requests.runs import Ask, CallTool
from strut.service.requests.serving import OpenDocument
from strut.service.service import Service


@pytest.fixture
def service(workspace):
    with closing(Service(workspace, model="none", profile="production")) as opened:
        yield opened


def writing(name, **options):
    return CallTool("write_file", {"path": name, "content": "text\n"}, **options)


async def next_approval(handle):
    async for event in handle.events():
        if isinstance(event, ApprovalEvent):
            return event
    raise AssertionError("The request ended without asking.")


def test_a_handle_gives_events_in_order_and_then_the_result(service, workspace):
    async def client():
        handle = service.start(writing("a.txt", yes=True))
        return [event async for event in handle.events()], await handle.result()

    events, output = asyncio.run(client())
    states = [event for event in events if isinstance(event, RunState)]
    assert events[0] == Notice(f"Working in {workspace}")
    assert [state.length for state in states] == list(range(1, len(states) + 1))
    assert (states[-1].status, output["changes"]) == ("completed", ["a.txt"])


def test_requests_that_run_together_each_have_their_own_approvals(service, workspace):
    async def client():
        handles = [service.start(writing(name)) for name in ("a.txt", "b.txt")]
        first, second = [await next_approval(handle) for handle in handles]
        assert "a.txt" in first.approval.detail
        assert "b.txt" in second.approval.detail
        second.answer(True)
        first.answer(False)
        first.answer(True)
        return await asyncio.gather(*(handle.result() for handle in handles), return_exceptions=True)

    denied, approved = asyncio.run(client())
    assert (denied.code, approved["changes"]) == ("refused", ["b.txt"])
    assert [file.name for file in workspace.glob("*.txt")] == ["b.txt"]


def test_cancelling_during_an_approval_ends_the_run_and_a_late_answer_changes_nothing(service, workspace):
    async def client():
        handle = service.start(writing("a.txt"))
        event = await next_approval(handle)
        handle.cancel()
        event.answer(True)
        with pytest.raises(RunStopped, match="strut resume"):
            await handle.result()
        return await service.start(ListRuns()).result()

    assert [run.status for run in asyncio.run(client())] == ["cancelled"]
    assert not (workspace / "a.txt").exists()


def test_a_request_that_is_cancelled_at_once_fails_as_cancelled(service):
    async def client():
        handle = service.start(writing("a.txt"))
        handle.cancel()
        await handle.result()

    with pytest.raises(StrutError) as failure:
        asyncio.run(client())
    assert failure.value.code == "cancelled"


def test_a_wrong_request_fails_in_its_result(service):
    async def client():
        handle = service.start(Ask(" "))
        assert [event async for event in handle.events()] == []
        await handle.result()

    with pytest.raises(InputError, match="The question is empty"):
        asyncio.run(client())


def test_closing_cancels_every_request_and_leaves_its_run_to_be_resumed(service, workspace):
    async def client():
        handles = [service.start(writing(name)) for name in ("a.txt", "b.txt")]
        for handle in handles:
            await next_approval(handle)
        service.close()
        with Strut(workspace, model="none") as reopened:
            assert [run.status for run in reopened.runs()] == ["cancelled", "cancelled"]
        return await asyncio.gather(*(handle.result() for handle in handles), return_exceptions=True)

    stopped = asyncio.run(client())
    assert not list(workspace.glob("*.txt"))
    with Strut(workspace, model="none") as reopened:
        assert [reopened.resume(each.result.run, yes=True)["changes"] for each in stopped] == [["a.txt"], ["b.txt"]]


def test_closing_stops_a_call_that_blocks_another_thread(workspace, sandboxed):
    with ThreadPoolExecutor() as threads:
        with Strut(workspace, model="none") as strut:
            call = threads.submit(strut.exec, "touch begun; sleep 100")
            while not ((workspace / "begun").exists() or call.done()):
                time.sleep(0.05)
        assert call.exception(timeout=30).code == "cancelled"


def test_the_page_can_search_and_open_a_document_while_a_question_reads_the_index(service, notes):
    async def client():
        await service.start(Index([notes])).result()
        with service.container.knowledge.document_store():
            async with asyncio.timeout(30):
                hit, *_ = await service.start(Search("cache", beside_questions=True)).result()
                await service.start(OpenDocument(hit.corpus, hit.document)).result()
        return hit.document

    assert asyncio.run(client()) == "cache.md"
