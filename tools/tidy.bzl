"""clang-tidy as a cached build action."""

load("@env//:defs.bzl", "PREFIX")

def _tidy_impl(target, ctx):
    if CcInfo not in target:
        return []
    cc, outs = target[CcInfo].compilation_context, []
    srcs = getattr(ctx.rule.files, "srcs", [])
    for src in [f for f in srcs if f.is_source and f.extension == "cc"]:
        out = ctx.actions.declare_file("%s.%s.tidy" % (ctx.label.name, src.basename))
        args = ctx.actions.args().add_all([out, "--quiet", src, "--", "-std=c++20", "-DNDEBUG"])
        args.add_all(["--target=x86_64-conda-linux-gnu", "--gcc-toolchain=" + PREFIX])
        args.add_all(["--sysroot=" + PREFIX + "/x86_64-conda-linux-gnu/sysroot", "-isystem", PREFIX + "/include"])

        # One instruction set is enough: the widest, whose code has every branch.
        args.add_all(["-march=icelake-server", "-DHWY_COMPILE_ONLY_STATIC"])
        args.add_all(cc.quote_includes, before_each = "-iquote")
        args.add_all(cc.system_includes, before_each = "-isystem")
        args.add_all(depset(transitive = [cc.defines, cc.local_defines]), format_each = "-D%s")
        ctx.actions.run_shell(
            command = 'out=$1; shift; "$CLANG_TIDY" "$@" && touch "$out"',
            arguments = [args],
            inputs = depset(srcs + [ctx.file._config], transitive = [cc.headers]),
            outputs = [out],
            use_default_shell_env = True,
            mnemonic = "Tidy",
        )
        outs.append(out)
    return [OutputGroupInfo(tidy = depset(outs))]

tidy = aspect(_tidy_impl, attrs = {"_config": attr.label(default = "//:.clang-tidy", allow_single_file = True)})
