"""Tiny encoders and invented data, and a model of each kind that has been trained on them."""

import pytest

from tests.support.tiny import BY_KIND, fill, trainer


@pytest.fixture(scope="session")
def folder(tmp_path_factory):
    return fill(tmp_path_factory.mktemp("trainer"))


@pytest.fixture(scope="session")
def exported(folder):
    for kind in BY_KIND:
        trainer(folder, "train", folder / f"{kind}.toml", "--run", folder / f"{kind}-run")
        export = ["--out", folder / kind, "--splitter", folder / "compact"]
        trainer(folder, "export", folder / f"{kind}-run", *export)
    return folder
