"""Random nights with the real restic: the last good data can always be restored.

RENDER_TEST_SEEDS=40 plays more of them.
"""

import os
import random
import shutil

import pytest

from tests.support.estates import files_in

OFFSITE = "s3:https://s3.example.com/b/main/app/precious"
# Ends the whole container at the Nth call of restic, before or after restic has run.
KILL = """
echo >>"$SLEPT.calls"
if [ "$(wc -l <"$SLEPT.calls")" -eq {call} ]; then {first} kill -9 0; fi
"""
CUT_OFF = """
case " $* " in *" restore "*)
  "$0.real" "$@"; rm "$(find . -name 'page-*' | head -n 1)"; kill -9 0 ;;
esac
"""


class Life:
    """One claim, its owner, and what they would lose."""

    def __init__(self, seed, node, restore):
        self.draw, self.node, self.restore = random.Random(seed), node, restore
        self.good = []
        """What the last green backup of the real data saved, or a killed one since."""
        self.is_broken = False
        self.is_half_restored = False
        self.story = []
        self.node.write("precious", {"app.db": self.noise()})
        for _ in range(4):
            self.write()

    def noise(self):
        return self.draw.randbytes(self.draw.randrange(2000, 3000))

    @property
    def files(self):
        return files_in(self.node.claim("precious"))

    def write(self):
        files = {"app.db": self.noise()}
        if not self.is_broken:
            files[f"pages/page-{self.draw.randrange(1000)}"] = self.noise()
        self.node.write("precious", files)

    def night(self):
        self.write()
        is_green = self.node.run(self.node.objects["CronJob/app/precious-backup"])
        assert is_green != self.is_half_restored, self.node.log
        if not self.is_broken:
            self.good = [self.files]

    def killed_night(self):
        self.write()
        first = self.draw.choice(["", '"$0.real" "$@";'])
        self.node.slept.with_suffix(".calls").unlink(missing_ok=True)
        self.node.hook("restic", KILL.format(call=self.draw.randint(2, 10), first=first))
        self.node.run(self.node.objects["CronJob/app/precious-backup"], only="offsite")
        self.node.hook("restic", "")
        if not self.is_broken:
            self.good.append(self.files)

    def wipe(self):
        shutil.rmtree(self.node.claim("precious"))
        self.is_broken, self.is_half_restored = True, False
        self.write()

    def rebuild(self):
        """The fresh install even has a page, as large as all that were lost."""
        self.node.lose_cluster()
        self.wipe()
        self.node.write(
            "precious", {"pages/page-0": self.draw.randbytes(3000 * len(self.good[-1]))}
        )

    def cut_off_restore(self):
        snapshot = self.draw.choice(self.snapshots("held") or self.snapshots(""))
        self.node.hook("restic", CUT_OFF)
        assert not self.restores("--snapshot", snapshot)
        self.node.hook("restic", "")
        self.is_broken = self.is_half_restored = True

    def repair(self):
        """Restore by default. If that refuses to choose, try what is held, as its owner would."""
        if not self.restores():
            assert "is held" in self.node.log, self.node.log
            candidates = [*self.snapshots("held"), self.snapshots("")[-1]]
            any(
                self.restores("--snapshot", each) and self.files in self.good for each in candidates
            )
        assert self.files in self.good, self.story
        self.is_broken = self.is_half_restored = False
        self.night()
        assert self.node.run(self.restore("app/precious", "--release")), self.node.log

    def restores(self, *options):
        return self.node.run(self.restore("app/precious", "--offsite", "--overwrite", *options))

    def snapshots(self, tag):
        return self.node.snapshots("precious", tag, OFFSITE)

    def play(self, *steps):
        for step in steps:
            self.story.append(step.__name__)
            step()


@pytest.mark.parametrize("seed", range(int(os.environ.get("RENDER_TEST_SEEDS", "3"))))
def test_the_last_good_data_can_always_be_restored(app, node, restore, seed):
    node.apply(app)
    life = Life(seed, node, restore)
    nights = [life.night, life.night, life.killed_night]
    disasters = [life.wipe, life.rebuild, life.cut_off_restore]
    life.play(life.night)
    for first in (disasters[seed % 3], life.draw.choice(disasters)):
        life.play(*life.draw.choices(nights, k=life.draw.randint(0, 2)), first)
        life.play(*life.draw.choices([*nights, *nights, *disasters], k=life.draw.randint(2, 5)))
        life.play(life.repair)
        assert len(life.snapshots("held")) == 0
