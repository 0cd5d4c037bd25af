"""An engine for the real model process that does what each request says. Its weights are a file that says how to load."""

import os
import signal
import time

from strut.base.errors import Cancelled, ContextOverflow, ModelError
from strut.models.llm.messages import Reply


class Scripted:
    description = "a script"

    def __init__(self, options):
        self.folder = options.path.parent
        self.act(options.path.read_text(), None, None)

    def complete(self, request, show, cancelled):
        self.act(request.messages[-1].content, show, cancelled)
        return Reply(text=str(os.getpid()))

    def act(self, order, show, cancelled):
        (self.folder / f"began {order[:20]}").touch()
        match order:
            case "stream":
                for text in ("Grö", "Größe \ud83d\n", "Again"):
                    show(text)
            case "wait":
                self.wait(cancelled)
            case "load slowly":
                time.sleep(1.5)
            case "be killed":
                os.kill(os.getpid(), signal.SIGKILL)
            case "allocate":
                bytearray(2**62)
            case "overflow":
                raise ContextOverflow("It is too long.")
            case "refuse":
                raise ModelError("It has no such layer.")
            case "crash":
                raise KeyError("layer")

    def wait(self, cancelled):
        while not (self.folder / "go").exists():
            if cancelled.wait(0.01):
                raise Cancelled("Interrupted.")
