// Reads the input as a sequence of calls, each of which the C ABI allows.

#include <algorithm>
#include <functional>

#include "jfrw/jfrw.h"
#include "tests/fuzz/choices.h"
#include "tests/fuzz/targets.h"
#include "tests/support/files.h"
#include "tools/cli/read_profile.h"

namespace jfrw::fuzz {
namespace {

class Caller {
 public:
  explicit Caller(std::string_view input) : in_(input) {}

  int64_t Run(const std::string& path) {
    for (const char*& name : names_) name = in_.Text();
    const jfrw_options options{
        .size = sizeof options,
        .context = this,
        .name = in_.Text(),
        .path = path.c_str(),
        .resolve = Resolve,
        .log = [](void*, jfrw_log_level, const char*) {},
        .output_timeout_nanos = 60'000'000'000,
        .chunk_size = in_.Among<uint64_t>({0, 4096, 50'000}),
        .memory_limit = in_.Among<uint64_t>({0, 4 << 20}),
        .max_stack_depth = in_.Among<uint64_t>({0, 1, 64, 4096})};
    if (!Checked(jfrw_start(&options, &recorder_, &error_))) return -1;
    while (!in_.empty()) Step(path);
    jfrw_lock_free(locks_);
    jfrw_set_current_thread(nullptr);
    Require(jfrw_stop(recorder_, nullptr) == JFRW_OK, "the recorder stops");
    jfrw_statistics statistics{sizeof statistics};
    jfrw_get_statistics(recorder_, &statistics);
    jfrw_free(recorder_);
    for (jfrw_thread* thread : threads_) jfrw_thread_free(thread);
    const auto written = static_cast<int64_t>(statistics.events_written);
    Require(written >= committed_ && written <= committed_ + waits_,
            "each event that was accepted is written once");
    return written;
  }

 private:
  struct Declared {
    jfrw_event* event = nullptr;
    std::vector<int32_t> kinds;
  };

  static void Resolve(void* self, jfrw_frame frame, jfrw_frame_info* info) {
    const auto& names = static_cast<Caller*>(self)->names_;
    info->class_name = names[frame.id % 4];
    info->method = names[frame.id / 4 % 4];
    info->descriptor = names[frame.id / 16 % 4];
    info->line = info->bytecode_index = info->modifiers = info->type =
        static_cast<int32_t>(frame.id);
  }

  bool Checked(jfrw_result result) {
    const bool explained = std::exchange(error_, {}).message[0] != '\0';
    Require(explained == (result != JFRW_OK), "only a failure has a message");
    return result == JFRW_OK;
  }

  void Step(const std::string& path) {
    switch (in_.Below(16)) {
      case 0:
      case 1:
        return Declare();
      case 2:
        return DeclareStandard();
      case 3:
        return Register();
      case 4:
        return NewThread();
      case 5:
        return jfrw_set_current_thread(in_.Among(threads_));
      case 6:
        return Configure();
      case 7:
        return Wait();
      case 8:
        return Output(path);
      default:
        return Commit();
    }
  }

  void Declare() {
    Declared declared;
    std::vector<jfrw_field> fields(in_.Among<size_t>({0, 1, 2, 3, 5, 9}));
    for (jfrw_field& field : fields) {
      field = {in_.Name(), static_cast<int32_t>(1 + in_.Below(JFRW_THREAD)),
               in_.Below(4) == 0 ? static_cast<int32_t>(in_.Below(12)) : 0,
               in_.Name()};
      declared.kinds.push_back(field.kind);
    }
    const char* const category[] = {in_.Name(), in_.Text(), nullptr};
    const jfrw_event_info info{sizeof info,   in_.Name(),   in_.Text(),
                               in_.Text(),    category,     in_.Below(9),
                               fields.data(), fields.size()};
    if (Checked(jfrw_declare(recorder_, &info, &declared.event, &error_)))
      events_.push_back(declared);
  }

  void DeclareStandard() {
    const bool sample = in_.Below(2) == 0;
    Declared declared{.kinds = {sample ? JFRW_INT32 : JFRW_THREAD}};
    if (Checked(jfrw_declare_standard(
            recorder_, sample ? "jdk.ExecutionSample" : "jdk.ThreadEnd",
            &declared.event, &error_))) {
      events_.push_back(declared);
    }
  }

  void Register() {
    const std::vector<jfrw_frame> frames = in_.Frames();
    const char* const text = in_.Text();
    uint64_t& handle = handles_.emplace_back();
    Checked(text == nullptr || frames.size() > 1
                ? jfrw_register_stack(recorder_, frames.data(), frames.size(),
                                      &handle, &error_)
                : jfrw_register_string(recorder_, text,
                                       std::string_view(text).size(), &handle,
                                       &error_));
  }

  void NewThread() {
    const jfrw_thread_info info{sizeof info,  in_.Text(),   in_.Text(),
                                in_.Number(), in_.Number(), in_.Byte() & 1};
    Checked(jfrw_thread_new(&info, &threads_.emplace_back(), &error_));
  }

  void Configure() {
    jfrw_event* const event = in_.Among(events_).event;
    jfrw_set_enabled(event, in_.Below(4) != 0);
    jfrw_set_threshold(event, in_.Number());
  }

  void Wait() {
    if (locks_ == nullptr) {
      const jfrw_lock_options options{sizeof options, in_.Number()};
      Checked(jfrw_lock_start(recorder_, &options, &locks_, &error_));
    }
    const std::vector<jfrw_frame> frames = in_.Frames();
    const jfrw_lock_info info{
        sizeof info,         in_.Byte(),    in_.Text(),   in_.Among(threads_),
        in_.Among(threads_), frames.data(), frames.size()};
    if (jfrw_lock_end(locks_, Start(), &info) == JFRW_OK) ++waits_;
  }

  void Output(const std::string& path) {
    const uint8_t action = in_.Byte();
    Checked(action == 0 ? jfrw_stop(recorder_, &error_)
            : action < 8
                ? jfrw_dump(recorder_, (path + ".zst").c_str(), &error_)
                : jfrw_flush(recorder_, &error_));
  }

  int64_t Start() {
    return in_.Among<int64_t>(
        {JFRW_NOW, jfrw_now(recorder_) - 50'000, in_.Number()});
  }

  jfrw_value Value(int32_t kind) {
    if (kind <= JFRW_UINT64) return jfrw_int(in_.Number());
    if (kind <= JFRW_DOUBLE)
      return jfrw_real(std::bit_cast<double>(in_.Number()));
    if (kind == JFRW_THREAD) return jfrw_thread_value(in_.Among(threads_));
    return in_.Below(4) == 0 ? jfrw_registered(in_.Among(handles_))
                             : jfrw_text(in_.Text());
  }

  void Commit() {
    const Declared declared = in_.Among(events_);
    std::vector<jfrw_value> values;
    values.reserve(declared.kinds.size());
    for (const int32_t kind : declared.kinds) values.push_back(Value(kind));
    const std::vector<jfrw_frame> frames = in_.Frames();
    const jfrw_commit_options options{
        sizeof options, in_.Below(9),        in_.Number(),       frames.data(),
        frames.size(),  in_.Among(handles_), in_.Among(threads_)};
    const int64_t start = Start();
    const bool plain = in_.Below(2) == 0;
    // Enough commits earn the thread a block of its own.
    for (int count = in_.Among<int>({1, 1, 20}); count > 0; --count) {
      const jfrw_result result =
          plain
              ? jfrw_commit(declared.event, start, values.data(), values.size())
              : jfrw_commit_with(declared.event, start, &options, values.data(),
                                 values.size());
      if (result == JFRW_OK) ++committed_;
    }
  }

  Choices in_;
  const char* names_[4] = {};
  jfrw_error error_{};
  jfrw_recorder* recorder_ = nullptr;
  jfrw_lock_sampler* locks_ = nullptr;
  // Each has a null one.
  std::vector<Declared> events_{1};
  std::vector<jfrw_thread*> threads_{nullptr};
  std::vector<uint64_t> handles_{0};
  int64_t committed_ = 0;
  int64_t waits_ = 0;  // These can still be lost.
};

bool Run(std::string_view input) {
  static const test::TempDir kDir;
  const int64_t written = CallCAbi(input, kDir.Path("calls.jfr"));
  if (written < 0) return false;
  // Reading the file takes as long as writing it.
  if (std::hash<std::string_view>()(input) % 8 != 0) return true;
  const auto profile = cli::ReadProfile(kDir.Path("calls.jfr"));
  Require(profile.ok(), "the file opens");
  return true;
}

}  // namespace

int64_t CallCAbi(std::string_view input, const std::string& path) {
  return Caller(input).Run(path);
}

const Target kCAbi = {"c_abi", RandomSeeds, Run};

}  // namespace jfrw::fuzz
