// A user's C++ program, written for release b768ea2, that uses every name that
// its documentation showed. Never adapt it to a change: see
// docs/compatibility.md.
//
// Usage: client FOLDER. Writes app.jfr and other outputs there.

#include <fcntl.h>
#include <unistd.h>

#include <chrono>
#include <cstdint>
#include <iostream>
#include <memory>
#include <source_location>
#include <string>

#include "jfrw/jfrw.h"
#include "recorder/recorder.h"
#include "samplers/cpu/cpu_sampler.h"
#include "samplers/lock/lock_sampler.h"
#include "samplers/native/native_stacks.h"
#include "samplers/perf_map/perf_map.h"

namespace {

using namespace std::chrono_literals;
using Place = std::source_location;

void Check(bool holds, std::string_view cause = "",
           Place place = Place::current()) {
  if (holds) return;
  std::cerr << "client.cc:" << place.line() << " failed. " << cause << '\n';
  _exit(1);
}

void Must(const absl::Status& status, Place place = Place::current()) {
  Check(status.ok(), status.ToString(), place);
}

template <typename T>
T Must(absl::StatusOr<T> result, Place place = Place::current()) {
  Must(result.status(), place);
  return *std::move(result);
}

// One script frame on top of the native ones.
class ScriptStacks : public jfrw::StackWalker, public jfrw::FrameResolver {
 public:
  jfrw::WalkResult Walk(const ucontext_t& context,
                        std::span<jfrw::Frame> frames) noexcept override {
    frames[0] = {.id = 1, .detail = 12};
    const jfrw::WalkResult rest = native->Walk(context, frames.subspan(1));
    return {.depth = rest.depth + 1, .failed = rest.failed};
  }

  void Begin(jfrw::MemoryBudget& memory) noexcept override {
    Check(memory.TryReserve(100) && memory.unreserved() > 0);
    memory.Release(100);
    native->Begin(memory);
  }
  jfrw::FrameInfo Resolve(jfrw::Frame frame) override {
    if (jfrw::NativeStacks::IsNative(frame)) return native->Resolve(frame);
    return {.class_name = "Script",
            .method = "run",
            .descriptor = "()V",
            .line = static_cast<int32_t>(frame.detail),
            .bytecode_index = 3,
            .type = jfrw::FrameType::kInterpreted,
            .modifiers = 1};
  }
  bool CanWait() const noexcept override { return false; }
  void Finish() noexcept override { native->Finish(); }

