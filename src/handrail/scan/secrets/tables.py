"""Columns that a secret's name heads, in CSV and in the tables that programs print."""

from collections.abc import Iterator
from itertools import islice

from handrail.rules.secret_shapes import Expect
from handrail.scan.hits import Sensitive
from handrail.scan.secrets.names import expectation
from handrail.scan.secrets.patterns import compiled
from handrail.scan.secrets.reading import Reading
from handrail.scan.secrets.values import fits

_WIDEST = 1000
_MOST_ODD_ROWS = 3
_CELLS = {
    "|": r"[^|]+",
    "│": r"[^│]+",
    ",": r"""(?:^|(?<=,))(?>"[^"]*"|[^,])*+""",
    "\t": r"[^\t]+",
    "  ": r"\S+(?> \S+)*+",
}


def in_columns(reading: Reading, start: int, end: int) -> Iterator[Sensitive]:
    """Cells are counted from the right, since tools put their own on the left."""
    text = reading.text
    if start < reading.resume.get(id(in_columns), 0):
        return
    line_start = max(text.rfind("\n", max(0, start - _WIDEST), start) + 1, start - _WIDEST)
    line_end = text.find("\n", end, end + _WIDEST)
    reading.skip(in_columns, max(line_end, end) if line_end >= 0 else end + _WIDEST)
    if line_end < 0 or not compiled(r"""[A-Za-z_ \t\r|│,"\\-]*$""").match(text, end, line_end):
        return
    header = text[line_start:line_end].rstrip()
    left, right = text[line_start:start], header[end - line_start :]
    divider = next((sign for sign in _CELLS if sign in right), None) or _divider_before(left)
    if not divider or "#define" in left or (divider == "," and (", " in header or header.endswith(","))):
        return
    names = [cell for _, cell in _cells(header, divider)]
    columns = {
        index - len(names): expect
        for index, name in enumerate(names)
        if (expect := expectation(compiled(r".*[:+\t]").sub("", name))) in (Expect.PASSWORD, Expect.TOKEN)
    }
    odd_rows = 0
    for row in compiled(r"[^\r\n]+").finditer(text, line_end) if columns and len(names) > 1 else ():
        cells = _cells(row[0][:_WIDEST].rstrip(), divider)
        found = [
            Sensitive(row.start() + offset, row.start() + offset + len(cell), "SECRET")
            for index, expect in columns.items()
            for offset, cell in islice(cells[index:], len(cells) == len(names))
            if " " not in cell and fits(cell, expect)
        ]
        odd_rows = 0 if found else odd_rows + 1
        if odd_rows > _MOST_ODD_ROWS:
            return
        if found:
            reading.skip(in_columns, row.end())
        yield from found


def _divider_before(left: str) -> str | None:
    sign = compiled(r"""[A-Za-z]"? *?([|│,\t]|  ) *"?(?:[A-Za-z]+ ){0,2}$""").search(left[-80:])
    return sign[1] if sign else None


def _cells(line: str, divider: str) -> list[tuple[int, str]]:
    padding = ' \t"\\'
    return [
        (cell.end() - len(cell[0].lstrip(padding)), cell[0].strip(padding))
        for cell in compiled(_CELLS[divider]).finditer(line)
    ]
