#include "tests/support/reader_jvm.h"

#include <stdexcept>

#include "absl/strings/str_cat.h"
#include "tests/support/dump.h"
#include "tests/support/jdks.h"

namespace jfrw::test {
namespace {

std::vector<std::string> Command(int jdk, const std::vector<ReaderJob>& jobs,
                                 const std::string& dump) {
  std::string class_path = Runfile("tests/readers/readers.jar");
  for (const char* jar :
       {"common", "flightrecorder", "flightrecorder.rules",
        "flightrecorder.rules.jdk", "lz4-java", "encoder", "jfr-converter"}) {
    absl::StrAppend(&class_path, ":", MavenJar(jar));
  }
  std::vector<std::string> argv = QuickJava(jdk);
  argv.insert(argv.end(),
              {"--add-opens=jdk.jfr/jdk.jfr.internal.tool=ALL-UNNAMED", "-cp",
               class_path, "jfrw.readers.Main", dump});
  for (const ReaderJob& job : jobs) {
    argv.insert(argv.end(), {job.name, job.path});
  }
  return argv;
}

}  // namespace

ReaderJvm::ReaderJvm(int jdk, const std::vector<ReaderJob>& jobs)
    : jdk_(jdk),
      process_(Command(jdk, jobs, scratch_.Path("dump")), Utf8Locale()) {}

std::vector<Recording> ReaderJvm::Finish() {
  const ProcessResult result = process_.Wait();
  if (result.exit_code != 0) {
    throw std::runtime_error(
        Describe(absl::StrCat("the readers on JDK ", jdk_), result));
  }
  return ParseDump(ReadFile(scratch_.Path("dump")));
}

std::vector<std::string> QuickJava(int jdk) {
  return {JdkTool(jdk, "java"), "-Xshare:auto", "-XX:TieredStopAtLevel=1",
          "-XX:+UseSerialGC", "-XX:-UsePerfData"};
}

ProcessOptions Utf8Locale() { return {.env = {"LC_ALL=C.UTF-8"}}; }

}  // namespace jfrw::test
