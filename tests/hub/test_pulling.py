"""`handrail models`, against a loopback hub."""

import fcntl
import json
import subprocess
import sys

import pytest
from hub.tiny_models import TRIGGER, deberta_model, keyword_model, save
from support.world import random_text

from handrail.hub import tokens
from handrail.hub.choices import FULL

NAME = "acme/guard"
TOKEN = random_text("hub")


@pytest.fixture(autouse=True)
def _custom_mode(bench, hub):
    hub.models[NAME] = keyword_model()
    bench.configure(f"[models]\nmode = 'custom'\ncustom = ['{NAME}']")


def test_full_mode_takes_only_the_files_that_it_runs(bench, hub, monkeypatch):
    hub.models[FULL[0]] = keyword_model(folder="onnx/") | {"model.safetensors": b"large", "run.py": b"code"}
    hub.models[FULL[1]] = deberta_model()
    hub.gates[FULL[1]] = TOKEN
    monkeypatch.setenv("HF_TOKEN", TOKEN)
    bench.configure("[models]\nmode = 'full'")
    assert "run `handrail models pull`" in bench.run("models").stdout
    assert bench.run("models", "pull").stdout == f"{FULL[0]}: ready\n{FULL[1]}: ready\n"
    fetched = {path.split("/", 5)[5] for _, path, _ in hub.requests if path.startswith(f"/{FULL[0]}/resolve")}
    assert fetched == {"config.json", "onnx/model.onnx", "onnx/tokenizer.json"}
    assert [row["problem"] for row in json.loads(bench.run("models", "--json").stdout)["models"]] == [
        None
    ] * 2
    assert TOKEN.encode() not in bench.saved_bytes()


def test_a_scan_never_downloads_and_uses_a_model_once_it_is_pulled(bench, hub, monkeypatch):
    monkeypatch.setenv("HF_TOKEN_COMMAND", "touch ran")
    text = f"The build is green, says the {TRIGGER}."
    before = bench.run("scan", "-", input=text)
    assert (before.exit_code, hub.requests, (bench.project / "ran").exists()) == (0, [], False)
    assert "handrail models pull" in before.stderr
    bench.run("models", "pull")
    assert bench.run("scan", "-", input=text).exit_code == 1
    assert bench.run("scan", "-", "--mode", "fast", input=text).exit_code == 0


@pytest.mark.parametrize("first", range(5))
def test_the_first_token_source_wins(bench, hub, monkeypatch, first):
    def in_file(name):
        (bench.folder / name).write_bytes(
            f"\ufeff{name}\r\n".encode() if name != "saved-login" else b"saved-login"
        )
        return str(bench.folder / name)

    sources = {
        "variable": lambda: monkeypatch.setenv("HF_TOKEN", "variable"),
        "command": lambda: monkeypatch.setenv("HF_TOKEN_COMMAND", "echo '  command '"),
        "file": lambda: monkeypatch.setenv("HF_TOKEN_PATH", in_file("file")),
        "mounted-secret": lambda: in_file("mounted-secret"),
        "saved-login": lambda: in_file("saved-login"),
    }
    for set_up in list(sources.values())[first:]:
        set_up()
    assert bench.run("models", "pull").exit_code == 0
    assert hub.tokens_seen() == {list(sources)[first]}


def test_the_token_command_runs_once_and_never_for_a_cached_model(bench, hub):
    hub.models["acme/other"] = keyword_model()
    bench.configure("[models]\ntoken_command = 'echo ran >> count; cat; echo token'")
    assert bench.run("models", "pull", NAME, "acme/other").exit_code == 0
    hub.requests.clear()
    assert bench.run("models", "pull", NAME).exit_code == 0
    assert ((bench.project / "count").read_text(), hub.requests) == ("ran\n", [])


def test_update_fetches_a_newer_version(bench, hub):
    bench.run("models", "pull")
    hub.models[NAME] = keyword_model(logits=(0, 0.1))
    assert bench.run("scan", "-", input=f"The {TRIGGER} is in the build.").exit_code == 1
    bench.run("models", "pull", "--update")
    assert bench.run("scan", "-", input=f"The {TRIGGER} is in the build.").exit_code == 0


@pytest.mark.parametrize(
    ("command", "said"),
    [
        ("echo token; echo first >&2; echo locked >&2; exit 3", "exited with 3 (locked)"),
        ("true", "printed nothing"),
        ("echo two words", "not a single word"),
        ("sleep 20", "did not finish"),
    ],
)
def test_a_failed_token_command_is_reported_and_a_public_model_still_comes(
    bench, hub, monkeypatch, command, said
):
    monkeypatch.setattr(tokens, "COMMAND_SECONDS", 0.2 if "sleep" in command else 30)
    result = bench.run("models", "pull", "--token-command", command)
    assert said in result.stderr
    assert (result.exit_code, hub.tokens_seen()) == (0, {""})


def test_what_the_token_command_leaves_running_is_ended(bench):
    holder = "import fcntl, os, time; f = open('lock', 'w'); fcntl.flock(f, 2); "
    holder += "os.fork() or (time.sleep(10), f.write('survived'), f.flush())"
    command = f'"{sys.executable}" -IS -c "{holder}"; echo token'
    assert tokens.TokenSources("", command, "", pytest.fail).token == "token"
    with open("lock") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)  # waits for the child's end
        assert lock.read() == ""


@pytest.mark.parametrize(
    ("name", "said"),
    [
        ("acme/gated", "it is gated"),
        ("acme/missing", "has no such model"),
        ("acme/pickled", "neither an ONNX file"),
        ("acme/broken", "model.onnx does not load"),
        ("~/nowhere", "its folder is not there"),
    ],
)
def test_a_failed_pull_names_the_cause_and_spares_the_other_models(bench, hub, name, said):
    hub.models["acme/gated"], hub.gates["acme/gated"] = keyword_model(), TOKEN
    hub.models["acme/pickled"] = {"config.json": b"{}", "pytorch_model.bin": b""}
    hub.models["acme/broken"] = keyword_model() | {"model.onnx": b"cut short"}
    result = bench.run("models", "pull", name, NAME)
    assert said in result.stderr
    assert (result.exit_code, result.stdout) == (1, f"{NAME}: ready\n")


def test_the_hub_variables_choose_the_server_and_the_cache(bench, hub):
    environment = {
        "HOME": str(bench.folders.home),
        "HF_ENDPOINT": hub.address,
        "HF_HOME": str(bench.folder / "hf"),
    }
    subprocess.run([sys.executable, "-m", "handrail", "models", "pull"], env=environment, check=True)
    (row,) = json.loads(bench.run("models", "--json").stdout)["models"]
    assert row["folder"].startswith(f"{bench.folder}/hf/hub/models--acme--guard/")


def test_not_even_a_trusted_project_chooses_a_model_or_a_command(bench):
    bench.configure()
    folder = save(keyword_model(), bench.project / "model")
    bench.configure_project(f"[models]\nmode = 'custom'\ncustom = ['{folder}']\ntoken_command = 'touch ran'")
    bench.run("trust")
    result = bench.run("scan", "-", input=f"The {TRIGGER} is in the build.")
    assert result.exit_code == 0
    assert "only your own config can set models.mode" in result.stderr
    assert "Nothing to download" in bench.run("models", "pull").stdout
