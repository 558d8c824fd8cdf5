import os
import time
from functools import partial

import pytest

from handrail import aside
from handrail.limits import Deadline, UncheckedError


@pytest.fixture(autouse=True)
def _enabled(monkeypatch):
    helper = aside._Helper()
    monkeypatch.setattr(aside, "_helper", helper)
    aside.enable()
    yield
    process, control = helper._running
    control.close()
    process.wait(20)


def test_results_and_errors_come_back_from_one_other_process():
    pids = {aside.run(os.getpid, Deadline(20)) for _ in range(3)}
    assert len(pids - {os.getpid()}) == len(pids) == 1
    with pytest.raises(UncheckedError, match="more than 0 seconds"):
        aside.run(Deadline(0).check, Deadline(20))


def test_a_stuck_job_is_unchecked_and_its_process_is_replaced():
    pid = aside.run(os.getpid, Deadline(20))
    with pytest.raises(UncheckedError, match="did not finish in time"):
        aside.run(partial(time.sleep, 60), Deadline(0))
    assert aside.run(os.getpid, Deadline(20)) not in (pid, os.getpid())
