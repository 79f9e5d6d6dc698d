import psutil
import pytest

from harness.machine.description import busy_cores


@pytest.mark.parametrize(("percent_of_ours", "busy"), [(100, 1), (0, 0)])
def test_only_the_cores_that_we_may_use_count_as_busy(monkeypatch, percent_of_ours, busy):
    monkeypatch.setattr(psutil, "cpu_percent", lambda *_, **__: [100, percent_of_ours, 100, 100])
    monkeypatch.setattr(psutil.Process, "cpu_affinity", lambda _: [1], raising=False)
    assert busy_cores() == busy
