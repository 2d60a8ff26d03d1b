#include <dlfcn.h>
#include <gnu/libc-version.h>
#include <sys/mman.h>
#include <unistd.h>
#include <zstd.h>

#include <algorithm>
#include <cerrno>
#include <csignal>
#include <filesystem>
#include <random>
#include <set>
#include <string>
#include <vector>

#include "catch2/catch_test_macros.hpp"
#include "jfrw/jfrw.h"
#include "samplers/native/native_stacks.h"
#include "samplers/native/registers.h"
#include "tests/samplers/cpu/sampling.h"
#include "tests/samplers/native/subjects.h"
#include "tests/support/readers.h"

namespace jfrw::test {
namespace {

using Stack = std::vector<Frame>;
// Each is " module`function" for every frame, leaf first, and then a space.
using Paths = std::vector<std::string>;

// For callbacks and handlers, which take no context.
std::shared_ptr<NativeStacks> stacks;
Stack captured;

// Whether `path` has all the parts, in order.
bool Has(std::string_view path, std::initializer_list<std::string_view> parts) {
  size_t at = 0;
  for (const std::string_view part : parts) at = path.find(part, at);
  return at != std::string_view::npos;
}

size_t Count(const Paths& paths,
             std::initializer_list<std::string_view> parts) {
  return std::ranges::count_if(
      paths, [&](const std::string& path) { return Has(path, parts); });
}

std::string PathOf(const Stack& stack) {
  std::string path = " ";
  for (const Frame frame : stack) {
    const FrameInfo info = stacks->Resolve(frame);
    path.append(info.class_name).append("`").append(info.method).append(" ");
  }
  return path;
}

Paths SamplesIn(const std::string& file) {
  Paths paths;
  for (const ReadEvent& sample :
       ReadWith(Reader::kJdk25, file).OfType("jdk.ExecutionSample")) {
    std::string& path = paths.emplace_back(" ");
    for (const ReadFrame& frame : sample.stack)
      path += frame.class_name + "`" + frame.method + " ";
  }
  return paths;
}

[[gnu::noinline]] void Capture() {
  captured.resize(100);
  captured.resize(stacks->WalkFromCaller(captured).depth);
}

class Profile {
 public:
  Profile()
      : recorder_({.resolver = native_}),
        sampler_(StartSampler(
            recorder_,
            {.walker = native_, .interval = std::chrono::milliseconds(4)})) {}

  template <typename Body>
  void Repeat(uint64_t samples, Body body) {
    sampler_->AddCurrentThread();
    const uint64_t end = statistics().samples + samples;
    while (statistics().samples < end) body();
  }
  CpuSamplerStatistics statistics() const { return sampler_->statistics(); }
  Paths Finish() {
    sampler_->Stop();
    return SamplesIn(recorder_.Finish());
  }

 private:
  const std::shared_ptr<NativeStacks> native_ = Must(NativeStacks::Create());
  TestRecorder recorder_;
  const std::unique_ptr<CpuSampler> sampler_;
};

class Plugin {
 public:
  explicit Plugin(const std::string& path)
      : handle_(dlopen(path.c_str(), RTLD_NOW), dlclose) {
    REQUIRE(handle_ != nullptr);
    enter = reinterpret_cast<decltype(enter)>(dlsym(handle_.get(), "Enter"));
  }

  void (*enter)(subject::Callback) = nullptr;

