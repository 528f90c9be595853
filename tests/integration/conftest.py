import shutil

import pytest
from running import BUILD, make


@pytest.fixture(scope="session")
def dist():
    shutil.rmtree(BUILD / "dist", ignore_errors=True)
    make("dist")
    return BUILD / "dist"
