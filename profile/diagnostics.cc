#include "profile/diagnostics.h"

#include <algorithm>
#include <utility>

#include "profile/saturating.h"

namespace jfrw::profile {
namespace {

using format::ReadValue;

void Clock(const ReadValue& event, Interner& interner, Profile& profile) {
  profile.clocks.insert(interner.Text(event["name"]));
}

void SafepointBias(const ReadValue& event, Interner&, Profile& profile) {
  Add(profile.bias.stacks, NotNegative(event["stacks"].Int()));
  Add(profile.bias.biased_stacks, NotNegative(event["biasedStacks"].Int()));
}

void BytesLost(const ReadValue& event, Interner&, Profile& profile) {
  Add(profile.losses.bytes, NotNegative(event["amount"].Int()));
}

void EventsLost(const ReadValue& event, Interner& interner, Profile& profile) {
  profile.losses.events[interner.Text(event["eventType"])] +=
      {NotNegative(event["count"].Int())};
}

void OutputLost(const ReadValue& event, Interner&, Profile& profile) {
  ++profile.losses.outputs;
  Add(profile.losses.events_in_outputs, NotNegative(event["count"].Int()));
}

void SamplesLost(const ReadValue& event, Interner&, Profile& profile) {
  Add(profile.losses.cpu_samples, NotNegative(event["lostSamples"].Int()));
}

void UnsampledThreads(const ReadValue& event, Interner&, Profile& profile) {
  uint64_t& most = profile.losses.unsampled_threads;
  most = std::max(most, NotNegative(event["count"].Int()));
}

constexpr std::pair<std::string_view, DiagnosticReader> kReaders[] = {
    {"jfrw.Clock", Clock},
    {"jfrw.SafepointBias", SafepointBias},
    {"jdk.DataLoss", BytesLost},
    {"jfrw.EventsLost", EventsLost},
    {"jfrw.OutputLost", OutputLost},
    {"jdk.CPUTimeSamplesLost", SamplesLost},
    {"jfrw.UnsampledThreads", UnsampledThreads},
};

}  // namespace

DiagnosticReader FindDiagnosticReader(std::string_view type) {
  for (const auto& [name, reader] : kReaders) {
    if (name == type) return reader;
  }
  return nullptr;
}

void UpdateCutShort(const format::Chunk& chunk, bool& cut_short) {
  if (chunk.is_from_jfrw() || chunk.FindType("jfrw.OffCpu") == nullptr)
    cut_short = chunk.EndsInUnfinishedPad();
}

}  // namespace jfrw::profile
