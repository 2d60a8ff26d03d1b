// The C ABI's recorders.

#include <bit>
#include <cerrno>
#include <chrono>
#include <string>

#include "absl/strings/str_cat.h"
#include "base/version.h"
#include "jfrw/at_exit.h"
#include "jfrw/boundary.h"

namespace jfrw::c {
namespace {

using std::chrono::nanoseconds;

// Resolves native frames itself, and the rest through the caller's callback.
class CallbackResolver : public FrameResolver {
 public:
  CallbackResolver(const jfrw_options& options,
                   std::shared_ptr<NativeStacks> native)
      : resolve_(options.resolve),
        context_(options.context),
        native_(std::move(native)) {}

  void Begin(MemoryBudget& memory) noexcept override { native_->Begin(memory); }
  void Finish() noexcept override { native_->Finish(); }

  FrameInfo Resolve(Frame frame) override {
    if (NativeStacks::IsNative(frame)) return native_->Resolve(frame);
    jfrw_frame_info info{.size = sizeof info, .line = -1};
    if (resolve_ != nullptr && !IsGone(context_))
      resolve_(context_, {frame.id, frame.detail}, &info);
    return {Text(info.class_name), Text(info.method),
            Text(info.descriptor), info.line,
            info.bytecode_index,   static_cast<FrameType>(info.type),
            info.modifiers,        {info.class_loader}};
  }

 private:
  const decltype(jfrw_options::resolve) resolve_;
  void* const context_;
  const std::shared_ptr<NativeStacks> native_;
};

absl::StatusOr<Output> ToOutput(const jfrw_options& given) {
  const std::string path(Text(given.path));
  if (given.output != JFRW_OUTPUT_REPOSITORY &&
      (given.max_size != 0 || given.max_age_nanos != 0 ||
       given.exclusive != 0)) {
    return absl::InvalidArgumentError(
        "exclusive, max_size and max_age_nanos need JFRW_OUTPUT_REPOSITORY");
  }
  switch (given.output) {
    case JFRW_OUTPUT_FILE:
      return FileOutput{path};
    case JFRW_OUTPUT_REPOSITORY:
      return RepositoryOutput{path, given.max_size,
                              nanoseconds(given.max_age_nanos), "",
                              given.exclusive != 0};
    case JFRW_OUTPUT_STREAM:
      return StreamOutput{given.fd};
    case JFRW_OUTPUT_CALLBACK:
      if (given.write_chunk == nullptr) {
        return absl::InvalidArgumentError(
            "JFRW_OUTPUT_CALLBACK needs write_chunk");
      }
      return CallbackOutput{[write = given.write_chunk,
                             context = given.context](std::string_view chunk) {
        const int error = IsGone(context)
                              ? ECANCELED
                              : write(context, chunk.data(), chunk.size());
        return error == 0 ? absl::OkStatus()
                          : internal::SystemError("write_chunk failed", error);
      }};
    default:
      return absl::InvalidArgumentError(absl::StrCat(
          "output is ", given.output, ", which is no jfrw_output"));
  }
}

int64_t ReadUnlessGone(void* clock) {
  const auto [read, context] = *static_cast<CallerClock*>(clock);
  return IsGone(context) ? 0 : read(context);
}

absl::StatusOr<Clock> ToClock(const jfrw_options& given, CallerClock& storage) {
  if (given.read_clock != nullptr) {
    storage = {given.read_clock, given.context};
    const bool has_context = given.context != nullptr;
    return Clock::Custom(given.clock == nullptr ? "custom" : given.clock,
                         has_context ? ReadUnlessGone : given.read_clock,
                         has_context ? &storage : nullptr,
                         given.ticks_per_second);
  }
  return given.clock == nullptr ? Clock() : Clock::Named(given.clock);
}

template <typename Target, typename T>
void SetUnlessZero(Target& target, T value) {
  if (value != 0) target = Target(value);
}

absl::StatusOr<RecorderOptions> ToOptions(const jfrw_options& given,
                                          CallerClock& clock) {
  RecorderOptions options;
  JFRW_ASSIGN_OR_RETURN(options.output, ToOutput(given));
  JFRW_ASSIGN_OR_RETURN(options.clock, ToClock(given, clock));
  options.compress = given.compress != 0;
  options.trace_context = given.trace_context != 0;
  if (given.name != nullptr) options.name = given.name;
  SetUnlessZero(options.flush_period, given.flush_nanos);
  SetUnlessZero(options.chunk_time, given.chunk_nanos);
  SetUnlessZero(options.output_timeout, given.output_timeout_nanos);
  SetUnlessZero(options.chunk_size, given.chunk_size);
  SetUnlessZero(options.memory_limit, given.memory_limit);
  SetUnlessZero(options.max_stack_depth, given.max_stack_depth);
  if (given.log != nullptr) {
    options.log = [log = given.log, context = given.context](
                      LogLevel level, std::string_view message) {
      if (IsGone(context)) return;
      log(context, static_cast<jfrw_log_level>(level),
          std::string(message).c_str());
    };
  }
  return options;
}

absl::Status Stop(jfrw_recorder& recorder) noexcept {
  absl::Status status = recorder.recorder->Stop();
  // A stopped recorder retires at once. A callback or a forked child is
  // refused.
  if (!absl::IsFailedPrecondition(status) ||
      recorder.recorder->RetireFrames({}).ok()) {
    CancelFlushAtExit(recorder);
    recorder.has_stopped.store(true);
  }
  return status;
}

template <typename Handle>
absl::Status Store(const absl::StatusOr<Handle>& result, uint64_t* handle) {
  if (result.ok()) *handle = result->value;
  return result.status();
}

}  // namespace
}  // namespace jfrw::c

