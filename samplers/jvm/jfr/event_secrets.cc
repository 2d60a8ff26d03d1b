#include "samplers/jvm/jfr/event_secrets.h"

namespace jfrw::jvm {

namespace {

// jdk.JVMInformation is absent because a joined recording has ours, for which
// the arguments are masked one by one.
constexpr SecretField kSecretFields[] = {
    {"jdk.InitialEnvironmentVariable", "value", "key"},
    {"jdk.InitialSystemProperty", "value", "key"},
    {"jdk.InitialSecurityProperty", "value", "key"},
    {"jdk.SecurityPropertyModification", "value", "key"},
    {"jdk.StringFlag", "value", "name"},
    {"jdk.StringFlagChanged", "oldValue", "name"},
    {"jdk.StringFlagChanged", "newValue", "name"},
    {"jdk.SystemProcess", "commandLine", ""},
    {"jdk.ProcessStart", "command", ""},
    {"jdk.JavaAgent", "options", ""},
    {"jdk.NativeAgent", "options", ""},
    {"jdk.FinalizerStatistics", "codeSource", ""},
    {"jdk.JavaErrorThrow", "message", ""},
    {"jdk.JavaExceptionThrow", "message", ""},
    {"jdk.Deserialization", "exceptionMessage", ""},
    {"jdk.VirtualThreadSubmitFailed", "exceptionMessage", ""},
};

}  // namespace

const SecretField* FindSecretField(std::string_view type,
                                   std::string_view field) {
  for (const SecretField& each : kSecretFields) {
    if (each.field == field && each.type == type) return &each;
  }
  return nullptr;
}

}  // namespace jfrw::jvm
