"""Guards on a session as a whole: its spending, its context, and the instructions that it has seen."""

from handrail.budget import dispatch, instructions
from handrail.budget.context import ContextMeter
from handrail.budget.spending import SpendingGuard
from handrail.content.visit import Visit
from handrail.events import Moment
from handrail.folders import Folders
from handrail.ledger.link import Link


class BudgetGuards:
    def __init__(self, folders: Folders) -> None:
        self._link = Link(folders.home)
        self._spending = SpendingGuard(folders, self._link)
        self._context = ContextMeter(folders.home, self._link)

    def inspect(self, visit: Visit) -> None:
        """Adds to the visit's result."""
        event = visit.event
        if event.moment is Moment.BEFORE_TOOL:
            dispatch.judge(visit)
            instructions.note_reads(visit)
        self._spending.judge(visit)
        self._context.judge(visit)
        if event.prompt:
            instructions.remind(visit)

    def close(self) -> None:
        self._link.close()
