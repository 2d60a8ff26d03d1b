#ifndef JFRW_TESTS_SUPPORT_READER_JVM_H_
#define JFRW_TESTS_SUPPORT_READER_JVM_H_

#include <string>
#include <vector>

#include "tests/support/files.h"
#include "tests/support/process.h"
#include "tests/support/recording.h"

namespace jfrw::test {

// A job of tests/readers/Main.java, and the recording to run it on.
struct ReaderJob {
  std::string name;
  std::string path;
};

// A JVM that works through reader jobs in the background.
class ReaderJvm {
 public:
  ReaderJvm(int jdk, const std::vector<ReaderJob>& jobs);

  // One result for each job. Throws if a job failed or the JVM hung.
  std::vector<Recording> Finish();

 private:
  const int jdk_;
  const TempDir scratch_;
  Process process_;
};

// The start of a `java` command line, tuned for runs of a second or two.
std::vector<std::string> QuickJava(int jdk);

// Makes a JVM read paths and write text as UTF-8.
ProcessOptions Utf8Locale();

}  // namespace jfrw::test

#endif  // JFRW_TESTS_SUPPORT_READER_JVM_H_
