"""`handrail models`: the classifiers that give a second opinion."""

import os

import click

from handrail.cli._shared import json_option, print_json, say, warn
from handrail.config.settings import Models
from handrail.folders import Folders
from handrail.hub import choices
from handrail.hub.choices import ModelError
from handrail.policy.sources import Sources
from handrail.scan.hits import Channel
from handrail.store import ForgivingStore, Store


@click.group(invoke_without_command=True)
@json_option
@click.pass_context
def command(context: click.Context, as_json: bool) -> None:
    """List or download the models that give a second opinion.

    The bundled model needs neither. Choose others under [models] in your config.

    \b
    Example:
      handrail models pull
    """
    if context.invoked_subcommand:
        return
    folders = Folders.for_user()
    models = _configured(folders)
    rows = [_describe(name, models, folders) for name in choices.chosen(models)]
    if as_json:
        print_json({"mode": models.mode, "models": rows})
        return
    say(f"Mode: {models.mode}")
    say("  the bundled model: ready")
    for row in rows:
        say(f"  {row['name']}: {row['problem'] or 'ready'} (threshold {row['threshold']})")


@command.command()
@click.argument("names", metavar="[MODEL]...", nargs=-1)
@click.option("--update", is_flag=True, help="Fetch the latest version of a model that is cached.")
@click.option("--token-command", envvar="HF_TOKEN_COMMAND", help="A command that prints the access token.")
@click.option("--token-file", envvar="HF_TOKEN_PATH", help="A file that holds the access token.")
def pull(names: tuple[str, ...], update: bool, token_command: str | None, token_file: str | None) -> None:
    """Download the configured models, or those named, and try each once.

    HF_TOKEN, HF_TOKEN_COMMAND, HF_TOKEN_PATH, HF_ENDPOINT, HF_HUB_CACHE and HF_HOME are honoured.
    """
    from handrail.hub import pulling
    from handrail.hub.tokens import TokenSources

    folders = Folders.for_user()
    models, store = _configured(folders), Store(folders.state)
    tokens = TokenSources(
        os.environ.get("HF_TOKEN", ""),
        token_command or ("" if token_file else models.token_command),
        token_file or models.token_file,
        lambda problem: warn([problem]),
    )
    if not (wanted := names or choices.chosen(models)):
        say("Nothing to download: only the bundled model is in use. See [models] in your config.")
    failures = 0
    for name in wanted:
        try:
            if choices.is_folder(name):
                pulling.tried(choices.folder_of(name, folders.home, store))
            else:
                store.put(choices.PULLED, name, pulling.pull(name, tokens, update=update))
        except ModelError as error:
            warn([f"{name} cannot be used: {error}."])
            failures += 1
        else:
            unused = name not in choices.chosen(models)
            say(f"{name}: ready" + ", but [models] in your config does not choose it yet" * unused)
    if failures:
        raise SystemExit(1)


def _configured(folders: Folders) -> Models:
    config = Sources(folders, ForgivingStore(Store(folders.state)), typed=True).config([], os.environ)
    models = config.settings.models
    warn(config.problems)
    if models.custom and models.mode != "custom":
        warn(['models.custom has no effect unless models.mode is "custom".'])
    unknown = sorted(set(models.thresholds) - {*choices.FULL, *models.custom})
    warn(f"models.thresholds names {name}, which is not among the models." for name in unknown)
    return models


def _describe(name: str, models: Models, folders: Folders) -> dict[str, object]:
    from handrail.hub.pulling import tried

    folder, problem = choices.folder_of(name, folders.home, Store(folders.state)), None
    try:
        tried(folder)
    except ModelError as error:
        problem = str(error)
    threshold = choices.threshold_of(name, models, Channel.TOOL_OUTPUT)
    return {"name": name, "threshold": threshold, "folder": folder or None, "problem": problem}
