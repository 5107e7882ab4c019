from aieprof.arch.generations import Module, Tile
from aieprof.device.block import Block
from aieprof.device.status import read_status
from aieprof.formats.design_files import load_design
from tests.analysis.hang.token_game import stuck_profile
from tests.xsdb.test_published_commands import tclsh


def test_aiestatus_explains_a_hang_as_the_report_does(aieprof, tmp_path):
    aieprof("run", "stream-deadlock", "-o", tmp_path / "run")
    geometry = load_design(tmp_path / "run").geometry
    script = "".join(
        f"set words({Block(geometry, tile, Module.CORE).address('core_status')}) {word}\n"
        for tile, word in ((Tile(25, 1), 0x1001), (Tile(24, 1), 0x201))
    )
    said = " ".join(tclsh(script + "puts [aiestatus examine -work-dir run]", tmp_path).split())
    assert "Verdict: deadlock" in said
    assert "gr.k0 waits for room in stream, which gr.k1 does not read" in said
    assert "a FIFO of 32 words" in said
    assert "wrote" not in said


class Registers:
    """A device on which one register changes during each wait."""

    def __init__(self, geometry, words, moving):
        self.geometry, self.words, self.moving = geometry, words, moving

    def read(self, addresses):
        return [self.words.get(address, 0) for address in addresses]

    def wait(self, _seconds):
        self.words[self.moving] = self.words.get(self.moving, 0) + 16


def test_locks_are_read_and_a_core_that_moved_is_running():
    design = stuck_profile(0, "starved", with_locks=False)[0].design
    tiles = [kernel.tile for kernel in design.kernels[:2]]
    first, second = (Block(design.geometry, tile, Module.CORE) for tile in tiles)
    locks = Block(design.geometry, tiles[0], Module.MEMORY).address("all_lock_state_value")
    words = {
        first.address("core_status"): 0x201,
        second.address("core_status"): 0x201,
        locks: 0b1001,
    }
    device = Registers(design.geometry, words, second.address("core_pc"))
    _, snapshot = read_status(device, design, tiles)
    assert [snapshot.cores[tile].state for tile in tiles] == ["stalled", "running"]
    assert [each.name for each in snapshot.tiles[tiles[0]].locks.values()] == ["FILLING", "FULL"]
