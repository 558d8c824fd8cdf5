"""Tells the user what switching Handrail off leaves in force."""

from handrail.cli._shared import say


def mention_floor() -> None:
    from handrail.folders import Folders
    from handrail.policy.sources import ADMIN_FILE, own_config

    if own_config(Folders.for_user()).floor_only:
        say(f"The rules that {ADMIN_FILE} sets stay in force.")
