"""check_process: read what a background process has printed, or stop it."""

from dataclasses import replace

from pydantic import Field

from strut.base.config.harness import Entry
from strut.base.data_model import Data
from strut.journal import CallContext
from strut.tool_gateway import LOOKING, Capability, Tool
from strut.tools.shell.background import BackgroundProcesses
from strut.tools.shell.output import ShellOutput


class ProcessInput(Data):
    process: int
    wait: float = Field(0, ge=0, le=1800, description="Seconds to wait for more output, or for its end.")
    stop: bool = False


class CheckProcess(Tool[ProcessInput, ShellOutput]):
    name = "check_process"
    description = Entry(
        "check_process.description",
        "Read a background process's new output, waiting up to `wait` seconds for some, or stop it.",
    )
    contract = replace(LOOKING, capabilities=frozenset({Capability.SHELL}), timeout=None)
    offered_if_large = ("process", "wait", "stop")
    long_field = "output"

    def __init__(self, processes: BackgroundProcesses) -> None:
        self._processes = processes

    async def run(self, arguments: ProcessInput, context: CallContext) -> ShellOutput:
        process = self._processes.get(context.run.state.run, arguments.process)
        await process.update_files()
        await process.wait(arguments.wait)
        if arguments.stop:
            await process.stop()
        return await process.report()

    def render(self, output: ShellOutput) -> str:
        return output.rendered()
