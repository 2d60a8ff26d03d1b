#ifndef JFRW_BASE_VERSION_H_
#define JFRW_BASE_VERSION_H_

namespace jfrw::internal {

// Keep it equal to VERSION in tools/package/BUILD.bazel.
inline constexpr char kVersion[] = "0.2.0";

}  // namespace jfrw::internal

#endif  // JFRW_BASE_VERSION_H_
