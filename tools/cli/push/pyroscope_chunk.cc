#include "tools/cli/push/pyroscope_chunk.h"

#include <algorithm>
#include <numeric>
#include <span>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "base/status.h"
#include "jfr_format/builder/chunk_builder.h"
#include "jfr_format/event_type.h"
#include "jfr_format/schema.h"
#include "jfr_format/type_ids.h"
#include "profile/saturating.h"
#include "profile/views.h"

namespace jfrw::cli {
namespace {

using format::ConstantId;
using profile::Profile;
using profile::Weight;
using Sample = Samples::Sample;

constexpr uint64_t kSecond = 1'000'000'000;
// Bounds a sample's bytes, whatever weight a file states.
constexpr uint64_t kMaxEventsOfSample = 1 << 20;

// How the parser weighs an event.
enum class Weighing : uint8_t {
  kOnePeriod,
  kPeriods,  // As many as its field says.
  kNanos,
  kBytes,
  kCount,
};

struct Carrier {
  std::string_view view;
  std::string_view type;
  Weighing weighing;
  std::string_view field;
  bool has_context = false;     // Whether the parser reads the span.
  uint64_t assumed_period = 0;  // For samples whose file does not state it.
};

using enum Weighing;
constexpr Carrier kCarriers[] = {
    {profile::kCpuView, "jdk.ExecutionSample", kOnePeriod, "state", true,
     kSecond / 100},
    {profile::kWallView, "profiler.WallClockSample", kPeriods, "samples", true,
     kSecond / 20},
    {profile::kLockView, "jdk.JavaMonitorEnter", kNanos, "duration", true},
    {profile::kOffCpuView, "jdk.ThreadPark", kNanos, "duration"},
    {profile::kAllocationView, "jdk.ObjectAllocationInNewTLAB", kBytes,
     "tlabSize", true},
    {profile::kLiveView, "profiler.LiveObject", kCount, "allocationSize"},
    {profile::kNativeMemoryView, "profiler.Malloc", kBytes, "size"},
};

const Carrier* CarrierOf(const Profile::View& view) {
  const auto* const found =
      std::ranges::find(kCarriers, view.spec->name, &Carrier::view);
  return found == std::end(kCarriers) ? nullptr : found;
}

format::Schema SchemaOf(const Carrier& carrier) {
  const FieldKind kind = carrier.weighing == kOnePeriod
                             ? FieldKind::kThreadState
                         : carrier.weighing == kPeriods ? FieldKind::kInt32
                                                        : FieldKind::kInt64;
  EventType type{.name = std::string(carrier.type),
                 .fields = {carrier.weighing == kNanos
                                ? DurationField()
                                : Field{std::string(carrier.field), kind},
                            StackTraceField()}};
  if (carrier.has_context) {
    for (const char* name : {"spanId", "traceIdHi", "traceIdLo", "spanName"})
      type.fields.push_back({name});
  }
  format::Schema schema;
  schema.Add(type);
  return schema;
}

// Turns time into periods. The server takes one rate for an upload, in whole
// hertz. So the period is one that divides a second and every sample's time: a
// sample of 7 ms becomes seven of 1 ms. Where that would take too many, each
// remainder is carried to the next sample, and the total is right to within
// half a period.
class Periods {
 public:
  Periods(const Carrier& carrier, const UploadSource& source)
      : assumed_(carrier.assumed_period) {
    if (assumed_ == 0) return;
    uint64_t divisor = kSecond;
    Weight total;
    for (const Sample& sample : source.batch.samples) {
      const uint64_t nanos = NanosOf(sample.weight);
      const uint64_t count = std::max<uint64_t>(sample.weight.count, 1);
      divisor = std::gcd(divisor, nanos % count == 0 ? nanos / count : nanos);
      total += {count, nanos};
    }
    const uint64_t mean = total.nanos / std::max<uint64_t>(total.count, 1);
    const uint64_t most = carrier.weighing == kPeriods ? 4096 : 16;
    rate_ = divisor >= mean / most
                ? kSecond / divisor
                : std::clamp<uint64_t>(kSecond / mean * most / 4, 1, kSecond);
    carried_ = kSecond / rate_ / 2;
    for (const Sample& earlier :
         std::span(source.batch.samples).first(source.first))
      Take(earlier.weight);
  }

  uint64_t rate() const { return rate_; }

  uint64_t Take(const Weight& weight) {
    const uint64_t period = kSecond / rate_;  // As the parser rounds it.
    profile::Add(carried_, NanosOf(weight));
    return std::exchange(carried_, carried_ % period) / period;
  }

 private:
  uint64_t NanosOf(const Weight& weight) const {
    return weight.nanos != 0 ? weight.nanos
                             : profile::Product(weight.count, assumed_);
  }

  const uint64_t assumed_;
  uint64_t rate_ = 0;
  uint64_t carried_ = 0;
};

class Writer {
 public:
  Writer(const Carrier& carrier, const UploadSource& source)
      : carrier_(carrier),
        source_(source),
        profile_(source.profile),
        schema_(SchemaOf(carrier)),
        builder_(schema_.types(), {}),
        periods_(carrier, source),
        has_stack_(profile_.stacks.size()),
        method_of_frame_(profile_.frames.size()) {
    builder_.constants().AddEnumerations();
  }

  size_t size() const {
    return std::max(builder_.size(), pprof_bytes_) + span_name_bytes_;
  }

