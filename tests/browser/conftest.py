import pytest

from tests.browser import driving
from tests.conftest import lacking


@pytest.fixture(scope="session")
def browser():
    try:
        with driving.chromium() as chromium:
            yield chromium
    except FileNotFoundError as error:
        lacking(str(error))


@pytest.fixture(scope="session")
def address():
    with driving.app() as served:
        yield served


@pytest.fixture
def visit(browser, request):
    """Make visitors. Whatever they do, no request of theirs may go anywhere but to the app."""
    visitors = []

    def arrive(address=None, **options):
        address = address or request.getfixturevalue("address")
        visitors.append(driving.Visitor(browser, address, **options))
        return visitors[-1]

    yield arrive
    for visitor in visitors:
        visitor.context.close()
        assert visitor.requests
        assert visitor.outside_requests == []
