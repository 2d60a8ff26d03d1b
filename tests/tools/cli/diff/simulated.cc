#include "tests/tools/cli/diff/simulated.h"

#include <algorithm>
#include <cmath>
#include <random>
#include <string_view>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "jfr_format/checkpoint.h"
#include "jfr_format/chunk.h"
#include "jfr_format/metadata.h"
#include "jfr_format/schema.h"
#include "jfr_format/standard_events.h"

namespace jfrw::test {
namespace {

constexpr int64_t kMilli = 1'000'000;
constexpr int64_t kSecond = 1000 * kMilli;
constexpr int kStepsInSecond = 20;

// The standard fixes an engine's numbers, but not a distribution's.
class Random {
 public:
  explicit Random(uint64_t seed) : engine_(seed) {}

  double Uniform() {
    return (static_cast<double>(engine_() >> 11) + 0.5) * 0x1p-53;
  }
  double Normal() {
    double sum = -6;
    for (int i = 0; i < 12; ++i) sum += Uniform();
    return sum;
  }

 private:
  std::mt19937_64 engine_;
};

class Constants {
 public:
  Constants() { pools.AddEnumerations(); }

  uint32_t Thread(std::string_view name) {
    ++last_id_;
    pools.AddThread(last_id_, {name, last_id_, last_id_});
    return last_id_;
  }

  uint32_t Class(std::string_view name) {
    const uint32_t symbol = Symbol(name);
    pools.AddClass(++last_id_, symbol, 0);
    return last_id_;
  }

  uint32_t Stack(const Simulation& run, std::string_view text) {
    std::vector<format::FrameConstant> frames;
    for (const std::string_view name : absl::StrSplit(text, ';')) {
      const size_t dot = name.rfind('.');
      const bool is_native = dot == std::string_view::npos;
      const format::MethodConstant method{
          Class(is_native ? "lib" : name.substr(0, dot)),
          Symbol(name.substr(dot + 1)), Symbol("()V")};
      pools.AddMethod(++last_id_, method);
      frames.push_back({.method = last_id_,
                        .type = is_native        ? FrameType::kNativeCode
                                : run.is_inlined ? FrameType::kInlined
                                                 : FrameType::kInterpreted});
    }
    std::ranges::reverse(frames);
    const bool truncated = frames.size() > run.depth;
    frames.resize(std::min(frames.size(), run.depth));
    pools.BeginStack(++last_id_, truncated, frames.size());
    for (const format::FrameConstant& frame : frames) pools.AddFrame(frame);
    return last_id_;
  }

  format::Checkpoint pools;

 private:
  uint32_t Symbol(std::string_view text) {
    pools.AddSymbol(++last_id_, text);
    return last_id_;
  }

  uint32_t last_id_ = 0;
};

std::vector<int64_t> TimesOf(const Simulation& run, const Work& work,
                             Random& random) {
  const double memory = std::exp(-1.0 / kStepsInSecond);
  const double per_step = work.rate * run.load / run.interval_ms /
                          kStepsInSecond *
                          std::exp(run.drift * random.Normal());
  std::vector<int64_t> times;
  double wander = random.Normal();
  for (int step = 0; step < run.seconds * kStepsInSecond; ++step) {
    wander = memory * wander + std::sqrt(1 - memory * memory) * random.Normal();
    const double second = 1.0 * step / kStepsInSecond;
    if (second < work.from || second >= work.to) continue;
    const double mean =
        per_step * std::exp(run.wander * wander - run.wander * run.wander / 2);
    double at = 0;
    while (true) {
      at -= std::log(random.Uniform()) / mean;
      if (at >= 1) break;
      times.push_back(std::llround((step + at) * kSecond / kStepsInSecond));
    }
  }
  return times;
}

}  // namespace

std::string Simulation::Record() const {
  format::Schema schema;
  for (const std::string_view name :
       {"jdk.ExecutionSample", "jdk.JavaMonitorEnter",
        "jdk.ObjectAllocationSample", "jdk.ActiveSetting"}) {
    schema.Add(StandardEventType(name).value_or(EventType{}));
  }
  format::ByteBuffer records;
  const size_t setting = records.BeginRecord(format::kFirstEventType + 3);
  records.AddVarint(0);
  records.AddVarint(format::kFirstEventType);
  records.AddString("period");
  records.AddString(absl::StrCat(interval_ms, " ms"));
  records.EndRecord(setting);

  Random random(seed);
  Constants constants;
  const uint64_t type = constants.Class("app/Item");
  const auto millis = static_cast<uint64_t>(interval_ms);
  for (const Work& each : work) {
    const uint64_t thread = constants.Thread(each.thread);
    const uint64_t stack = constants.Stack(*this, each.stack);
    const std::vector<uint64_t> fields[] = {
        {thread, stack, 0},
        {millis * kMilli, thread, stack, type, 0, 0},
        {thread, stack, type, millis << 20}};
    const auto kind = static_cast<size_t>(events);
    for (const int64_t time : TimesOf(*this, each, random)) {
      const size_t record = records.BeginRecord(format::kFirstEventType + kind);
      records.AddVarint(time);
      for (const uint64_t field : fields[kind]) records.AddVarint(field);
      records.EndRecord(record);
    }
  }

  format::Segment segment{
      .metadata = records.size(),
      .time = {1'700'000'000 * kSecond, seconds * kSecond, 0, kSecond}};
  format::AddMetadata({.id = 1}, schema.types(), records);
  segment.checkpoint = constants.pools.Finish(0, records);
  segment.bytes = records.view();
  format::ChunkHeader header;
  header.Append(segment, format::kChunkHeaderSize);
  return header.Encode() + segment.bytes;
}

}  // namespace jfrw::test
