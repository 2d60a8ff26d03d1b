#include "tests/tools/cli/read/traced.h"

#include <deque>
#include <mutex>
#include <stdexcept>
#include <utility>

#include "absl/strings/str_split.h"
#include "tests/tools/cli/read/command.h"

namespace jfrw::test {
namespace {

constexpr int64_t kTicksPerMilli = 1000;
constexpr int64_t kOrigin = 1'000'000;
constexpr int64_t kWallMillis = 50;

int64_t Ticks(int64_t millis) { return kOrigin + millis * kTicksPerMilli; }

}  // namespace

class TracedRecorder::Names : public FrameResolver {
 public:
  Frame Of(std::string_view name) {
    const std::lock_guard lock(mutex_);
    const auto [entry, added] =
        ids_.try_emplace(std::string(name), names_.size());
    if (added) names_.emplace_back(name);
    return {entry->second};
  }

  FrameInfo Resolve(Frame frame) override {
    const std::lock_guard lock(mutex_);
    const std::string_view name = names_[frame.id];
    const size_t dot = name.rfind('.');
    if (dot == std::string_view::npos)
      return {
          .class_name = "lib", .method = name, .type = FrameType::kNativeCode};
    return {name.substr(0, dot), name.substr(dot + 1), "()V"};
  }

 private:
  std::mutex mutex_;
  std::deque<std::string> names_{1};
  std::map<std::string, uint64_t> ids_;
};

RecorderOptions TracedRecorder::Options(bool with_context, size_t chunk_size) {
  ticks_ = kOrigin;
  RecorderOptions options;
  options.clock = Must(Clock::Custom(
      "test",
      [](void* ticks) {
        return static_cast<std::atomic<int64_t>*>(ticks)->load();
      },
      &ticks_, 1000 * kTicksPerMilli));
  options.resolver = names_;
  options.trace_context = with_context;
  options.chunk_size = chunk_size;
  return options;
}

TracedRecorder::TracedRecorder(bool with_context, size_t chunk_size)
    : names_(std::make_shared<Names>()),
      recorder_(Options(with_context, chunk_size)),
      cpu_(recorder_.DeclareSamples()),
      lock_(Must(recorder_->DeclareStandard<ClassName, const Thread*, uint64_t>(
          "jdk.JavaMonitorEnter"))),
      park_(Must(
          recorder_->DeclareStandard<ClassName, int64_t, int64_t, uint64_t>(
              "jdk.ThreadPark"))),
      wall_(Must(recorder_->DeclareDynamic(
          {.name = "profiler.WallClockSample",
           .fields = {{"sampledThread", FieldKind::kEventThread},
                      StackTraceField(),
                      {"state", FieldKind::kThreadState},
                      {"samples", FieldKind::kInt32},
                      {"timeSpan", FieldKind::kInt64, "Span",
                       Unit::kTicks}}}))),
      span_(Must(recorder_->Declare<int64_t, int64_t, int64_t, int64_t,
                                    std::string_view>(
          {.name = "jfrw.Span", .timed = true}, {"spanId"}, {"traceIdHi"},
          {"traceIdLo"}, {"parentSpanId"}, {"name"}))) {
  Must(cpu_.SetSetting("period", "10 ms"));
  Must(wall_.SetSetting("period", "50 ms"));
  Must(recorder_->Flush());
  ticks_ = Ticks(100'000);
  On("main");
}

void TracedRecorder::On(std::string thread, const TraceContext& context) {
  const auto entry =
      thread_ids_.try_emplace(std::move(thread), thread_ids_.size() + 1).first;
  thread_ = {.name = entry->first, .id = entry->second, .os_id = entry->second};
  context_ = context;
}

CommitOptions TracedRecorder::Commit(int64_t from, int64_t to, Stack stack) {
  if (++commits_ % 2048 == 0) Must(recorder_->Flush());
  frames_.clear();
  for (const std::string_view name :
       absl::StrSplit(stack, ';', absl::SkipEmpty()))
    frames_.insert(frames_.begin(), names_->Of(name));
  return {.start = Ticks(from),
          .end = Ticks(to),
          .stack = frames_,
          .thread = &thread_,
          .context = &context_};
}

void TracedRecorder::Cpu(int64_t at, Stack stack) {
  cpu_.CommitWith(Commit(at, at, stack), ThreadState::kDefault);
}

void TracedRecorder::Wall(ThreadState state, int64_t first, int samples,
                          Stack stack) {
  wall_.CommitWith(
      Commit(first, first, stack),
      {state, samples, (samples - 1) * kWallMillis * kTicksPerMilli});
}

void TracedRecorder::Running(int64_t first, int samples, Stack stack) {
  Wall(ThreadState::kRunnable, first, samples, stack);
}

void TracedRecorder::Waiting(int64_t first, int samples, Stack stack) {
  Wall(ThreadState::kSleeping, first, samples, stack);
}

void TracedRecorder::Lock(int64_t from, int64_t to, Stack stack) {
  lock_.CommitWith(Commit(from, to, stack), ClassName{"app/Cache"}, &thread_,
                   0);
}

void TracedRecorder::Park(int64_t from, int64_t to, Stack stack) {
  park_.CommitWith(Commit(from, to, stack), ClassName{"app/Lock"}, 0, 0, 0);
}

void TracedRecorder::End(const TraceContext& span, uint64_t parent,
                         int64_t from, int64_t to) {
  span_.CommitWith(Commit(from, to, ""), static_cast<int64_t>(span.span_id()),
                   static_cast<int64_t>(span.trace_id_high()),
                   static_cast<int64_t>(span.trace_id_low()),
                   static_cast<int64_t>(parent), span.span_name());
}

std::string TracedRecorder::Finish() {
  std::string path = recorder_.Finish();
  const Statistics counts = recorder_->statistics();
  if (counts.events_lost + counts.mistakes > 0)
    throw std::runtime_error("the recorder did not take every event");
  return path;
}

Stacks Collapsed(const std::string& path, const std::string& view,
                 const std::vector<std::string>& flags) {
  std::vector<std::string> words = {
      "flame", path, "--collapsed", "--view", view, "-o", "-"};
  words.insert(words.end(), flags.begin(), flags.end());
  const ProcessResult result = Jfrw(words);
  if (result.exit_code != 0) throw std::runtime_error(result.err);
  Stacks stacks;
  for (const std::string_view line :
       absl::StrSplit(result.out, '\n', absl::SkipEmpty())) {
    const size_t space = line.rfind(' ');
    stacks[std::string(line.substr(0, space))] =
        std::stoll(std::string(line.substr(space))) /
        (view == "wall" || view == "lock" || view == "offcpu" ? 1'000'000 : 1);
  }
  return stacks;
}

}  // namespace jfrw::test
