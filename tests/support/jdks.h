#ifndef JFRW_TESTS_SUPPORT_JDKS_H_
#define JFRW_TESTS_SUPPORT_JDKS_H_

// The JDKs and jars of tools/toolchain/pins.txt, as absolute paths. Anything
// not pinned there throws std::runtime_error.

#include <string>
#include <string_view>
#include <vector>

namespace jfrw::test {

// The versions of the JDKs whose homes $JFRW_TEST_JDKS lists, with colons
// between them. One of a pinned version stands in for that.
std::vector<int> FurtherJdks();

// `version` is 8, 11, 17, 21, 25 or one of those. It may be 20, 22, 23 or 24 in
// a test that has "@jdk20//:home" or the like in its data.
std::string JdkHome(int version);

// For example, JdkTool(17, "jcmd").
std::string JdkTool(int version, std::string_view tool);

// For example, MavenJar("h2").
std::string MavenJar(std::string_view artifact_id);

}  // namespace jfrw::test

#endif  // JFRW_TESTS_SUPPORT_JDKS_H_
