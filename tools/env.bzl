"""Hands the folders that ./bazelw found to the build."""

_BUILD = """
cc_library(
    name = "cuda_headers",
    hdrs = glob(["cuda/*.h", "cuda/crt/*"], allow_empty = True),
    includes = ["cuda"],
    visibility = ["//visibility:public"],
)
"""

def _build_env_impl(ctx):
    prefix = ctx.getenv("VMAFD_PREFIX") or fail("run Bazel through ./bazelw")
    cuda = ctx.getenv("VMAFD_CUDA_HOME") or ""
    libs = [f.basename for f in ctx.path(prefix + "/lib").readdir()]
    absl = [n[3:-3] for n in libs if n.startswith("libabsl_") and n.endswith(".so")]
    if cuda:
        ctx.symlink(cuda + "/targets/x86_64-linux/include", "cuda")
    ctx.file("BUILD.bazel", _BUILD)
    ctx.file("defs.bzl", "PREFIX = %r\nCUDA_HOME = %r\nABSL_LIBS = %r\n" % (prefix, cuda, sorted(absl)))

build_env = repository_rule(_build_env_impl)

_X264_BUILD = """
cc_library(
    name = "x264",
    hdrs = glob(["include/*.h"]),
    includes = ["include"],
    linkopts = ["{0}/lib/libx264.so", "-Wl,-rpath,{0}/lib"],
    visibility = ["//visibility:public"],
)
"""

def _install(ctx, name):
    """Returns the folder of the environment of tools/NAME.lock."""
    ctx.watch(Label("//tools:%s.lock" % name))
    installed = ctx.execute(["bash", "-c", 'source "$0" && prefix ' + name, ctx.path(Label("//tools:env.sh"))])
    if installed.return_code != 0:
        fail(installed.stderr)
    return installed.stdout.strip()

def _x264_impl(ctx):
    folder = _install(ctx, "x264")
    ctx.symlink(folder + "/include", "include")
    ctx.file("BUILD.bazel", _X264_BUILD.format(folder))

# Installed only when the example that needs it is built.
x264 = repository_rule(_x264_impl)

_FFMPEG_BUILD = """
cc_library(
    name = "ffmpeg",
    hdrs = glob(["include/lib*/*.h"]),
    includes = ["include"],
    linkopts = ["-ldl", "-Wl,-rpath,{0}/lib"],
    visibility = ["//visibility:public"],
)

cc_library(
    name = "nvdec",
    hdrs = glob(["include/ffnvcodec/*.h"]),
    includes = ["include"],
    linkopts = ["-ldl"],
    visibility = ["//visibility:public"],
)
"""

def _ffmpeg_impl(ctx):
    folder = _install(ctx, "ffmpeg")
    for headers in ["ffnvcodec", "libavcodec", "libavformat", "libavutil", "libswscale"]:
        ctx.symlink(folder + "/include/" + headers, "include/" + headers)
    ctx.file("BUILD.bazel", _FFMPEG_BUILD.format(folder))

# Headers and a run path alone: programs load FFmpeg and NVDEC when they need them.
ffmpeg = repository_rule(_ffmpeg_impl)

def _stub_impl(ctx):
    ctx.file(ctx.attr.bzl, "".join(["def %s(name, **_): native.filegroup(name = name)\n" % m for m in ctx.attr.macros]))
    ctx.file(ctx.path(ctx.attr.bzl).dirname.get_child("BUILD.bazel"), "")

stub = repository_rule(_stub_impl, attrs = {"bzl": attr.string(), "macros": attr.string_list()})
