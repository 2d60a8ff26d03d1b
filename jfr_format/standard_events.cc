#include "jfr_format/standard_events.h"

#include <initializer_list>

namespace jfrw {
namespace {

using enum FieldKind;
using enum Unit;

struct StandardField {
  const char* name;
  FieldKind kind;
  const char* label;
  Unit unit = kNone;

  Field ToField() const { return {name, kind, label, unit}; }
};

struct StandardEvent {
  std::string_view name;
  const char* label;
  std::initializer_list<const char*> category;
  std::initializer_list<StandardField> fields;
};

constexpr StandardField kTimed = {"duration", kDuration, "Duration"};
constexpr StandardField kCommitter = {"eventThread", kEventThread,
                                      "Event Thread"};
constexpr StandardField kSampled = {"sampledThread", kEventThread, "Thread"};
constexpr StandardField kStack = {"stackTrace", kStackTrace, "Stack Trace"};
constexpr StandardField kState = {"state", kThreadState, "Thread State"};
constexpr StandardField kMonitorClass = {"monitorClass", kClass,
                                         "Monitor Class"};
constexpr StandardField kMonitorAddress = {"address", kUint64,
                                           "Monitor Address", kAddress};

constexpr const char* kJvm = "Java Virtual Machine";
constexpr const char* kApplication = "Java Application";
constexpr const char* kSystem = "Operating System";
constexpr const char* kRecorder = "Flight Recorder";

// Some readers take these fields by position: never add to or reorder them.
const StandardEvent kEvents[] = {
    {"jdk.ExecutionSample",
     "Method Profiling Sample",
     {kJvm, "Profiling"},
     {kSampled, kStack, kState}},
    {"jdk.NativeMethodSample",
     "Native Sample",
     {kJvm, "Profiling"},
     {kSampled, kStack, kState}},
    {"jdk.CPUTimeSample",
     "CPU Time Sample",
     {kJvm, "Profiling"},
     {kStack,
      kCommitter,
      {"failed", kBool, "Failed"},
      {"samplingPeriod", kUint64, "CPU Time Sampling Period", kTicks},
      {"biased", kBool, "Biased"}}},
    {"jdk.CPUTimeSamplesLost",
     "CPU Time Samples Lost",
     {kJvm, "Profiling"},
     {{"lostSamples", kInt32, "Lost Samples"}, kCommitter}},
    {"jdk.JavaMonitorEnter",
     "Java Monitor Blocked",
     {kApplication},
     {kTimed,
      kCommitter,
      kStack,
      kMonitorClass,
      {"previousOwner", kThread, "Previous Monitor Owner"},
      kMonitorAddress}},
    {"jdk.JavaMonitorWait",
     "Java Monitor Wait",
     {kApplication},
     {kTimed,
      kCommitter,
      kStack,
      kMonitorClass,
      {"notifier", kThread, "Notifier Thread"},
      {"timeout", kInt64, "Timeout", kMilliseconds},
      {"timedOut", kBool, "Timed Out"},
      kMonitorAddress}},
    {"jdk.ThreadPark",
     "Java Thread Park",
     {kApplication},
     {kTimed,
      kCommitter,
      kStack,
      {"parkedClass", kClass, "Class Parked On"},
      {"timeout", kInt64, "Park Timeout", kNanoseconds},
      {"until", kInt64, "Park Until", kEpochMillis},
      {"address", kUint64, "Address of Object Parked", kAddress}}},
    {"jdk.ObjectAllocationSample",
     "Object Allocation Sample",
     {kApplication},
     {kCommitter,
      kStack,
      {"objectClass", kClass, "Object Class"},
      {"weight", kInt64, "Sample Weight", kBytes}}},
    {"jdk.ThreadStart",
     "Java Thread Start",
     {kApplication},
     {kCommitter,
      kStack,
      {"thread", kThread, "New Java Thread"},
      {"parentThread", kThread, "Parent Java Thread"}}},
    {"jdk.ThreadEnd",
     "Java Thread End",
     {kApplication},
     {kCommitter, {"thread", kThread, "Java Thread"}}},
    {"jdk.ThreadCPULoad",
     "Thread CPU Load",
     {kSystem, "Processor"},
     {kCommitter,
      {"user", kFloat, "User Mode CPU Load", kFraction},
      {"system", kFloat, "System Mode CPU Load", kFraction}}},
    {"jdk.CPULoad",
     "CPU Load",
     {kSystem, "Processor"},
     {{"jvmUser", kFloat, "JVM User", kFraction},
      {"jvmSystem", kFloat, "JVM System", kFraction},
      {"machineTotal", kFloat, "Machine Total", kFraction}}},
    {"jdk.JVMInformation",
     "JVM Information",
     {kJvm},
     {{"jvmName", kString, "JVM Name"},
      {"jvmVersion", kString, "JVM Version"},
      {"jvmArguments", kString, "JVM Command Line Arguments"},
      {"jvmFlags", kString, "JVM Settings File Arguments"},
      {"javaArguments", kString, "Java Application Arguments"},
      {"jvmStartTime", kInt64, "JVM Start Time", kEpochMillis},
      {"pid", kInt64, "Process Identifier"}}},
    {"jdk.ActiveRecording",
     "Flight Recording",
     {kRecorder},
     {{"id", kInt64, "Id"},
      {"name", kString, "Name"},
      {"destination", kString, "Destination"},
      {"disk", kBool, "To Disk"},
      {"maxAge", kInt64, "Max Age", kMilliseconds},
      {"flushInterval", kInt64, "Flush Interval", kMilliseconds},
      {"maxSize", kInt64, "Max Size", kBytes},
      {"recordingStart", kInt64, "Start Time", kEpochMillis},
      {"recordingDuration", kInt64, "Recording Duration", kMilliseconds}}},
    {"jdk.ActiveSetting",
     "Recording Setting",
     {kRecorder},
     {{"id", kInt64, "Event Id"},
      {"name", kString, "Setting Name"},
      {"value", kString, "Setting Value"}}},
    {"jdk.DataLoss",
     "Data Loss",
     {kRecorder},
     {{"amount", kUint64, "Amount", kBytes},
      {"total", kUint64, "Total", kBytes}}},
};

}  // namespace

Field DurationField() { return kTimed.ToField(); }
Field EventThreadField() { return kCommitter.ToField(); }
Field StackTraceField() { return kStack.ToField(); }

std::optional<EventType> StandardEventType(std::string_view name) {
  for (const StandardEvent& event : kEvents) {
    if (event.name != name) continue;
    EventType type{.name = std::string(name),
                   .label = event.label,
                   .category = {event.category.begin(), event.category.end()}};
    for (const StandardField& field : event.fields) {
      type.fields.push_back(field.ToField());
    }
    return type;
  }
  return std::nullopt;
}

}  // namespace jfrw
