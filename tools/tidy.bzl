"""clang-tidy as a cached build action. $CLANG_TOOLS is the folder of its programs."""

load("@env//:defs.bzl", "PREFIX")

_FLAGS = [
    "-DNDEBUG",
    "--target=x86_64-conda-linux-gnu",
    "--gcc-toolchain=" + PREFIX,
    "--sysroot=" + PREFIX + "/x86_64-conda-linux-gnu/sysroot",
    "-isystem",
    PREFIX + "/include",
    # One instruction set is enough: the widest, whose code has every branch.
    "-march=icelake-server",
    "-DHWY_COMPILE_ONLY_STATIC",
]

def _tidy_header_impl(ctx):
    out = ctx.actions.declare_file(ctx.label.name + ".pch")
    ctx.actions.run_shell(
        command = 'in=$1; shift; "$CLANG_TOOLS"/clang-[0-9]* "$@" - <"$in"',
        arguments = [ctx.file.src.path, "-std=c++20", "-xc++-header", "-fpch-instantiate-templates", "-o", out.path] + _FLAGS,
        inputs = [ctx.file.src],
        outputs = [out],
        use_default_shell_env = True,
    )
    return [DefaultInfo(files = depset([out]))]

tidy_header = rule(_tidy_header_impl, attrs = {"src": attr.label(allow_single_file = True)})

def _tidy_impl(target, ctx):
    if CcInfo not in target:
        return []
    cc, outs = target[CcInfo].compilation_context, []
    srcs = [f for f in getattr(ctx.rule.files, "srcs", []) if f.is_source]
    headers = [f for f in cc.headers.to_list() if f.extension != "gch"]
    for src in [f for f in srcs if f.extension in ("c", "cc")]:
        out = ctx.actions.declare_file("%s.%s.tidy" % (ctx.label.name, src.basename))
        args = ctx.actions.args().add_all([out, "--quiet", src, "--"] + _FLAGS)
        if src.extension == "cc":
            args.add_all(["-std=c++20", "-include-pch", ctx.file._header])
        args.add_all(cc.quote_includes, before_each = "-iquote")
        args.add_all(cc.system_includes, before_each = "-isystem")
        args.add_all(depset(transitive = [cc.defines, cc.local_defines]), format_each = "-D%s")
        ctx.actions.run_shell(
            command = 'out=$1; shift; "$CLANG_TOOLS"/clang-tidy "$@" && touch "$out"',
            arguments = [args],
            inputs = srcs + headers + [ctx.file._config, ctx.file._header],
            outputs = [out],
            use_default_shell_env = True,
            mnemonic = "Tidy",
        )
        outs.append(out)
    return [OutputGroupInfo(tidy = depset(outs))]

tidy = aspect(_tidy_impl, attrs = {
    "_config": attr.label(default = "//:.clang-tidy", allow_single_file = True),
    "_header": attr.label(default = "//tools:tidy_header", allow_single_file = True),
})
