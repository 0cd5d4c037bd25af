"""DBOS or LangGraph on so many durable steps of 1 KB, as each comes. Runs in the peers' environment, and prints the seconds."""

import base64
import os
import sqlite3
import sys
import time
from contextlib import closing
from typing import TypedDict


def _payload() -> str:
    return base64.b64encode(os.urandom(768)).decode()


def dbos(count: int, file: str) -> float:
    from dbos import DBOS

    DBOS(config={"name": "benchmark", "system_database_url": f"sqlite:///{file}", "log_level": "ERROR"})

    @DBOS.step()
    def effect(number: int) -> str:
        return _payload()

    @DBOS.workflow()
    def workflow() -> float:
        began = time.perf_counter()
        for number in range(count):
            effect(number)
        return time.perf_counter() - began

    DBOS.launch()
    seconds = workflow()
    DBOS.destroy()
    return seconds


class State(TypedDict):
    """Only the latest output, which is LangGraph's best case: it stores the whole state at each step."""

    number: int
    text: str


def langgraph(count: int, file: str) -> float:
    from langgraph.checkpoint.sqlite import SqliteSaver
    from langgraph.graph import END, StateGraph

    graph = StateGraph(State).add_node("effect", lambda state: {"number": state["number"] + 1, "text": _payload()})
    graph.set_entry_point("effect").add_conditional_edges(
        "effect", lambda state: "effect" if state["number"] < count else END
    )
    with closing(sqlite3.connect(file, check_same_thread=False)) as connection:
        compiled, began = graph.compile(SqliteSaver(connection)), time.perf_counter()
        settings = {"configurable": {"thread_id": "1"}, "recursion_limit": count + 10}
        compiled.invoke({"number": 0, "text": ""}, settings, durability="sync")
        return time.perf_counter() - began


name, count, folder = sys.argv[1:]
print({"dbos": dbos, "langgraph": langgraph}[name](int(count), f"{folder}/state.db"))
