"""The version of what we ship."""

# Keep it equal to base/version.h.
VERSION = "0.2.0"
