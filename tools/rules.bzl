"""CUDA and gRPC rules."""

load("@env//:defs.bzl", "CUDA_HOME", "PREFIX")
load(":cc.bzl", "cc_library")

NEEDS_CUDA = [] if CUDA_HOME else ["@platforms//:incompatible"]

def _gencode(ctx):
    """Machine code for Hopper, or with --define=gpus=all for each family. Other GPUs compile the PTX at start-up."""
    families = [75, 80, 90, 100, 120] if ctx.var.get("gpus") == "all" else [90]
    return ["-gencode=arch=compute_{0},code=sm_{0}".format(f) for f in families] + ["-gencode=arch=compute_75,code=compute_75"]

def if_cuda(items):
    return items if CUDA_HOME else []

def _cuda_object_impl(ctx):
    cc = cc_common.merge_cc_infos(cc_infos = [d[CcInfo] for d in ctx.attr.deps]).compilation_context
    out = ctx.actions.declare_file(ctx.label.name + ".pic.o")
    args = ctx.actions.args()
    args.add("-ccbin", PREFIX + "/bin/x86_64-conda-linux-gnu-g++")
    args.add_all(["-std=c++20", "-O3", "-DNDEBUG", "--fmad=false", "--expt-relaxed-constexpr"])
    args.add_all(["--Werror=all-warnings"])
    args.add("-Xcompiler=-fPIC,-ffp-contract=off,-Wall,-Wextra,-Werror,-Wno-missing-field-initializers")
    args.add_all(_gencode(ctx))
    args.add_all(cc.quote_includes, format_each = "-I%s")
    args.add_all(cc.system_includes, before_each = "-isystem")
    args.add_all([d for d in cc.defines.to_list() if not d.startswith("HWY_")], format_each = "-D%s")
    args.add_all(["-isystem", PREFIX + "/include", "-c", ctx.file.src, "-o", out])
    ctx.actions.run(
        executable = CUDA_HOME + "/bin/nvcc",
        arguments = [args],
        inputs = depset([ctx.file.src], transitive = [cc.headers]),
        outputs = [out],
        env = {"PATH": "/usr/bin:/bin"},
        mnemonic = "Nvcc",
    )
    return [DefaultInfo(files = depset([out]))]

_cuda_object = rule(_cuda_object_impl, attrs = {
    "deps": attr.label_list(providers = [CcInfo]),
    "src": attr.label(allow_single_file = [".cu"]),
})

def cuda_library(name, src, deps = [], **kwargs):
    """One .cu file, with warnings as errors. Skipped in a build without CUDA."""
    _cuda_object(name = name + "_obj", src = src, deps = deps, target_compatible_with = NEEDS_CUDA, testonly = kwargs.get("testonly", False))
    native.cc_library(name = name, srcs = [name + "_obj"], linkstatic = True, deps = deps + ["//third_party:cudart"], **kwargs)

def metric_library(name, hdrs, srcs = [], textual_hdrs = [], uses = [], deps = [], users = []):
    """A folder of kernels/: NAME.cc, NAME_cpu.cc and NAME_cuda.cu, and the headers they share.

    Args:
      name: The folder's name.
      hdrs: Headers, which nvcc may read.
      srcs: Further sources for the host.
      textual_hdrs: Headers for Highway code alone.
      uses: Other such folders.
      deps: Libraries that the headers need.
      users: Packages besides the engine that may use it.
    """
    visibility = ["//kernels:__subpackages__"]
    native.cc_library(name = "headers", hdrs = hdrs, deps = deps + ["//kernels/common"] + [u + ":headers" for u in uses], visibility = visibility)
    cuda_library(name = "cuda", src = name + "_cuda.cu", deps = [":headers", "//kernels/common:cuda"])
    cc_library(
        name = name,
        srcs = srcs + [name + ".cc", name + "_cpu.cc"],
        # Highway includes the file again for each instruction set.
        textual_hdrs = textual_hdrs + [name + "_cpu.cc"],
        deps = uses + [":headers", "//kernels/common:simd", "//kernels/common:metric"] + if_cuda([":cuda"]),
        visibility = visibility + users + ["//engine:__subpackages__", "//tests:__subpackages__"],
    )

def grpc_library(name, src, **kwargs):
    stem = src.removesuffix(".proto")
    srcs, hdrs = [[stem + ".pb." + e, stem + ".grpc.pb." + e] for e in ("cc", "h")]
    native.genrule(
        name = name + "_gen",
        srcs = [src],
        outs = srcs + hdrs,
        cmd = "{0}/bin/protoc -Iproto -I{0}/include --plugin=protoc-gen-grpc={0}/bin/grpc_cpp_plugin --cpp_out=$(RULEDIR) --grpc_out=$(RULEDIR) $<".format(PREFIX),
    )
    native.cc_library(name = name, srcs = srcs, hdrs = hdrs, includes = ["."], copts = ["-w"], deps = ["//third_party:grpc"], **kwargs)
