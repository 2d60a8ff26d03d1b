#include "jfr_format/context_fields.h"

#include <algorithm>
#include <string>

namespace jfrw::format {

std::vector<Field> ContextFields() {
  using enum FieldKind;
  return {
      {std::string(kContextSizeField), kInt32, "Context Size"},
      {"contextPadding", kInt32, "Context Padding"},
      {std::string(kSpanIdField), kInt64, "Span Id"},
      {std::string(kTraceIdHighField), kInt64, "Trace Id, High Half"},
      {std::string(kTraceIdLowField), kInt64, "Trace Id, Low Half"},
      {std::string(kSpanNameKeyField), kInt64, "Span Name Key"},
      {.name = std::string(kSpanNameField),
       .kind = kConstant,
       .label = "Span Name",
       .type = "jdk.types.Symbol"},
  };
}

bool TakesContext(std::string_view name) {
  constexpr std::string_view kTypes[] = {
      "jdk.ExecutionSample",
      "jdk.CPUTimeSample",
      "profiler.WallClockSample",
      "jdk.JavaMonitorEnter",
      "jdk.ThreadPark",
      "jdk.ObjectAllocationSample",
      "jdk.ObjectAllocationInNewTLAB",
      "jdk.ObjectAllocationOutsideTLAB",
  };
  return std::ranges::find(kTypes, name) != std::end(kTypes);
}

}  // namespace jfrw::format
