// Which types and names are accepted, and that the standard ones are the JDK's.
#include "jfr_format/schema.h"

#include <algorithm>
#include <catch2/catch_test_macros.hpp>
#include <map>
#include <string>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "jfr_format/chunk.h"
#include "jfr_format/java_names.h"
#include "jfr_format/metadata.h"
#include "jfr_format/standard_events.h"
#include "jfr_format/type_ids.h"
#include "jfr_format/validation.h"
#include "tests/support/files.h"
#include "tests/support/jdks.h"
#include "tests/support/readers.h"

namespace jfrw::format {
namespace {

using enum FieldKind;

// A file of one chunk that declares `types` and has no events.
std::string FileDeclaring(const std::vector<EventType>& types) {
  Schema schema;
  for (const EventType& type : types) schema.Add(type);
  ByteBuffer records;
  AddMetadata({.id = 1}, schema.types(), records);
  Segment segment{.metadata = 0,
                  .checkpoint = Checkpoint().Finish(0, records),
                  .time = {.start_nanos = 1, .ticks_per_second = 1000}};
  segment.bytes = records.view();
  ChunkHeader header;
  header.Append(segment, kChunkHeaderSize);
  return header.Encode() + segment.bytes;
}

// From the output of `jfr metadata`: each type's fields, in order, with the
// annotations that say what their values mean.
std::map<std::string, std::vector<std::string>> FieldsByType(
    const std::string& metadata) {
  std::map<std::string, std::vector<std::string>> fields;
  std::string type;
  std::vector<std::string_view> words;
  for (std::string_view line : absl::StrSplit(metadata, '\n')) {
    if (absl::ConsumePrefix(&line, "@Name(\"")) {
      type = line.substr(0, line.find('"'));
    }
    if (!absl::ConsumePrefix(&line, "  ")) continue;
    if (line.starts_with("@Time") || line.starts_with("@DataAmount") ||
        line == "@Unsigned" || line == "@MemoryAddress" ||
        line == "@Percentage" || line == "@Frequency" || line.ends_with("Id") ||
        line.ends_with("Address") || line.starts_with("@Transition")) {
      words.push_back(line);
    } else if (line.ends_with(';')) {
      std::ranges::sort(words);
      words.push_back(line);
      fields[type].push_back(absl::StrJoin(words, " "));
      words.clear();
    }
  }
  return fields;
}

TEST_CASE("the standard types have JDK 25's fields") {
  const auto jdk = FieldsByType(test::RunJfr(25, {"metadata"}).out);
  std::vector<EventType> types;
  for (const auto& [name, fields] : jdk) {
    if (const auto type = StandardEventType(name)) types.push_back(*type);
  }
  CHECK(types.size() == 194);

  const test::TempDir dir;
  test::WriteFile(dir.Path("types.jfr"), FileDeclaring(types));
  const auto ours =
      FieldsByType(test::RunJfr(25, {"metadata", dir.Path("types.jfr")}).out);
  for (const EventType& type : types) {
    CAPTURE(type.name);
    CHECK(Schema().Check(type).ToString() == "OK");
    CHECK(ours.at(type.name) == jdk.at(type.name));
  }
  for (const char* name :
       {"jdk.types.VirtualSpace", "jdk.types.OldObject", "jdk.types.Reference",
        "jdk.types.G1EvacuationStatistics"})
    CHECK(ours.at(name) == jdk.at(name));
  CHECK(StandardEventNames().size() == 194);
}

TEST_CASE("the table of types is what its script writes") {
  CHECK(test::RunOrThrow(
            {test::Runfile("tools/jdk_types/generate"), test::JdkHome(25)})
            .out == test::ReadFile(test::Runfile("jfr_format/jdk_types.inc")));
}

TEST_CASE("the docs list the types that each page and view needs") {
  std::string class_path = test::Runfile("tests/jfr_format/needs.jar");
  for (const char* jar : {"common", "flightrecorder", "flightrecorder.rules",
                          "flightrecorder.rules.jdk", "encoder"})
    class_path += ":" + test::MavenJar(jar);
  const std::string rows =
      test::RunOrThrow({test::JdkTool(25, "java"), "-cp", class_path, "Needs"})
          .out;
  CHECK(absl::StrContains(rows, "| `hot-methods` | `ExecutionSample` |"));
  std::string documented;
  for (const std::string_view line : absl::StrSplit(
           test::ReadFile(test::Runfile("docs/reader-needs.md")), '\n')) {
    if (line.starts_with("| ") && absl::StrContains(line, '`'))
      absl::StrAppend(&documented, line, "\n");
  }
  CHECK(documented == rows);
}

TEST_CASE("labels come from names") {
  const EventType type = *StandardEventType("jdk.GCHeapSummary");
  CHECK(type.label == "GC Heap Summary");
  CHECK(type.fields.at(0).label == "GC Id");
  CHECK(StandardEventType("jdk.G1MMU")->label == "G1 MMU");
  CHECK_FALSE(StandardEventType("jdk.types.Method"));
  CHECK_FALSE(StandardEventType("jdk.GCHeapSummary event"));
  CHECK_FALSE(StandardValueType("jdk.GCHeapSummary"));
}

TEST_CASE("an ill-formed type is refused with the reason") {
  const auto with = [](std::vector<Field> fields) {
    return EventType{.name = "a.B", .fields = std::move(fields)};
  };
  const std::string too_long(kMaxNameBytes + 1, 'x');
  EventType extended = *StandardEventType("jdk.ExecutionSample");
  extended.fields.push_back({"weight"});
  EventType reordered = *StandardEventType("jdk.CPULoad");
  std::ranges::reverse(reordered.fields);

  const std::pair<EventType, const char*> cases[] = {
      {{""}, "Java class name"},
      {{"a..B"}, "Java class name"},
      {{"a.B."}, "Java class name"},
      {{"a.1B"}, "Java class name"},
      {{"a b\n"}, "Java class name"},
      {{"long"}, "reserved"},
      {{"java.lang.Thread"}, "reserved"},
      {{"jdk.types.Method"}, "reserved"},
      {{"jdk.jfr.Label"}, "reserved"},
      {{too_long}, "at most 256 bytes"},
      {{"a.B", too_long}, "at most 256 bytes"},
      {{"a.B", "", std::string(kMaxDescriptionBytes + 1, 'x')}, "description"},
      {{.name = "a.B", .category = {""}}, "category"},
      {{.name = "a.B", .category = {kMaxCategoryDepth + 1, "c"}}, "category"},
      {with(std::vector<Field>(kMaxFields + 1)), "more than 256 fields"},
      {with({{""}}), "ASCII letters"},
      {with({{"a-b"}}), "ASCII letters"},
      {with({{too_long}}), "at most 256 bytes"},
      {with({{"x"}, {"x", kBool}}), "used twice"},
      {with({{"startTime"}}), "already has"},
      {with({{"duration"}}), "first field"},
      {with({{"x"}, DurationField()}), "first field"},
      {with({{"elapsed", kDuration}}), "first field"},
      {with({{"stackTrace", kString}}), "event's stack"},
      {with({{"frames", kStackTrace}}), "event's stack"},
      {with({{"eventThread", kThread}}), "event's thread"},
      {with({{"x", kString, "", Unit::kBytes}}), "needs a number"},
      {with({{"x", kStruct}}), "names its type"},
      {with({{.name = "x", .type = "a.C"}}), "names its type"},
      {with({{.name = "x", .kind = kStruct, .type = "a.C"}}),
       "not a standard or declared"},
      {with({{.name = "x", .kind = kConstant, .type = "a.B"}}),
       "not a standard or declared"},
      {with({{.name = "x", .kind = kConstant, .type = "jdk.types.StackTrace"}}),
       "not a standard or declared"},
      {with({{.name = "x", .kind = kStruct, .type = "jdk.types.Method"}}),
       "only be a constant"},
      {with({{.name = "x", .annotations = {{"a.C"}}}}), "annotation type"},
      {with({{.name = "x", .annotations = {{"jdk.types.GcId", {"1"}}}}}),
       "each of its 0 fields"},
      {with({{.name = "x", .annotations = {2, {"jdk.types.GcId"}}}}), "twice"},
      {with({{.name = "x", .annotations = {{"jdk.jfr.Timespan", {"TICKS"}}}}}),
       "kind or unit"},
      {with({{"x", kInt64, "", Unit{99}}}), "unit is unknown"},
      {with({{"x", FieldKind{99}}}), "kind is unknown"},
      {extended, "(sampledThread, stackTrace, state)"},
      {reordered, "exactly the JDK's fields"},
  };
  for (const auto& [type, reason] : cases) {
    const absl::Status status = Schema().Check(type);
    CAPTURE(status.ToString(), reason);
    CHECK(absl::IsInvalidArgument(status));
    CHECK(absl::StrContains(status.message(), reason));
    CHECK_FALSE(absl::StrContains(status.message(), '\n'));
  }
}

TEST_CASE("structs nest to a limit") {
  Schema schema;
  ValueType type{.name = "a.S1", .fields = {{"x"}}};
  for (size_t depth = 1; depth <= kMaxStructDepth; ++depth) {
    REQUIRE(schema.Check(type).ToString() == "OK");
    schema.Add(type);
    type = {.name = absl::StrCat("a.S", depth + 1),
            .fields = {{.name = "x", .kind = kStruct, .type = type.name}}};
  }
  CHECK(absl::StrContains(schema.Check(type).message(), "8 levels"));
  type.fields[0].type = type.name;
  CHECK_FALSE(schema.Check(type).ok());
  type.fields[0].kind = kConstant;
  CHECK(schema.Check(type).ok());
}

TEST_CASE("a type at every limit is accepted") {
  const std::string longest(kMaxNameBytes, 'x');
  EventType type{longest,
                 longest,
                 std::string(kMaxDescriptionBytes, 'x'),
                 {kMaxCategoryDepth, longest},
                 {DurationField(), EventThreadField(), StackTraceField()}};
  while (type.fields.size() < kMaxFields) {
    type.fields.push_back({"$_" + std::to_string(type.fields.size())});
  }
  CHECK(Validate(type).ToString() == "OK");
}

TEST_CASE("only JVM syntax counts as a method descriptor") {
  for (const char* text :
       {"()V", "(BCDFIJSZ)Z", "([[ILa/B;)[La/B$C;", "(Lé;)V"}) {
    CAPTURE(text);
    CHECK(IsMethodDescriptor(text));
  }
  for (const char* text :
       {"", "(", "()", "V", "(V)V", "()[V", "()VV", "()II", "([)V", "(L;)V",
        "(La)V", "()La", "(int, char*)", "void f(int)"}) {
    CAPTURE(text);
    CHECK_FALSE(IsMethodDescriptor(text));
  }
}

TEST_CASE("a package is a prefix of its class's name") {
  CHECK(PackageOf("java/util/Map$Entry") == "java/util");
  CHECK(PackageOf("Main").empty());
  CHECK(PackageOf("").empty());
  CHECK(PackageOf("[Ljava/lang/String;").empty());
}

}  // namespace
}  // namespace jfrw::format
