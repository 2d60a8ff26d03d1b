// Frames that C1, C2 and JNI do not make.

#include <cstdint>
#include <iterator>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "catch2/catch_test_macros.hpp"
#include "samplers/jvm/hotspot/stack_chunks.h"
#include "tests/samplers/jvm/stacks/profiles.h"
#include "tests/support/jdks.h"
#include "tests/workloads/java.h"

namespace jfrw::test {
namespace {

// Of the samples in the first of `frames`, at least 99% have the others too.
void CheckCallers(const Samples& samples, const Strings& frames) {
  CAPTURE(frames);
  const Samples inside = Through(samples, {frames[0]});
  REQUIRE(inside.size() > 100);
  const Samples broken = Where(inside, [&](const ReadEvent& each) {
    return Through({each}, frames).empty();
  });
  INFO((broken.empty() ? "" : Show(broken[0])));
  CHECK(broken.size() <= inside.size() / 100);
}

TEST_CASE("Graal's leaf methods and deoptimized frames have their callers") {
  std::string modules = "--upgrade-module-path=";
  for (const char* jar :
       {"compiler", "collections", "truffle-compiler", "word"})
    absl::StrAppend(&modules, Runfile(absl::StrCat("../graal/", jar, ".jar")),
                    ":");
  modules.pop_back();
  const Profile profile = ProfileAll(
      {{25,
        {"-XX:+UnlockExperimentalVMOptions", "-XX:+EnableJVMCI",
         "-XX:+UseJVMCICompiler", modules, "-Xbatch", "-XX:-TieredCompilation",
         "-XX:CompileCommand=compileonly,GraalFrames::far*",
         "-XX:CompileCommand=dontinline,GraalFrames::*", "GraalFrames"}}})[0];
  const auto compiled = [&](const char* thread) {
    return Where(SamplesOf(profile.recording, thread), [](const auto& each) {
      return each.stack[0].type == "JIT compiled";
    });
  };
  CheckCallers(compiled("leaf"), {"farLeaf", "repeat", "Thread.run"});
  CheckCallers(compiled("crowded"), {"farCrowded", "repeat", "Thread.run"});
  CheckCallers(SamplesOf(profile.recording, "deoptimized"),
               {"GraalFrames.repeat", "above", "farDeoptimized",
                "(JIT compiled)", "deoptimize:", "Thread.run"});
}

TEST_CASE("an upcall has its Java callers though native unwinding fails") {
  // Before JDK 24, the JVM's tables do not describe the upcall stub.
  std::vector<int> jdks = FurtherJdks();
  jdks.insert(jdks.end(), {22, 23, 25});
  // In JDK 21 the API is a preview, which only its own javac compiles.
  std::vector<Job> jobs = {{21,
                            {"--enable-preview", "--source", "21",
                             Here("Upcalls.java"), Here("libnatives.so")}}};
  for (const int jdk : jdks) {
    if (jdk < 22) continue;
    jobs.push_back(
        {jdk, {"-cp", Here("upcalls.jar"), "Upcalls", Here("libnatives.so")}});
  }
  jobs.push_back(jobs.back());
  jobs.back().options += ",cstack=no";
  for (const Profile& profile : ProfileAll(jobs)) {
    CAPTURE(profile.jdk);
    CheckCallers(SamplesOf(profile.recording, "main"),
                 {"Upcalls.callback", "Upcalls.callDown", "Upcalls.main"});
  }
}

TEST_CASE("a ContinuationEntry gives its continuation in JDK 19's layout too") {
  uintptr_t stack[8] = {};
  const auto entry = reinterpret_cast<uintptr_t>(stack);
  const auto base = reinterpret_cast<uintptr_t>(std::end(stack));
  constexpr uintptr_t kContinuation = 0x7'0000'1000;
  constexpr uintptr_t kChunk = 0x7'0000'2000;
  for (const uintptr_t parent : {uintptr_t{0}, entry + 48}) {
    for (const int parent_word : {0, 1}) {
      CAPTURE(parent, parent_word);
      stack[parent_word] = parent;
      stack[parent_word + 1] = kContinuation;
      stack[parent_word + 2] = kChunk;
      CHECK(jvm::StackChunks::ContinuationOf(entry, base) == kContinuation);
    }
  }
}

}  // namespace
}  // namespace jfrw::test
