// Producers that race with each other, with signals and with the writer.

#include <algorithm>
#include <atomic>
#include <catch2/catch_test_macros.hpp>
#include <cerrno>
#include <csignal>
#include <ctime>
#include <deque>
#include <map>

#include "base/thread.h"
#include "tests/recorder/test_recorder.h"
#include "tests/support/readers.h"

namespace jfrw::test {
namespace {

using namespace std::chrono_literals;

// Holds up the writer, at its first frame, until it is released.
class BlockingResolver : public NumberResolver {
 public:
  FrameInfo Resolve(Frame frame) override {
    Eventually([&] { return released.load(); });
    return NumberResolver::Resolve(frame);
  }

  std::atomic<bool> released{false};
};

// Both carry a sequence number.
struct Events {
  Event<int64_t> plain;
  Event<int64_t, std::string_view> rich;
};

std::string TextFor(int64_t n) {
  // Some are too large for a thread's own block.
  return std::string(n % 500 == 0 ? 5000 : n % 19, 'a' + n % 26);
}

// A thread that commits while a timer's handler keeps interrupting it to commit
// too. The handler's sequence numbers are negative.
class Producer {
 public:
  static constexpr int64_t kCommits = 6000;
  static constexpr int64_t kMaxSignals = 500;

  Producer(const Events& events, int64_t id)
      : events_(events), thread_([this, id] { Run(id); }) {}

  void Join() { thread_.join(); }

  static void OnSignal(int, siginfo_t* info, void*) {
    static_cast<Producer*>(info->si_value.sival_ptr)->CommitFromSignal();
  }

  // These are for after Join().
  int64_t attempted() const { return kCommits + signals_; }
  int64_t signals() const { return signals_; }
  bool kept_errno() const { return kept_errno_; }
  std::vector<int64_t> Accepted() const {
    std::vector<int64_t> numbers;
    for (int64_t n = kMaxSignals; n > 0; --n) {
      if (accepted_in_handler_[n]) numbers.push_back(-n);
    }
    numbers.insert(numbers.end(), accepted_.begin(), accepted_.end());
    return numbers;
  }

 private:
  void Run(int64_t id) {
    const Thread identity{.name = "producer", .id = id};
    SetCurrentThread(&identity);
    sigevent notice{};
    notice.sigev_notify = SIGEV_THREAD_ID;
    notice.sigev_signo = SIGPROF;
    notice.sigev_value.sival_ptr = this;
    notice._sigev_un._tid = internal::CurrentThreadId();
    if (timer_create(CLOCK_MONOTONIC, &notice, &timer_) != 0) return;
    Arm();
    for (int64_t n = 0; n < kCommits; ++n) {
      const Frame stack[] = {{static_cast<uint64_t>(n % 50)}};
      if (n % 4 == 0 ? events_.rich.CommitWith({.stack = stack}, n, TextFor(n))
                     : events_.plain.Commit(n)) {
        accepted_.push_back(n);
      }
    }
    Eventually([&] { return signals_ > 0; });
    sigset_t set;
    sigfillset(&set);
    pthread_sigmask(SIG_BLOCK, &set, nullptr);
    timer_delete(timer_);
    SetCurrentThread(nullptr);
  }

