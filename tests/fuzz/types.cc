// Declarations and values of every kind, and .jfc files.

#include <deque>
#include <algorithm>
#include <bit>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>
#include "recorder/jfc/jfc.h"
#include "recorder/recorder.h"
#include "tests/fuzz/choices.h"
#include "tests/fuzz/targets.h"
#include "tests/support/files.h"
#include "tools/cli/read_profile.h"

namespace jfrw::fuzz {
namespace {

class Vendor {
 public:
  Vendor(std::string_view input, Recorder& recorder) : in_(input), recorder_(recorder) {}

  // Returns how many events were accepted.
  uint64_t Run() {
    while (!in_.empty()) {
      switch (in_.Below(10)) {
        case 0: DeclareValueType(); break;
        case 1: Add({.name = Text(in_.Name()), .fields = Fields(), .annotations = Annotations()}); break;
        case 2: Add(StandardEventType(in_.Among(standard_names_)).value_or(EventType{})); break;
        case 3: Register(); break;
        case 4: recorder_.Flush().IgnoreError(); break;
        default: Commit();
      }
      lists_.clear();
      named_.clear();
    }
    return committed_;
  }

 private:
  static std::string Text(const char* text) { return text == nullptr ? "" : text; }

  std::vector<Annotation> Annotations() {
    if (in_.Below(8) != 0) return {};
    return {{in_.Among(annotation_names_), {in_.Below(3), in_.Below(2) == 0 ? "1" : Text(in_.Text())}}};
  }

  std::vector<Field> Fields() {
    std::vector<Field> fields(in_.Below(4));
    for (Field& field : fields) {
      field = {.name = Text(in_.Name()), .kind = static_cast<FieldKind>(std::min<size_t>(in_.Below(22), static_cast<size_t>(FieldKind::kConstant))),
               .unit = static_cast<Unit>(in_.Below(8) == 0 ? in_.Below(16) : 0), .array = in_.Below(4) == 0, .annotations = Annotations()};
      if (field.kind >= FieldKind::kStruct) field.type = in_.Among(type_names_);
    }
    return fields;
  }

  void DeclareValueType() {
    const ValueType type{.name = Text(in_.Name()), .fields = Fields(), .annotations = Annotations(), .is_annotation = in_.Below(4) == 0};
    if (!recorder_.DeclareValueType(type).ok()) return;
    (type.is_annotation ? annotation_names_ : type_names_).push_back(type.name);
    fields_[type.name] = type.fields;
  }

  void Add(EventType type) {
    const auto event = recorder_.DeclareDynamic(type);
    std::erase_if(type.fields, [](const Field& field) { return !TakesValue(field.kind); });
    if (event.ok()) events_.emplace_back(*event, std::move(type.fields));
  }

  const std::vector<Field>& FieldsOf(const std::string& type) {
    const auto [entry, is_new] = fields_.try_emplace(type);
    if (is_new) entry->second = StandardValueType(type).value_or(ValueType{}).fields;
    return entry->second;
  }

  FieldValue Compound(const std::vector<Field>& fields, int depth) {
    auto& values = named_.emplace_back();
    for (const Field& field : fields) {
      if (in_.Below(4) != 0) values.push_back({field.name.c_str(), Value(field, field.array, depth + 1)});
    }
    if (in_.Below(2) == 0) std::ranges::reverse(values);
    const FieldValue& named = lists_.emplace_back(1, FieldValue::Named(values))[0];
    return depth > 0 && in_.Below(4) == 0 ? FieldValue::Distinct(in_.Byte(), named) : named;
  }

  FieldValue Value(const Field& field, bool is_array, int depth) {
    if (depth > 6) return {};
    if (in_.Below(64) == 1) return in_.Among<FieldValue>({1, 1.0, "", &thread_, in_.Among(handles_), FieldValue::List({})});
    if (is_array) {
      auto& elements = lists_.emplace_back(in_.Below(4));
      for (FieldValue& element : elements) element = Value(field, false, depth + 1);
      return FieldValue::List(elements);
    }
    switch (field.kind) {
      case FieldKind::kFloat:
      case FieldKind::kDouble: return std::bit_cast<double>(in_.Number());
      case FieldKind::kString: return in_.Text();
      case FieldKind::kThread: return &thread_;
      case FieldKind::kClass: return in_.Below(2) == 0 ? in_.Text() : Compound(FieldsOf("java.lang.Class"), depth);
      case FieldKind::kStruct: return Compound(FieldsOf(field.type), depth);
      case FieldKind::kConstant: break;
      default: return in_.Number();
    }
    const std::vector<Field>& fields = FieldsOf(field.type);
    if (fields.size() == 1 && fields[0].kind == FieldKind::kString) return in_.Text();
    return in_.Below(4) == 0 ? last_handles_[field.type] : Compound(fields, depth);
  }

