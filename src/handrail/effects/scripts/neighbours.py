"""Modules that lie beside a script. Importing one runs it, so it is played too."""

import os
import re
from typing import TYPE_CHECKING

from handrail.effects.scripts.outside import is_hidden
from handrail.effects.scripts.reading import read_script
from handrail.effects.scripts.tables import Language
from handrail.effects.scripts.things import CLASS, IMPORTED, Frame, Thing
from handrail.effects.values import Value

if TYPE_CHECKING:
    from handrail.effects.scripts.flow import Flow

_MAX_MODULES = 8  # a script with a few helpers; more than that is an application
_MAX_BYTES = 64 * 1024
_IMPORT = re.compile(r"""(?:import|from) ["']?([\w./-]+)""")
_CODE = (".py", ".js", ".cjs", ".mjs", ".ts")


class Neighbours:
    def __init__(self, flow: "Flow") -> None:
        self._flow = flow
        self._played: dict[str, Thing] = {}

    def module(self, name: str) -> Thing | None:
        path = self.path_of(name)
        if path is None or path in self._played or len(self._played) >= _MAX_MODULES:
            return self._played.get(path or "")
        return self._play(path)

    def path_of(self, name: str) -> str | None:
        flow, machine = self._flow, self._flow.machine
        folder = os.path.dirname(flow.arguments[0].text) if flow.arguments else ""
        for file in _files_for(name, flow.language):
            path = machine.locate(os.path.join(folder, file))
            if path in machine.files or (os.path.isfile(path) and os.path.getsize(path) <= _MAX_BYTES):
                return path
        return None

    def are_named_in(self, text: str) -> bool:
        return any(self.path_of(name) for name in set(_IMPORT.findall(text)))

    def _play(self, path: str) -> Thing:
        flow, scope = self._flow, self._flow.machine.scope
        code = flow.machine.load(flow.machine.read(Value(path)))
        if not code.known and is_hidden(code):
            flow.outside.run_unseen(code)
        exports = self._played[path] = Thing(name=CLASS, fields={})
        module = Thing(fields={"exports": exports})
        frame = Frame(variables={"__name__": Thing(name=IMPORTED), "module": module, "exports": exports})
        outer, saved = flow.frame, scope.saved
        flow.frame, scope.saved = frame, saved or bool(code.file)
        flow.play(read_script(code.text, flow.language, flow.machine.deadline))
        flow.frame, scope.saved = outer, saved
        exports.fields = frame.variables | (exports.fields or {})
        self._played[path] = (module.fields or {})["exports"]
        return self._played[path]


def _files_for(name: str, language: Language) -> list[str]:
    if not name.startswith(language.module_prefixes) or name in language.known_names:
        return []
    return [name + ending for ending in language.module_endings if (name + ending).endswith(_CODE)]
