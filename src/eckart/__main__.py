"""``python -m eckart`` is the ``eckart`` command."""

from eckart._cli.main import run

run()