  void Register() {
    const std::string type = in_.Among(type_names_);
    const auto handle = recorder_.RegisterConstant(type, Compound(FieldsOf(type), 1));
    if (handle.ok()) handles_.push_back(last_handles_[type] = *handle);
  }

  void Commit() {
    const auto& [event, fields] = events_[in_.Below(events_.size())];
    std::vector<FieldValue> values;
    values.reserve(fields.size());
    for (const Field& field : fields) values.push_back(Value(field, field.array, 1));
    if (event.Commit(values) == CommitResult::kRecorded) ++committed_;
  }

  Choices in_;
  Recorder& recorder_;
  const Thread thread_{"thread", 1};
  const std::vector<std::string> standard_names_ = StandardEventNames();
  std::vector<std::string> type_names_{"jdk.types.Method", "jdk.types.OldObject", "jdk.types.GCName", "jdk.types.VirtualSpace"};
  std::vector<std::string> annotation_names_{"jdk.types.GcId", "jdk.jfr.Relational"};
  std::map<std::string, std::vector<Field>> fields_;
  std::vector<std::pair<DynamicEvent, std::vector<Field>>> events_{1};
  std::vector<ConstantHandle> handles_{1};
  std::map<std::string, ConstantHandle> last_handles_;
  // What the values of one call point to.
  std::deque<std::vector<FieldValue>> lists_;
  std::deque<std::vector<NamedValue>> named_;
  uint64_t committed_ = 0;
};

std::unique_ptr<Recorder> Start(const std::string& path) {
  auto recorder = Recorder::Start({.output = FileOutput{path}, .chunk_size = 20'000, .output_timeout = std::chrono::minutes(1), .log = [](LogLevel, std::string_view) {}});
  Require(recorder.ok(), "the recorder starts");
  return *std::move(recorder);
}

bool RunTypes(std::string_view input) {
  static const test::TempDir kDir;
  WriteTypes(input, kDir.Path("types.jfr"));
  Require(cli::ReadProfile(kDir.Path("types.jfr")).ok(), "the file opens");
  return true;
}

std::vector<std::string> JfcSeeds() {
  return {"<?xml version='1.0'?><configuration><event name='a.B'><setting name='period'>1 s</setting>"
          "<setting name='threshold'>1.5ms</setting><setting name='throttle'>5/s</setting>"
          "<setting name='stackTrace'>true</setting></event><control><flag/></control></configuration>"};
}

bool RunJfc(std::string_view input) {
  static const test::TempDir kDir;
  test::WriteFile(kDir.Path("in.jfc"), std::string(input));
  const auto settings = ReadJfc(kDir.Path("in.jfc"));
  if (!settings.ok()) return false;
  const auto recorder = Start(kDir.Path("jfc.jfr"));
  const auto event = recorder->Declare({.name = "a.B", .timed = true, .stack = true});
  const auto subscription = recorder->OnPeriod(*event, "1 s", [] {});
  const bool accepted = recorder->Configure(*settings).ok();
  event->Commit();
  return accepted;
}

}  // namespace

uint64_t WriteTypes(std::string_view input, const std::string& path) {
  const auto recorder = Start(path);
  const uint64_t committed = Vendor(input, *recorder).Run();
  Require(recorder->Stop().ok(), "the recorder stops");
  Require(recorder->statistics().events_written == committed, "each event that was accepted is written once");
  return committed;
}

const Target kTypes = {"types", RandomSeeds, RunTypes};
const Target kJfc = {"jfc", JfcSeeds, RunJfc};

}  // namespace jfrw::fuzz
