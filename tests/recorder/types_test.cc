#include <cstddef>
#include <cstdint>
#include <memory>
#include <set>
#include <sstream>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "catch2/catch_test_macros.hpp"
#include "catch2/matchers/catch_matchers_string.hpp"
#include "tests/recorder/test_recorder.h"
#include "tests/support/readers.h"

namespace jfrw::test {
namespace {

using Catch::Matchers::ContainsSubstring;
using enum FieldKind;
using V = FieldValue;

constexpr CommitResult kRecorded = CommitResult::kRecorded;
constexpr CommitResult kWrong = CommitResult::kRefused;

Field Of(std::string name, FieldKind kind, std::string type = "",
         bool array = false) {
  return {.name = std::move(name),
          .kind = kind,
          .type = std::move(type),
          .array = array};
}

std::string Print(const std::string& path, const std::string& event) {
  return RunJfr(25, {"print", "--events", event, path}).out;
}

TEST_CASE("every primitive keeps its least and greatest value") {
  TestRecorder recorder;
  const auto event = Must(
      recorder->Declare<int8_t, uint8_t, int16_t, uint16_t, uint32_t, char16_t>(
          {"test.Small"}, {"a"}, {"b"}, {"c"}, {"d"}, {"e"}, {"f"}));
  event.Commit(int8_t{INT8_MIN}, uint8_t{UINT8_MAX}, int16_t{INT16_MIN},
               uint16_t{UINT16_MAX}, UINT32_MAX, u'€');
  const ReadEvent read =
      ReadEverywhere(recorder.Finish()).OfType("test.Small").at(0);
  CHECK(read.Int("a") == INT8_MIN);
  CHECK(read.Int("b") == UINT8_MAX);
  CHECK(read.Int("c") == INT16_MIN);
  CHECK(read.Int("d") == UINT16_MAX);
  CHECK(read.Int("e") == UINT32_MAX);
  CHECK(read.Text("f") == "€");
}

TEST_CASE(
    "structs, arrays and constants keep their values from chunk to chunk") {
  TestRecorder recorder(WithNumberResolver());
  Must(recorder->DeclareValueType(
      {.name = "test.Point", .fields = {Of("x", kInt32), Of("y", kDouble)}}));
  Must(recorder->DeclareValueType(
      {.name = "test.Colour", .fields = {Of("name", kString)}}));
  Must(recorder->DeclareValueType(
      {.name = "test.Node",
       .fields = {Of("at", kStruct, "test.Point"), Of("text", kString),
                  Of("next", kConstant, "test.Node")}}));
  const DynamicEvent event = Must(recorder->DeclareDynamic(
      {.name = "test.Shape",
       .fields = {StackTraceField(), Of("path", kStruct, "test.Point", true),
                  Of("colour", kConstant, "test.Colour"),
                  Of("sizes", kInt16, "", true),
                  Of("head", kConstant, "test.Node"), Of("last", kInt64)}}));
  const StringHandle text = Must(recorder->RegisterString("held"));
  const ConstantHandle tail =
      Must(recorder->RegisterConstant("test.Node", V::Named({{"text", text}})));
  const Frame frame{4, 9};
  for (int chunk = 0; chunk < 3; ++chunk) {
    CHECK(event.CommitWith({.stack = {&frame, 1}},
                           {V::List({V::List({1, 2.5}),
                                     V::Named({{"y", -1.0}, {"x", chunk}})}),
                            "red", V::List({-3, 300}),
                            V::List({V::List({7, 0.5}), "first", tail}), 42}) ==
          kRecorded);
    // A callback at a chunk's end makes each dump end one.
    const Subscription ends =
        Must(recorder->OnPeriod(event, "endChunk", [] {}));
    Must(recorder->Dump(recorder.path() + ".dump"));
  }
  const std::string path = recorder.Finish();
  REQUIRE(ChunkSizes(path).size() >= 3);
  for (const Reader reader : {Reader::kJdk17, Reader::kJdk25}) {
    const auto events = ReadWith(reader, path).OfType("test.Shape");
    REQUIRE(events.size() == 3);
    for (int chunk = 0; chunk < 3; ++chunk) {
      const ReadEvent& read = events[chunk];
      CHECK(read.Text("path") ==
            "[{x=1, y=2.5}, {x=" + std::to_string(chunk) + ", y=-1.0}]");
      CHECK(read.Text("colour") == "red");
      CHECK(read.Text("sizes") == "[-3, 300]");
      CHECK(read.Text("head") ==
            "{at={x=7, y=0.5}, text=first, next={at={x=0, y=0.0}, text=held, "
            "next=null}}");
      CHECK(read.Int("last") == 42);
      CHECK(read.stack.front().method == "f4");
    }
  }
  CHECK(ReadWith(Reader::kJmc, path).Count("test.Shape") >= 1);
}

TEST_CASE(
    "classes of one name in two loaders are two classes, in fields and in "
    "frames") {
  struct Resolver : FrameResolver {
    FrameInfo Resolve(Frame frame) override {
      return {.class_name = "app/Plugin",
              .method = "run",
              .class_loader = {frame.id}};
    }
  };
  TestRecorder recorder({.resolver = std::make_shared<Resolver>()});
  const DynamicEvent statistics =
      Must(recorder->DeclareStandard("jdk.ClassLoaderStatistics"));
  const DynamicEvent load = Must(recorder->DeclareStandard("jdk.ClassLoad"));
  for (const char* name : {"first", "second"}) {
    const ConstantHandle loader = Must(recorder->RegisterConstant(
        "jdk.types.ClassLoader", V::List({"app/Loader", name})));
    const Frame frame{loader.value};
    CHECK(load.CommitNamed(
              {.stack = {&frame, 1}},
              {{"loadedClass", V::Named({{"name", "app/Plugin"},
                                         {"classLoader", loader}})}}) ==
          kRecorded);
  }
  for (const uint64_t id : {1, 2, 2})
    statistics.CommitNamed(
        {}, {{"classLoader", V::Distinct(id, V::List({"app/Twin", {}}))}});
  const std::string path = recorder.Finish();
  ReadEverywhere(path);
  CHECK_THAT(Print(path, "ClassLoad"),
             ContainsSubstring("app.Plugin (classLoader = first)") &&
                 ContainsSubstring("app.Plugin (classLoader = second)"));
  const std::string json =
      RunJfr(25, {"print", "--json", "--events", "ClassLoad", path}).out;
  const size_t second_event = json.rfind("\"jdk.ClassLoad\"");
  for (const std::string& half :
       {json.substr(0, second_event), json.substr(second_event)}) {
    const std::string frames =
        half.substr(half.find("\"frames\""),
                    half.find("\"loadedClass\"") - half.find("\"frames\""));
    CHECK_THAT(frames, ContainsSubstring(half.starts_with('{') ? "\"first\""
                                                               : "\"second\""));
  }
  std::set<std::string> twins;  // `jfr print` shows each with its id.
  std::istringstream lines(Print(path, "ClassLoaderStatistics"));
  for (std::string line; std::getline(lines, line);) {
    if (line.find("app.Twin") != std::string::npos) twins.insert(line);
  }
  CHECK(twins.size() == 2);
}

TEST_CASE(
    "annotations reach the JDK: units on any number, relations and a vendor's "
    "own") {
  TestRecorder recorder;
  Must(recorder->DeclareValueType({.name = "test.RequestId",
                                   .annotations = {{"jdk.jfr.Relational"}},
                                   .is_annotation = true}));
  const ValueType owner{
      .name = "test.Owner",
      .fields = {Of("level", kInt16), Of("teams", kString, "", true)},
      .is_annotation = true};
  Must(recorder->DeclareValueType(owner));
  Must(recorder->DeclareValueType(owner));
  CHECK_THAT(recorder
                 ->Declare({.name = "test.Bad",
                            .annotations = {{"test.Owner", {"70000", "a"}}}})
                 .status()
                 .ToString(),
             ContainsSubstring("is no short"));
  const auto event = Must(recorder->Declare<int64_t, uint32_t, double>(
      {.name = "test.Annotated",
       .annotations = {{"test.Owner", {"-3", "gc", "jit"}}}},
      {.name = "request", .annotations = {{"test.RequestId"}}},
      {.name = "gc", .annotations = {{"jdk.types.GcId"}}},
      {.name = "rate", .unit = Unit::kBytesPerSecond}));
  event.Commit(1, 2, 2048.0);
  const std::string path = recorder.Finish();
  ReadEverywhere(path);
  CHECK_THAT(RunJfr(25, {"metadata", path}).out,
             ContainsSubstring("@Relational\nclass RequestId") &&
                 ContainsSubstring("@RequestId\n  long request") &&
                 ContainsSubstring("@GcId") && ContainsSubstring("level=-3") &&
                 ContainsSubstring("{\"gc\", \"jit\"}"));
  CHECK_THAT(Print(path, "Annotated"), ContainsSubstring("rate = 2.0 kB/s"));
}

TEST_CASE("every standard type opens everywhere with all its values left out") {
  TestRecorder recorder;
  for (const std::string& name : StandardEventNames()) {
    const DynamicEvent event = Must(recorder->DeclareStandard(name));
    // JMC refuses a setting of a type that does not exist.
    if (name == "jdk.ActiveSetting") continue;
    // It also leaves out the export of a package that has no module.
    CHECK((name == "jdk.ModuleExport"
               ? event.CommitNamed({}, {{"exportedPackage",
                                         V::Named({{"module", V::Named({})}})}})
               : event.CommitNamed({}, {})) == kRecorded);
  }
  const DynamicEvent compilation =
      Must(recorder->DeclareStandard("jdk.Compilation"));
  CHECK(compilation.CommitNamed(
            {}, {{"method", V::Named({{"descriptor", "(int)"}})}}) ==
        kRecorded);
  const std::string path = recorder.Finish();
  const Recording recording = ReadEverywhere(path);
  for (const std::string& name : StandardEventNames())
    CHECK(recording.Count(name) >= 1);
  CHECK(JmcRules(path).size() > 60);  // It fails if a rule throws.
  CHECK_THAT(Print(path, "Compilation"),
             ContainsSubstring("method = unknown.unknown()"));
  CHECK_THAT(Print(path, "OldObjectSample"),
             ContainsSubstring("allocationTime = N/A"));
}

TEST_CASE("a typed standard event takes text for a pooled name") {
  TestRecorder recorder;
  using Text = std::string_view;
  Must(recorder->DeclareStandard<uint32_t, Text, Text, uint64_t, uint64_t>(
           "jdk.GarbageCollection"))
      .Commit(7U, "Mark-Sweep", "Allocation Failure", 0U, 0U);
  CHECK_THAT(recorder->DeclareStandard<uint32_t>("jdk.GCHeapSummary")
                 .status()
                 .ToString(),
             ContainsSubstring("heapSpace"));
  const ReadEvent read = ReadWith(Reader::kJmc, recorder.Finish())
                             .OfType("jdk.GarbageCollection")
                             .at(0);
  CHECK(read.Text("name") == "Mark-Sweep");
  CHECK(read.Text("cause") == "Allocation Failure");
}

TEST_CASE(
    "one of the JDK's types that lacks a field is declared with a warning") {
  std::string log;
  TestRecorder recorder(
      {.log = [&](LogLevel, std::string_view line) { log += line; }});
  Must(recorder->DeclareStandard("jdk.ClassLoad"));
  CHECK(log.empty());
  Must(recorder->Declare<int64_t, uint64_t>(
      {"jdk.GCHeapSummary"}, {"gcId"},
      {.name = "heapUsed", .unit = Unit::kBytes}));
  CHECK_THAT(
      log, ContainsSubstring("heapSpace") && ContainsSubstring("is missing") &&
               ContainsSubstring("gcId") && !ContainsSubstring("heapUsed"));
}

TEST_CASE("values that do not fit are refused, and nothing is written") {
  TestRecorder recorder;
  TestRecorder other;
  const DynamicEvent summary =
      Must(recorder->DeclareStandard("jdk.GCHeapSummary"));
  const DynamicEvent compilation =
      Must(recorder->DeclareStandard("jdk.Compilation"));
  CHECK(summary.Commit({1, "After GC"}) == kWrong);
  CHECK(summary.Commit({"1", "After GC", {}, 3}) == kWrong);
  CHECK(summary.Commit({1, 2, {}, 3}) == kWrong);
  CHECK(summary.Commit({1, "After GC", V::List({1, 2}), 3}) == kWrong);
  CHECK(summary.CommitNamed({}, {{"heapused", 1}}) == kWrong);
  CHECK(summary.CommitNamed({}, {{"gcId", 1}, {"gcId", 1}}) == kWrong);
  CHECK_THAT(summary
                 .CommitToEveryChunk(V::Named(
                     {{"heapSpace", V::Named({{"start", 1}, {"size", 2}})}}))
                 .ToString(),
             ContainsSubstring("VirtualSpace") && ContainsSubstring("size"));
  for (const ConstantHandle wrong :
       {Must(other->RegisterConstant("jdk.types.Method", V::Named({}))),
        Must(recorder->RegisterConstant("java.lang.Class", "a/B"))})
    CHECK(compilation.CommitNamed({}, {{"method", wrong}}) == kWrong);
  const Recording recording = ReadWith(Reader::kJdk25, recorder.Finish());
  CHECK(recording.Count("jdk.GCHeapSummary") +
            recording.Count("jdk.Compilation") ==
        0);
}

TEST_CASE("a value past a limit is refused or counted as lost") {
  TestRecorder recorder;
  Must(recorder->DeclareValueType(
      {.name = "test.Link", .fields = {Of("next", kConstant, "test.Link")}}));
  const DynamicEvent event = Must(
      recorder->DeclareDynamic({.name = "test.Chain",
                                .fields = {Of("head", kConstant, "test.Link"),
                                           Of("numbers", kInt64, "", true)}}));
  V circle;
  circle = V::List({&circle, 1});
  CHECK(event.Commit({circle, {}}) == kWrong);
  ConstantHandle chain;
  for (size_t i = 0; i < kMaxValueDepth; ++i)
    chain = Must(recorder->RegisterConstant("test.Link", V::List({chain})));
  CHECK_THAT(recorder->RegisterConstant("test.Link", V::List({chain}))
                 .status()
                 .ToString(),
             ContainsSubstring("too deeply"));
  CHECK(event.Commit({chain, V::List(std::vector<V>(15'000, 1))}) == kRecorded);
  CHECK(event.Commit({{}, V::List(std::vector<V>(16'000, 1))}) ==
        CommitResult::kNotRecorded);
  event.CountLost(2);
  CHECK(recorder->statistics().events_lost == 3);
  CHECK(ReadWith(Reader::kJdk25, recorder.Finish()).Count("test.Chain") == 1);
}

TEST_CASE(
    "constants given by value take bounded memory, however many there are") {
  TestRecorder recorder({.memory_limit = kMinMemoryLimit});
  const DynamicEvent define =
      Must(recorder->DeclareStandard("jdk.ClassDefine"));
  const ConstantHandle loader = Must(recorder->RegisterConstant(
      "jdk.types.ClassLoader", V::List({"app/Loader", "app"})));
  constexpr size_t kCount = 20'000;
  const auto name = [](size_t i) {
    return std::string(100, 'C') + std::to_string(i);
  };
  for (size_t i = 0; i < kCount; ++i) {
    define.CommitWith(
        {.start = static_cast<int64_t>(i + 1)},
        {V::Named({{"classLoader", loader}, {"name", name(i)}}), loader});
    if (i % 200 == 0) Must(recorder->Flush());
  }
  const std::string path = recorder.Finish();
  CHECK(ChunkSizes(path).size() > 1);
  const auto events = ReadWith(Reader::kJdk25, path).OfType("jdk.ClassDefine");
  REQUIRE(events.size() == kCount);
  size_t wrong = 0;
  for (size_t i = 0; i < kCount; ++i) {
    if (events[i].Text("definedClass") != name(i) ||
        events[i].Text("definingClassLoader") != "{type=app.Loader, name=app}")
      ++wrong;
  }
  CHECK(wrong == 0);
}

TEST_CASE("registered strings in a constant count toward the event's size") {
  TestRecorder recorder;
  Must(recorder->DeclareValueType(
      {.name = "test.Texts", .fields = {Of("texts", kString, "", true)}}));
  const DynamicEvent event = Must(recorder->DeclareDynamic(
      {.name = "test.Big", .fields = {Of("all", kConstant, "test.Texts")}}));
  const StringHandle text =
      Must(recorder->RegisterString(std::string(kMaxStringBytes, 'x')));
  CHECK(event.Commit({V::List({V::List(std::vector<V>(3, text))})}) ==
        kRecorded);
  CHECK(event.Commit({V::List({V::List(std::vector<V>(4, text))})}) ==
        CommitResult::kNotRecorded);
  CHECK_FALSE(recorder
                  ->RegisterConstant(
                      "test.Texts", V::List({V::List(std::vector<V>(4, text))}))
                  .ok());
  CHECK(recorder->statistics().events_lost == 1);
}

TEST_CASE(
    "a class that only looks like an array does not break Mission Control") {
  TestRecorder recorder;
  const DynamicEvent define =
      Must(recorder->DeclareStandard("jdk.ClassDefine"));
  define.Commit({"[table]", {}});
  define.Commit({V::Named({{"name", "[closure]"}}), {}});
  define.Commit({"[[I", {}});
  std::vector<std::string> names;
  for (const ReadEvent& event :
       ReadWith(Reader::kJmc, recorder.Finish()).OfType("jdk.ClassDefine"))
    names.push_back(event.Text("definedClass"));
  CHECK(names == std::vector<std::string>{"table", "closure", "int[][]"});
}

}  // namespace
}  // namespace jfrw::test