namespace c = jfrw::c;

jfrw_result jfrw_start(const jfrw_options* options, jfrw_recorder** recorder,
                       jfrw_error* error) {
  const auto start = [&] {
    *recorder = nullptr;
    JFRW_ASSIGN_OR_RETURN(const auto given, c::Read(*options, "jfrw_options"));
    auto result = std::make_unique<jfrw_recorder>();
    JFRW_ASSIGN_OR_RETURN(auto converted, c::ToOptions(given, result->clock));
    JFRW_ASSIGN_OR_RETURN(result->native, jfrw::NativeStacks::Create());
    converted.resolver =
        std::make_shared<c::CallbackResolver>(given, result->native);
    JFRW_ASSIGN_OR_RETURN(result->recorder, jfrw::Recorder::Start(converted));
    if (given.read_clock != nullptr || given.output == JFRW_OUTPUT_CALLBACK)
      result->vital_context = given.context;
    c::FlushAtExit(*result);
    *recorder = result.release();
    return absl::OkStatus();
  };
  return c::Call(error, start, options, recorder);
}

jfrw_result jfrw_flush(jfrw_recorder* recorder, jfrw_error* error) {
  return c::Call(error, [&] { return recorder->recorder->Flush(); }, recorder);
}

jfrw_result jfrw_dump(jfrw_recorder* recorder, const char* path,
                      jfrw_error* error) {
  return c::Call(
      error, [&] { return recorder->recorder->Dump(path); }, recorder, path);
}

jfrw_result jfrw_stop(jfrw_recorder* recorder, jfrw_error* error) {
  return c::Call(error, [&] { return c::Stop(*recorder); }, recorder);
}

void jfrw_free(jfrw_recorder* recorder) {
  if (recorder == nullptr) return;
  if (!recorder->has_stopped.load()) {
    const absl::Status status = c::Stop(*recorder);
    if (!recorder->has_stopped.load()) return;
    if (!status.ok())
      recorder->recorder->Log(jfrw::LogLevel::kError,
                              jfrw::internal::Explain(status));
  }
  delete recorder;
}

jfrw_result jfrw_retire_frames(jfrw_recorder* recorder, const uint64_t* ids,
                               size_t count, jfrw_error* error) {
  const auto retire = [&] {
    if (ids == nullptr && count != 0)
      return absl::InvalidArgumentError("the ids are null");
    return recorder->recorder->RetireFrames({ids, count});
  };
  return c::Call(error, retire, recorder);
}

int64_t jfrw_now(const jfrw_recorder* recorder) {
  return recorder == nullptr ? JFRW_NOW : recorder->recorder->clock().Now();
}

const char* jfrw_version() { return jfrw::internal::kVersion; }

jfrw_result jfrw_get_statistics(const jfrw_recorder* recorder,
                                jfrw_statistics* statistics) {
  if (recorder == nullptr) return JFRW_INVALID_ARGUMENT;
  const jfrw::Statistics now = recorder->recorder->statistics();
  return c::CopyOut({0, now.events_written, now.events_lost, now.bytes_written,
                     now.chunks_written, now.output_errors, now.output_restarts,
                     now.mistakes},
                    statistics);
}

jfrw_result jfrw_register_string(jfrw_recorder* recorder, const char* text,
                                 size_t size, uint64_t* handle,
                                 jfrw_error* error) {
  const auto add = [&] {
    return c::Store(recorder->recorder->RegisterString({text, size}), handle);
  };
  return c::Call(error, add, recorder, text, handle);
}

jfrw_result jfrw_register_stack(jfrw_recorder* recorder,
                                const jfrw_frame* frames, size_t depth,
                                uint64_t* handle, jfrw_error* error) {
  const auto add = [&] {
    if (frames == nullptr && depth != 0)
      return absl::InvalidArgumentError(c::kDepthWithoutFrames);
    return c::Store(recorder->recorder->RegisterStack(c::Frames(frames, depth)),
                    handle);
  };
  return c::Call(error, add, recorder, handle);
}

jfrw_result jfrw_register_constant(jfrw_recorder* recorder, const char* type,
                                   jfrw_value fields, uint64_t* handle,
                                   jfrw_error* error) {
  const auto add = [&] {
    return c::Store(recorder->recorder->RegisterConstant(
                        type, std::bit_cast<jfrw::FieldValue>(fields)),
                    handle);
  };
  return c::Call(error, add, recorder, type, handle);
}
