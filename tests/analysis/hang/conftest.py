from functools import cache

import pytest
from click.testing import CliRunner

from aieprof.cli.main import cli


@pytest.fixture(scope="session")
def demo(tmp_path_factory):
    """The folder of a packaged design's run on the model."""

    @cache
    def folder(name):
        path = tmp_path_factory.mktemp("demo") / name
        CliRunner().invoke(cli, ["run", name, "-o", str(path)], catch_exceptions=False)
        return path

    return folder