  // One shot at a time, so that a slow handler cannot starve the thread.
  void Arm() const {
    const itimerspec once{.it_value = {.tv_nsec = 50'000}};
    timer_settime(timer_, 0, &once, nullptr);
  }

  void CommitFromSignal() {
    const int saved = std::exchange(errno, EDOM);
    const int64_t n = ++signals_;
    const Frame stack[] = {{static_cast<uint64_t>(n % 50)}};
    accepted_in_handler_[n] =
        events_.rich.CommitWith({.stack = stack, .from_signal = true}, -n, "");
    if (errno != EDOM) kept_errno_ = false;
    if (n < kMaxSignals) Arm();
    errno = saved;
  }

  const Events events_;
  timer_t timer_{};
  std::vector<int64_t> accepted_;
  std::atomic<int64_t> signals_{0};
  std::atomic<bool> kept_errno_{true};
  std::atomic<bool> accepted_in_handler_[kMaxSignals + 1] = {};
  std::thread thread_;
};

int64_t ReportedLost(const Recording& recording) {
  int64_t lost = 0;
  for (const ReadEvent& loss : recording.OfType("jfrw.EventsLost")) {
    lost += loss.Int("count");
  }
  return lost;
}

TEST_CASE("every commit is either in the file once or reported as lost") {
  struct sigaction action{};
  action.sa_sigaction = Producer::OnSignal;
  action.sa_flags = SA_SIGINFO | SA_RESTART;
  REQUIRE(sigaction(SIGPROF, &action, nullptr) == 0);

  const auto resolver = std::make_shared<BlockingResolver>();
  TestRecorder recorder({.resolver = resolver,
                         .flush_period = 2ms,
                         .chunk_size = 128 << 10,
                         .memory_limit = kMinMemoryLimit});
  const Events events{
      Must(recorder->Declare<int64_t>({"test.Plain"}, {"n"})),
      Must(recorder->Declare<int64_t, std::string_view>(
          {.name = "test.Rich", .stack = true}, {"n"}, {"text"}))};
  std::deque<Producer> producers;
  const auto run_wave = [&](size_t count) {
    const size_t first = producers.size();
    while (producers.size() < first + count) {
      producers.emplace_back(events, producers.size() + 1);
    }
    for (size_t i = first; i < producers.size(); ++i) producers[i].Join();
  };
  run_wave(8);  // More than the buffers hold, with the writer held up.
  resolver->released = true;
  for (int i = 0; i < 4; ++i) {
    Must(recorder->Flush());
    run_wave(4);
  }
  const std::string path = recorder.Finish();
  CHECK(ChunkSizes(path).size() > 1);

  for (const Reader reader : {Reader::kJdk25, Reader::kJmc}) {
    const Recording recording = ReadWith(reader, path);
    std::map<int64_t, std::vector<int64_t>> numbers;
    int64_t parsed = 0;
    int64_t garbled = 0;
    for (const ReadEvent& event : recording.events) {
      if (!event.type.starts_with("test.")) continue;
      const int64_t n = event.Int("n");
      numbers[event.thread.value().java_id].push_back(n);
      ++parsed;
      if (event.type == "test.Plain") continue;
      if (event.Text("text") != (n < 0 ? "" : TextFor(n)) ||
          event.stack.at(0).method != "f" + std::to_string(std::abs(n) % 50)) {
        ++garbled;
      }
    }
    CHECK(garbled == 0);

    int64_t attempted = 0;
    int64_t id = 0;
    for (const Producer& producer : producers) {
      std::vector<int64_t>& read = numbers[++id];
      std::ranges::sort(read);
      CAPTURE(id);
      CHECK((read == producer.Accepted()));
      CHECK(producer.signals() > 0);
      CHECK(producer.kept_errno());
      attempted += producer.attempted();
    }
    const int64_t lost = ReportedLost(recording);
    CHECK(lost > 0);
    CHECK(attempted == parsed + lost);
    CHECK(std::cmp_equal(recorder->statistics().events_written, parsed));
    CHECK(std::cmp_equal(recorder->statistics().events_lost, lost));

    int64_t sum = 0;
    int64_t total = 0;
    for (const ReadEvent& loss : recording.OfType("jdk.DataLoss")) {
      sum += loss.Int("amount");
      total = std::max(total, loss.Int("total"));
    }
    CHECK(sum > 0);
    CHECK(sum == total);
  }
}

TEST_CASE("many short-lived threads lose nothing") {
  TestRecorder recorder({.memory_limit = kMinMemoryLimit});
  const auto event = Must(recorder->Declare<int64_t>({"test.Plain"}, {"n"}));
  // Several times as many threads as there are blocks.
  constexpr int kThreads = 600;
  constexpr int kCommits = 40;
  for (int i = 0; i < kThreads; ++i) {
    std::thread([&] {
      for (int n = 0; n < kCommits; ++n) event.Commit(n);
    }).join();
    if (i % 10 == 0) Must(recorder->Flush());
  }
  const Recording recording = ReadWith(Reader::kJdk25, recorder.Finish());
  CHECK(recording.Count("test.Plain") == kThreads * kCommits);
  CHECK(recording.Count("jdk.DataLoss") == 0);
}

TEST_CASE("an event that is too large is reported as lost") {
  using Text = std::string_view;
  TestRecorder recorder;
  const auto event = Must(recorder->Declare<Text, Text, Text, Text>(
      {"test.Large"}, {"a"}, {"b"}, {"c"}, {"d"}));
  const std::string full(kMaxStringBytes, 'x');
  // Less the record's header, its start time and four sizes.
  const std::string rest(kMaxEventBytes - 3 * kMaxStringBytes - 6 * 8, 'x');
  CHECK(event.Commit(full, full, full, rest));
  CHECK_FALSE(event.CommitWith({.repeat = 3}, full, full, full, rest + "x"));
  const Recording recording = ReadWith(Reader::kJdk25, recorder.Finish());
  CHECK(recording.Count("test.Large") == 1);
  CHECK(ReportedLost(recording) == 3);
  CHECK(recording.OfType("jdk.DataLoss").at(0).Int("amount") ==
        3 * (kMaxEventBytes + 8));
}

}  // namespace
}  // namespace jfrw::test
