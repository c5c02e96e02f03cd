import pytest

from ntsg.backends import available_backends, get_backend


@pytest.fixture(params=available_backends())
def backend(request):
    """Each build of the C that this machine runs, and Numba if it is installed."""
    return get_backend(request.param)
