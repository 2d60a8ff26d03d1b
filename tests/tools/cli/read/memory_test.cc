// The views of memory, and what cut and merge make of them, on files from our
// own samplers and on events at chosen times.

#include <atomic>
#include <cstdint>
#include <deque>
#include <memory>
#include <mutex>
#include <string>
#include <string_view>
#include <vector>

#include "absl/strings/str_split.h"
#include "catch2/catch_test_macros.hpp"
#include "catch2/matchers/catch_matchers_string.hpp"
#include "recorder/recorder.h"
#include "samplers/alloc/allocation_sampler.h"
#include "samplers/alloc/native_memory_sampler.h"
#include "tests/recorder/test_recorder.h"
#include "tests/tools/cli/read/command.h"
#include "tests/tools/cli/read/traced.h"

namespace jfrw::test {
namespace {

using Catch::Matchers::ContainsSubstring;
using Catch::Matchers::EndsWith;
using Words = std::vector<std::string>;

// A frame with a dot is a Java method, and any other is native.
class Names : public FrameResolver {
 public:
  // `stack` is from the root, with ';' between frames.
  std::vector<Frame> Of(std::string_view stack) {
    const std::lock_guard lock(mutex_);
    std::vector<Frame> frames;
    for (const std::string_view name : absl::StrSplit(stack, ';')) {
      frames.insert(frames.begin(), {names_.size()});
      names_.emplace_back(name);
    }
    return frames;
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
};

// A recording on a clock that the test moves. It names its process unless `pid`
// is 0.
class Program {
 public:
  explicit Program(int64_t pid = 0, std::string_view command = "app",
                   int64_t tid = 5)
      : thread_{.name = "worker", .os_id = pid + tid}, recorder_(Options()) {
    if (pid == 0) return;
    Must(Must(recorder_->Declare<int64_t, std::string_view, std::string_view>(
                  {.name = "jfrw.Process", .thread = false}, {"pid"},
                  {"program"}, {"command"}))
             .CommitToEveryChunk(pid, command, command));
  }

  Recorder& recorder() { return *recorder_; }
  void MoveTo(int64_t second) { ticks_ = Ticks(second); }
  void Rotate() { recorder_.Rotate(); }
  std::string Finish(int64_t second = 100) {
    MoveTo(second);
    return recorder_.Finish();
  }

  void New(uint64_t id, uint64_t weight, std::string_view type,
           std::string_view stack, const TraceContext* context = nullptr) {
    if (heap_ == nullptr)
      heap_ = Must(AllocationSampler::Start(
          *recorder_, {.live = true, .release = [](uint64_t) {}}));
    heap_->Record(weight, {.id = id,
                           .size = 16,
                           .class_name = type,
                           .stack = names_->Of(stack),
                           .thread = &thread_,
                           .context = context});
  }
  void Delete(uint64_t id) { heap_->Freed(id); }

  // These write the events themselves, so in any order of time.
  void Malloc(int64_t second, int64_t address, int64_t size,
              std::string_view stack, int64_t trace = 0) {
    Must(recorder_->Declare<int64_t, int64_t, int64_t, int64_t>(
             {.name = "profiler.Malloc", .stack = true}, {"address"}, {"size"},
             {"spanId"}, {"traceIdLo"}))
        .CommitWith({.start = Ticks(second), .stack = names_->Of(stack)},
                    address, size, trace, trace);
  }
  void Free(int64_t second, int64_t address) {
    Must(recorder_->Declare<int64_t>({.name = "profiler.Free"}, {"address"}))
        .CommitWith({.start = Ticks(second)}, address);
  }

  std::vector<Frame> Frames(std::string_view stack) {
    return names_->Of(stack);
  }

 private:
  static constexpr int64_t kRate = 1'000'000;
  static int64_t Ticks(int64_t second) { return (1 + second) * kRate; }

  RecorderOptions Options() {
    RecorderOptions options;
    options.clock = Must(Clock::Custom(
        "test",
        [](void* ticks) {
          return static_cast<std::atomic<int64_t>*>(ticks)->load();
        },
        &ticks_, kRate));
    options.resolver = names_;
    options.trace_context = true;
    options.chunk_size = kMinChunkSize;
    return options;
  }

