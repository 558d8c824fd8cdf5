"""The state of one pass over a text."""

import re

_SOURCE_CODE = r"\.(?:pyi?|[cm]?[jt]sx?|go|rs|java|kt|cs|c|cc|cpp|h|hpp|rb|php|swift|scala|dart|lua|exs?)$"


class Reading:
    def __init__(self, text: str, file_name: str) -> None:
        self.text = text
        self.file_name = file_name
        self.resume: dict[int, int] = {}

    def skip(self, rule: object, position: int) -> None:
        """The rule has read this far. Not reading it again keeps the pass linear."""
        self.resume[id(rule)] = position

    def is_source_code(self) -> bool:
        return re.search(_SOURCE_CODE, self.file_name) is not None
