import re


def test_each_request_is_answered_and_promises_are_mostly_kept(run_example):
    """Times are measured, so the bar is far below the promise. The script itself checks its MIP by enumeration."""
    counts = re.findall(r"promised for (\d+) of 9, kept for (\d+)", run_example("hardware_dimensioning"))
    promised, kept = (sum(map(int, each)) for each in zip(*counts, strict=True))
    assert len(counts) == 3 and kept > promised / 2
