"""clang-tidy as a cached build action. $CLANG_TOOLS is the folder of its programs.

It parses each file without tools/precompiled.h, so an include that this header hides from the
compiler is an error here.
"""

load("@env//:defs.bzl", "PREFIX")

_FLAGS = [
    "-DNDEBUG",
    "-Wthread-safety",
    "--target=x86_64-conda-linux-gnu",
    "--gcc-toolchain=" + PREFIX,
    "--sysroot=" + PREFIX + "/x86_64-conda-linux-gnu/sysroot",
    "-isystem",
    PREFIX + "/include",
    # One instruction set is enough: the widest, whose code has every branch.
    "-march=icelake-server",
    "-DHWY_COMPILE_ONLY_STATIC",
]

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
            args.add("-std=c++20")
        args.add_all(cc.quote_includes, before_each = "-iquote")
        args.add_all(cc.system_includes, before_each = "-isystem")
        args.add_all(depset(transitive = [cc.defines, cc.local_defines]), format_each = "-D%s")
        ctx.actions.run_shell(
            command = 'out=$1; shift; "$CLANG_TOOLS"/clang-tidy "$@" && touch "$out"',
            arguments = [args],
            inputs = srcs + headers + [ctx.file._config],
            outputs = [out],
            use_default_shell_env = True,
            mnemonic = "Tidy",
        )
        outs.append(out)
    return [OutputGroupInfo(tidy = depset(outs))]

tidy = aspect(_tidy_impl, attrs = {
    "_config": attr.label(default = "//:.clang-tidy", allow_single_file = True),
})
