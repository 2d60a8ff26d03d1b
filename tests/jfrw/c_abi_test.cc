#include <algorithm>
#include <atomic>
#include <csignal>
#include <filesystem>
#include <memory>
#include <set>
#include <string>
#include <vector>

#include "catch2/catch_test_macros.hpp"
#include "catch2/matchers/catch_matchers_string.hpp"
#include "jfrw/jfrw.h"
#include "tests/samplers/cpu/sampling.h"
#include "tests/support/readers.h"

namespace jfrw::test {
namespace {

using Catch::Matchers::ContainsSubstring;
using OwnedRecorder = std::unique_ptr<jfrw_recorder, decltype(&jfrw_free)>;

OwnedRecorder Start(jfrw_options options) {
  options.size = sizeof options;
  jfrw_recorder* recorder = nullptr;
  jfrw_error error{};
  const jfrw_result result = jfrw_start(&options, &recorder, &error);
  INFO(error.message);
  REQUIRE(result == JFRW_OK);
  return {recorder, jfrw_free};
}

jfrw_event* Declare(const OwnedRecorder& recorder, uint64_t flags,
                    const std::vector<jfrw_field>& fields) {
  const jfrw_event_info info{.size = sizeof info,
                             .name = "test.Event",
                             .flags = flags,
                             .fields = fields.data(),
                             .field_count = fields.size()};
  jfrw_event* event = nullptr;
  REQUIRE(jfrw_declare(recorder.get(), &info, &event, nullptr) == JFRW_OK);
  return event;
}

void ResolveAsScript(void* /*context*/, jfrw_frame frame,
                     jfrw_frame_info* info) {
  info->class_name = "script";
  info->method = frame.id == 1 ? "leaf" : "root";
  info->line = static_cast<int32_t>(frame.detail);
  info->type = JFRW_FRAME_COMPILED;
}

TEST_CASE(
    "every kind of value, a stack, a green thread and a clock cross the ABI") {
  const TempDir dir;
  const std::string path = dir.Path("a.jfr");
  const auto recorder =
      Start({.path = path.c_str(),
             .clock = "steps",
             .read_clock = [](void*) -> int64_t { return 5000; },
             .ticks_per_second = 1000,
             .resolve = ResolveAsScript});
  jfrw_event* const event =
      Declare(recorder, JFRW_EVENT_TIMED | JFRW_EVENT_STACK,
              {{"flag", JFRW_BOOL},
               {"small", JFRW_INT32},
               {"big", JFRW_UINT64},
               {"share", JFRW_FLOAT},
               {"plain", JFRW_STRING},
               {"sized", JFRW_STRING},
               {"pooled", JFRW_STRING},
               {"type", JFRW_CLASS},
               {"other", JFRW_THREAD}});
  const jfrw_thread_info info{
      .size = sizeof info, .name = "fiber", .id = 7, .is_virtual = 1};
  jfrw_thread* fiber = nullptr;
  REQUIRE(jfrw_thread_new(&info, &fiber, nullptr) == JFRW_OK);
  uint64_t text = 0;
  uint64_t stack = 0;
  const jfrw_frame frames[] = {{1, 11}, {2, 22}};
  REQUIRE(jfrw_register_string(recorder.get(), "kept", 4, &text, nullptr) ==
          JFRW_OK);
  REQUIRE(jfrw_register_stack(recorder.get(), frames, 2, &stack, nullptr) ==
          JFRW_OK);
  const jfrw_value values[] = {
      jfrw_int(1),           jfrw_int(-2),       jfrw_int(3),
      jfrw_real(0.5),        jfrw_text(nullptr), jfrw_text_n("abcdef", 3),
      jfrw_registered(text), jfrw_text("a/B"),   jfrw_thread_value(fiber)};

  jfrw_commit_options options{.size = sizeof options,
                              .flags = JFRW_COMMIT_HAS_END,
                              .end = 5000,
                              .frames = frames,
                              .depth = 2,
                              .thread = fiber};
  CHECK(jfrw_commit_with(event, 4750, &options, values, 9) == JFRW_OK);
  options = {.size = sizeof options, .stack_handle = stack};
  jfrw_set_current_thread(fiber);
  CHECK(jfrw_commit_with(event, 4750, &options, values, 9) == JFRW_OK);
  jfrw_set_current_thread(nullptr);
  jfrw_thread_free(fiber);
  const std::string copy = dir.Path("copy.jfr");
  REQUIRE(jfrw_dump(recorder.get(), copy.c_str(), nullptr) == JFRW_OK);

  const auto events = ReadEverywhere(copy).OfType("test.Event");
  REQUIRE(events.size() == 2);
  for (const ReadEvent& read : events) {
    CHECK(read.duration_nanos == 250'000'000);
    CHECK(read.fields ==
          std::map<std::string, std::string>{{"startTime", "4750"},
                                             {"duration", "250"},
                                             {"flag", "true"},
                                             {"small", "-2"},
                                             {"big", "3"},
                                             {"share", "0.5"},
                                             {"plain", "<null>"},
                                             {"sized", "abc"},
                                             {"pooled", "kept"},
                                             {"type", "a.B"},
                                             {"other", "fiber"}});
    CHECK(read.thread.value_or(ReadThread{}).is_virtual);
    REQUIRE(read.stack.size() == 2);
    CHECK(read.stack[0] ==
          ReadFrame{"script", "leaf", "()V", "JIT compiled", 11, 0});
  }
}

TEST_CASE(
    "a commit that does not fit its type, or is turned off, records nothing") {
  const TempDir dir;
  const auto recorder = Start({.path = dir.Path("a.jfr").c_str()});
  jfrw_event* const event =
      Declare(recorder, JFRW_EVENT_TIMED, {{"n", JFRW_INT64}});
  const jfrw_value right = jfrw_int(1);
  for (const jfrw_value wrong :
       {jfrw_real(1), jfrw_text("1"), jfrw_value{}, jfrw_value{99}}) {
    CHECK(jfrw_commit(event, JFRW_NOW, &wrong, 1) == JFRW_INVALID_ARGUMENT);
  }
  CHECK(jfrw_commit(event, JFRW_NOW, &right, 0) == JFRW_INVALID_ARGUMENT);
  CHECK(jfrw_commit(nullptr, JFRW_NOW, &right, 1) == JFRW_NOT_RECORDED);
  jfrw_set_threshold(event, 3'600'000'000'000);
  CHECK(jfrw_commit(event, jfrw_begin(event), &right, 1) == JFRW_NOT_RECORDED);
  jfrw_set_threshold(event, 0);
  jfrw_set_enabled(event, false);
  CHECK_FALSE(jfrw_is_enabled(event));
  CHECK(jfrw_commit(event, JFRW_NOW, &right, 1) == JFRW_NOT_RECORDED);
  jfrw_set_enabled(event, true);
  CHECK(jfrw_commit(event, JFRW_NOW, &right, 1) == JFRW_OK);
  REQUIRE(jfrw_flush(recorder.get(), nullptr) == JFRW_OK);
  jfrw_statistics statistics{.size = sizeof statistics};
  REQUIRE(jfrw_get_statistics(recorder.get(), &statistics) == JFRW_OK);
  CHECK(statistics.events_written == 1);
}

TEST_CASE(
    "structs of older and newer callers are taken, and mistakes are named") {
  const TempDir dir;
  const std::string path = dir.Path("a.jfr");
  struct {
    jfrw_options known;
    uint64_t newer = 0;
  } options{{.path = path.c_str(), .memory_limit = 1}};
  jfrw_recorder* recorder = nullptr;
  jfrw_error error{};
  const auto start = [&](size_t size) {
    options.known.size = size;
    const jfrw_result result = jfrw_start(&options.known, &recorder, &error);
    jfrw_free(recorder);
    return result;
  };
  CHECK(start(0) == JFRW_INVALID_ARGUMENT);
  CHECK_THAT(error.message, ContainsSubstring("sizeof(jfrw_options)"));
  CHECK(start(sizeof options.known) == JFRW_INVALID_ARGUMENT);
  CHECK_THAT(error.message, ContainsSubstring("the memory limit is 1"));
  CHECK_FALSE(std::filesystem::exists(path));
  CHECK(start(offsetof(jfrw_options, memory_limit)) == JFRW_OK);
  options.known.memory_limit = 0;
  CHECK(start(sizeof options) == JFRW_OK);
  options.newer = 1;
  CHECK(start(sizeof options) == JFRW_INVALID_ARGUMENT);
  CHECK(jfrw_start(nullptr, &recorder, nullptr) == JFRW_INVALID_ARGUMENT);

  const auto running = Start({.path = path.c_str()});
  const jfrw_field field{"startTime", JFRW_INT64};
  const jfrw_event_info info{
      .size = sizeof info, .name = "a.B", .fields = &field, .field_count = 1};
  jfrw_event* event = nullptr;
  CHECK(jfrw_declare(running.get(), &info, &event, &error) ==
        JFRW_INVALID_ARGUMENT);
  CHECK_THAT(error.message, ContainsSubstring("startTime"));
  CHECK(jfrw_declare_standard(running.get(), "jdk.Nothing", &event, &error) ==
        JFRW_INVALID_ARGUMENT);
  CHECK(jfrw_declare_standard(running.get(), "jdk.ThreadEnd", &event, &error) ==
        JFRW_OK);
}

std::atomic<jfrw_event*> signal_event;

TEST_CASE(
    "two recorders run at once, one into a callback and from a signal "
    "handler") {
  const TempDir dir;
  std::string uploaded;
  const auto to_file = Start({.path = dir.Path("file.jfr").c_str()});
  const auto to_callback =
      Start({.context = &uploaded,
             .output = JFRW_OUTPUT_CALLBACK,
             .write_chunk = [](void* context, const void* bytes, size_t size) {
               static_cast<std::string*>(context)->append(
                   static_cast<const char*>(bytes), size);
               return 0;
             }});
  jfrw_event* const counted = Declare(to_file, 0, {{"n", JFRW_INT64}});
  signal_event = Declare(to_callback, 0, {});
  std::signal(SIGUSR1, [](int) {
    const jfrw_commit_options options{.size = sizeof options,
                                      .flags = JFRW_COMMIT_FROM_SIGNAL};
    jfrw_commit_with(signal_event, JFRW_NOW, &options, nullptr, 0);
  });
  for (int i = 0; i < 1000; ++i) {
    const jfrw_value value = jfrw_int(i);
    jfrw_commit(counted, JFRW_NOW, &value, 1);
    if (i % 10 == 0) std::raise(SIGUSR1);
  }
  REQUIRE(jfrw_stop(to_file.get(), nullptr) == JFRW_OK);
  REQUIRE(jfrw_stop(to_callback.get(), nullptr) == JFRW_OK);
  WriteFile(dir.Path("uploaded.jfr"), uploaded);
  const auto read = ReadAllWith(
      Reader::kJdk17, {dir.Path("file.jfr"), dir.Path("uploaded.jfr")});
  std::set<int64_t> numbers;
  for (const ReadEvent& event : read[0].OfType("test.Event"))
    numbers.insert(event.Int("n"));
  CHECK(numbers.size() == 1000);
  CHECK(read[1].Count("test.Event") == 100);
}

TEST_CASE("the CPU sampler takes a runtime's own frames") {
  const TempDir dir;
  const std::string path = dir.Path("a.jfr");
  const auto recorder =
      Start({.path = path.c_str(), .resolve = ResolveAsScript});
  const jfrw_cpu_options options{
      .size = sizeof options,
      .walk = [](void*, const void*, jfrw_frame* frames, size_t,
                 bool*) -> size_t {
        frames[0] = {1, 42};
        return 1;
      }};
  jfrw_cpu_sampler* sampler = nullptr;
  REQUIRE(jfrw_cpu_start(recorder.get(), &options, &sampler, nullptr) ==
          JFRW_OK);
  jfrw_cpu_statistics statistics{.size = sizeof statistics};
  while (statistics.samples < 10) {
    Burn(std::chrono::milliseconds(5));
    REQUIRE(jfrw_cpu_get_statistics(sampler, &statistics) == JFRW_OK);
  }
  jfrw_cpu_stop(sampler);
  jfrw_cpu_get_statistics(sampler, &statistics);
  jfrw_cpu_free(sampler);
  REQUIRE(jfrw_stop(recorder.get(), nullptr) == JFRW_OK);
  const auto samples =
      ReadWith(Reader::kJmc, path).OfType("jdk.ExecutionSample");
  CHECK(samples.size() == statistics.samples);
  CHECK(samples.at(0).stack.at(0).line == 42);
}

TEST_CASE("a vendor's own types and annotations cross the ABI") {
  const TempDir dir;
  const std::string path = dir.Path("a.jfr");
  const auto recorder = Start({.path = path.c_str()});
  const jfrw_full_field members[] = {
      {.name = "size", .kind = JFRW_UINT16, .unit = JFRW_UNIT_BYTES},
      {.name = "owner", .kind = JFRW_THREAD}};
  const jfrw_type_info region{.size = sizeof region,
                              .name = "test.Region",
                              .fields = members,
                              .field_count = 2};
  REQUIRE(jfrw_declare_type(recorder.get(), &region, nullptr) == JFRW_OK);
  const jfrw_field plain = {"id", JFRW_INT32};
  const jfrw_annotation annotations[] = {{"jdk.jfr.Experimental"}, {}};
  const jfrw_full_field full[] = {
      {.name = "regions",
       .kind = JFRW_STRUCT,
       .type = "test.Region",
       .is_array = 1,
       .annotations = annotations},
      {.name = "method", .kind = JFRW_CONSTANT, .type = "jdk.types.Method"}};
  const jfrw_event_info info{.size = sizeof info,
                             .name = "test.Event",
                             .fields = &plain,
                             .field_count = 1,
                             .full_fields = full,
                             .full_field_count = 2};
  jfrw_event* event = nullptr;
  REQUIRE(jfrw_declare(recorder.get(), &info, &event, nullptr) == JFRW_OK);

  const jfrw_named_value names[] = {{"name", jfrw_text("run")},
                                    {"type", jfrw_text("a/B")}};
  uint64_t method = 0;
  REQUIRE(jfrw_register_constant(recorder.get(), "jdk.types.Method",
                                 jfrw_named(names, 2), &method,
                                 nullptr) == JFRW_OK);
  const jfrw_thread_info owner{.size = sizeof owner, .name = "worker", .id = 3};
  jfrw_thread* thread = nullptr;
  REQUIRE(jfrw_thread_new(&owner, &thread, nullptr) == JFRW_OK);
  const jfrw_value first[] = {jfrw_int(40'000), jfrw_thread_value(thread)};
  const jfrw_value regions[] = {jfrw_list(first, 2), jfrw_none()};
  const jfrw_value values[] = {jfrw_int(1), jfrw_list(regions, 2),
                               jfrw_constant(method)};
  CHECK(jfrw_commit(event, JFRW_NOW, values, 3) == JFRW_OK);
  jfrw_thread_free(thread);
  REQUIRE(jfrw_stop(recorder.get(), nullptr) == JFRW_OK);
  const ReadEvent read =
      ReadWith(Reader::kJdk25, path).OfType("test.Event").at(0);
  CHECK(read.Text("regions") ==
        "[{size=40000, owner=worker}, {size=0, owner=null}]");
  CHECK_THAT(read.Text("method"),
             ContainsSubstring("type=a.B, name=run, descriptor=()V"));
}

TEST_CASE("the JDK's types and their fields can be listed") {
  std::vector<std::string> seen;
  const auto add_name = [](void* list, const char* name) {
    static_cast<std::vector<std::string>*>(list)->emplace_back(name);
  };
  REQUIRE(jfrw_list_standard_events(add_name, &seen, nullptr) == JFRW_OK);
  CHECK(seen.size() == 194);
  seen.clear();
  const auto add_field = [](void* list, const jfrw_full_field* field) {
    const char* const detail =
        field->type != nullptr ? field->type : field->annotations[0].type;
    static_cast<std::vector<std::string>*>(list)->push_back(
        std::string(field->name) + " " + std::to_string(field->kind) + " " +
        (detail == nullptr ? "-" : detail));
  };
  REQUIRE(jfrw_list_standard_fields("jdk.GCHeapSummary", add_field, &seen,
                                    nullptr) == JFRW_OK);
  CHECK(seen == std::vector<std::string>{
                    "gcId 15 jdk.types.GcId", "when 18 jdk.types.GCWhen",
                    "heapSpace 17 jdk.types.VirtualSpace", "heapUsed 4 -"});
  CHECK(jfrw_list_standard_fields("java.lang.Class", add_field, &seen,
                                  nullptr) == JFRW_OK);
  CHECK(jfrw_list_standard_fields("jdk.Nothing", add_field, &seen, nullptr) ==
        JFRW_INVALID_ARGUMENT);
}

TEST_CASE("an exclusive repository's limit covers an earlier run") {
  const TempDir dir;
  const std::string folder = dir.Path("repository");
  const auto files_after_run = [&](int64_t exclusive) {
    Start({.output = JFRW_OUTPUT_REPOSITORY,
           .path = folder.c_str(),
           .max_size = 1,
           .exclusive = exclusive});
    return std::distance(std::filesystem::directory_iterator(folder), {});
  };
  CHECK(files_after_run(0) == 1);
  CHECK(files_after_run(0) == 2);
  // A run on a busy machine may end before it has read the folder.
  int runs = 1;
  while (files_after_run(1) != 1) REQUIRE(++runs < 20);
}

TEST_CASE(
    "a C runtime's own samples get a verdict, and what its repository keeps "
    "describes it") {
  const TempDir dir;
  const std::string folder = dir.Path("repository");
  const auto recorder = Start({.output = JFRW_OUTPUT_REPOSITORY,
                               .path = folder.c_str(),
                               .max_size = 64 << 10,
                               .resolve = ResolveAsScript});
  const auto standard = [&](const char* name) {
    jfrw_event* event = nullptr;
    REQUIRE(jfrw_declare_standard(recorder.get(), name, &event, nullptr) ==
            JFRW_OK);
    return event;
  };
  WriteFile(dir.Path("a.jfc"),
            "<configuration><event name='jdk.ExecutionSample'><setting "
            "name='period'>5 ms</setting></event></configuration>");
  REQUIRE(jfrw_configure_from_file(recorder.get(), dir.Path("a.jfc").c_str(),
                                   nullptr) == JFRW_OK);
  REQUIRE(jfrw_configure(recorder.get(), "jdk.PhysicalMemory", "period",
                         "endChunk", nullptr) == JFRW_OK);
  CHECK(jfrw_configured_period(recorder.get(), "jdk.ExecutionSample") ==
        5'000'000);
  jfrw_event* const sample = standard("jdk.ExecutionSample");
  CHECK(jfrw_wants_stack(sample));
  REQUIRE(jfrw_set_setting(sample, "period", "5 ms", nullptr) == JFRW_OK);
  const jfrw_named_value name = {"jvmName", jfrw_text("Toy VM")};
  REQUIRE(jfrw_commit_to_every_chunk(standard("jdk.JVMInformation"),
                                     jfrw_named(&name, 1), nullptr) == JFRW_OK);
  jfrw_event* const memory = standard("jdk.PhysicalMemory");
  const auto commit = [](void* event) {
    jfrw_commit_named(static_cast<jfrw_event*>(event), JFRW_NOW, nullptr,
                      nullptr, 0);
  };
  jfrw_subscription* subscription = nullptr;
  REQUIRE(jfrw_on_period(recorder.get(), memory, "1 h", commit, memory,
                         &subscription, nullptr) == JFRW_OK);

  const jfrw_frame frame{1, 2};
  const jfrw_commit_options options{
      .size = sizeof options, .frames = &frame, .depth = 1};
  for (int i = 0; i < 60; ++i) {
    jfrw_commit_named(sample, JFRW_NOW, &options, nullptr, 0);
    jfrw_flush(recorder.get(), nullptr);
  }
  const std::string dump = dir.Path("dump.jfr");
  REQUIRE(jfrw_dump(recorder.get(), dump.c_str(), nullptr) == JFRW_OK);
  jfrw_subscription_free(subscription);
  const Recording recording = ReadWith(Reader::kJdk25, dump);
  CHECK(recording.Count("jdk.ExecutionSample") < 60);
  CHECK(recording.OfType("jdk.JVMInformation").at(0).Text("jvmName") ==
        "Toy VM");
  CHECK(recording.Count("jdk.PhysicalMemory") ==
        recording.Count("jdk.JVMInformation"));
  CHECK(JmcRules(dump).at("MethodProfiling").severity != "NA");
}

}  // namespace
}  // namespace jfrw::test
