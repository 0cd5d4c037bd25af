"""An editor, on the ACP SDK's own client."""

import asyncio
import os
import socket
import sys
from contextlib import asynccontextmanager

import acp
from acp import schema

from strut.acp.server import StrutAgent


class Editor:
    def __init__(self):
        self.updates = []
        self.asked = []
        self.choice = "allow_once"
        """The kind of option to pick. With none, it never answers."""
        self.messages = []

    async def session_update(self, session_id, update, **_):
        self.updates.append(update)

    async def request_permission(self, session_id, tool_call, options, **_):
        assert tool_call.tool_call_id in self.calls
        self.asked.append(tool_call)
        if self.choice is None:
            await asyncio.Event().wait()
        chosen = next(option.option_id for option in options if option.kind == self.choice)
        return schema.RequestPermissionResponse(outcome=schema.AllowedOutcome(option_id=chosen))

    def on_connect(self, agent):
        self.agent = agent

    def observe(self, event):
        self.messages.append(event.message)

    async def open(self, folder, **options):
        self.session = (await self.agent.new_session(cwd=str(folder), **{"mcp_servers": [], **options})).session_id
        return self.session

    async def say(self, *blocks):
        """Returns why the turn stopped. `updates` then has those of this turn."""
        self.updates.clear()
        prompt = [schema.TextContentBlock(text=block) if isinstance(block, str) else block for block in blocks]
        return (await self.agent.prompt(session_id=self.session, prompt=prompt)).stop_reason

    def of(self, kind):
        return [update for update in self.updates if update.session_update == kind]

    @property
    def text(self):
        return "".join(update.content.text for update in self.of("agent_message_chunk"))

    @property
    def calls(self):
        """The fields of each tool call, by its id, after all its updates."""
        calls = {}
        for update in self.updates:
            if update.session_update == "tool_call":
                assert update.tool_call_id not in calls
                calls[update.tool_call_id] = {}
            if update.session_update.startswith("tool_call"):
                calls[update.tool_call_id] |= {name: value for name, value in update if value is not None}
        return calls

    @property
    def diffs(self):
        content = (item for call in self.calls.values() for item in call.get("content", ()))
        return [(item.path, item.old_text, item.new_text) for item in content if item.type == "diff"]


@asynccontextmanager
async def editor_with_process(*options, cwd=None):
    editor, command = Editor(), [sys.executable, "-m", "strut", "acp", *options]
    async with acp.spawn_agent_process(
        editor, *command, env=os.environ, cwd=cwd, transport_kwargs={"stderr": None}, observers=[editor.observe]
    ) as (agent, editor.process):
        editor.initialized = await agent.initialize(protocol_version=acp.PROTOCOL_VERSION)
        yield editor


def in_an_editor(talk, folder, **settings):
    """The agent is in this process, behind a socket, which is quicker and has the same messages."""

    async def connected():
        editor, agent = Editor(), StrutAgent(None, settings)
        near, far = [await asyncio.open_connection(sock=end, limit=2**24) for end in socket.socketpair()]
        serving = asyncio.create_task(acp.run_agent(agent, far[1], far[0], observers=[agent.observe]))
        connection = acp.connect_to_agent(editor, near[1], near[0], observers=[editor.observe])
        try:
            await connection.initialize(protocol_version=acp.PROTOCOL_VERSION)
            await editor.open(folder)
            await talk(editor)
        finally:
            await connection.close()
            near[1].close()
            await serving
            await agent.close_all()
            far[1].close()

    asyncio.run(connected())
