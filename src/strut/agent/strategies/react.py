"""The `react` strategy: think, act, and look at the result, until an answer is accepted."""

from strut.agent.agent import Agent


async def react(agent: Agent) -> str:
    await agent.begin()
    while True:
        for call in agent.conversation.unanswered():
            await agent.act(call)
        if agent.has_answered and await agent.is_accepted():
            return agent.conversation.messages[-1].content
        await agent.think()
