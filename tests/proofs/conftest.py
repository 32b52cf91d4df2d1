import pytest

from tests.proofs.coq import require_coq


@pytest.fixture(scope="session")
def build_folder(tmp_path_factory):
    """Shared, so that files which no edit touches are compiled once."""
    require_coq()
    return tmp_path_factory.mktemp("proofs")
