#include "profile/profile.h"

#include <malloc.h>

#include <algorithm>
#include <random>
#include <set>
#include <string>
#include <utility>

#include "catch2/catch_test_macros.hpp"
#include "jfr_format/reader/chunk_reader.h"
#include "profile/builder.h"
#include "profile/views.h"
#include "tests/tools/cli/read/crafted.h"

// Defined under AddressSanitizer, whose allocations mallinfo() does not see.
// NOLINTNEXTLINE(bugprone-reserved-identifier,readability-identifier-naming)
extern "C" [[gnu::weak]] size_t __sanitizer_get_current_allocated_bytes();

namespace jfrw::profile {
namespace {

using test::CraftedChunk;

constexpr uint64_t kThread = CraftedChunk::kThread;
constexpr uint64_t kMilli = 1'000'000;

int64_t HeapBytes() {
  if (__sanitizer_get_current_allocated_bytes != nullptr)
    return static_cast<int64_t>(__sanitizer_get_current_allocated_bytes());
  const struct mallinfo heap = mallinfo();
  return int64_t{heap.uordblks} + heap.hblkhd;
}

void Read(const std::string& bytes,
          absl::FunctionRef<void(const format::Chunk&)> use) {
  REQUIRE(format::ReadChunk(bytes, 0, use).ok());
}

const Profile::View& ViewOf(const Profile& profile, std::string_view name) {
  return *std::ranges::find(profile.views, name, &Profile::View::name);
}

// `count` each of CPU samples, 5 ns parks on a lock and parks on a latch, over
// ten stacks. The samples' period comes last.
std::string ChunkOf(int count) {
  CraftedChunk chunk;
  const uint64_t sample = chunk.DeclareStandard("jdk.ExecutionSample");
  const uint64_t park = chunk.DeclareStandard("jdk.ThreadPark");
  const uint32_t lock = chunk.Class("a/Lock");
  const uint32_t latch = chunk.Class("a/Latch");
  uint32_t stacks[10];
  for (uint32_t& stack : stacks)
    stack = chunk.StackOfOneFrame(lock, std::to_string(&stack - stacks));
  for (int i = 0; i < count; ++i) {
    const uint32_t stack = stacks[i % 10];
    chunk.Add(sample, {kThread, stack, 0});
    chunk.Add(park, {5, kThread, stack, lock, 0, 0, 0});
    chunk.Add(park, {7, kThread, stack, latch, 0, 0, 0});
  }
  chunk.AddSetting(sample, "period", chunk.PooledString("20 ms"));
  return chunk.Finish();
}

TEST_CASE("memory does not grow with the number of events or chunks") {
  constexpr int kPerChunk = 1000;
  constexpr int kChunks = 300;
  const std::string bytes = ChunkOf(kPerChunk);
  const int64_t empty = HeapBytes();
  Builder builder;
  const auto add = [&](const format::Chunk& chunk) { builder.Add(chunk); };
  Read(bytes, add);
  const int64_t after_one = HeapBytes();
  CHECK(after_one > empty);  // The measurement works.
  for (int i = 1; i < kChunks; ++i) Read(bytes, add);
  // One byte for each event would be 900 KB.
  CHECK(HeapBytes() - after_one < 32 << 10);

  const Profile profile = std::move(builder).Finish();
  constexpr uint64_t kCount = uint64_t{kPerChunk} * kChunks;
  CHECK(ViewOf(profile, "cpu").total.count == kCount);
  CHECK(ViewOf(profile, "cpu").total.nanos == kCount * 20 * kMilli);
  CHECK(ViewOf(profile, "lock").total.nanos == kCount * 5);
  CHECK(profile.left_out.at("jdk.ThreadPark") == kCount);
  CHECK(profile.stacks.size() == 30);  // Alone, and with each class.
}

TEST_CASE(
    "the first and last of several varints are those that are read in turn") {
  std::mt19937_64 random(3);
  size_t wrong = 0;
  for (int round = 0; round < 20'000; ++round) {
    const size_t count = 2 + random() % (round % 2 == 0 ? 5 : 60);
    std::string bytes(count * 9 + random() % 4, 0);
    const uint64_t continues = random() % 10;
    for (char& byte : bytes)
      byte = static_cast<char>(random() % 128 +
                               (random() % 10 < continues ? 128 : 0));
    format::ByteReader slow(bytes);
    format::ByteReader fast(bytes);
    std::pair<uint64_t, uint64_t> expected{slow.Varint(), 0};
    for (size_t i = 1; i < count; ++i) expected.second = slow.Varint();
    wrong += fast.FirstAndLast(count) != expected ||
                     fast.position() != slow.position()
                 ? 1
                 : 0;
  }
  CHECK(wrong == 0);
}

TEST_CASE("a chunk's events are not kept until it ends") {
  const std::string bytes = ChunkOf(100'000);
  Profile profile;
  SampleRouter router;
  EventStream stream(profile, router, {});
  Aggregator aggregator(router, Detail::kTotals);
  int events = 0;
  int64_t early = 0;
  int64_t late = 0;
  Read(bytes, [&](const format::Chunk& chunk) {
    const ChunkIndex index(chunk, false);
    stream.StartChunk(chunk, index);
    stream.Read(
        chunk,
        [&](const Event& event) {
          aggregator.Route(event, std::nullopt).first.AddToTotals();
          if (++events == 100) early = HeapBytes();
          if (events == 300'000) late = HeapBytes();
        },
        [](const EndedSpan&) {});
  });
  CHECK(events == 300'000);
  CHECK(late == early);
}

TEST_CASE("memory grows with the unfreed blocks, not with the freed") {
  constexpr int kPerChunk = 2000;
  constexpr int kChunks = 100;
  Builder builder;
  uint64_t address = 0;
  int64_t early = 0;
  for (int i = 0; i < kChunks; ++i) {
    if (i == 10) early = HeapBytes();
    CraftedChunk chunk;
    const uint64_t allocation = chunk.Declare(
        {.name = "profiler.Malloc", .fields = {{"address"}, {"size"}}});
    const uint64_t release =
        chunk.Declare({.name = "profiler.Free", .fields = {{"address"}}});
    chunk.Add(allocation, {++address, 7});
    for (int j = 0; j < kPerChunk; ++j) {
      chunk.Add(allocation, {++address, 100});
      chunk.Add(release, {address});
    }
    Read(chunk.Finish(), [&](const format::Chunk& read) { builder.Add(read); });
  }
  // Each address would take 56 bytes, and 10 MB in all.
  CHECK(HeapBytes() - early < 1 << 20);
  const Profile profile = std::move(builder).Finish();
  CHECK(ViewOf(profile, "nativeleak").total.bytes == uint64_t{7} * kChunks);
}

TEST_CASE("each row is complete, and each event type is in one row") {
  std::set<std::string_view> names;
  for (const ViewSpec& view : ViewSpecs()) {
    CAPTURE(view.name);
    CHECK(names.insert(view.name).second);
    CHECK(view.title.empty() == (view.name == kViewPerEvent));
    CHECK(view.counted_as.empty() == (view.name == kViewPerEvent));
    CHECK_FALSE(view.count_column.empty());
    CHECK_FALSE(view.tables.empty());
    for (const EventSource& source : view.sources) {
      CHECK(FindSource(source.type) == &source);
      CHECK(&ViewListing(source) == &view);
    }
  }
}

}  // namespace
}  // namespace jfrw::profile