 private:
  const std::unique_ptr<void, int (*)(void*)> handle_;
};

std::string Library(const std::string& name) {
  return Runfile("tests/samplers/native/" + name);
}

TEST_CASE("samples show the call path of code without frame pointers") {
  Profile profile;
  for (const auto way :
       {subject::Outer, subject::Search, subject::Realigned, subject::Raise}) {
    profile.Repeat(25, [&] { way(subject::Spin); });
  }
  {
    const Plugin plugin(Library("libfirst.so"));
    profile.Repeat(25, [&] { plugin.enter(subject::Spin); });
  }
  const Paths paths = profile.Finish();
  const size_t counts[] = {
      Count(paths, {"Spin native_test`subject::Inner "
                    "native_test`subject::Middle native_test`subject::Outer "}),
      Count(paths, {"Spin native_test`subject::Compare ", "libc.so.6`lfind",
                    "`subject::Search "}),
      Count(paths, {"Spin native_test`subject::Inner "
                    "native_test`subject::Realign native_test`subject::Realign "
                    "native_test`subject::Realigned "}),
      Count(paths, {"Spin native_test`subject::OnSignal ",
                    "`raise native_test`subject::Raise "}),
      Count(paths, {"Spin libfirst.so`plugin::First libfirst.so`Enter "})};
  size_t total = 0;
  for (const size_t count : counts) {
    CAPTURE(total, paths.at(total));
    CHECK(count > 0);
    total += count;
  }
  CHECK(total == Count(paths, {"subject::Spin "}));
  CHECK(total == Count(paths, {"subject::Spin ", "`main ", "`_start "}));
}

TEST_CASE("99% of the stacks of zstd compressing reach the thread's entry") {
  const std::string input = ReadFile("/proc/self/exe").substr(0, 400'000);
  std::string output(ZSTD_compressBound(input.size()), '\0');
  Profile profile;
  NamedThread("compress", [&] {
    int round = 0;
    profile.Repeat(500, [&] {
      ZSTD_compress(output.data(), output.size(), input.data(), input.size(),
                    1 + round++ % 19);
    });
  }).join();
  const Paths paths = profile.Finish();
  const size_t whole =
      Count(paths, {"`ZSTD_compress ", "NamedThread", "libc.so.6`"});
  const CpuSamplerStatistics statistics = profile.statistics();
  CAPTURE(whole, paths.size(), statistics.failed_samples, paths.at(100));
  CHECK(whole > paths.size() / 2);
  CHECK(statistics.failed_samples * 100 <= statistics.samples);
  CHECK(Count(paths, {"jfrw`["}) == statistics.failed_samples);
}

struct Step {
  Frame frames[64];
  WalkResult result;
};
std::vector<Step> steps;  // Reserved before the first trap.

TEST_CASE(
    "a walk is complete from every instruction, in the PLT and vDSO too") {
  stacks = Must(NativeStacks::Create());
  steps.reserve(20'000);
  struct sigaction action = {};
  action.sa_flags = SA_SIGINFO;
  action.sa_sigaction = [](int, siginfo_t*, void* context) {
    if (steps.size() == steps.capacity()) return;
    Step& step = steps.emplace_back();
    step.result = stacks->Walk(*static_cast<ucontext_t*>(context), step.frames);
  };
  struct sigaction before = {};
  REQUIRE(sigaction(SIGTRAP, &action, &before) == 0);
  subject::SingleStep([] {
    subject::Outer(subject::Nothing);
    subject::Search(subject::Nothing);
    subject::Realigned(subject::Nothing);
    subject::ReadClock();
  });
  sigaction(SIGTRAP, &before, nullptr);

  std::set<std::string> distinct;
  for (const Step& step : steps)
    distinct.insert(PathOf({step.frames, step.frames + step.result.depth}));
  for (const std::string& path : distinct) {
    CAPTURE(path);
    CHECK(Has(path, {"`subject::SingleStep ", "`main ", "`_start "}));
  }
  const Paths paths(distinct.begin(), distinct.end());
  CHECK(Count(paths, {" linux-vdso.so.1`", " libc.so.6`clock_getres ",
                      "`subject::ReadClock "}) > 0);
  // A PLT has no symbol.
  CHECK(Count(paths, {" native_test` ", "`subject::ReadClock "}) > 0);
}

TEST_CASE("a walk from the caller skips frames and stops when it is full") {
  stacks = Must(NativeStacks::Create());
  subject::Outer(Capture);
  CHECK(PathOf(captured).starts_with(
      " native_test`jfrw::test::(anonymous namespace)::Capture "
      "native_test`subject::Inner "));
  CHECK(PathOf(captured).ends_with("`_start "));
  subject::Outer([] {
    captured.resize(2);
    const WalkResult result = stacks->WalkFromCaller(captured, /*skip=*/0);
    CHECK((result.depth == 2 && !result.failed));
  });
  subject::Outer([]() __attribute__((noinline)) {
    Frame all[8];
    Frame rest[6];
    stacks->WalkFromCaller(all);
    stacks->WalkFromCaller(rest, /*skip=*/2);
    CHECK(PathOf({all + 2, all + 8}) == PathOf({rest, rest + 6}));
  });
  CHECK(stacks->WalkFromCaller({}).depth == 0);
}

TEST_CASE("libraries loaded in turn at one address keep their own names") {
  stacks = Must(NativeStacks::Create());
  std::vector<Stack> seen;
  std::set<uintptr_t> pages;
  for (int i = 0; i < 10; ++i) {
    const Plugin plugin(Library(i % 2 == 0 ? "libfirst.so" : "libsecond.so"));
    pages.insert(reinterpret_cast<uintptr_t>(plugin.enter) / 4096);
    plugin.enter(Capture);
    seen.push_back(captured);
  }
  REQUIRE(pages.size() < seen.size() / 2);
  for (size_t i = 0; i < seen.size(); ++i) {
    const std::string path = PathOf(seen[i]);
    CAPTURE(path);
    CHECK(Has(path,
              {i % 2 == 0 ? " libfirst.so`plugin::First libfirst.so`Enter "
                          : " libsecond.so`plugin::Second libsecond.so`Enter ",
               "`_start "}));
  }
}

TEST_CASE("a stripped or overwritten library loses only its names") {
  stacks = Must(NativeStacks::Create());
  const TempDir dir;
  const std::string file = dir.Path("a.so");
  std::string expected = " a.so` a.so` ";
  const auto capture_in = [&](const std::string& name) {
    WriteFile(file, ReadFile(Library(name)));
    Plugin(file).enter(Capture);
  };
  SECTION("stripped") {
    capture_in("libstripped.so");
    expected = " a.so` a.so`Enter ";
  }
  SECTION("overwritten after its symbols were read") {
    capture_in("libfirst.so");
    CHECK(Has(PathOf(captured), {"a.so`plugin::First "}));
    WriteFile(file, ReadFile(Library("libsecond.so")));
  }
  const std::string path = PathOf(captured);
  CAPTURE(path);
  CHECK(Has(path, {expected, "`_start "}));
}

TEST_CASE("corrupt stacks and registers end in a placeholder") {
  stacks = Must(NativeStacks::Create());
  const size_t bytes = std::max(8192, getpagesize());
  auto* const pages = static_cast<char*>(
      mmap(nullptr, 3 * bytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
  REQUIRE(mprotect(pages + bytes, bytes, PROT_READ | PROT_WRITE) == 0);
  const std::span words(reinterpret_cast<uintptr_t*>(pages + bytes), bytes / 8);
  static void* trampoline = nullptr;
  const auto before = std::signal(
      SIGUSR1, [](int) { trampoline = __builtin_return_address(0); });
  std::raise(SIGUSR1);
  std::signal(SIGUSR1, before);
  const auto unloaded = reinterpret_cast<uintptr_t>([](const Plugin& plugin) {
    plugin.enter(Capture);
    return plugin.enter;
  }(Plugin(Library("libfirst.so"))));

  std::mt19937_64 random(1);
  const auto near = [&](auto* place, size_t range) {
    return reinterpret_cast<uintptr_t>(place) + random() % range;
  };
  const auto value = [&]() -> uintptr_t {
    switch (random() % 10) {
      case 0:
        return random() >> random() % 64;
      case 1:
        return unloaded;
      case 2:
        return near(trampoline, 1);
      case 3:
      case 4:
        return near(pages + bytes - 64, bytes + 128) / 8 * 8;
      case 5:
        return near(subject::Spin, 1000);
      case 6:
        return near(ZSTD_compress, 200'000);
      default:
        return near(gnu_get_libc_version, 1'000'000);
    }
  };
  std::set<std::string_view> endings;
  size_t deepest = 0;
  for (int i = 0; i < 50'000; ++i) {
    if (i % 100 == 0) std::ranges::generate(words, value);
    ucontext_t context{};
    for (uint8_t number = 0; number <= native::kPc; ++number)
      native::RegisterIn(context, number) = value();  // NOLINT(*-narrowing-*)
    Frame frames[32];
    errno = EDOM;
    const WalkResult result = stacks->Walk(context, frames);
    if (errno != EDOM || result.depth == 0 || result.depth > 32) FAIL(i);
    deepest = std::max(deepest, result.depth);
    if (result.failed)
      endings.insert(stacks->Resolve(frames[result.depth - 1]).method);
  }
  munmap(pages, 3 * bytes);
  CHECK(deepest > 4);
  CHECK(endings ==
        std::set<std::string_view>{"[caller not found]", "[unknown code]"});
}

jfrw_recorder* c_recorder = nullptr;
jfrw_frame c_frames[64];
size_t c_depth = 0;

[[gnu::noinline]] void CaptureInC() {
  c_depth = jfrw_native_stack(c_recorder, nullptr, c_frames, 64);
}

[[gnu::noinline]] void CaptureContextInC() {
  ucontext_t context{};
  getcontext(&context);
  c_depth = jfrw_native_stack(c_recorder, &context, c_frames, 64);
}

TEST_CASE("the C ABI walks native code on request and by default") {
  const TempDir dir;
  const std::string file = dir.Path("a.jfr");
  const jfrw_options options{.size = sizeof options, .path = file.c_str()};
  REQUIRE(jfrw_start(&options, &c_recorder, nullptr) == JFRW_OK);
  const jfrw_event_info info{
      .size = sizeof info, .name = "test.Here", .flags = JFRW_EVENT_STACK};
  jfrw_event* event = nullptr;
  REQUIRE(jfrw_declare(c_recorder, &info, &event, nullptr) == JFRW_OK);
  for (const auto capture : {CaptureInC, CaptureContextInC}) {
    subject::Outer(capture);
    const jfrw_commit_options commit{
        .size = sizeof commit, .frames = c_frames, .depth = c_depth};
    REQUIRE(jfrw_commit_with(event, jfrw_now(c_recorder), &commit, nullptr,
                             0) == JFRW_OK);
  }
  const jfrw_cpu_options cpu{.size = sizeof cpu};
  jfrw_cpu_sampler* sampler = nullptr;
  REQUIRE(jfrw_cpu_start(c_recorder, &cpu, &sampler, nullptr) == JFRW_OK);
  for (jfrw_cpu_statistics now{.size = sizeof now}; now.samples < 20;) {
    subject::Outer(subject::Spin);
    jfrw_cpu_get_statistics(sampler, &now);
  }
  jfrw_cpu_free(sampler);
  jfrw_free(c_recorder);

  CHECK(Count(SamplesIn(file), {"::Spin ", "::Outer ", "`_start "}) > 0);
  const auto events = ReadWith(Reader::kJmc, file).OfType("test.Here");
  REQUIRE(events.size() == 2);
  std::set<std::string> leaves;
  for (const ReadEvent& each : events) {
    leaves.insert(each.stack[0].method.substr(each.stack[0].method.rfind(':')));
    CHECK(each.stack[1].method == "subject::Inner");
    CHECK(each.stack.back().method == "_start");
  }
  CHECK(leaves == std::set<std::string>{":CaptureContextInC", ":CaptureInC"});
}

}  // namespace
}  // namespace jfrw::test
