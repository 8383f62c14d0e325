import random

import pytest


@pytest.fixture
def rng(request):
    """Seeded by the test's name, so that a test sees the same cases alone and in the suite."""
    return random.Random(request.node.name)
