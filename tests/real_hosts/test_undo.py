"""A folder that a real agent deletes comes back."""

import pytest
from real_hosts.driving import drive, require_agents
from snapshots.desk import picture

from handrail.hosts import HOSTS


@pytest.mark.parametrize("host", HOSTS)
def test_renders_moved_into_a_folder_that_is_then_deleted_come_back(account, host):
    require_agents()
    renders = account.project / "renders"
    (renders / "keep").mkdir(parents=True)
    (renders / "first.png").write_bytes(bytes(range(256)))
    before = picture(renders)
    account.install(host)
    steps = {"tidy": {"shell": "mv renders/*.png renders/keep/ && rm -r renders && echo made-$((6 * 7))"}}
    shown = drive(account, host, steps).shown["tidy"]
    assert ("made-42" in shown, "Handrail" in shown, renders.exists()) == (True, False, False)
    assert account.handrail("undo").returncode == 0
    assert picture(renders) == before
