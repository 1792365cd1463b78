import subprocess
from pathlib import Path

import pytest
from polars.testing import assert_frame_equal

pytestmark = pytest.mark.services


@pytest.mark.parametrize("room", ["200k", "4400k", "4700k", "4900k"])
def test_a_full_disk_gets_a_message_and_the_rerun_finishes(tabel, web, room):
    options = "tables.jsonl", "--kb", "kb.parquet", "--shard-size", 1
    Path("small").mkdir()
    subprocess.run(["mount", "-t", "tmpfs", "-o", f"size={room}", "tmpfs", "small"], check=True)
    try:
        assert "No space left on device" in tabel.error("link", *options, "-w", "small")
        subprocess.run(["mount", "-o", "remount,size=50m", "small"], check=True)
        assert_frame_equal(tabel.link(*options, "-w", "small"), tabel.link(*options))
    finally:
        subprocess.run(["umount", "--lazy", "small"], check=True)
