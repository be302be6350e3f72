workspace(name = "vmafd")

load("//tools:env.bzl", "build_env", "ffmpeg", "stub", "x264")

build_env(name = "env")

ffmpeg(name = "ffmpeg")

x264(name = "x264")

# Bazel's own packages load these four. Stubs keep the build offline.
stub(
    name = "bazel_skylib",
    bzl = "bzl_library.bzl",
    macros = ["bzl_library"],
)

stub(
    name = "rules_cc",
    bzl = "cc/defs.bzl",
    macros = ["cc_library"],
)

stub(
    name = "rules_python",
    bzl = "python/defs.bzl",
    macros = [
        "py_binary",
        "py_test",
    ],
)

stub(
    name = "rules_license",
    bzl = "rules/license.bzl",
    macros = ["license"],
)

register_toolchains("//tools:toolchain")
