import os
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def public_data():
    """The folder of public data sets, which never enter the repository."""
    folder = os.environ.get("SCRIBE_SEARCH_DATA")
    if not folder:
        pytest.skip("SCRIBE_SEARCH_DATA does not name the folder of public data sets")
    return Path(folder).resolve()
