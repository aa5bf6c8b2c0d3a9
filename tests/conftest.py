import pytest
from hypothesis import settings

from tests.needs import SHARED, need

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def shared_data():
    """The folder of outside test data, which is read in place."""
    need(SHARED.is_dir(), "../shared/data")
    return SHARED


@pytest.fixture(autouse=True, scope="session")
def own_cache(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("ASKWHEN_CACHE", str(tmp_path_factory.mktemp("cache")))
        yield
