import pytest
import scipy.linalg  # noqa: F401  (it loads a second BLAS)
from threadpoolctl import threadpool_limits


@pytest.fixture(autouse=True, scope="session")
def _own_cache_and_one_core(tmp_path_factory):
    """A fault planted in this process would not reach workers that start by themselves."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("XDG_CACHE_HOME", str(tmp_path_factory.mktemp("cache")))
        patch.setenv("LOKY_MAX_CPU_COUNT", "1")
        # Beside threads that other tests leave, a BLAS of several threads would call a worker too.
        with threadpool_limits(1):
            yield
