#include "tools/cli/export/otlp_requests.h"

#include <cstdint>

#include "base/status.h"
#include "jfr_format/reader/chunk_reader.h"
#include "profile/builder.h"
#include "profile/views.h"
#include "tools/cli/export/frames.h"
#include "tools/cli/export/otlp_writer.h"
#include "tools/cli/export/sample_store.h"
#include "tools/cli/export/source.h"
#include "tools/cli/read_profile.h"

namespace jfrw::cli {
namespace {

using profile::Profile;

// For the traces that wait for their final names, in a sidecar.
constexpr size_t kOpenTraceBytes = size_t{2} << 20;

absl::Status Send(Profile& profile, SampleStore& samples, bool with_leaks,
                  const OtlpOptions& options, OtlpRequestSink send) {
  PrepareStacks(profile, /*class_is_frame=*/true);
  ExportSource source{profile, samples, {}, ToAttributes(options.resource)};
  for (const Profile::View& view : profile.views) {
    if (view.Amount(view.total) > 0 &&
        (with_leaks || view.name != profile::kNativeLeakView))
      source.views.push_back(&view);
  }
  return WriteOtlp(source,
                   {.parts_stand_alone = true,
                    .max_part_bytes = options.max_request_bytes,
                    .max_profile_samples = options.max_profile_samples},
                   send);
}

absl::StatusOr<Profile> ReadOneChunk(std::string_view chunk,
                                     SampleStore& samples) {
  profile::Builder builder(
      {.spans = {.max_bytes = kOpenTraceBytes, .on_event = samples.Sink()},
       .lines = true});
  JFRW_RETURN_IF_ERROR(format::ReadChunk(
      chunk, 0, [&](const format::Chunk& read) { builder.Add(read); }));
  return std::move(builder).Finish();
}

}  // namespace

absl::Status InputsToOtlp(const std::vector<std::string>& inputs,
                          const OtlpOptions& options, OtlpRequestSink send) {
  SampleStore samples({});
  JFRW_ASSIGN_OR_RETURN(
      Profile profile,
      ReadProfile(inputs, {.lines = true, .on_event = samples.Sink()}));
  return Send(profile, samples, /*with_leaks=*/true, options, send);
}

absl::Status ChunkToOtlp(std::string_view chunk, const OtlpOptions& options,
                         OtlpRequestSink send) {
  // The chunk's size bounds them, and a sidecar may have nowhere to write.
  SampleStore samples({.max_in_memory = SIZE_MAX});
  JFRW_ASSIGN_OR_RETURN(Profile profile, ReadOneChunk(chunk, samples));
  return Send(profile, samples, /*with_leaks=*/false, options, send);
}

}  // namespace jfrw::cli
