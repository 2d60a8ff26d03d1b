"""Protocol buffers, through upb."""

load("@rules_cc//cc:defs.bzl", "cc_library")

def upb_library(name, src, **kwargs):
    """The C accessors and the encoder of a .proto file that imports no other.

    Args:
      name: the cc_library's name.
      src: NAME.proto. The header is NAME.upb.h, in the same folder.
      **kwargs: passed to cc_library.
    """
    stem = src.removesuffix(".proto")
    headers = [stem + ".upb.h", stem + ".upb_minitable.h"]
    source = stem + ".upb_minitable.c"
    native.genrule(
        name = name + "_generate",
        srcs = [src],
        outs = headers + [source],
        cmd = " ".join([
            "$(location @upb//:bin/protoc) $<",
            "--plugin=$(location @upb//:bin/protoc-gen-upb) --upb_out=$(GENDIR)",
            "--plugin=$(location @upb//:bin/protoc-gen-upb_minitable) --upb_minitable_out=$(GENDIR)",
        ]),
        tools = [
            "@upb//:bin/protoc",
            "@upb//:bin/protoc-gen-upb",
            "@upb//:bin/protoc-gen-upb_minitable",
        ],
    )
    cc_library(
        name = name,
        srcs = [source],
        hdrs = headers,
        linkstatic = True,
        deps = ["@upb"],
        **kwargs
    )