  std::atomic<int64_t> ticks_{Ticks(0)};
  const std::shared_ptr<Names> names_ = std::make_shared<Names>();
  const Thread thread_;
  TestRecorder recorder_;
  std::unique_ptr<AllocationSampler> heap_;
};

// Runs cut or merge, and returns the output's path.
std::string Rewritten(const TempDir& dir, Words words) {
  static int count = 0;
  std::string path = dir.Path(std::to_string(++count) + ".jfr");
  words.insert(words.end(), {"-o", path});
  const ProcessResult result = Jfrw(words);
  INFO(result.err);
  REQUIRE(result.exit_code == 0);
  return path;
}

std::string FirstRow(const std::string& path) {
  const Words lines = absl::StrSplit(Jfrw({"report", path}).out, '\n');
  for (size_t i = 1; i < lines.size(); ++i) {
    if (lines[i - 1].starts_with("   Share")) return lines[i];
  }
  return "";
}

TEST_CASE("the class is the leaf, as its language writes it") {
  Program program;
  uint64_t weight = 0;
  for (const char* type : {"[B", "[[Ljava/lang/String;", "java/util/Map$Entry",
                           "table", "lib/queue.lua", "Admin::User", ""})
    program.New(0, ++weight, type, "A.f");
  const std::string path = program.Finish();
  CHECK(Collapsed(path, " Alloc") == Stacks{{"A.f;byte[]", 1},
                                            {"A.f;java.lang.String[][]", 2},
                                            {"A.f;java.util.Map$Entry", 3},
                                            {"A.f;table", 4},
                                            {"A.f;lib/queue.lua", 5},
                                            {"A.f;Admin::User", 6},
                                            {"A.f;[unknown]", 7}});
  CHECK_THAT(Jfrw({"flame", path, "-o", "-"}).out,
             ContainsSubstring(R"("graphs":[{"name":"Allocation",)") &&
                 ContainsSubstring(R"("subjects":[{"unit":"bytes",)") &&
                 ContainsSubstring(R"("byte[]")"));
  CHECK_THAT(Jfrw({"flame", path, "--collapsed", "-o", "-"}).err,
             ContainsSubstring("the alloc view, in bytes"));
  CHECK_THAT(
      Jfrw({"report", path, "--view", "live"}).err,
      ContainsSubstring("nothing for the live view; give --view one of alloc"));
  CHECK_THAT(Jfrw({"report", path, "--view", "heap"}).err,
             ContainsSubstring("alloc, live, nativemem, nativeleak"));
}

TEST_CASE(
    "a leak on the heap is the first row, with its age, and counts once") {
  constexpr uint64_t kMiB = 1 << 20;
  Program program;
  program.New(1, 500 * kMiB, "[C", "Shop.render");
  program.Delete(1);
  program.New(2, 4 * kMiB, "[I", "Shop.start");
  program.MoveTo(20);
  program.New(3, 3 * kMiB, "[Ljava/lang/Object;",
              "Shop.remember;java.util.ArrayList.grow;java.util.Arrays.copyOf");
  program.MoveTo(60);
  program.New(4, 2 * kMiB, "java/util/HashMap$Node",
              "Shop.remember;java.util.HashMap.newNode");
  const std::string path = program.Finish();
  CHECK(FirstRow(path) ==
        "   55.6%          2    5.00 MiB       64.00 s  Shop.remember, most in "
        "java.util.Arrays.copyOf");
  CHECK_THAT(
      Jfrw({"report", path}).out,
      ContainsSubstring(
          "Live objects: 9.00 MiB in 3 events of profiler.LiveObject\n") &&
          ContainsSubstring("Allocation: 509.00 MiB at 5.09 MiB/s") &&
          ContainsSubstring("500.00 MiB    5.00 MiB/s  char[]\n") &&
          !ContainsSubstring("Note:") && !ContainsSubstring("Left out"));

  const TempDir dir;
  // The merge changes the clock, and ages stay.
  const TestRecorder other;
  Must(other->Stop());
  CHECK(FirstRow(Rewritten(dir, {"merge", other.path(), path})) ==
        FirstRow(path));
  CHECK_THAT(
      Jfrw({"report", Rewritten(dir, {"cut", path, "--drop", "LiveObject"})})
          .out,
      ContainsSubstring(
          "48 B in 3 events of jdk.OldObjectSample\nNote: sizes are"));
}

TEST_CASE("a merge has the last snapshot of each process") {
  const TempDir dir;
  for (const int64_t pid : {0, 100}) {
    CAPTURE(pid);
    Program first(pid);
    first.New(1, 10, "Early", "A.f");
    first.New(2, 20, "Kept", "A.f");
    first.MoveTo(10);
    const std::string dump = dir.Path(std::to_string(pid) + "-dump.jfr");
    Must(first.recorder().Dump(dump));
    first.Delete(1);
    Program second(2 * pid, "app", 6);
    second.New(2, 40, "Other", "B.f");
    const std::string a = first.Finish();
    const std::string b = second.Finish(50);
    CHECK(Collapsed(dump, "live") ==
          Stacks{{"A.f;Early", 10}, {"A.f;Kept", 20}});
    const Stacks expected = {{"A.f;Kept", 20}, {"B.f;Other", 40}};
    for (const Words& merge :
         {Words{"merge", dump, b, a}, Words{"merge", a, dump, b}})
      CHECK(Collapsed(Rewritten(dir, merge), "live", {"--split", "no"}) ==
            expected);
  }
}

TEST_CASE("spans have their allocations") {
  Program program;
  const TraceContext cart{0, 1, 1, "GET /cart"};
  program.New(0, 2048, "Cart", "A.cart", &cart);
  program.New(0, 100, "Log", "A.log");
  const std::string path = program.Finish();
  CHECK_THAT(Jfrw({"report", path}).out,
             ContainsSubstring("  Allocated  Spans, with their children\n"
                               "   2.00 KiB  GET /cart\n"
                               "      100 B  [outside any span]\n"));
  const Stacks expected = {{"A.cart;Cart", 2048}};
  CHECK(Collapsed(path, "alloc", {"--span", "GET /cart"}) == expected);
  const TempDir dir;
  CHECK(Collapsed(Rewritten(dir, {"cut", path, "--span", "GET /cart"}),
                  "alloc") == expected);
}

TEST_CASE("a native leak is the first row, past the allocators") {
  Program program;
  const auto sampler =
      Must(internal::NativeMemorySampler::Start(program.recorder(), 1));
  int64_t blocks[4] = {};
  const auto allocate = [&](int index, uint64_t bytes, std::string_view stack) {
    sampler->Record(&blocks[index], bytes, {.stack = program.Frames(stack)});
  };
  allocate(0, 9000, "main;scratch;malloc");
  program.MoveTo(1);
  sampler->Free(&blocks[0]);
  allocate(0, 600,
           "Shop.serve;Codec.open;Java_Codec_open;open_codec;strdup;malloc");
  allocate(1, 424,
           "Shop.serve;Codec.open;Java_Codec_open;open_codec;std::vector::"
           "reserve;operator new");
  allocate(2, 700,
           "Shop.read;java.nio.ByteBuffer.allocateDirect;jdk.internal.misc."
           "Unsafe.allocateMemory0;Unsafe_AllocateMemory0;os::malloc");
  allocate(3, 5, "__libc_start_main;0x1234;malloc");
  const std::string path = program.Finish();
  CHECK_THAT(FirstRow(path),
             EndsWith("1.00 KiB       99.00 s  open_codec, under Codec.open"));
  CHECK_THAT(
      Jfrw({"report", path, "--view", "nativeleak"}).out,
      ContainsSubstring(
          "  Unsafe_AllocateMemory0, under "
          "jdk.internal.misc.Unsafe.allocateMemory0, from Shop.read\n") &&
          ContainsSubstring("  0x1234\n") && !ContainsSubstring("scratch") &&
          !ContainsSubstring("Note:"));
  CHECK(Collapsed(path, "nativemem").at("main;scratch;malloc") == 9000);
}

TEST_CASE("blocks pair by time, in any order in the file, and in cuts") {
  Program program;
  program.Malloc(1, 0x10, 1, "freed");
  program.Malloc(3, 0x10, 2, "reused");
  program.Free(2, 0x10);
  program.Free(1, 0x20);  // Of a block from before the recording.
  program.Malloc(2, 0x20, 4, "after_orphan");
  program.Free(5, 0x30);
  program.Malloc(6, 0x40, 8, "long_lived");
  program.MoveTo(10);
  program.Rotate();
  program.Malloc(4, 0x30, 16, "written_late");
  program.Malloc(20, 0x50, 32, "same_tick");
  program.Free(20, 0x50);
  program.MoveTo(50);
  program.Rotate();
  program.Free(60, 0x40);
  program.Malloc(70, 0x60, 64, "last");
  program.MoveTo(80);
  program.Rotate();
  program.Free(21, 0x10);  // The buffers were full until now.
  const std::string path = program.Finish();
  const Stacks leaks = {{"after_orphan", 4}, {"last", 64}};
  CHECK(Collapsed(path, "nativeleak") == leaks);
  CHECK(Collapsed(path, "nativemem").size() == 7);

  const TempDir dir;
  const std::string head = Rewritten(dir, {"cut", path, "--to", "30s"});
  const std::string tail = Rewritten(dir, {"cut", path, "--from", "30s"});
  CHECK(Collapsed(head, "nativeleak") ==
        Stacks{{"after_orphan", 4}, {"long_lived", 8}});
  CHECK(Collapsed(tail, "nativeleak") == Stacks{{"last", 64}});
  CHECK(Collapsed(Rewritten(dir, {"merge", tail, head}), "nativeleak") ==
        leaks);
  CHECK(Collapsed(Rewritten(dir, {"cut", path, "--events", "Malloc"}),
                  "nativeleak") == leaks);

  const std::string no_frees = dir.Path("no-frees.jfr");
  CHECK_THAT(Jfrw({"cut", path, "--drop", "Free", "-o", no_frees}).err,
             ContainsSubstring("cannot tell which blocks leaked"));
  CHECK_THAT(Jfrw({"report", no_frees}).out,
             ContainsSubstring("need not be leaks"));
}

TEST_CASE("a release frees only its own process's block") {
  Program parent(100, "sh");
  Program child(200, "sh");
  Program after_exec(200, "cc");
  parent.Malloc(1, 0x10, 1, "in_parent");
  child.Free(2, 0x10);
  child.Malloc(3, 0x10, 2, "in_child");
  after_exec.Malloc(4, 0x10, 4, "in_cc");
  after_exec.Free(5, 0x10);
  const TempDir dir;
  const std::string tree = Rewritten(
      dir, {"merge", parent.Finish(), child.Finish(), after_exec.Finish()});
  CHECK(Collapsed(tree, "nativeleak", {"--split", "process"}) ==
        Stacks{{"[100 sh];in_parent", 1}, {"[200 sh];in_child", 2}});
  CHECK_THAT(Jfrw({"report", tree}).out,
             ContainsSubstring("Unfreed native memory, by process"));
}

TEST_CASE("a filter applies to the allocation, and not to its release") {
  Program program;
  program.Malloc(1, 0x10, 1, "freed_elsewhere", 7);
  program.Free(2, 0x10);
  program.Malloc(3, 0x20, 2, "leaked", 7);
  program.Malloc(3, 0x30, 4, "other_trace", 8);
  const std::string path = program.Finish();
  const std::string trace = "0000000000000007";
  const Stacks leaks = {{"leaked", 2}};
  CHECK(Collapsed(path, "nativeleak", {"--trace", trace}) == leaks);
  const TempDir dir;
  CHECK(Collapsed(Rewritten(dir, {"cut", path, "--trace", trace}),
                  "nativeleak") == leaks);
}

}  // namespace
}  // namespace jfrw::test
