import asyncio
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from engines.children import Child

FAMILY = ["sh", "-c", "trap '' TERM; sleep 60 & echo ready; wait"]
PARENT = f"""
import asyncio
from engines.children import Child

async def main():
    child = await Child.start({FAMILY})
    await child.exited()

asyncio.run(main())
"""


@pytest.mark.parametrize("ending", [signal.SIGKILL, signal.SIGTERM])
def test_a_child_and_its_children_end_with_us(ending):
    root = Path(__file__).parents[2]
    parent = subprocess.Popen([sys.executable, "-c", PARENT], stdout=subprocess.PIPE, cwd=root)
    assert parent.stdout.readline() == b"ready\n"
    parent.send_signal(ending)
    assert parent.communicate(timeout=30)[0] == b""  # the pipe closes with its last holder


def ended(command, end):
    async def main():
        child = await Child.start(command, stdout=subprocess.PIPE)
        await child.process.stdout.readline()
        await end(child)
        child.kill()
        return await asyncio.wait_for(child.process.stdout.read(), 30), await child.exited()

    return asyncio.run(main())


def test_stopping_asks_first():
    polite = ["sh", "-c", "trap 'echo bye; exit 3' TERM; sleep 60 & echo ready; wait"]
    assert ended(polite, lambda child: child.stop(30)) == (b"bye\n", 3)


def test_stopping_kills_what_will_not_go():
    assert ended(FAMILY, lambda child: child.stop(0.1)) == (b"", -signal.SIGKILL)


def test_an_exit_is_seen_while_an_orphan_holds_the_pipe():
    assert ended(["sh", "-c", "sleep 60 & echo ready; exit 4"], Child.exited) == (b"", 4)


def test_a_missing_program_is_an_os_error(tmp_path):
    with pytest.raises(FileNotFoundError):
        asyncio.run(Child.start([str(tmp_path / "missing")]))
