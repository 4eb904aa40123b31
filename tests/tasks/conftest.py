import logging

import pytest


@pytest.fixture
def warnings():
    """The warnings that tsbench has logged."""
    messages, handler = [], logging.Handler(logging.WARNING)
    handler.emit = lambda record: messages.append(record.getMessage())
    logging.getLogger("tsbench").addHandler(handler)
    yield messages
    logging.getLogger("tsbench").removeHandler(handler)
