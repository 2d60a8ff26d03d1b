#include "tests/tools/agent/jfrsync/harness.h"

#include <filesystem>
#include <stdexcept>

#include "absl/strings/str_replace.h"
#include "tests/recorder/faults/contents.h"
#include "tests/support/readers.h"

namespace jfrw::test {

namespace {

Words Command(int jdk, const std::string& options, const Words& flags,
              const std::string& temporary) {
  Words words = Join(
      {"-cp", Runfile("tests/tools/agent/jfrsync/phases.jar"),
       "-XX:TieredStopAtLevel=1", "-Xmx64m", "-Djava.io.tmpdir=" + temporary},
      flags);
  if (!options.empty()) words.push_back(AgentFlag(options));
  return JavaCommand(jdk, Join(words, {"Phases"}));
}

void AwaitDone(Process& process) {
  if (const std::string line = process.ReadLine(); line != "done")
    throw std::runtime_error("the JVM printed: " + line);
}

}  // namespace

Phases::Phases(int jdk, const std::string& options, const Words& flags,
               const Words& environment)
    : process(Command(jdk, options, flags, temporary.Path()),
              {.env = environment, .cwd = dir.Path()}) {
  AwaitDone(process);
}

void Phases::Do(const std::string& command) {
  process.WriteLine(command);
  AwaitDone(process);
}

std::string Phases::Finish(int status) {
  const ProcessResult result = process.Wait();
  if (result.exit_code != status)
    throw std::runtime_error(Describe("Phases", result));
  return absl::StrReplaceAll(result.out, {{"done\n", ""}}) + result.err;
}

Words Phases::TemporaryFiles() const {
  Words paths;
  for (const auto& entry :
       std::filesystem::recursive_directory_iterator(temporary.Path())) {
    if (!entry.is_directory()) paths.push_back(entry.path());
  }
  return paths;
}

Words Marks(const Recording& recording) {
  Words texts;
  for (const ReadEvent& mark : recording.OfType("app.Mark"))
    texts.push_back(mark.Text("text"));
  return texts;
}

bool IsJoined(const Recording& recording) {
  return Burning(recording) > 0 && !Marks(recording).empty() &&
         recording.Count("jdk.GarbageCollection") > 0 &&
         recording.Count("jfrw.Clock") > 0;
}

Recording Read(const std::string& path) {
  const TempDir dir;
  return ReadWith(Reader::kJdk25, CopyContents(path, dir));
}

}  // namespace jfrw::test
