# zlib.

load("@rules_cc//cc:defs.bzl", "cc_library")

package(default_visibility = ["//visibility:public"])

cc_library(
    name = "library",
    srcs = [
        "adler32.c",
        "crc32.c",
        "deflate.c",
        "gzclose.c",
        "gzlib.c",
        "gzread.c",
        "gzwrite.c",
        "inffast.c",
        "inflate.c",
        "inftrees.c",
        "trees.c",
        "zutil.c",
    ],
    hdrs = glob(["*.h"]),
    copts = ["-w"],
    includes = [
        ".",
    ],
    linkstatic = True,
    local_defines = [
        "HAVE_UNISTD_H",
    ],
)
