"""Tests of the libraries that are too heavy for every run. `./test ecosystem` installs them."""

from tests.python.conftest import data as data
