"""Writes transcripts in each host's format. No call in them is ever run."""

import json
import uuid
from datetime import UTC, datetime, timedelta
from pathlib import Path


class Transcript:
    def __init__(self, home, cwd, start="2026-03-02T10:00:00", parent=None):
        self.home, self.cwd, self.parent = Path(home), str(cwd), parent
        self.id = str(uuid.uuid4())
        self.time = datetime.fromisoformat(start).replace(tzinfo=UTC)
        self.lines = []
        self.begin()

    def begin(self):
        pass

    def stamp(self):
        self.time += timedelta(seconds=1)
        return self.time.isoformat().replace("+00:00", "Z")

    def save(self):
        self.file.parent.mkdir(parents=True, exist_ok=True)
        self.file.write_text("".join(json.dumps(line) + "\n" for line in self.lines))
        return self.file


class Claude(Transcript):
    @property
    def file(self):
        name = f"{self.parent.id}/subagents/agent-{self.id}" if self.parent else self.id
        return self.home / ".claude/projects" / self.cwd.replace("/", "-") / f"{name}.jsonl"

    def line(self, kind, content, **fields):
        common = {"isSidechain": bool(self.parent), "uuid": str(uuid.uuid4()), "timestamp": self.stamp()}
        common |= {"type": kind, "cwd": self.cwd, "sessionId": (self.parent or self).id}
        self.lines.append(common | {"message": {"role": kind, "content": content}} | fields)
        return self

    def prompt(self, text):
        return self.line("user", text)

    def tool(self, name, arguments, output, whole=None, is_error=False):
        call_id = f"toolu_{uuid.uuid4().hex}"
        self.line("assistant", [{"type": "tool_use", "id": call_id, "name": name, "input": arguments}])
        result = {"type": "tool_result", "tool_use_id": call_id, "content": output, "is_error": is_error}
        return self.line("user", [result], toolUseResult=whole)

    def shell(self, command, output=""):
        return self.tool("Bash", {"command": command}, output, {"stdout": output, "stderr": ""})

    def refused(self, command):
        return self.tool("Bash", {"command": command}, "PreToolUse:Bash hook error: No.", is_error=True)


class Codex(Transcript):
    @property
    def file(self):
        return self.home / f".codex/sessions/2026/03/02/rollout-2026-03-02T10-00-00-{self.id}.jsonl"

    def begin(self):
        meta = {"id": self.id, "cwd": self.cwd, "history_mode": "paginated"}
        self.line("session_meta", **meta | ({"parent_thread_id": self.parent.id} if self.parent else {}))

    def line(self, kind, **payload):
        self.lines.append({"timestamp": self.stamp(), "type": kind, "payload": payload})
        return self

    def prompt(self, text):
        content = [{"type": "input_text", "text": text}]
        return self.line("response_item", type="message", role="user", content=content)

    def ran(self, item_id, command, output):
        item = {"type": "CommandExecution", "id": item_id, "command": ["/bin/bash", "-lc", command]}
        item |= {"cwd": f"file://{self.cwd}", "status": "completed", "aggregated_output": output}
        return self.line("event_msg", type="item_completed", item=item)

    def function(self, name, arguments, shown, ran=None):
        call_id = f"call_{uuid.uuid4().hex}"
        call = {"name": name, "arguments": json.dumps(arguments), "call_id": call_id}
        self.line("response_item", type="function_call", **call)
        if ran:
            self.ran(call_id, *ran)
        return self.line("response_item", type="function_call_output", call_id=call_id, output=shown)

    def shell(self, command, output=""):
        shown = f"Wall time: 0.1 seconds\nProcess exited with code 0\nOutput:\n{output}"
        return self.function("exec_command", {"cmd": command}, shown, (command, output))

    def refused(self, command):
        return self.function("exec_command", {"cmd": command}, "Command blocked by PreToolUse hook: No.")

    def script(self, code, shown, *ran):
        call_id = f"call_{uuid.uuid4().hex}"
        self.line("response_item", type="custom_tool_call", name="exec", input=code, call_id=call_id)
        for command, output in ran:
            self.ran(f"exec-{uuid.uuid4()}", command, output)
        output = [{"type": "input_text", "text": shown}]
        return self.line("response_item", type="custom_tool_call_output", call_id=call_id, output=output)


class CodeMode(Codex):
    def shell(self, command, output=""):
        code = f"text(await tools.exec_command({{cmd: {json.dumps(command)}}}))"
        return self.script(code, json.dumps({"exit_code": 0, "output": output}), (command, output))

    def refused(self, command):
        code = f"text(await tools.exec_command({{cmd: {json.dumps(command)}}}))"
        return self.script(code, "Script error:\nCommand blocked by PreToolUse hook: No.")


class Gemini(Transcript):
    @property
    def file(self):
        name = f"{self.parent.id}/{self.id}" if self.parent else f"session-2026-03-02T10-00-{self.id[:8]}"
        return self.home / ".gemini/tmp" / Path(self.cwd).name / "chats" / f"{name}.jsonl"

    def begin(self):
        self.lines.append({"sessionId": self.id, "projectHash": "0", "startTime": self.stamp()})
        self.prompt(f"<session_context>\n- **Workspace Directories:**\n  - {self.cwd}\n</session_context>")

    def message(self, kind, **fields):
        return {"id": str(uuid.uuid4()), "timestamp": self.stamp(), "type": kind} | fields

    def prompt(self, text):
        self.lines.append(self.message("user", content=[{"text": text}]))
        return self

    def call(self, command, status, response):
        message = self.message("gemini", content="")
        call = {"id": uuid.uuid4().hex, "name": "run_shell_command", "args": {"command": command}}
        result = [{"functionResponse": {"id": call["id"], "response": response}}]
        self.lines += [
            message,
            message | {"toolCalls": [call | {"status": "scheduled"}]},
            message | {"toolCalls": [call | {"status": status, "result": result}]},
            self.message("user", content=result),
            {"$set": {"lastUpdated": self.stamp()}},
        ]
        return self

    def shell(self, command, output=""):
        return self.call(command, "success", {"output": f"Output: {output}"})

    def refused(self, command):
        return self.call(command, "error", {"error": "Tool execution blocked: No."})


FORMATS = {"claude": Claude, "codex": Codex, "code-mode": CodeMode, "gemini": Gemini}
