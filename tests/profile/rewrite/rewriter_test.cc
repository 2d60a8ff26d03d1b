#include "profile/rewrite/rewriter.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include "absl/strings/match.h"
#include "base/status.h"
#include "catch2/catch_test_macros.hpp"
#include "jfr_format/builder/chunk_builder.h"
#include "jfr_format/reader/chunk_reader.h"
#include "tests/profile/rewrite/any_chunk.h"
#include "tests/profile/rewrite/same_values.h"
#include "tests/support/files.h"
#include "tests/support/readers.h"

namespace jfrw::rewrite {

namespace {

using absl::StrContains;
using test::AnyChunk;
using test::Reader;
using test::ReadEvent;
using Chunks = std::vector<std::string>;

constexpr int64_t kSecond = AnyChunk::kSecond;
constexpr int64_t kEpoch = AnyChunk::kEpoch;
constexpr int64_t kMilli = kSecond / 1000;

Input InputOf(const Chunks& chunks, int64_t shift_nanos = 0) {
  return {"in.jfr",
          [chunks](ChunkVisitor use) {
            for (const std::string& chunk : chunks)
              JFRW_RETURN_IF_ERROR(use(chunk, 0));
            return absl::OkStatus();
          },
          shift_nanos};
}

absl::StatusOr<std::string> TryRewrite(const std::vector<Input>& inputs,
                                       const Options& options = {}) {
  std::string out;
  JFRW_RETURN_IF_ERROR(Rewrite(inputs, options, [&](std::string_view bytes) {
                         out += bytes;
                         return absl::OkStatus();
                       }).status());
  return out;
}

std::string Saved(const std::string& bytes) {
  static const test::TempDir dir;
  static int files = 0;
  std::string path = dir.Path(std::to_string(++files) + ".jfr");
  test::WriteFile(path, bytes);
  return path;
}

// Returns the output's path.
std::string Rewritten(const std::vector<Input>& inputs,
                      const Options& options = {}) {
  const absl::StatusOr<std::string> out = TryRewrite(inputs, options);
  INFO(out.status());
  REQUIRE(out.ok());
  return Saved(*out);
}

// Merges the chunks, and has JDK 17 and 25 compare the result with each alone.
std::string MergedWithSameValues(const Chunks& chunks, int64_t events) {
  std::vector<Input> inputs;
  std::vector<std::string> paths;
  for (const std::string& chunk : chunks) {
    inputs.push_back(InputOf({chunk}));
    paths.push_back(Saved(chunk));
  }
  std::string out = Rewritten(inputs);
  for (const int jdk : {17, 25})
    CHECK(test::RequireSameValues(out, paths, 2, jdk) == events);
  return out;
}

// Our own reading, for what the other parsers do not show.
void ForEachEvent(
    const std::string& path,
    absl::FunctionRef<void(const format::Type&, const format::ReadValue&)>
        use) {
  const std::string bytes = test::ReadFile(path);
  for (std::string_view rest = bytes; !rest.empty();) {
    const std::string_view one =
        rest.substr(0, format::ChunkSize(rest, 0).value());
    REQUIRE(format::ReadChunk(one, 0, [&](const format::Chunk& chunk) {
              chunk.ForEachEvent(use);
            }).ok());
    rest.remove_prefix(one.size());
  }
}

std::string WithTimesEverywhere(format::ChunkTime time, uint64_t first_id) {
  AnyChunk chunk(time, first_id);
  const int64_t at = time.start_ticks;
  const int64_t second = time.ticks_per_second;
  const uint64_t timed =
      chunk.Struct("Timed", {"long at time", "long span TICKS"});
  const uint64_t event =
      chunk.Event("t.Times", {"long duration TICKS", "Timed inline",
                              "*Timed pooled", "Timed[] list",
                              "int narrow TICKS", "long fixed MILLISECONDS"});
  chunk.Define(timed, 1, {at + 3 * second, 4 * second});
  chunk.Add(event, {at + second, second / 2, at + 2 * second, -second, 1, 2, at,
                    0, at - second, second, second / 2, 77});
  chunk.Add(event,
            {at, 0, INT64_MIN, INT64_MIN, 0, 1, at, INT64_MAX, 0, INT64_MAX});
  return chunk.Finish();
}

TEST_CASE("times keep their meaning at any depth, whatever the clocks") {
  const std::string out = MergedWithSameValues(
      {WithTimesEverywhere({kEpoch, kSecond, 500, 1000}, 2),
       WithTimesEverywhere({kEpoch, kSecond, 7 * kSecond, 2'500'000'000}, 4),
       WithTimesEverywhere({kEpoch - 99 * kSecond, kSecond, 3, kSecond}, 3)},
      6);
  // The first two chunks start at the same time, which makes JMC drop one.
  std::vector<int64_t> starts;
  for (const ReadEvent& event : ReadWith(Reader::kJmc, out).events)
    starts.push_back((event.start_nanos - kEpoch + 100 * kSecond) / kSecond);
  std::ranges::sort(starts);
  CHECK(starts == std::vector<int64_t>{1, 2, 100, 100, 101, 101});
}

std::string WithOneEvent(format::ChunkTime time) {
  AnyChunk chunk(time);
  chunk.Add(chunk.Event("t.One", {}), {time.start_ticks});
  return chunk.Finish();
}

TEST_CASE("a shift moves an input, and whole milliseconds are refined") {
  // As JDK 11 writes them, for a clock that is really 0.9 ms past these.
  const Chunks rounded = {
      WithOneEvent({kEpoch, kMilli, 0, kSecond}),
      WithOneEvent({kEpoch + 5 * kMilli, kMilli, 4'100'000, kSecond})};
  const std::string other = WithOneEvent({kEpoch + 1234, kMilli, 0, kSecond});
  std::vector<int64_t> starts;
  for (const ReadEvent& event :
       ReadWith(Reader::kJdk25,
                Rewritten({InputOf(rounded), InputOf({other}, -kSecond)}))
           .events) {
    starts.push_back(event.start_nanos - kEpoch);
  }
  CHECK(starts == std::vector<int64_t>{900'000, 5 * kMilli, 1234 - kSecond});
}

TEST_CASE("types of one name become one type with the fields of all") {
  AnyChunk a;
  a.Add(a.Event("t.Event", {"int n", "String text", "long wait MILLISECONDS",
                            "long onlyA"}),
        {1, UINT32_MAX, "a", 3, 4});
  AnyChunk b({kEpoch + kSecond, kSecond, 0, kSecond}, 3);
  b.Struct("Pair", {"int x", "String y"});
  b.Add(b.Event("t.Event", {"long duration TICKS", "long wait NANOSECONDS",
                            "Pair onlyB", "String text", "long n"}),
        {1, 20, 5, 6, "y", "b", INT64_MIN});
  const Chunks chunks = {a.Finish(), b.Finish()};
  const std::string out = MergedWithSameValues(chunks, 2);
  const auto events = ReadWith(Reader::kJmc, out).OfType("t.Event");
  REQUIRE(events.size() == 2);
  CHECK(events[0].Int("n") == -1);
  CHECK(events[0].duration_nanos == 0);
  CHECK(events[1].duration_nanos == 20);
  CHECK(events[1].Int("onlyA") == 0);

  // The same within one input, and with a field that cannot be shared.
  AnyChunk c({kEpoch + 2 * kSecond, kSecond, 0, kSecond});
  c.Add(c.Event("t.Event", {"String n"}), {1, "many"});
  const auto all =
      ReadWith(Reader::kJdk25, Rewritten({InputOf({chunks[0], c.Finish()})}))
          .OfType("t.Event");
  CHECK(all.at(0).Int("n") == -1);
  CHECK(all.at(1).Text("n_2") == "many");
}

// `length` constants that each refer to the next, the last to `last`.
std::string WithChain(int64_t length, int64_t last) {
  AnyChunk chunk;
  const uint64_t link = chunk.Struct("Link", {"long number", "*Link next"});
  for (int64_t id = 1; id <= length; ++id)
    chunk.Define(link, id, {id, id == length ? last : id + 1});
  chunk.Add(chunk.Event("t.Chain", {"*Link head"}), {1, 1});
  return chunk.Finish();
}

TEST_CASE("constants may form circles, and chains of any length") {
  MergedWithSameValues({WithChain(1, 1), WithChain(5, 9)}, 2);

  // The JDK's parser breaks a circle where it likes, and recurses on a chain.
  constexpr int64_t kLength = 300'000;
  int64_t sum = 0;
  ForEachEvent(Rewritten({InputOf({WithChain(kLength, 1)})}),
               [&](const format::Type&, const format::ReadValue& event) {
                 format::ReadValue link = event["head"];
                 for (int64_t i = 0; i < 2 * kLength; ++i, link = link["next"])
                   sum += link["number"].Int();
               });
  CHECK(sum == kLength * (kLength + 1));
}

TEST_CASE("replaced and dropped text is nowhere in the output") {
  AnyChunk chunk;
  const uint64_t strings = chunk.IdOf("String");
  chunk.Define(strings, 1, {"secret in the pool"});
  chunk.Define(strings, 2, {"PASSWORD"});
  chunk.Define(strings, 3, {"secret of a dropped type"});
  chunk.Define(strings, 4, {"secret that nothing uses"});
  constexpr int64_t kPooled = 2;  // The tag of such a string.
  const uint64_t variable =
      chunk.Event("t.Variable", {"String key", "String value"});
  chunk.Add(variable, {1, "PASSWORD", "secret in the event"});
  chunk.Add(variable, {2, kPooled, 2, kPooled, 1});
  chunk.Add(variable, {3, "HOME", "/home"});
  chunk.Add(chunk.Event("t.ById", {"*String key", "*String value"}), {4, 2, 1});
  chunk.Add(chunk.Event("t.Dropped", {"String text"}), {5, kPooled, 3});
  const std::string out = Rewritten(
      {InputOf({chunk.Finish()})},
      {.keep_type = [](size_t,
                       std::string_view type) { return type != "t.Dropped"; },
       .replace_text =
           [](std::string_view, std::string_view field,
              const EventStrings& event) {
             const bool masks =
                 field == "value" && event.Get("key") == "PASSWORD";
             return masks ? std::optional<std::string>("***") : std::nullopt;
           }});
  CHECK(!StrContains(test::ReadFile(out), "secret"));
  std::string all;
  for (const ReadEvent& event : ReadWith(Reader::kJdk25, out).events)
    all += event.Text("key") + "=" + event.Text("value") + " ";
  CHECK(all == "PASSWORD=*** PASSWORD=*** HOME=/home PASSWORD=*** ");
}

struct Named {
  std::string name;
  int64_t tid = 0;
  int64_t java_id = 0;
  bool is_virtual = false;
};

// An event of each thread, whose constant ids start at `first_id`.
Input WithThreads(int64_t pid, int64_t first_id,
                  const std::vector<Named>& threads) {
  AnyChunk chunk;
  const uint64_t type =
      chunk.Struct("java.lang.Thread",
                   {"String osName", "long osThreadId", "String javaName",
                    "long javaThreadId", "boolean virtual"});
  chunk.Add(
      chunk.Event("jdk.JVMInformation", {"long jvmStartTime", "long pid"}),
      {0, kEpoch / kMilli, pid});
  const uint64_t event =
      chunk.Event("t.Work", {"*java.lang.Thread eventThread"});
  for (const auto& [name, tid, java_id, is_virtual] : threads) {
    chunk.Define(
        type, first_id,
        {name, tid, java_id > 0 ? name : "", java_id, is_virtual ? 1 : 0});
    chunk.Add(event, {1, first_id++});
  }
  return InputOf({chunk.Finish()});
}

TEST_CASE("a thread of two inputs is one thread, and two threads stay two") {
  const std::string out = Rewritten(
      {WithThreads(50, 1,
                   {{"main", 51, 1}, {"C2 CompilerThre", 52}, {"old", 53, 20}}),
       WithThreads(
           50, 7,
           {{"new", 53, 21}, {"C2 CompilerThread0", 52, 9}, {"main", 51, 1}}),
       WithThreads(60, 1, {{"main", 51, 1}, {"other", 61, 2}})});
  std::vector<std::string> names;
  for (const ReadEvent& event : ReadWith(Reader::kJdk25, out).events) {
    if (const auto& thread = event.thread)
      names.push_back(thread->java_name + " " + std::to_string(thread->os_id));
  }
  CHECK(names == std::vector<std::string>{"main 51", "C2 CompilerThread0 52",
                                          "old 53", "new 53",
                                          "C2 CompilerThread0 52", "main 51",
                                          "main 20000051", "other 61"});
  // The converter prints these as tids.
  std::vector<uint64_t> ids;
  ForEachEvent(out,
               [&](const format::Type& type, const format::ReadValue& event) {
                 if (type.name == "t.Work")
                   ids.push_back(event["eventThread"].id());
               });
  constexpr uint64_t kNoTid = 1 << 22;
  CHECK(ids ==
        std::vector<uint64_t>{51, 52, 53, kNoTid + 1, 52, 51, kNoTid + 2, 61});
}

TEST_CASE("a type's settings come from the input that has its events") {
  const auto with_period = [](std::string_view period, uint64_t first_id) {
    AnyChunk chunk({kEpoch, kSecond, 0, kSecond}, first_id);
    const uint64_t sample = chunk.Event("t.Sample", {});
    const uint64_t setting = chunk.Event(
        "jdk.ActiveSetting", {"long id", "String name", "String value"});
    chunk.Add(sample, {1});
    chunk.Add(setting, {1, static_cast<int64_t>(sample), "period", period});
    chunk.Add(setting, {1, 999, "period", "of an undeclared type"});
    return InputOf({chunk.Finish()});
  };
  const std::string out =
      Rewritten({with_period("20 ms", 2), with_period("1 ms", 40)},
                {.keep_type = [](size_t input, std::string_view type) {
                  return input == 1 || type != "t.Sample";
                }});
  const test::Recording read = ReadWith(Reader::kJmc, out);
  CHECK(read.Count("t.Sample") == 1);
  const auto settings = read.OfType("jdk.ActiveSetting");
  REQUIRE(settings.size() == 1);
  CHECK(settings[0].Text("settingFor") == "t.Sample");
  CHECK(settings[0].Text("value") == "1 ms");
}

TEST_CASE("every failure is an error that names its cause") {
  const std::string good = WithChain(3, 0);
  const auto error = [](const std::vector<Input>& inputs,
                        const Options& options = {}) {
    return TryRewrite(inputs, options).status().ToString();
  };
  CHECK(StrContains(error({}), "nothing to rewrite"));
  CHECK(StrContains(error({InputOf({good.substr(0, 100)})}),
                    "is damaged at offset"));

  AnyChunk torn;
  torn.Add(torn.Event("t.Event", {"long a", "long b"}), {1, 2});
  const std::string damage = error({InputOf({good, torn.Finish()})});
  CHECK(StrContains(damage, "DATA_LOSS"));
  CHECK(StrContains(damage, "in.jfr"));

  int reads = 0;
  const Input growing{"live.jfr", [&](ChunkVisitor use) {
                        return use(++reads == 1 ? good : WithChain(4, 0), 0);
                      }};
  CHECK(StrContains(error({growing}), "still being written"));
  CHECK(StrContains(error({InputOf({good})},
                          {.keep_type = [](size_t, std::string_view) -> bool {
                            throw std::runtime_error("thrown");
                          }}),
                    "thrown"));
  CHECK(Rewrite(std::vector{InputOf({good})}, {}, [](std::string_view) {
          return absl::ResourceExhaustedError("full");
        }).status() == absl::ResourceExhaustedError("full"));
}

TEST_CASE("inputs that would grow without bound are refused") {
  // Each type is two of the next, so an absent one has 2^40 zeros.
  AnyChunk wide;
  for (int i = 0; i < 40; ++i) {
    const std::string next = i == 39 ? "long" : "T" + std::to_string(i + 1);
    wide.Struct("T" + std::to_string(i), {next + " a", next + " b"});
  }
  wide.Event("t.One", {"T0 tree"});
  AnyChunk many_fields;
  many_fields.Event("t.One", std::vector<std::string>(4000, "long field"));
  AnyChunk many_events;
  const uint64_t one = many_events.Event("t.One", {});
  for (int i = 0; i < 20'000; ++i) many_events.Add(one, {1});
  const Input events = InputOf({many_events.Finish()});
  for (AnyChunk* other : {&wide, &many_fields}) {
    const absl::Status status =
        TryRewrite({events, InputOf({other->Finish()})}).status();
    INFO(status);
    CHECK(absl::IsUnimplemented(status));
    CHECK(StrContains(status.message(), "past a limit"));
  }
}

TEST_CASE("the builder keeps ids across chunks, and never reuses one") {
  const format::TypeSet types;
  format::ChunkBuilder builder(types, {}, 100);
  const auto end_chunk = [&] {
    return builder
        .EndChunk({}, false, [](std::string_view) { return absl::OkStatus(); })
        .ok();
  };
  const std::string large(200, 'x');
  const format::ConstantId small_id = builder.Intern(2, "small").id;
  const format::ConstantId large_id = builder.Intern(3, large).id;
  CHECK(!builder.Intern(2, "small").is_new);
  REQUIRE(end_chunk());
  const auto [id, is_new] = builder.Intern(2, "small");
  CHECK(id == small_id);
  CHECK(is_new);
  CHECK(builder.Intern(3, "another").id > large_id);
  CHECK(builder.Intern(3, large).id > large_id);
}

}  // namespace

}  // namespace jfrw::rewrite
