"""One file for each command."""

from argparse import ArgumentParser, Namespace
from importlib import import_module
from typing import Protocol

# In the order of `--help`.
NAMES = (
    "eig",
    "count",
    "svd",
    "certify",
    "convert",
    "landscape",
    "figures",
    "phase",
    "sense",
    "complete",
    "pca",
    "communities",
    "rank",
    "synchronise",
    "coils",
    "deconvolve",
    "tensor",
    "demo",
)


class Command(Protocol):
    """What a command's file defines."""

    SUMMARY: str

    def add_flags(self, command: ArgumentParser) -> None: ...

    def run(self, arguments: Namespace) -> bool:
        """Returns whether the answer is a good one."""


def named(name: str) -> Command:
    return import_module(f".{name}", __name__)
