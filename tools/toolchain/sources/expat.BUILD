# Expat. XML_DTD brings its limit on the expansion of entities.

load("@rules_cc//cc:defs.bzl", "cc_library")

package(default_visibility = ["//visibility:public"])

genrule(
    name = "config",
    outs = ["expat/lib/expat_config.h"],
    cmd = "touch $@",
)

cc_library(
    name = "library",
    srcs = [
        "expat/lib/xmlparse.c",
        "expat/lib/xmlrole.c",
        "expat/lib/xmltok.c",
    ],
    hdrs = glob(["expat/lib/*.h"]) + [":config"],
    copts = ["-w"],
    includes = [
        "expat/lib",
    ],
    linkstatic = True,
    local_defines = [
        "BYTEORDER=1234",
        "XML_CONTEXT_BYTES=1024",
        "XML_DEV_URANDOM",
        "XML_DTD",
        "XML_NS",
    ],
    textual_hdrs = [
        "expat/lib/xmltok_impl.c",
        "expat/lib/xmltok_ns.c",
    ],
)
