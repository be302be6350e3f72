"""Finds vmafc and vmafd."""

import shutil
from functools import cache
from importlib import metadata
from pathlib import Path

from vmafd._errors import ProgramNotFoundError


@cache
def _installed_with_the_package(name: str) -> str | None:
    """The platform wheel puts them in the environment's bin, which may not be on the PATH."""
    for distribution in metadata.distributions(name="vmafd", path=[str(Path(__file__).parents[1])]):
        for file in distribution.files or ():
            if file.parts[-2:] == ("bin", name):
                return shutil.which(str(file.locate()))
    return None


def find_program(name: str) -> str:
    if path := _installed_with_the_package(name) or shutil.which(name):
        return path
    raise ProgramNotFoundError(
        f"the program {name} is not on the PATH. Install vmafd's wheel for Linux on x86-64, which "
        "holds it, or add the folder bin of vmafd's archive to the PATH",
        "NOT_FOUND",
    )
