"""A scripted model for agents. It keeps no state, so it serves parallel agents and resumed runs alike."""

import json

from tests.support.model_server import asked_for, prompt


def acting(scripts, plans=()):
    """`scripts` has the turns of each agent, by the first words of its task. A turn is a call, words, or a function
    of the results so far. `plans` are the planner's: the first, and then the revised ones.
    """

    def reply(request):
        if "tools" not in request:
            return (
                json.dumps({"steps": plans["went wrong" in prompt(request)]})
                if asked_for(request) == ["steps"]
                else None
            )
        turns = next(turns for start, turns in scripts.items() if task_of(request).startswith(start))
        number = sum(message["role"] == "assistant" for message in request["messages"])
        turn = turns[min(number, len(turns) - 1)]
        if isinstance(turn := turn(results(request)) if callable(turn) else turn, str):
            return turn
        call = {"id": "same", "type": "function", "function": {"name": turn[0], "arguments": json.dumps(turn[1])}}
        return {"message": {"role": "assistant", "content": "", "tool_calls": [call]}}

    return reply


def task_of(request):
    return prompt(request).rpartition("Task: ")[2]


def results(request):
    return [message["content"] for message in request["messages"] if message["role"] == "tool"]


def requests_of(server, start):
    return [each for each in server.requests if "tools" in each and task_of(each).startswith(start)]


def tools_of(request):
    return {tool["function"]["name"] for tool in request["tools"]}


def edit(path, old, new):
    return "edit_file", {"path": path, "old": old, "new": new}


def shell(command, **options):
    return "run_shell", {"command": command, **options}


def planned(task, agent="coder", after=()):
    return {"task": task, "agent": agent, "after": list(after)}
