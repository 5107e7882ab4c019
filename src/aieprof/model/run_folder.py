"""The run folder of a model run, which replaces only an earlier model run."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from aieprof.design.structure import Design
from aieprof.errors import AieprofError
from aieprof.formats.manifest import Manifest, Pass
from aieprof.formats.new_run import NewRun, new_run
from aieprof.formats.run_layout import PROFILE_FOLDER, WORK_FOLDER
from aieprof.notices import Notice
from aieprof.profile.profile import Source


@contextmanager
def new_model_run(folder: Path, also: Sequence[str] = (), *, force: bool) -> Iterator[NewRun]:
    """As `new_run`, after the checks. `also` names what is written beside the model's files."""
    with new_run(folder) as run:
        earlier = run.earlier()
        if earlier and earlier.source is not Source.MODEL:
            raise AieprofError(
                f"{folder} holds a {earlier.source} run, which no run of the model may replace. "
                "Choose another folder."
            )
        run.check_replaceable((*also, WORK_FOLDER, PROFILE_FOLDER), force=force)
        yield run


def manifest_of(
    design: Design, notices: Iterable[Notice], passes: tuple[Pass, ...] = (Pass(),)
) -> Manifest:
    generation = design.geometry.generation
    return Manifest(Source.MODEL, generation, design.clock_mhz, passes, design, tuple(notices))
