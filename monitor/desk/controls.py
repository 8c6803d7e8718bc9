"""A post must not be able to move the cursor, or reorder the line that it is shown in."""

import json
import re

_CONTROLS = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]")


def without_controls(text: str, *, keep: str = "") -> str:
    return _CONTROLS.sub(lambda control: control[0] if control[0] in keep else " ", text)


def json_line(value: object) -> bytes:
    line = json.dumps(value, ensure_ascii=False)
    return (_CONTROLS.sub(lambda control: f"\\u{ord(control[0]):04x}", line) + "\n").encode()
