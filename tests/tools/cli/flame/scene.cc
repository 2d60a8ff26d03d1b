#include "tests/tools/cli/flame/scene.h"

#include <algorithm>
#include <deque>
#include <mutex>
#include <stdexcept>
#include <utility>

#include "absl/strings/str_split.h"

namespace jfrw::test {
namespace {

constexpr int64_t kTicksPerMilli = 1000;

int64_t Ticks(int64_t millis) { return (1000 + millis) * kTicksPerMilli; }

}  // namespace

class Scene::Names : public FrameResolver {
 public:
  uint64_t IdOf(const std::string& name) {
    const std::lock_guard lock(mutex_);
    const auto [entry, added] = ids_.try_emplace(name, names_.size());
    if (added) names_.push_back(name);
    return entry->second;
  }

  FrameInfo Resolve(Frame frame) override {
    const std::lock_guard lock(mutex_);
    const std::string_view name = names_[frame.id];
    const size_t dot = name.rfind('.');
    return {name.substr(0, dot), name.substr(dot + 1), "()V",
            static_cast<int32_t>(frame.detail)};
  }

 private:
  std::mutex mutex_;
  std::deque<std::string> names_{1};
  std::map<std::string, uint64_t> ids_;
};

RecorderOptions Scene::Options() {
  RecorderOptions options;
  options.clock = Must(Clock::Custom(
      "test",
      [](void* ticks) {
        return static_cast<std::atomic<int64_t>*>(ticks)->load();
      },
      &ticks_, 1000 * kTicksPerMilli));
  options.resolver = names_;
  options.trace_context = true;
  options.max_stack_depth = kMaxStackDepth;
  options.memory_limit = size_t{1} << 30;
  return options;
}

Scene::Scene(int64_t millis)
    : ticks_(Ticks(0)),
      names_(std::make_shared<Names>()),
      recorder_(Options()),
      cpu_(recorder_.DeclareSamples()),
      lock_(Must(recorder_->DeclareStandard<ClassName, const Thread*, uint64_t>(
          "jdk.JavaMonitorEnter"))),
      wall_(Must(recorder_->DeclareDynamic(
          {.name = "profiler.WallClockSample",
           .fields = {{"sampledThread", FieldKind::kEventThread},
                      StackTraceField(),
                      {"state", FieldKind::kThreadState},
                      {"samples", FieldKind::kInt32},
                      {"timeSpan", FieldKind::kInt64, "Span",
                       Unit::kTicks}}}))),
      off_cpu_(Must(recorder_->DeclareDynamic(
          {.name = "jfrw.OffCpu",
           .fields = {DurationField(),
                      EventThreadField(),
                      StackTraceField(),
                      {"reason", FieldKind::kString}}}))),
      pause_(Must(recorder_->DeclareStandard<uint32_t, std::string_view>(
          "jdk.GCPhasePause"))) {
  Must(cpu_.SetSetting("period", "10 ms"));
  Must(wall_.SetSetting("period", "50 ms"));
  Must(recorder_->Flush());
  ticks_ = Ticks(millis);
}

std::vector<Frame> Scene::Frames(std::string_view stack) {
  std::vector<Frame> frames;
  for (const std::string_view frame : absl::StrSplit(stack, ';')) {
    const std::pair<std::string, std::string> parts =
        absl::StrSplit(frame, '#');
    frames.push_back(
        {names_->IdOf(parts.first), std::stoul("0" + parts.second)});
  }
  std::ranges::reverse(frames);
  return frames;
}

void Scene::On(std::string thread, std::string_view span) {
  const auto entry =
      thread_ids_.try_emplace(std::move(thread), thread_ids_.size() + 1).first;
  thread_ = {.name = entry->first, .id = entry->second, .os_id = entry->second};
  context_ = span.empty() ? TraceContext() : TraceContext(1, 1, 1, span);
}

CommitOptions Scene::Commit(int64_t from, int64_t to, Stack stack) {
  unflushed_frames_ += stack.size() + 16;
  if (unflushed_frames_ > 50'000) {
    Must(recorder_->Flush());
    unflushed_frames_ = 0;
  }
  return {.start = Ticks(from),
          .end = Ticks(to),
          .stack = stack,
          .thread = &thread_,
          .context = &context_};
}

void Scene::Cpu(int64_t at, Stack stack, int samples) {
  for (int64_t time = at; time < at + int64_t{10} * samples; time += 10)
    cpu_.CommitWith(Commit(time, time, stack), ThreadState::kDefault);
}

void Scene::Wall(ThreadState state, int64_t first, int samples, Stack stack) {
  wall_.CommitWith(Commit(first, first, stack),
                   {state, samples, (samples - 1) * kTicksPerMilli * 50});
}

void Scene::Lock(int64_t from, int64_t to, Stack stack, std::string_view type) {
  lock_.CommitWith(Commit(from, to, stack), ClassName{type}, nullptr, 0);
}

void Scene::OffCpu(int64_t from, int64_t to, Stack stack,
                   std::string_view reason) {
  off_cpu_.CommitWith(Commit(from, to, stack), {reason});
}

void Scene::Pause(int64_t from, int64_t to) {
  pause_.CommitWith(Commit(from, to, {}), 1, "GC Pause");
}

void Scene::NameProcess(int64_t pid, std::string_view program) {
  Must(recorder_->Declare<int64_t, std::string_view, std::string_view>(
           {"jfrw.Process"}, {"pid"}, {"program"}, {"command"}))
      .Commit(pid, program, program);
}

std::string Scene::Finish() {
  std::string path = recorder_.Finish();
  const Statistics counts = recorder_->statistics();
  if (counts.events_lost + counts.mistakes > 0)
    throw std::runtime_error("the recorder did not take every event");
  return path;
}

}  // namespace jfrw::test