  const std::shared_ptr<jfrw::NativeStacks> native =
      Must(jfrw::NativeStacks::Create());
};

void WriteEvents(jfrw::Recorder& recorder) {
  const auto request = Must(recorder.Declare<std::string_view, int64_t>(
      {.name = "app.Request",
       .category = {"App"},
       .timed = true,
       .stack = true},
      {"path"}, {.name = "size", .unit = jfrw::Unit::kBytes}));
  request.SetEnabled(true);
  request.SetThreshold(0ns);
  Must(request.SetSetting("mode", "all"));
  const jfrw::Frame stack[] = {{1, 12}};
  const jfrw::Thread green{
      .name = "green", .id = 5, .group = "pool", .is_virtual = true};
  Check(request.enabled() && request.Commit("/a", 1));
  Check(request.CommitSince(request.Begin(), "/b", 2));
  Check(request.CommitWith({.start = recorder.clock().Now(),
                            .end = jfrw::kNow,
                            .stack = stack,
                            .truncated = true,
                            .thread = &green,
                            .repeat = 2,
                            .from_signal = true},
                           "/c", 3));
  jfrw::SetCurrentThread(&green);
  Check(
      request.CommitWith({.stack_handle = Must(recorder.RegisterStack(stack))},
                         Must(recorder.RegisterString("/d")), 4));
  Check(jfrw::CurrentThread() == &green);
  jfrw::SetCurrentThread(nullptr);
  const auto load =
      Must(recorder.DeclareStandard<float, float, float>("jdk.CPULoad"));
  Must(load.CommitToEveryChunk(0.25F, 0.0F, 0.5F));
}

void Sample(jfrw::Recorder& recorder,
            const std::shared_ptr<ScriptStacks>& stacks) {
  const jfrw::CpuSamplerOptions options{
      .walker = stacks, .interval = 1ms, .cpu_time_events = false, .signal = 0};
  Must(jfrw::CpuSampler::Check(options));
  const auto cpu = Must(jfrw::CpuSampler::Start(recorder, options));
  cpu->AddCurrentThread();
  cpu->NameThread({.name = "interpreter", .os_id = getpid()});
  while (cpu->statistics().samples < 20) {
  }
  cpu->RemoveCurrentThread();
  cpu->Stop();
  const jfrw::CpuSamplerStatistics counts = cpu->statistics();
  Check(counts.failed_samples <= counts.samples + counts.lost_samples);

  const jfrw::LockSamplerOptions every{.threshold = 0ns, .park_events = false};
  Must(jfrw::LockSampler::Check(every));
  const auto locks = Must(jfrw::LockSampler::Start(recorder, every));
  jfrw::Frame stack[8];
  const size_t depth = stacks->native->WalkFromCaller(stack).depth;
  const jfrw::Thread owner{.name = "owner", .os_id = 9};
  const int64_t start = locks->Begin();
  Check(depth > 0 && locks->IsLikelyRecorded(7));
  if (const std::optional<jfrw::LockWait> wait = locks->End(start, 7)) {
    locks->Record(*wait, {.id = 7,
                          .class_name = "Mutex",
                          .owner = &owner,
                          .waiter = nullptr,
                          .stack = {stack, depth},
                          .parked = false});
  }
  locks->Stop();
}

void WriteOtherOutputs(const std::string& folder) {
  const int stream = creat((folder + "/stream.jfr").c_str(), 0600);
  const int given =
      open((folder + "/given.jfr").c_str(), O_RDWR | O_CREAT | O_TRUNC, 0600);
  size_t called = 0;
  const auto write = [&](std::string_view chunk) {
    called += chunk.size();
    return absl::OkStatus();
  };
  const jfrw::Output outputs[] = {
      jfrw::FileOutput{"given", given},
      jfrw::RepositoryOutput{folder + "/repository", 250 << 20, 1h},
      jfrw::StreamOutput{stream}, jfrw::CallbackOutput{write}};
  const auto fixed = [](void* /*context*/) { return int64_t{1}; };
  for (const jfrw::Output& output : outputs) {
    const auto recorder = Must(jfrw::Recorder::Start(
        {.output = output,
         .clock = Must(jfrw::Clock::Custom("fixed", fixed, nullptr, 1000)),
         .output_timeout = 1min}));
    Check(recorder->clock().name() == "fixed" &&
          recorder->clock().TicksPerSecond() == recorder->clock().ToTicks(1s));
    Must(recorder->Stop());
  }
  Check(called > 0 && lseek(given, 0, SEEK_END) > 0 &&
        lseek(stream, 0, SEEK_END) > 0);
}

}  // namespace

int main(int argc, char** argv) try {
  Check(argc == 2);
  const std::string folder = argv[1];
  const auto stacks = std::make_shared<ScriptStacks>();
  const auto recorder = Must(jfrw::Recorder::Start(
      {.output = jfrw::FileOutput{folder + "/app.jfr"},
       .compress = false,
       .clock = Must(jfrw::Clock::Named("boottime")),
       .resolver = stacks,
       .name = "client",
       .flush_period = 1s,
       .chunk_size = jfrw::kMaxChunkSize,
       .chunk_time = 1h,
       .output_timeout = 1min,
       .max_stack_depth = jfrw::kMaxStackDepth,
       .memory_limit = 8 * jfrw::kMinMemoryLimit,
       .log = [](jfrw::LogLevel level, std::string_view text) {
         Check(level != jfrw::LogLevel::kError, text);
       }}));
  Must(recorder->memory().Reserve(100, "the client"));
  recorder->Log(jfrw::LogLevel::kInfo, "started");
  WriteEvents(*recorder);
  Sample(*recorder, stacks);
  Must(recorder->Flush());
  Must(recorder->Dump(folder + "/dump.jfr.zst"));
  Must(recorder->Stop());
  const jfrw::Statistics counts = recorder->statistics();
  Check(counts.events_written > 25 && counts.bytes_written > 0 &&
        counts.chunks_written == 1 && counts.events_lost == 0 &&
        counts.output_errors == 0);
  WriteOtherOutputs(folder);

  const auto map = Must(jfrw::PerfMap::Open());
  Check(Must(map->Add(argv, 16, "script")) && unlink(map->path().c_str()) == 0);
  Check(!jfrw_is_enabled(nullptr));
  return 0;
} catch (...) {
  return 1;
}
