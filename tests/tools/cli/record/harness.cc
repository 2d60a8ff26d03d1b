#include "tests/tools/cli/record/harness.h"

#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <filesystem>
#include <stdexcept>
#include <thread>

#include "tests/support/jdks.h"
#include "tests/support/readers.h"

namespace jfrw::test {
namespace {

void ExpectLine(Process& process, const std::string& expected) {
  const std::string line = process.ReadLine();
  if (line != expected)
    throw std::runtime_error("expected " + expected + ", but read " + line);
}

}  // namespace

Words Join(Words first, const Words& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

Words Jfrw(const Words& words) {
  return Join({Runfile("tools/cli/jfrw")}, words);
}

std::string Expect(int status, const Words& words,
                   const ProcessOptions& options) {
  const ProcessResult run = Run(Jfrw(words), options);
  if (run.exit_code == status) return run.out + run.err;
  std::string command = "jfrw";
  for (const std::string& word : words) command += " " + word;
  throw std::runtime_error(Describe(command, run));
}

void Await(const std::function<bool()>& condition) {
  for (int i = 0; i < 3000; ++i) {
    if (condition()) return;
    std::this_thread::sleep_for(std::chrono::milliseconds(20));
  }
  throw std::runtime_error("waited a minute in vain");
}

Names List(const std::string& folder) {
  Names names;
  for (const auto& entry : std::filesystem::directory_iterator(folder))
    names.insert(entry.path().filename());
  return names;
}

bool IsLocked(const std::string& path) {
  return std::filesystem::exists(path) &&
         Run({"flock", "--shared", "--nonblock", path, "true"}).exit_code != 0;
}

bool CanMakeContainers() {
  return geteuid() == 0 &&
         Run({"sh", "-c",
              "unshare --pid --fork --mount-proc setpriv --reuid 54321 true"})
                 .exit_code == 0;
}

int64_t Burning(const Recording& recording) {
  return std::ranges::count_if(recording.events, [](const ReadEvent& event) {
    return event.type == "jdk.ExecutionSample" && HasMethod(event, "burn");
  });
}

int64_t Burning(const std::string& path) {
  return Burning(ReadWith(Reader::kJdk25, path));
}

Console::Console(int jdk, const Words& flags, const ProcessOptions& options)
    : process(JavaCommand(jdk, Join(flags, {"Console"})), options),
      pid(std::to_string(process.pid())) {
  ExpectLine(process, "ready");
}

Console::Console(const TempDir& root, const std::string& setup)
    : process({"unshare", "--pid", "--fork", "--mount", "--kill-child",
               Runfile("tests/tools/cli/record/container.sh"), root.Path(),
               JdkHome(17), Runfile("tests/workloads/workloads.jar"), setup}),
      pid(process.ReadLine()) {
  ExpectLine(process, "ready");
}

void Console::Burn(int millis) {
  process.WriteLine("burn " + std::to_string(millis));
  ExpectLine(process, "done");
}

Recorder::Recorder(const Console& jvm, const std::string& path,
                   const Words& flags)
    : Process(Jfrw(Join({"record", "-i", "2ms", "-f", path, jvm.pid}, flags))) {
  Await([&] { return std::filesystem::exists(path); });
}

std::string Recorder::Finish(int status) {
  const ProcessResult result = Wait();
  if (result.exit_code == status) return result.err;
  throw std::runtime_error(Describe("jfrw record", result));
}

}  // namespace jfrw::test
