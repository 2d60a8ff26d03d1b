#ifndef JFRW_TESTS_SUPPORT_JDKS_H_
#define JFRW_TESTS_SUPPORT_JDKS_H_

// The JDKs and jars of tools/toolchain/pins.txt, as absolute paths. Anything
// not pinned there throws std::runtime_error.

#include <string>
#include <string_view>

namespace jfrw::test {

// `version` is 8, 11, 17, 21 or 25.
std::string JdkHome(int version);

// For example, JdkTool(17, "jcmd").
std::string JdkTool(int version, std::string_view tool);

// For example, MavenJar("h2").
std::string MavenJar(std::string_view artifact_id);

}  // namespace jfrw::test

#endif  // JFRW_TESTS_SUPPORT_JDKS_H_
