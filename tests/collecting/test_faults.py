"""Each trial asserts that no stored answer is lost or doubled, and that the key is in no file and no output."""

import sys

import pytest
from collecting import fault_trials as trials

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="uses signals and prlimit")


def test_kill_9_costs_only_the_calls_in_flight(tmp_path):
    trials.killed(tmp_path, 20, 10, kills=2)


def test_storms_time_outs_and_broken_json(tmp_path):
    trials.stormy(tmp_path, 10, 5)


def test_what_arrived_is_saved_when_a_full_disk_is_freed(tmp_path):
    trials.disk_full(tmp_path, 10, 5, room=400_000, freed=True)


def test_two_collectors_share_cells_and_cap_and_a_dead_one_holds_up_nothing(tmp_path):
    trials.two_collectors(tmp_path, 5, 4)


def test_ctrl_c(tmp_path):
    trials.interrupted(tmp_path, 10, 4)
