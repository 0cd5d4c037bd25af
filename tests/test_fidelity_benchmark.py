import pytest

from benchmarks.fidelity.command import verdict
from benchmarks.fidelity.comparison import compare
from benchmarks.fidelity.readings import Reading

LEFT = ["the valve is rated for", "10^6 cycles in clean", "water and costs about", "40 euros when bought new"]
RIGHT = ["its seal must be", "changed every second year", "by someone who has", "been trained to do so"]
REFERENCE = "\n".join(LEFT + RIGHT)


def faults(text, *references):
    return {kind for kind, found in compare(text, references or [REFERENCE])._asdict().items() if found}


@pytest.mark.parametrize("power", ["10⁶", "10<sup>6</sup>", "10^(6)"])
def test_markup_and_line_breaks_make_no_difference(power):
    assert not faults(" ".join(LEFT + RIGHT).replace("10^6", power).replace("valve", "**val-\nve**"))


def test_each_kind_of_misreading_is_caught():
    assert "figures" in faults(REFERENCE.replace("10^6", "106"))
    assert faults(REFERENCE.replace("40", "4055")) == {"figures"}
    assert "lost" in faults("\n".join(LEFT))
    assert faults("\n".join(map(" ".join, zip(LEFT, RIGHT, strict=True)))) == {"disordered"}
    assert faults(f"{REFERENCE} xqz wvk jjq") == {"garbled"}


def test_a_reader_is_not_judged_where_the_references_disagree():
    longer = f"{REFERENCE}\nsee page 77 of the makers handbook"
    assert not faults(REFERENCE, REFERENCE, longer)
    assert not faults(longer, REFERENCE, longer)


def test_only_a_difference_without_a_warning_is_silent():
    readings = [Reading(REFERENCE), Reading("valve"), Reading("valve", ["a scan"]), Reading("", ["locked"])]
    verdicts = [verdict(reading, compare(reading.text, [REFERENCE])) for reading in readings]
    assert verdicts == ["Faithful", "Silently misread", "Flagged", "Refused"]
