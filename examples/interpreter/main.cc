// Profiles a script, so that Mission Control shows the script's own functions
// and lines. A runtime needs only the two classes below.
//
//   tools/bazel run //examples:interpreter -- examples/primes.script /tmp/s.jfr
//   jfr view hot-methods /tmp/s.jfr

#include <filesystem>
#include <fstream>
#include <iostream>
#include <stdexcept>

#include "examples/interpreter/machine.h"
#include "recorder/recorder.h"
#include "samplers/cpu/cpu_sampler.h"

namespace example {
namespace {

// In the signal handler: copies numbers, and nothing more.
class ScriptWalker : public jfrw::StackWalker {
 public:
  jfrw::WalkResult Walk(const ucontext_t& /*context*/,
                        std::span<jfrw::Frame> frames) noexcept override {
    size_t depth = 0;
    for (const Activation* call = CurrentActivation();
         call != nullptr && depth < frames.size(); call = call->caller) {
      frames[depth++] = {call->function,
                         call->position.load(std::memory_order_relaxed)};
    }
    return {.depth = depth};
  }
};

// On the recorder's thread: turns those numbers into names, once each.
class ScriptResolver : public jfrw::FrameResolver {
 public:
  ScriptResolver(const Program& program, std::string script)
      : program_(program), script_(std::move(script)) {}

  jfrw::FrameInfo Resolve(jfrw::Frame frame) override {
    const Function& function = program_[frame.id];
    return {.class_name = script_,
            .method = function.name,
            .line = function.code[frame.detail].line,
            .bytecode_index = static_cast<int32_t>(frame.detail)};
  }

 private:
  const Program& program_;
  const std::string script_;
};

void Check(const absl::Status& status) {
  if (!status.ok()) throw std::runtime_error(std::string(status.message()));
}

void Profile(const std::filesystem::path& script, const std::string& output) {
  std::ifstream source(script);
  if (!source) throw std::runtime_error("cannot read " + script.string());
  const Program program = Compile(source);

  const auto recorder = jfrw::Recorder::Start(
      {.output = jfrw::FileOutput{output},
       .resolver = std::make_shared<ScriptResolver>(program, script.stem())});
  Check(recorder.status());
  const auto finished = (*recorder)->Declare<std::string_view, int64_t>(
      {.name = "example.ScriptRun", .label = "Script Run", .timed = true},
      {"script"}, {"result"});
  Check(finished.status());
  const auto sampler = jfrw::CpuSampler::Start(
      **recorder, {.walker = std::make_shared<ScriptWalker>(),
                   .interval = std::chrono::milliseconds(5)});
  Check(sampler.status());

  const int64_t start = finished->Begin();
  const int64_t result = Run(program);
  finished->CommitSince(start, script.native(), result);

  (*sampler)->Stop();
  Check((*recorder)->Stop());
  std::cout << "Result: " << result << "\nWrote " << output << '\n';
}

}  // namespace
}  // namespace example

int main(int argc, char** argv) try {
  if (argc != 3) throw std::runtime_error("usage: interpreter SCRIPT OUT.jfr");
  example::Profile(argv[1], argv[2]);
  return 0;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
