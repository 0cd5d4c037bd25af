"""The control plane: what runs, and in what order.

A `plan` is data, `checks` refuses a bad one before anything is spent, and the `scheduler` runs it. `asking` turns a
question into a plan's bindings (by way of `question`), and `answer` reads the result out of the run's state.
"""

from strut.control.answer import Answer, Citation, answer_of
from strut.control.asking import Asking, Question
from strut.control.driver import drive

__all__ = ["Answer", "Asking", "Citation", "Question", "answer_of", "drive"]