  void Add(const Sample& sample) {
    const auto [events, amount] = EventsOf(sample.weight);
    const ConstantId stack = Stack(sample.stack);
    const uint64_t name = SpanName(sample);
    format::ByteBuffer& out = builder_.events();
    for (uint64_t i = 0; i < events; ++i) {
      const size_t record = out.BeginRecord(format::kFirstEventType);
      out.AddVarint(0);  // The time.
      out.AddVarint(carrier_.weighing == kOnePeriod
                        ? static_cast<uint64_t>(ThreadState::kDefault)
                        : amount / events + (i < amount % events ? 1 : 0));
      out.AddVarint(stack);
      if (carrier_.has_context) {
        for (const uint64_t value :
             {sample.span_id, sample.trace.high, sample.trace.low, name})
          out.AddVarint(value);
      }
      out.EndRecord(record);
    }
    // pprof repeats a stack for each span, and has the ids as text.
    constexpr size_t kSampleBytes = 24;
    constexpr size_t kSpanBytes = 80;
    pprof_bytes_ += kSampleBytes + (sample.has_ids() ? kSpanBytes : 0) +
                    2 * profile_.stacks[sample.stack].frames.size();
    ++result_.samples;
  }

  absl::StatusOr<PyroscopeChunk> Finish() && {
    result_.size = size();
    result_.sample_rate = periods_.rate();
    const profile::Period time = source_.time;
    JFRW_RETURN_IF_ERROR(
        builder_.EndChunk({time.begin, time.end - time.begin, 0, kSecond},
                          /*is_final=*/true, [&](std::string_view bytes) {
                            result_.bytes += bytes;
                            return absl::OkStatus();
                          }));
    return std::move(result_);
  }

 private:
  // How many events a weight takes, and the sum of their fields.
  std::pair<uint64_t, uint64_t> EventsOf(const Weight& weight) {
    uint64_t events = weight.count;
    uint64_t amount = carrier_.weighing == kNanos ? weight.nanos : weight.bytes;
    if (carrier_.weighing == kOnePeriod) events = periods_.Take(weight);
    if (carrier_.weighing == kPeriods) {
      amount = periods_.Take(weight);
      events = amount / INT32_MAX + (amount % INT32_MAX != 0 ? 1 : 0);
    }
    return {std::min(events, kMaxEventsOfSample), amount};
  }

  uint64_t SpanName(const Sample& sample) {
    const std::string_view name = source_.batch.store->SpanName(sample);
    if (name.empty() || !carrier_.has_context) return 0;
    const auto [entry, is_new] =
        span_names_.try_emplace(name, span_names_.size() + 1);
    if (is_new) {
      result_.span_names.push_back(name);
      span_name_bytes_ += name.size();
    }
    return entry->second;
  }

  ConstantId Symbol(std::string_view text) {
    const auto [id, is_new] = builder_.Intern(format::kSymbolType, text);
    if (is_new) builder_.constants().AddSymbol(id, text);
    return id;
  }

  // The parser joins a class and a name with a dot, so each needs a class.
  std::string_view ClassOf(const Profile::Frame& frame) const {
    const Profile::Method& method = profile_.methods[frame.method];
    if (method.class_name != 0) return profile_.names[method.class_name];
    if (frame.library != 0) return profile_.names[frame.library];
    return profile_.names[method.name].starts_with('[') ? "jfrw" : "native";
  }

  ConstantId Method(const Profile::Frame& frame) {
    constexpr size_t kLocationBytes = 20;
    pprof_bytes_ += kLocationBytes;
    const auto [entry, is_new] = methods_.try_emplace(
        {frame.method, frame.library}, methods_.size() + 1);
    if (!is_new) return entry->second;
    const std::string_view owner = ClassOf(frame);
    const std::string_view name =
        profile_.names[profile_.methods[frame.method].name];
    const auto type = builder_.Intern(format::kClassType, owner);
    if (type.is_new) builder_.constants().AddClass(type.id, Symbol(owner), 0);
    builder_.constants().AddMethod(entry->second,
                                   {type.id, Symbol(name), Symbol("()V")});
    pprof_bytes_ += kLocationBytes + owner.size() + name.size();
    return entry->second;
  }

  ConstantId Stack(uint32_t index) {
    const ConstantId id = index + 1;
    if (has_stack_[index]) return id;
    has_stack_[index] = true;
    const std::vector<uint32_t>& frames = profile_.stacks[index].frames;
    for (const uint32_t frame : frames) {
      if (method_of_frame_[frame] == 0)
        method_of_frame_[frame] = Method(profile_.frames[frame]);
    }
    builder_.constants().BeginStack(id, /*truncated=*/false, frames.size());
    for (const uint32_t frame : frames) {
      builder_.constants().AddFrame(
          {method_of_frame_[frame], profile_.frames[frame].line});
    }
    return id;
  }

  const Carrier& carrier_;
  const UploadSource& source_;
  const Profile& profile_;
  const format::Schema schema_;
  format::ChunkBuilder builder_;
  Periods periods_;
  std::vector<bool> has_stack_;
  std::vector<ConstantId> method_of_frame_;  // 0 until it is written.
  absl::flat_hash_map<std::pair<uint32_t, Profile::Name>, ConstantId> methods_;
  absl::flat_hash_map<std::string_view, uint64_t> span_names_;
  size_t pprof_bytes_ = 0;
  size_t span_name_bytes_ = 0;
  PyroscopeChunk result_;
};

}  // namespace

bool PyroscopeChunk::Carries(const Profile::View& view) {
  return CarrierOf(view) != nullptr;
}

absl::StatusOr<PyroscopeChunk> PyroscopeChunk::Of(const UploadSource& source,
                                                  size_t size) {
  Writer writer(*CarrierOf(*source.batch.view), source);
  const auto rest = std::span(source.batch.samples).subspan(source.first);
  for (const Sample& sample :
       rest.first(std::min(rest.size(), Protocol::kMaxSamples))) {
    writer.Add(sample);
    if (writer.size() >= size) break;
  }
  return std::move(writer).Finish();
}

}  // namespace jfrw::cli
