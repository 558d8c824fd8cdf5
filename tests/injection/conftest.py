import pytest

from handrail.limits import Deadline
from handrail.scan.hits import Channel
from handrail.scan.injection.search import Search


@pytest.fixture(scope="session")
def find():
    """The rule layers, with stand-ins for the classifiers, so that new weights change no result here."""

    def run(text, channel=Channel.TOOL_OUTPUT, *, models=(), is_dangerous=lambda command: False):
        return Search(channel, Deadline(60), is_dangerous, models).hits(text)

    return run
