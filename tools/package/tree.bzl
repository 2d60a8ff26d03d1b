"""Everything that we ship."""

load(":notices.bzl", "notices")

# Changes only if the C ABI breaks.
SONAME = "libjfrw.so.0"

def _tree(libc, is_release):
    other = "musl" if libc == "glibc" else "glibc"
    return {
        "binaries": {
            "bin/jfrw": "//tools/cli:jfrw_release" if is_release else "//tools/cli:jfrw",
            "lib/" + SONAME: ":libjfrw.so",
            "lib/libjfrw_agent.so": "//tools/agent:libjfrw_agent.so",
            "lib/libjfrw_malloc.so": "//tools/preload/malloc:libjfrw_malloc.so",
            "lib/libjfrw_preload.so": "//tools/preload:libjfrw_preload.so",
        } | {
            "lib/%s/libjfrw_%s.so" % (other, name): "//tools/carried:%s_%s" % (name, other)
            for name in (["agent", "malloc", "preload"] if is_release else [])
        },
        "files": {
            "include/jfrw/jfrw.h": "//jfrw:jfrw.h",
            "lib/cmake/jfrw/jfrw-config.cmake": "jfrw-config.cmake",
            "lib/libjfrw.a": ":libjfrw.a",
            "share/bash-completion/completions/jfrw": "//tools/cli/completion:bash.sh",
            "share/zsh/site-functions/_jfrw": "//tools/cli/completion:jfrw.zsh",
            "share/java/jfrw-otel.jar": "//java:jfrw-otel",
            "share/java/jfrw.jar": "//java:jfrw-release" if is_release else "//java:jfrw",
            "share/java/jfrw.pom": "//java:jfrw.pom",
        } | {
            "share/doc/jfrw/third-party/" + name: label
            for name, label in notices(with_musl = is_release or libc == "musl").items()
        },
        "links": {"lib/libjfrw.so": SONAME},
        "templates": {
            "lib/cmake/jfrw/jfrw-config-version.cmake": "jfrw-config-version.cmake.in",
            "lib/pkgconfig/jfrw.pc": "jfrw.pc.in",
        },
    }

def trees(is_release):
    """The `trees` of a tarball. A release adds the libraries of other platforms."""
    return {"//tools/platforms:" + libc: _tree(libc, is_release) for libc in ("glibc", "musl")}
