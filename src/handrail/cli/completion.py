"""`handrail completion`: the script that lets a shell complete commands and options."""

import click
from click.shell_completion import get_completion_class


@click.command()
@click.argument("shell", type=click.Choice(["bash", "zsh", "fish"]))
@click.pass_context
def command(context: click.Context, shell: str) -> None:
    """Print the script that makes Tab complete Handrail's commands.

    \b
    Examples, each a line for the shell's start-up file:
      eval "$(handrail completion bash)"
      eval "$(handrail completion zsh)"
      handrail completion fish | source
    """
    completion = get_completion_class(shell)
    assert completion
    click.echo(completion(context.find_root().command, {}, "handrail", "_HANDRAIL_COMPLETE").source())
