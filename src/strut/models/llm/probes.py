"""Short requests of each kind that Strut makes, to find out whether a model can take them."""

from strut.journal import CallContext
from strut.models.llm.gateway import ModelGateway
from strut.models.llm.json_schemas import object_schema
from strut.models.llm.messages import Message, ToolSpec

REPLY_TOKENS = 200
TASK = "Use read_file to read code.txt. Then tell me the number in it."
NUMBER = "4817"
READ_FILE = ToolSpec(name="read_file", description="Read a file.", parameters=object_schema(path={"type": "string"}))


async def gives_structured_replies(model: ModelGateway, context: CallContext) -> bool:
    """A verdict is asked for as well. It has options of its own, and a server that refuses them raises."""
    schema = object_schema(ready={"type": "boolean"})
    if not await model.structured('Reply with {"ready": true}.', "Ready?", schema, context, max_tokens=20):
        return False
    await model.judge("Is it about a pet?", "A cat.", context)
    return True


async def tool_loop_problem(model: ModelGateway, context: CallContext) -> str | None:
    """Two turns, since vendors check most on the second, when their reply comes back."""
    messages = [Message(role="user", content=TASK)]
    reply = await model.chat(messages, [READ_FILE], context, max_tokens=REPLY_TOKENS, must_act=True)
    if not reply or not reply.tool_calls:
        return "did not call the tool that it was asked to"
    results = [Message(role="tool", content=NUMBER, answers=call) for call in reply.tool_calls]
    answer = await model.chat([*messages, reply, *results], [READ_FILE], context, max_tokens=REPLY_TOKENS)
    return None if answer and NUMBER in answer.content else "called a tool, but did not answer with its result"
