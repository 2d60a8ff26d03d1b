#include <fcntl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <csignal>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <mutex>
#include <set>
#include <span>
#include <string>
#include <string_view>
#include <thread>
#include <utility>
#include <vector>

#include "catch2/catch_test_macros.hpp"
#include "catch2/matchers/catch_matchers_string.hpp"
#include "clocks/posix_clock.h"
#include "jfrw/jfrw.h"
#include "tests/samplers/cpu/sampling.h"
#include "tests/support/files.h"
#include "tests/support/readers.h"

namespace jfrw::test {
namespace {

using namespace std::chrono_literals;

using Catch::Matchers::ContainsSubstring;

// A recorder with an event of one int, and the lines of its log.
struct Vendor {
  explicit Vendor(void (*resolve)(void*, jfrw_frame,
                                  jfrw_frame_info*) = nullptr) {
    const jfrw_options options{.size = sizeof options,
                               .context = this,
                               .path = path.c_str(),
                               .resolve = resolve,
                               .log = Log,
                               .output_timeout_nanos = 60'000'000'000};
    REQUIRE(jfrw_start(&options, &recorder, nullptr) == JFRW_OK);
    event = Declare("test.Event", JFRW_INT32);
  }
  Vendor(const Vendor&) = delete;
  Vendor& operator=(const Vendor&) = delete;
  ~Vendor() { jfrw_free(recorder); }

  static void Log(void* self, jfrw_log_level /*level*/, const char* line) {
    const std::lock_guard lock(static_cast<Vendor*>(self)->mutex);
    static_cast<Vendor*>(self)->lines.emplace_back(line);
  }

  jfrw_event* Declare(const char* name, jfrw_kind kind) const {
    const jfrw_field field = {"n", kind};
    const jfrw_event_info info{.size = sizeof info,
                               .name = name,
                               .flags = JFRW_EVENT_STACK | JFRW_EVENT_TIMED,
                               .fields = &field,
                               .field_count = 1};
    jfrw_event* declared = nullptr;
    REQUIRE(jfrw_declare(recorder, &info, &declared, nullptr) == JFRW_OK);
    return declared;
  }

  jfrw_result Commit(int64_t number, int64_t start = JFRW_NOW) const {
    const jfrw_value value = jfrw_int(number);
    return jfrw_commit(event, start, &value, 1);
  }

  jfrw_result CommitWith(jfrw_commit_options options) const {
    options.size = sizeof options;
    const jfrw_value value = jfrw_int(1);
    return jfrw_commit_with(event, JFRW_NOW, &options, &value, 1);
  }

  jfrw_statistics Statistics() const {
    jfrw_statistics statistics{sizeof statistics};
    jfrw_get_statistics(recorder, &statistics);
    return statistics;
  }

  size_t LinesWith(std::string_view text) {
    const std::lock_guard lock(mutex);
    return std::ranges::count_if(lines, [&](const std::string& line) {
      return line.find(text) != std::string::npos;
    });
  }

  Recording Finish() const {
    REQUIRE(jfrw_stop(recorder, nullptr) == JFRW_OK);
    return ReadWith(Reader::kJdk25, path);
  }

  const TempDir dir;
  const std::string path = dir.Path("a.jfr");
  std::mutex mutex;
  std::vector<std::string> lines;
  jfrw_recorder* recorder = nullptr;
  jfrw_event* event = nullptr;
};

TEST_CASE(
    "each wrong commit is refused, counted, and logged once with its cause") {
  Vendor vendor;
  const Vendor other;
  for (int i = 0; i < 50; ++i)
    REQUIRE(vendor.Commit(INT32_MIN) == JFRW_OK);  // Now on the inline path.
  const jfrw_frame frame{1, 1};
  uint64_t stack = 0;
  uint64_t text = 0;
  jfrw_register_stack(other.recorder, &frame, 1, &stack, nullptr);
  jfrw_register_string(other.recorder, "a", 1, &text, nullptr);
  jfrw_event* const string_event = vendor.Declare("test.Text", JFRW_STRING);
  jfrw_event* const state_event =
      vendor.Declare("test.State", JFRW_THREAD_STATE);
  const auto commit = [](jfrw_event* event, jfrw_value value) {
    return jfrw_commit(event, JFRW_NOW, &value, 1);
  };
  const int64_t wall = internal::ReadNanos(CLOCK_REALTIME);

  const std::pair<const char*, std::function<jfrw_result()>> mistakes[] = {
      {"test.Event: the number of values",
       [&] { return jfrw_commit(vendor.event, JFRW_NOW, nullptr, 0); }},
      {"test.Event, field \"n\": the value is of another type",
       [&] { return commit(vendor.event, jfrw_text("1")); }},
      {"test.Event, field \"n\": the number is out of",
       [&] { return vendor.Commit(5'000'000'000); }},
      {"test.State, field \"n\": the number is out of",
       [&] { return commit(state_event, jfrw_int(9)); }},
      {"a time is 0", [&] { return vendor.Commit(1, 0); }},
      {"wall clock", [&] { return vendor.Commit(1, wall); }},
      {"wall clock",
       [&] {
         return vendor.CommitWith({.flags = JFRW_COMMIT_HAS_END, .end = wall});
       }},
      {"test.Event: the handle is of another",
       [&] { return vendor.CommitWith({.stack_handle = stack}); }},
      {"test.Text, field \"n\": the handle is of another",
       [&] { return commit(string_event, jfrw_registered(text)); }},
      {"the frames are null", [&] { return vendor.CommitWith({.depth = 3}); }},
      {"unknown flags", [&] { return vendor.CommitWith({.flags = 64}); }},
  };
  for (const auto& [cause, make] : mistakes) {
    CAPTURE(cause);
    for (int i = 0; i < 3; ++i) CHECK(make() == JFRW_INVALID_ARGUMENT);
  }
  // An event may begin before the recorder did.
  CHECK(vendor.Commit(1, 1000) == JFRW_OK);
  CHECK(vendor.Finish().Count("test.Event") == 51);
  CHECK(vendor.Statistics().mistakes == 3 * std::size(mistakes));
  for (const auto& [cause, make] : mistakes) {
    CAPTURE(cause);
    CHECK(vendor.LinesWith(cause) == 1);
  }
}

TEST_CASE(
    "a plain commit works in a signal handler that has interrupted another") {
  static const Vendor* interrupted;
  static std::atomic<size_t> accepted;
  const Vendor vendor;
  interrupted = &vendor;
  struct sigaction action{};
  action.sa_handler = [](int) {
    accepted += interrupted->Commit(-7) == JFRW_OK ? 1 : 0;
  };
  sigaction(SIGALRM, &action, nullptr);
  sigevent target{.sigev_signo = SIGALRM, .sigev_notify = SIGEV_SIGNAL};
  timer_t timer{};
  REQUIRE(timer_create(CLOCK_MONOTONIC, &target, &timer) == 0);
  const itimerspec often{{0, 50'000}, {0, 50'000}};
  timer_settime(timer, 0, &often, nullptr);
  size_t outer = 0;
  for (int i = 0; i < 150'000; ++i)
    outer += (i % 8 == 0 ? vendor.CommitWith({}) : vendor.Commit(1)) == JFRW_OK
                 ? 1
                 : 0;
  timer_delete(timer);
  std::signal(SIGALRM, SIG_IGN);
  std::map<int64_t, size_t> counts;
  for (const ReadEvent& event : vendor.Finish().OfType("test.Event"))
    ++counts[event.Int("n")];
  CHECK(counts == std::map<int64_t, size_t>{{-7, accepted.load()}, {1, outer}});
}

TEST_CASE("a thread's identity outlives its handle") {
  const Vendor vendor;
  const jfrw_thread_info info{.size = sizeof info, .name = "freed", .id = 7};
  jfrw_thread* thread = nullptr;
  REQUIRE(jfrw_thread_new(&info, &thread, nullptr) == JFRW_OK);
  std::thread([&] {
    jfrw_set_current_thread(thread);
    std::thread(jfrw_thread_free, thread).join();
    vendor.Commit(1);
  }).join();
  CHECK(vendor.Finish()
            .OfType("test.Event")
            .at(0)
            .thread.value_or(ReadThread{})
            .java_name == "freed");
}

TEST_CASE(
    "a second CPU sampler is refused, and freeing the recorder stops the "
    "first") {
  Vendor vendor;
  const jfrw_cpu_options options{.size = sizeof options};
  const jfrw_lock_options lock_options{.size = sizeof lock_options};
  jfrw_cpu_sampler* stopped = nullptr;
  jfrw_cpu_sampler* running = nullptr;
  jfrw_lock_sampler* locks = nullptr;
  jfrw_error error{};
  REQUIRE(jfrw_cpu_start(vendor.recorder, &options, &stopped, nullptr) ==
          JFRW_OK);
  CHECK(jfrw_cpu_start(vendor.recorder, &options, &running, &error) ==
        JFRW_INVALID_ARGUMENT);
  CHECK_THAT(error.message, ContainsSubstring("twice"));
  jfrw_cpu_stop(stopped);
  REQUIRE(jfrw_cpu_start(vendor.recorder, &options, &running, nullptr) ==
          JFRW_OK);
  REQUIRE(jfrw_lock_start(vendor.recorder, &lock_options, &locks, nullptr) ==
          JFRW_OK);
  Burn(100ms);
  jfrw_free(std::exchange(vendor.recorder, nullptr));
  Burn(30ms);
  const jfrw_lock_info info{.size = sizeof info};
  CHECK(jfrw_lock_end(locks, jfrw_lock_begin(locks), &info) ==
        JFRW_NOT_RECORDED);
  jfrw_cpu_add_current_thread(running);
  jfrw_lock_stop(locks);
  jfrw_lock_free(locks);
  jfrw_cpu_free(running);
  jfrw_cpu_free(stopped);
  CHECK(ReadWith(Reader::kJdk25, vendor.path).Count("jdk.ExecutionSample") > 0);
}

TEST_CASE(
    "a flush, stop, free or retirement from the resolver is refused at once") {
  static std::atomic<int> refusals;
  Vendor vendor([](void* self, jfrw_frame frame, jfrw_frame_info*) {
    jfrw_recorder* const recorder = static_cast<Vendor*>(self)->recorder;
    jfrw_free(recorder);
    for (const jfrw_result result :
         {jfrw_flush(recorder, nullptr), jfrw_stop(recorder, nullptr),
          jfrw_retire_frames(recorder, &frame.id, 1, nullptr)})
      refusals += result == JFRW_FAILED ? 1 : 0;
  });
  const jfrw_frame frame{1, 1};
  vendor.CommitWith({.frames = &frame, .depth = 1});
  CHECK(vendor.Finish().Count("test.Event") == 1);
  CHECK(refusals == 3);
  CHECK(vendor.LinesWith(
            "a flush: it was called from the recorder's resolver") == 1);
}

TEST_CASE("a commit in a forked child is refused, and the child is told") {
  Vendor vendor;
  for (int i = 0; i < 50; ++i) vendor.Commit(1);
  const pid_t child = fork();
  if (child == 0) {
    dup2(creat(vendor.dir.Path("stderr").c_str(), 0600), STDERR_FILENO);
    const bool refused = vendor.Commit(1) == JFRW_NOT_RECORDED &&
                         vendor.Commit(1) == JFRW_NOT_RECORDED;
    _exit(refused && vendor.Statistics().mistakes == 2 ? 0 : 1);
  }
  int status = -1;
  waitpid(child, &status, 0);
  CHECK(status == 0);
  const std::string told = ReadFile(vendor.dir.Path("stderr"));
  CHECK_THAT(told, ContainsSubstring("forked child"));
  CHECK(std::ranges::count(told, '\n') == 1);
  CHECK(vendor.Finish().Count("test.Event") == 50);
}

TEST_CASE(
    "deferred samples keep their time, and those never committed are reported "
    "as lost") {
  static std::array<jfrw_sample, 1000> samples;
  static std::atomic<size_t> count;
  Vendor vendor;
  const jfrw_cpu_options options{
      .size = sizeof options,
      .defer = [](void*, const void*, jfrw_sample sample) {
        samples[count++ % samples.size()] = sample;
        return true;
      }};
  jfrw_cpu_sampler* sampler = nullptr;
  REQUIRE(jfrw_cpu_start(vendor.recorder, &options, &sampler, nullptr) ==
          JFRW_OK);
  while (count < 20) Burn(10ms);
  const jfrw_commit_options stack{.size = sizeof stack};
  std::multiset<int64_t> times;
  for (const jfrw_sample sample : std::span(samples).first(10)) {
    CHECK(jfrw_cpu_commit(sampler, sample, &stack) == JFRW_OK);
    for (uint64_t i = 0; i < sample.weight; ++i) times.insert(sample.time);
  }
  CHECK(jfrw_cpu_commit(sampler, {samples[0].time, 5000}, &stack) ==
        JFRW_INVALID_ARGUMENT);
  jfrw_cpu_free(sampler);
  int64_t uncommitted = 0;
  for (const jfrw_sample sample : std::span(samples).first(count).subspan(10))
    uncommitted += static_cast<int64_t>(sample.weight);

  const Recording recording = vendor.Finish();
  for (const ReadEvent& sample : recording.OfType("jdk.ExecutionSample"))
    CHECK(times.extract(sample.Int("startTime")));
  CHECK(times.empty());
  for (const ReadEvent& lost : recording.OfType("jdk.CPUTimeSamplesLost")) {
    if (lost.thread && lost.thread->os_name == "deferred samples")
      uncommitted -= lost.Int("lostSamples");
  }
  CHECK(uncommitted == 0);
  CHECK(vendor.LinesWith("never deferred") == 1);
}

}  // namespace
}  // namespace jfrw::test
