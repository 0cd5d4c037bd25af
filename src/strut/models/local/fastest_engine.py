"""Choose the engine for a model that both can run."""

import traceback

from strut.base.safe_text import one_line
from strut.models.local.engine import Engine, EngineOptions
from strut.models.local.llama_cpp import LlamaCpp, gpus


def fastest_engine(options: EngineOptions) -> Engine:
    """llama.cpp if it was built for a GPU that is present, or if the CPU engine does not load."""
    if gpus():
        return LlamaCpp(options)
    try:
        from strut.models.local.cpu.engine import CpuEngine

        return CpuEngine(options)
    except Exception as error:  # noqa: BLE001 - such as a system that forbids compiling; llama.cpp reports a damaged file
        cause = one_line(traceback.format_exception_only(error)[-1])[:200]
    engine = LlamaCpp(options)
    engine.description += f", since the faster CPU engine did not load ({cause})"
    return engine
