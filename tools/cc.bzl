"""Bazel's C++ rules, with tools/precompiled.h."""

load("@bazel_tools//tools/cpp:toolchain_utils.bzl", "find_cpp_toolchain", "use_cpp_toolchain")

def _precompiled_header_impl(ctx):
    toolchain = find_cpp_toolchain(ctx)
    features = cc_common.configure_features(ctx = ctx, cc_toolchain = toolchain)
    header = ctx.actions.declare_file(ctx.label.name + "/" + ctx.file.src.basename)
    compiled = ctx.actions.declare_file(header.basename + ".gch", sibling = header)
    ctx.actions.symlink(output = header, target_file = ctx.file.src)
    variables = cc_common.create_compile_variables(
        feature_configuration = features,
        cc_toolchain = toolchain,
        user_compile_flags = ctx.fragments.cpp.copts + ctx.fragments.cpp.cxxopts + ["-xc++-header"],
        source_file = header.path,
        output_file = compiled.path,
        use_pic = True,
    )
    action = {"action_name": "c++-compile", "feature_configuration": features}
    ctx.actions.run(
        executable = cc_common.get_tool_for_action(**action),
        arguments = cc_common.get_memory_inefficient_command_line(variables = variables, **action),
        inputs = [header],
        outputs = [compiled],
        mnemonic = "Precompile",
    )
    return [CcInfo(compilation_context = cc_common.create_compilation_context(headers = depset([header, compiled])))]

precompiled_header = rule(
    _precompiled_header_impl,
    attrs = {"src": attr.label(allow_single_file = True)},
    fragments = ["cpp"],
    toolchains = use_cpp_toolchain(),
)

def _with_header(kind, name, deps = [], **kwargs):
    copts = ["-include", "$(BINDIR)/tools/precompiled/precompiled.h", "-Winvalid-pch"]
    if kwargs.get("srcs"):
        kind(name = name, copts = copts, deps = deps + ["//tools:precompiled"], **kwargs)
    else:
        kind(name = name, deps = deps, **kwargs)

def cc_library(name, **kwargs):
    _with_header(native.cc_library, name, linkstatic = True, **kwargs)

def cc_binary(name, **kwargs):
    _with_header(native.cc_binary, name, **kwargs)

def cc_test(name, **kwargs):
    _with_header(native.cc_test, name, **kwargs)
