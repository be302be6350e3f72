"""Turns Bazel's C and C++ actions into a compilation database for clangd and clang-tidy.

It reads `bazel aquery --output=jsonproto` on standard input, and writes to standard output. The
commands run in the checkout, where the link bazel-out leads to the generated headers.
"""

import argparse
import json
import sys
from collections.abc import Iterator
from pathlib import Path

TARGET = "x86_64-conda-linux-gnu"
DROPPED_FLAGS = ("-fno-canonical-system-headers", "-MD", "-Werror", "-Winvalid-pch")
# Flags that go with the word after them. Clang cannot read GCC's precompiled header, and without
# it an editor shows a missing include as the linter does.
DROPPED_PAIRS = ("-include", "-MF", "-o")


def clang_flags(toolchain: Path) -> list[str]:
    """The flags with which Clang finds the pinned GCC's headers, as in tools/tidy.bzl."""
    return [
        f"--target={TARGET}",
        f"--gcc-toolchain={toolchain}",
        f"--sysroot={toolchain}/{TARGET}/sysroot",
        "-Wthread-safety",
        # Highway would otherwise include a kernel's file in itself, once for each instruction set.
        "-march=icelake-server",
        "-DHWY_COMPILE_ONLY_STATIC",
    ]


def standard_library_flags(toolchain: Path) -> list[str]:
    """Names the folders of GCC's C++ headers, which not every Clang finds on its own."""
    (headers,) = toolchain.glob(f"lib/gcc/{TARGET}/*/include/c++")
    return [f"-isystem{folder}" for folder in (headers, headers / TARGET, headers / "backward")]


def portable_flags(flags: list[str], output_base: Path) -> Iterator[str]:
    """Those of GCC's flags that Clang takes, with paths that hold in the checkout."""
    words = iter(flags)
    for word in words:
        if word in DROPPED_PAIRS:
            next(words)
        elif word.startswith("external/"):
            yield str(output_base / word)
        elif word not in DROPPED_FLAGS:
            yield word


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("checkout", type=Path)
    parser.add_argument("toolchain", type=Path, help="the folder of the pinned GCC")
    parser.add_argument("output_base", type=Path, help="as `bazel info` gives it")
    paths = parser.parse_args()

    c_compiler = ["clang", *clang_flags(paths.toolchain)]
    cpp_compiler = ["clang++", *c_compiler[1:], *standard_library_flags(paths.toolchain)]
    # A file that several targets compile gets one entry.
    entries = {}
    for action in json.load(sys.stdin)["actions"]:
        _, *flags = action["arguments"]
        source = flags[flags.index("-c") + 1]
        if source.startswith(("bazel-out/", "external/")):
            continue
        entries[source] = {
            "directory": str(paths.checkout),
            "file": source,
            "arguments": [
                *(c_compiler if source.endswith(".c") else cpp_compiler),
                *portable_flags(flags, paths.output_base),
            ],
        }
    json.dump([entries[source] for source in sorted(entries)], sys.stdout, indent=2)


if __name__ == "__main__":
    main()
