#include <algorithm>
#include <functional>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "catch2/catch_test_macros.hpp"
#include "tests/samplers/jvm/stacks/call_graph.h"
#include "tests/samplers/jvm/stacks/profiles.h"
#include "tests/support/jdks.h"
#include "tests/support/readers.h"
#include "tests/workloads/java.h"

namespace jfrw::test {
namespace {

// The long-term releases, and any that the environment adds.
std::vector<int> Jdks() {
  std::vector<int> jdks = FurtherJdks();
  jdks.insert(jdks.begin(), {8, 11, 17, 21, 25});
  return jdks;
}

// With -Xbatch, what is compiled does not depend on the machine's load.
std::vector<Profile> PlayScenes(const std::string& options,
                                const Strings& scenes) {
  Strings arguments = {"-Xbatch", "-XX:+UseG1GC", "Scenes",
                       Here("libnatives.so")};
  arguments.insert(arguments.end(), scenes.begin(), scenes.end());
  std::vector<Job> jobs;
  for (const int jdk : Jdks()) jobs.push_back({jdk, arguments, options});
  return ProfileAll(jobs);
}

const std::vector<Profile>& MixedScenes() {
  static const auto kProfiles =
      PlayScenes("interval=1ms", {"cold", "warm", "hot", "loop", "sort",
                                  "allocate", "checksum", "collect"});
  return kProfiles;
}

const std::vector<Profile>& JavaOnlyScenes() {
  static const auto kProfiles =
      PlayScenes("interval=1ms,cstack=no,jstackdepth=64",
                 {"hot", "sort", "63", "64", "65", "50000"});
  return kProfiles;
}

Samples AllSamples(const Profile& profile) {
  return profile.recording.OfType("jdk.ExecutionSample");
}

TEST_CASE("every call in every stack is one that the program makes") {
  const auto job = [](int jdk, const std::string& flag) {
    return Job{
        jdk,
        {flag, "-Xbatch", "-XX:CompileCommand=exclude,*::interpreted", "Rounds",
         Here("libnatives.so"), "1500", flag == "-Xint" ? "30000" : "200000"},
        "interval=10ms"};
  };
  std::vector<Job> jobs;
  for (const int jdk : Jdks()) jobs.push_back(job(jdk, "-XX:+UseG1GC"));
  for (const int jdk : {20, 22, 23, 24})
    jobs.push_back(job(jdk, "-XX:+UseG1GC"));
  for (const char* flag : {"-XX:+UseParallelGC", "-XX:+UseZGC", "-Xint",
                           "-XX:+UseCompactObjectHeaders"}) {
    jobs.push_back(job(25, flag));
  }
  const CallGraph graph(ReadFile(Here("Crossings.java")));
  for (const Profile& profile : ProfileAll(jobs)) {
    CAPTURE(profile.jdk, profile.first_argument);
    std::map<std::string, std::string> faults;
    std::set<std::string> types;
    size_t judged = 0;
    size_t failed = 0;
    for (const ReadEvent& sample : SamplesOf(profile.recording, "main")) {
      failed += LacksRoot(sample) ? 1 : 0;
      if (!IsInGraph(sample)) continue;
      ++judged;
      const std::string fault = graph.Fault(sample.stack);
      if (!fault.empty()) faults[fault] = Show(sample);
      for (const ReadFrame& frame : sample.stack) {
        if (frame.class_name == "Crossings") types.insert(frame.type);
      }
    }
    for (const auto& [fault, stack] : faults)
      FAIL_CHECK(fault << "\n" << stack);
    CHECK(judged > 1000);
    CHECK(failed < judged / 10);
    CHECK(types.size() == (profile.first_argument == "-Xint" ? 2 : 4));
  }
}

TEST_CASE("the call graph rejects a skipped frame and a wrong line") {
  const CallGraph graph(
      "public long applyAsLong() {\n a();\n}\n"
      "static long a() {\n b();\n}\n"
      "static long b() {\n}\n");
  const auto frame = [](const char* method, int line) {
    return ReadFrame{"Crossings", method, "", "Inlined", line};
  };
  const auto fault = [&](ReadStack::Frames frames) {
    frames.push_back(frame("applyAsLong", 2));
    frames.push_back({"Rounds", "main", "", "Interpreted"});
    return graph.Fault(ReadStack(frames));
  };
  CHECK(fault({frame("b", 8), frame("a", 5)}).empty());
  CHECK(fault({frame("b", 8)}) == "applyAsLong calls b");
  CHECK(fault({frame("b", 8), frame("a", 6)}) == "a calls b");
  CHECK(fault({frame("a", 8)}) == "wrong line in a");
}

// A generated class's name ends in a number that each tool spells differently.
std::string Place(const std::string& type, const std::string& method,
                  const std::string& position) {
  return absl::StrCat(type.substr(0, type.find('$')), " ", method, " ",
                      position, "\n");
}

void CheckAgainstJvmti(const Profile& profile, const std::string& scene) {
  CAPTURE(profile.jdk, scene);
  std::string expected;
  for (const auto line : absl::StrSplit(profile.output, '\n')) {
    const Strings word = absl::StrSplit(line, ' ');
    if (word[0] != scene) continue;
    expected +=
        Place(absl::StrReplaceAll(word[1].substr(1), {{"/", "."}, {";", ""}}),
              word[2] + word[3],
              word[4] == "-1" ? "native" : word[4] + " " + word[5]);
  }
  // Nearly all are from the last call, the only one that JVMTI saw.
  std::map<std::string, size_t> stacks;
  for (const ReadEvent& sample :
       Through(SamplesOf(profile.recording, scene), {"Scenes.witness"})) {
    std::string actual;
    for (const ReadFrame& frame : sample.stack) {
      if (!IsJava(frame)) continue;
      actual += Place(frame.class_name, frame.method + frame.descriptor,
                      frame.type == "Native"
                          ? "native"
                          : absl::StrCat(frame.bci, " ", frame.line));
    }
    ++stacks[actual];
  }
  REQUIRE(!stacks.empty());
  const auto usual = std::ranges::max_element(
      stacks, {}, [](const auto& each) { return each.second; });
  CHECK(usual->first == expected);
  CHECK(usual->second > 50);
}

TEST_CASE("stacks equal JVMTI's, with bytecode index and line") {
  for (const Profile& profile : MixedScenes()) {
    for (const char* scene : {"cold", "warm", "hot"})
      CheckAgainstJvmti(profile, scene);
  }
  for (const Profile& profile : JavaOnlyScenes())
    CheckAgainstJvmti(profile, "hot");
}

TEST_CASE("frames are interpreted, compiled, inlined or native") {
  for (const Profile& profile : MixedScenes()) {
    CAPTURE(profile.jdk);
    const auto types = [&](const char* scene, const char* method) {
      const Samples samples =
          Through(SamplesOf(profile.recording, scene), {"Java_Scenes_witness"});
      REQUIRE(!samples.empty());
      const ReadStack& stack = samples[samples.size() / 2].stack;
      const auto frame = std::ranges::find(stack, method, &ReadFrame::method);
      return frame == stack.end() ? "missing" : frame->type;
    };
    CHECK(types("cold", "witness") == "Native");
    CHECK(types("cold", "small") == "Interpreted");
    CHECK(types("cold", "farDescend") == "Interpreted");
    CHECK(types("hot", "witness") == "Native");
    CHECK(types("hot", "small") == "Inlined");
    CHECK(types("hot", "farDescend") == "JIT compiled");
  }
}

TEST_CASE("a callee inlined into a counted loop gets the samples") {
  for (const Profile& profile : MixedScenes()) {
    CAPTURE(profile.jdk);
    const Samples loop =
        Through(SamplesOf(profile.recording, "loop"), {"Scenes.repeat"});
    const Samples hot = Where(loop, [](const ReadEvent& each) {
      return each.stack[0].method == "hot" && each.stack[0].type == "Inlined" &&
             each.stack[1].method == "farLoop";
    });
    CHECK(hot.size() > loop.size() / 2);
    std::set<int> lines;
    for (const ReadEvent& sample : hot) lines.insert(sample.stack[0].line);
    CHECK(lines.size() >= 3);
  }
}

TEST_CASE("native, JVM and Java frames share a stack") {
  for (const Profile& profile : MixedScenes()) {
    CAPTURE(profile.jdk);
    const auto most_pass = [&](const char* scene, const Strings& pieces) {
      const Samples samples = SamplesOf(profile.recording, scene);
      REQUIRE(!samples.empty());
      INFO(Show(samples[samples.size() / 2]));
      CHECK(Through(samples, pieces).size() > samples.size() / 4);
    };
    most_pass("sort",
              {"Scenes.compare", "libjvm.so", "CompareInJava", "libc.so",
               "Java_Scenes_sort", "Scenes.sort", "Scenes.run"});
    most_pass("allocate",
              {"multi_allocate", "Scenes.farAllocate", "Scenes.run"});
    most_pass("checksum",
              {"stub.updateBytesCRC32", "Scenes.farChecksum", "Scenes.run"});
    const Samples whole = Where(AllSamples(profile), std::not_fn(LacksRoot));
    CHECK(!Through(whole, {"Compile::Compile", "CompileBroker::", "libc.so"})
               .empty());
    CHECK(!Through(whole, {"libjvm.so.G1", "::run", "libc.so"}).empty());
  }
}

TEST_CASE("cstack=no leaves Java frames only") {
  for (const Profile& profile : JavaOnlyScenes()) {
    CAPTURE(profile.jdk);
    CHECK(Where(AllSamples(profile), [](const ReadEvent& each) {
            return !std::ranges::all_of(each.stack, [](const auto& frame) {
              return IsJava(frame) || frame.class_name == "jfrw";
            });
          }).empty());
    CHECK(!Through(SamplesOf(profile.recording, "sort"),
                   {"Scenes.compare", "Scenes.sort", "Scenes.run"})
               .empty());
  }
}

TEST_CASE("a deep stack keeps its leaf, and is truncated only past the limit") {
  for (const Profile& profile : JavaOnlyScenes()) {
    for (const size_t depth : {63, 64, 65, 50'000}) {
      CAPTURE(profile.jdk, depth);
      const Samples samples =
          Where(SamplesOf(profile.recording, absl::StrCat(depth)),
                [](const ReadEvent& each) {
                  return !LacksRoot(each) && each.stack[0].method == "bottom";
                });
      CHECK(samples.size() > 10);
      CHECK(std::ranges::all_of(samples, [&](const ReadEvent& each) {
        return each.stack.size() == std::min<size_t>(depth, 64) &&
               each.truncated == (depth > 64) &&
               each.stack.back().method == (depth > 64 ? "dive" : "run");
      }));
    }
  }
}

TEST_CASE("a thread at the end of its stack is sampled and survives") {
  for (const Profile& profile :
       PlayScenes("interval=1ms,jstackdepth=64", {"overflow"})) {
    CAPTURE(profile.jdk);
    const Samples samples = SamplesOf(profile.recording, "overflow");
    CHECK(Where(samples, [](const ReadEvent& each) {
            return each.truncated && each.stack.back().method == "overflow";
          }).size() > samples.size() / 2);
  }
}

TEST_CASE("at most 1% of real programs' samples lack their root") {
  const std::vector<int> jdks = Jdks();
  const std::vector<TempDir> dirs(jdks.size());
  std::vector<Job> jobs = {{17, {"Database"}}, {25, {"Database"}}};
  for (size_t i = 0; i < jdks.size(); ++i) {
    jobs.push_back(
        {jdks[i], {"Javac", dirs[i].Path(), "com/sun/org/apache/xpath"}});
  }
  for (const Profile& profile : ProfileAll(jobs)) {
    CAPTURE(profile.jdk, profile.first_argument);
    const Samples samples = AllSamples(profile);
    const Samples failed = Where(samples, LacksRoot);
    REQUIRE(samples.size() > 2000);
    CHECK(failed.size() <= samples.size() / 100);
  }
}

}  // namespace
}  // namespace jfrw::test
