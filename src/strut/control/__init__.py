"""The control plane: what runs, and in what order.

A `plan` is data, `checks` refuses a bad one before anything is spent, and the `scheduler` runs it, `bundling` where
that pays. `asking` finds a question's plan: by `reading` it and `matching` it in the `library`, or else from the
`planner`. `answer` reads the result out of the run's state.
"""

from strut.control.answer import Answer, Citation, answer_of
from strut.control.asking import Asking, Request
from strut.control.driver import drive

__all__ = ["Answer", "Asking", "Citation", "Request", "answer_of", "drive"]
