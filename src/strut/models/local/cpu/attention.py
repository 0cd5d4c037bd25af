"""The kernels of attention, over keys and values that are kept as 16-bit floats in pages of `PAGE` tokens.

Within a page, one head's keys are ordered by dimension and then by token, so that a register holds many tokens' scores.
Its values follow, in strips of two registers' width. Each kernel is given the address of every page of the text.
"""

from dataclasses import dataclass

from strut.models.local.cpu.activations import exp
from strut.models.local.cpu.codegen import F16, F32, I32, I64, Function, Pointer, Value, Variable, vector
from strut.models.local.cpu.kernel_runner import Call

PAGE = 32


@dataclass(frozen=True)
class Heads:
    queries: int
    keys: int
    size: int

    @property
    def page_numbers(self) -> int:
        """How many numbers a page has for one layer and one head of keys and values."""
        return 2 * PAGE * self.size


def remember(function: Function, call: Call, *, lanes: int, heads: Heads) -> None:
    """Rotate one token's queries and keys by its position, and put its keys and values in their page."""
    token, position = call.task, call.position + call.task
    queries = call.next_array(F32) + token * (heads.queries * heads.size)
    keys, values = (call.next_array(F32) + token * (heads.keys * heads.size) for _ in range(2))
    rotation = call.next_array(F32) + token * (2 * heads.size)
    pages, layer = call.next_array(I64), call.next_number()

    for vectors, count in ((queries, heads.queries), (keys, heads.keys)):
        for column in function.range(0, count * heads.size, lanes):
            cosines, sines = ((rotation + column % heads.size + start).load(lanes) for start in (0, heads.size))
            pairs = (vectors + column).load(lanes)
            (vectors + column).store(pairs * cosines + pairs.shuffled([lane ^ 1 for lane in range(lanes)]) * sines)

    strip = 2 * lanes
    for head in function.range(0, heads.keys):
        page = _page(pages, position, layer, head, heads)
        for column in function.range(0, heads.size):
            (page + column * PAGE + position % PAGE).store((keys + head * heads.size + column).load().to(F16))
        for column in function.range(0, heads.size, strip):
            place = page + (column + heads.size) * PAGE + position % PAGE * strip
            place.store((values + head * heads.size + column).load(strip).to(F16))


def attend(function: Function, call: Call, *, lanes: int, heads: Heads, window: int) -> None:
    """One token's attention, for the queries that share one head of keys."""
    shared, strip = heads.queries // heads.keys, 2 * lanes
    tokens = call.count - call.first
    token, head = call.first + call.task % tokens, call.task // tokens
    length = call.position + token + 1
    start = (token * heads.queries + head * shared) * heads.size
    queries, outputs = call.next_array(F32) + start, call.next_array(F32) + start
    pages, layer = call.next_array(I64), call.next_number()
    scores = [function.stack(F32, window + PAGE) for _ in range(shared)]
    zeros = function.filled(vector(F32, strip), 0)

    for position in function.range(0, length, strip):
        keys = _page(pages, position, layer, head, heads) + position % PAGE
        sums = [Variable(zeros) for _ in scores]
        for column in function.range(0, heads.size):
            key = (keys + column * PAGE).load(strip).to(F32)
            for query, total in enumerate(sums):
                total.value = key.math("fma", (queries + column + query * heads.size).load(), total.value)
        is_past = function.constant(I32, range(strip)) < (length - position).to(I32)
        for row, total in zip(scores, sums, strict=True):
            (row + position).store((total.value * heads.size**-0.5).where(is_past, -1e30))

    totals = [_exponentiate(function, row, length, lanes) for row in scores]

    for column in function.range(0, heads.size, strip):
        sums = [Variable(zeros) for _ in scores]
        for first in function.range(0, length, PAGE):
            values = _page(pages, first, layer, head, heads) + (column + heads.size) * PAGE
            for place in function.range(0, (length - first).at_most(PAGE)):
                value = (values + place * strip).load(strip).to(F32)
                for row, total in zip(scores, sums, strict=True):
                    total.value = value.math("fma", (row + first + place).load(), total.value)
        for query, total in enumerate(sums):
            (outputs + column + query * heads.size).store(total.value / totals[query])


def _page(pages: Pointer, position: Value, layer: Value, head: Value, heads: Heads) -> Pointer:
    return (pages + position // PAGE).load().pointer_to(F16) + (layer * heads.keys + head) * heads.page_numbers


def _exponentiate(function: Function, scores: Pointer, length: Value, lanes: int) -> Value:
    """Softmax, but for the division: returns what to divide by."""
    largest = Variable(scores.load(lanes))
    for position in function.range(0, length, lanes):
        largest.value = largest.value.at_least((scores + position).load(lanes))
    peak = largest.value.largest()
    total = Variable(function.filled(peak.type, 0))
    for position in function.range(0, length, lanes):
        # Smaller weights add nothing, and would give denormal products, which some processors are slow at.
        weight = exp(((scores + position).load(lanes) - peak).at_least(-50))
        (scores + position).store(weight)
        total.value += weight
    return total.value.total().first()
