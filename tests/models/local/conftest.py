from functools import cache

import pytest


@pytest.fixture(scope="session")
def tiny(tmp_path_factory):
    """The folder of a tiny model of a family. Tests must not change it."""
    from tests.models.local.tiny import build

    @cache
    def folder(family="llama", **settings):
        return build(tmp_path_factory.mktemp(family), family, **settings)

    return folder
