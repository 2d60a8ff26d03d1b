// Parses the JDK's types from jdk_types.inc, each when it is asked for. An
// entry there is a line, then an indented line for each field:
//
//   NAME event|value|annotation [@ANNOTATION]... [:CATEGORY]...
//    FIELD KIND|=STRUCT|*CONSTANT [UNIT] [@ANNOTATION]...

#include "jfr_format/standard_events.h"

#include <algorithm>
#include <cstddef>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "jfr_format/java_names.h"
#include "jfr_format/jdk_types.h"

namespace jfrw {
namespace {

using enum FieldKind;
using enum Unit;

// In the order of the enumerators.
constexpr std::string_view kKinds[] = {
    "bool",   "int32",  "int64", "uint64", "float",    "double",    "string",
    "class",  "thread", "state", "int8",   "uint8",    "int16",     "uint16",
    "uint32", "char",   "=",     "*",      "duration", "committer", "stack"};
constexpr std::string_view kUnits[] = {
    "",      "bytes",   "Hz",       "ns", "ms",   "s",       "ticks", "time",
    "epoch", "address", "fraction", "us", "bits", "bytes/s", "bits/s"};
static_assert(kKinds[static_cast<int>(kStackTrace)] == "stack");
static_assert(kUnits[static_cast<int>(kBitsPerSecond)] == "bits/s");

// No field names this type, since a class is a kind of its own.
constexpr std::string_view kClassEntry = R"(
java.lang.Class value
 classLoader *jdk.types.ClassLoader
 name *jdk.types.Symbol
 package *jdk.types.Package
 modifiers int32
 hidden bool
)";

using Words = std::vector<std::string_view>;

// "GC Heap Summary" for "jdk.GCHeapSummary", and "GC Id" for "gcId".
std::string LabelFor(std::string_view name) {
  constexpr std::string_view kAcronyms[] = {"cpu", "gc",   "ihop", "jvm", "os",
                                            "pid", "plab", "tlab", "vm"};
  name.remove_prefix(name.rfind('.') + 1);
  std::string label;
  for (size_t end = 1; !name.empty(); ++end) {
    const auto is_upper = [&](size_t i) {
      return absl::ascii_isupper(name[i]);
    };
    const bool ends_word =
        end == name.size() ||
        (is_upper(end) &&
         (!is_upper(end - 1) ||
          (end + 1 < name.size() && absl::ascii_islower(name[end + 1]))));
    if (!ends_word) continue;
    std::string word(name.substr(0, end));
    if (std::ranges::count(kAcronyms, absl::AsciiStrToLower(word)) != 0)
      absl::AsciiStrToUpper(&word);
    word[0] = absl::ascii_toupper(word[0]);
    absl::StrAppend(&label, label.empty() ? "" : " ", word);
    name.remove_prefix(std::exchange(end, 0));
  }
  return label;
}

std::vector<Annotation> AnnotationsIn(const Words& words) {
  std::vector<Annotation> annotations;
  for (const std::string_view word : words) {
    if (word.starts_with('@'))
      annotations.push_back({std::string(word.substr(1))});
  }
  return annotations;
}

Field ParseField(std::string_view line) {
  const Words words = absl::StrSplit(line, ' ', absl::SkipEmpty());
  Field field{.name = std::string(words[0]),
              .label = LabelFor(words[0]),
              .annotations = AnnotationsIn(words)};
  std::string_view kind = words[1];
  if (!absl::ascii_isalpha(kind[0])) {
    field.type = kind.substr(1);
    kind = kind.substr(0, 1);
  }
  field.kind = static_cast<FieldKind>(std::ranges::find(kKinds, kind) - kKinds);
  if (TakesValue(field.kind) && words.size() > 2 && !words[2].starts_with('@'))
    field.unit =
        static_cast<Unit>(std::ranges::find(kUnits, words[2]) - kUnits);
  return field;
}

struct Entry {
  std::string_view role;
  EventType type;
};

Entry ParseEntry(std::string_view text) {
  const auto take_line = [&] {
    const std::string_view line = text.substr(0, text.find('\n'));
    text.remove_prefix(line.size() + 1);
    return line;
  };
  const Words parts = absl::StrSplit(take_line(), ':');
  const Words words = absl::StrSplit(parts[0], ' ');
  Entry entry{words[1],
              {.name = std::string(words[0]),
               .label = LabelFor(words[0]),
               .category = {parts.begin() + 1, parts.end()},
               .annotations = AnnotationsIn(words)}};
  while (text.starts_with(' '))
    entry.type.fields.push_back(ParseField(take_line()));
  return entry;
}

// Its role is empty if there is none.
Entry FindEntry(std::string_view name) {
  if (!format::IsQualifiedName(name)) return {};
  const std::string start = absl::StrCat("\n", name, " ");
  for (const std::string_view table :
       {format::OwnJdkTypes(), kClassEntry, format::OtherJdkTypes()}) {
    if (const size_t at = table.find(start); at != std::string_view::npos)
      return ParseEntry(table.substr(at + 1));
  }
  return {};
}

}  // namespace

Field DurationField() { return {"duration", kDuration, "Duration"}; }
Field EventThreadField() {
  return {"eventThread", kEventThread, "Event Thread"};
}
Field StackTraceField() { return {"stackTrace", kStackTrace, "Stack Trace"}; }

std::optional<EventType> StandardEventType(std::string_view name) {
  Entry entry = FindEntry(name);
  if (entry.role != "event") return std::nullopt;
  return std::move(entry.type);
}

std::optional<ValueType> StandardValueType(std::string_view name) {
  auto [role, type] = FindEntry(name);
  if (role.empty() || role == "event") return std::nullopt;
  return ValueType{.name = std::move(type.name),
                   .label = std::move(type.label),
                   .fields = std::move(type.fields),
                   .annotations = std::move(type.annotations),
                   .is_annotation = role == "annotation"};
}

std::vector<std::string> StandardEventNames() {
  std::vector<std::string> names;
  for (const std::string_view table :
       {format::OwnJdkTypes(), format::OtherJdkTypes()}) {
    for (const std::string_view line : absl::StrSplit(table, '\n')) {
      const size_t end = line.find(" event ");
      if (end != std::string_view::npos && end != 0)
        names.emplace_back(line.substr(0, end));
    }
  }
  std::ranges::sort(names);
  return names;
}

}  // namespace jfrw
