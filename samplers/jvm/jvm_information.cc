#include "samplers/jvm/jvm_information.h"

#include <unistd.h>

#include <span>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "base/process_start.h"
#include "base/status.h"
#include "clocks/posix_clock.h"
#include "samplers/jvm/secrets.h"

namespace jfrw::jvm {
namespace {

using internal::ReadNanos;

std::string JoinArguments(const VmStructs& structs, std::string_view array_name,
                          std::string_view count_name) {
  const auto array = structs.Find({array_name});
  const auto count = structs.Find({count_name});
  if (!array || !count) return "";
  return absl::StrJoin(
      std::span(*reinterpret_cast<const char* const**>(array->address),
                *reinterpret_cast<const int*>(count->address)),
      " ", [](std::string* out, const char* argument) {
        *out += MaskValue("", argument);
      });
}

int64_t ProcessStartEpochMillis() {
  const auto start = internal::ProcessStart();
  if (!start.ok()) return INT64_MIN;  // Readers show "N/A".
  const int64_t boot = ReadNanos(CLOCK_REALTIME) - ReadNanos(CLOCK_BOOTTIME);
  return (boot + start->count()) / 1'000'000;
}

}  // namespace

absl::Status WriteJvmInformation(const Vm& vm, const VmStructs& structs,
                                 Recorder& recorder) {
  using Text = std::string_view;
  JFRW_ASSIGN_OR_RETURN(
      const auto event,
      (recorder.DeclareStandard<Text, Text, Text, Text, Text, int64_t, int64_t>(
          "jdk.JVMInformation")));
  const std::string name = vm.Property("java.vm.name");
  // JMC takes the Java version from what follows "JRE (".
  const auto banner =
      structs.Find({"Abstract_VM_Version::_s_internal_vm_info_string"});
  const char* const banner_text =
      banner ? *reinterpret_cast<const char* const*>(banner->address) : nullptr;
  const std::string version = vm.Property("java.vm.version");
  return event.CommitToEveryChunk(
      name,
      banner_text != nullptr ? banner_text
                             : absl::StrCat(name, " (", version,
                                            ") for linux JRE (", version, ")"),
      JoinArguments(structs, "Arguments::_jvm_args_array",
                    "Arguments::_num_jvm_args"),
      JoinArguments(structs, "Arguments::_jvm_flags_array",
                    "Arguments::_num_jvm_flags"),
      MaskCommandLine(vm.Property("sun.java.command")),
      ProcessStartEpochMillis(), getpid());
}

}  // namespace jfrw::jvm
