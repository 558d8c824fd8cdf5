"""`handrail undo`: bring back what a call destroyed."""

import os
import sys
from typing import TYPE_CHECKING

import click

from handrail.cli._shared import json_option, print_json, say, styled
from handrail.days import local_time
from handrail.printable import printable

if TYPE_CHECKING:
    from handrail.snapshots.model import Snapshot
    from handrail.snapshots.restoring import Outcome, Restoration

_MAX_SHOWN = 30
_DIFF_COLOURS = {"+": "green", "-": "red", "@": "cyan"}


@click.command()
@click.argument("number", metavar="[ID]", type=int, required=False)
@click.option("--list", "action", flag_value="list", help="List this project's snapshots.")
@click.option("--diff", "action", flag_value="diff", help="Show what would change, and change nothing.")
@click.option(
    "--forget", "action", flag_value="forget", help="Erase the snapshot ID, or with --all every one."
)
@click.option("--only", multiple=True, metavar="PATH", help="Only this file or folder. May be repeated.")
@click.option("--all", "everywhere", is_flag=True, help="Choose among the snapshots of every project.")
@json_option
def command(
    number: int | None, action: str | None, only: tuple[str, ...], everywhere: bool, as_json: bool
) -> None:
    """Bring back what a call deleted, overwrote or discarded.

    Restores the project's latest snapshot, or the one named. What it replaces is saved first.

    \b
    Examples:
      handrail undo
      handrail undo --list
      handrail undo 12 --diff
      handrail undo 12 --only notes.md
    """
    from handrail.folders import Folders
    from handrail.guards.places import resolved
    from handrail.snapshots.choosing import latest, of_project
    from handrail.snapshots.restoring import Restoration
    from handrail.snapshots.vault import Vault

    folders = Folders.for_user()
    vault, home = Vault(folders.state), str(folders.home)
    snapshots = vault.snapshots()
    if number is not None:
        snapshots = [snapshot for snapshot in snapshots if snapshot.id == number]
        if not snapshots:
            raise click.ClickException(f"There is no snapshot {number}. See `handrail undo --list`.")
    elif not everywhere:
        if not _here():
            raise click.ClickException("This folder is gone. Take an ID from `handrail undo --list --all`.")
        snapshots = of_project(snapshots, _here())
    if action == "list":
        return _list(snapshots, as_json)
    if action == "forget":
        if number is None and not everywhere:
            raise click.UsageError("--forget needs an ID, or --all.")
        vault.forget(snapshot.id for snapshot in snapshots)
        return say(f"Snapshots erased: {len(snapshots)}.")
    if not snapshots:
        raise click.ClickException("This project has no snapshot. `handrail undo --list --all` shows all.")
    paths = [resolved(os.path.abspath(path), follow_last=False) for path in only]
    chosen = (
        Restoration(vault, snapshots[0], home, paths) if number else latest(vault, snapshots, home, paths)
    )
    if chosen is None:
        return (
            print_json({"id": None})
            if as_json
            else say("Nothing to restore: all that was saved is in place.")
        )
    if chosen.is_empty:
        raise click.ClickException(f"Snapshot {number} holds nothing at that path.")
    return _diff(chosen) if action == "diff" else _restore(chosen, as_json)


def _here() -> str:
    try:
        return os.getcwd()
    except FileNotFoundError:
        return ""


def _short(path: str) -> str:
    return "." if path == _here() else path.removeprefix(f"{_here() or '/'}/")


def _list(snapshots: "list[Snapshot]", as_json: bool) -> None:
    if as_json:
        print_json([_facts(snapshot) for snapshot in snapshots])
    elif not snapshots:
        say("No snapshots. Handrail makes one before a call destroys what git could not give back.")
    else:
        say(f"{'ID':>5}  {'Saved':19}  {'Before':10}  Holds")
        for snapshot in snapshots:
            when, cause = local_time(snapshot.time), snapshot.label.cause
            say(f"{snapshot.id:5}  {when}  {cause:10}  {_summary(snapshot)}")


def _facts(snapshot: "Snapshot") -> dict[str, object]:
    label = snapshot.label
    return {
        "id": snapshot.id,
        "time": snapshot.time,
        "project": os.fsdecode(label.project),
        "path": os.fsdecode(label.folder),
        "cause": label.cause,
        "files": label.files,
        "bytes": label.size,
        "branches_and_stashes": label.tips,
        "incomplete": bool(label.left_out),
        "restored": snapshot.was_restored,
    }


def _summary(snapshot: "Snapshot") -> str:
    from handrail.snapshots.model import readable_size

    label = snapshot.label
    parts = [f"{label.files:,} file{'s' * (label.files != 1)}", readable_size(label.size)] * bool(label.files)
    parts += [f"{label.tips} {'branch or stash' if label.tips == 1 else 'branches or stashes'}"] * bool(
        label.tips
    )
    parts += ["incomplete"] * bool(label.left_out) + ["restored"] * snapshot.was_restored
    return f"{_short(os.fsdecode(label.folder))} ({', '.join(parts) or 'folders only'})"


def _diff(restoration: "Restoration") -> None:
    from handrail.snapshots.diffs import diff

    say(f"Snapshot {restoration.snapshot.id}, saved {local_time(restoration.snapshot.time)}:")
    for line in diff(restoration, _short):
        text, colour = line.expandtabs(4), _DIFF_COLOURS.get(line[:1])
        click.echo(styled(text, colour) if colour else printable(text))


def _restore(restoration: "Restoration", as_json: bool) -> None:
    outcome = restoration.run()
    if as_json:
        paths = [entry.path for entry in outcome.restored]
        report = {"restored": paths, "git": outcome.tips, "failed": outcome.failures}
        print_json({"id": restoration.snapshot.id, **report, "saved_as": outcome.saved_as or None})
    else:
        _tell(restoration.snapshot, outcome)
    sys.exit(1 if outcome.failures else 0)


def _tell(snapshot: "Snapshot", outcome: "Outcome") -> None:
    say(f"Snapshot {snapshot.id}, saved {local_time(snapshot.time)}:")
    parents = {os.path.dirname(entry.path) for entry in outcome.restored}
    lines = [f"restored {tip}" for tip in outcome.tips] + [
        f"{'replaced' if entry.path in outcome.replaced else 'restored'} {_short(entry.path)}"
        for entry in outcome.restored
        if entry.path not in parents
    ]
    for line in lines[:_MAX_SHOWN]:
        say(f"  {line}")
    if len(lines) > _MAX_SHOWN:
        say(f"  ... and {len(lines) - _MAX_SHOWN:,} more")
    if not lines and not outcome.failures:
        say("  Nothing to restore: it is all in place. `handrail undo --list` shows earlier snapshots.")
    for name, why in list(outcome.failures.items())[:_MAX_SHOWN]:
        click.echo(printable(f"Could not restore {_short(name)}: {why}"), err=True)
    if outcome.saved_as:
        say(f"What was replaced is saved: `handrail undo {outcome.saved_as}` brings it back.")
    if snapshot.label.left_out:
        say("This snapshot is incomplete: some files were too large, too many or not readable.")
    if snapshot.label.left_to_git:
        say("Build output and committed files were too much to copy. `git restore PATH` gets the latter.")
