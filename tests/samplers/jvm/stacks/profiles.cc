#include "tests/samplers/jvm/stacks/profiles.h"

#include <utility>

#include "absl/strings/str_cat.h"
#include "tests/support/jdks.h"
#include "tests/support/readers.h"
#include "tests/workloads/java.h"

namespace jfrw::test {

std::string Here(const std::string& name) {
  return Runfile("tests/samplers/jvm/stacks/" + name);
}

Strings ProgramArguments(const Strings& rest) {
  Strings arguments = {
      "-cp",
      absl::StrCat(Here("programs.jar"), ":", MavenJar("h2"), ":",
                   Runfile("tests/workloads/workloads.jar")),
      "-XX:CompileCommand=quiet", "-XX:CompileCommand=dontinline,*::far*"};
  arguments.insert(arguments.end(), rest.begin(), rest.end());
  return arguments;
}

std::vector<Profile> ProfileAll(const std::vector<Job>& jobs) {
  const TempDir dir;
  Strings paths;
  std::vector<Profile> profiles;
  for (const Job& job : jobs) {
    paths.push_back(dir.Path(absl::StrCat(paths.size(), ".jfr")));
    Strings arguments = ProgramArguments(job.arguments);
    arguments.insert(arguments.begin(),
                     AgentFlag(job.options + ",file=" + paths.back()));
    profiles.push_back(
        {job.jdk, job.arguments[0], RunJava(job.jdk, arguments).out});
  }
  std::vector<Recording> recordings = ReadAllWith(Reader::kJdk25, paths);
  for (size_t i = 0; i < jobs.size(); ++i)
    profiles[i].recording = std::move(recordings[i]);
  return profiles;
}

bool LacksRoot(const ReadEvent& sample) {
  return sample.stack.empty() ||
         (sample.stack.back().class_name == "jfrw" &&
          sample.stack.back().method != "[no Java frames]");
}

std::string Show(const ReadEvent& sample) {
  std::string text;
  for (const ReadFrame& frame : sample.stack) {
    absl::StrAppend(&text, frame.class_name, ".", frame.method, ":", frame.line,
                    "@", frame.bci, " (", frame.type, ")\n");
  }
  return text;
}

Samples Where(Samples samples,
              const std::function<bool(const ReadEvent&)>& wanted) {
  std::erase_if(samples, std::not_fn(wanted));
  return samples;
}

Samples Through(const Samples& samples, const Strings& pieces) {
  return Where(samples, [&](const ReadEvent& sample) {
    const std::string text = Show(sample);
    size_t at = 0;
    for (const std::string& piece : pieces) at = text.find(piece, at);
    return at != std::string::npos;
  });
}

}  // namespace jfrw::test
