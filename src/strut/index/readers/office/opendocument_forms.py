"""The values in an OpenDocument form. Its controls and fields keep them in attributes, and have no text."""

from xml.etree.ElementTree import Element

from strut.index.readers.content import NOT_FILLED_IN
from strut.index.readers.package import integer

_NO_VALUE = {"button", "password", "hidden", "image", "image-frame", "file", "form", "grid"}


def value_of_control(control: Element) -> str:
    label = control.get("label", "")
    if control.tag in {"checkbox", "radio"}:
        is_ticked = control.get("current-state") == "checked" or control.get("current-selected") == "true"
        return f"{_box(is_ticked=is_ticked)}{label}"
    if control.tag in _NO_VALUE:
        return ""
    options = (option for option in control.iterfind("option") if option.get("current-selected") == "true")
    chosen = ", ".join(option.get("label", "") for option in options)
    lines = " ".join("".join(line.itertext()) for line in control.iterfind("p"))
    return label or chosen or lines or control.get("current-value") or NOT_FILLED_IN


def value_of_field(field: Element) -> str:
    """Of a check box or a list that came from a Word form."""
    stated = [(param.get("name"), param.get("value", "")) for param in field]
    if field.get("type", "").endswith("CHECKBOX"):
        return _box(is_ticked=("Checkbox_Checked", "true") in stated)
    entries = [value for name, value in stated if name == "Dropdown_ListEntry"]
    chosen = integer(dict(stated).get("Dropdown_Selected"))
    return "".join(entries[chosen : chosen + 1])


def _box(*, is_ticked: bool) -> str:
    return "☒ " if is_ticked else "☐ "
