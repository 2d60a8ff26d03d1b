#include "tools/cli/cut/span_choice.h"

#include <algorithm>
#include <string_view>
#include <utility>

#include "base/status.h"
#include "jfr_format/context_fields.h"
#include "jfr_format/reader/chunk_reader.h"
#include "profile/builder.h"
#include "profile/context_decoder.h"
#include "profile/rewrite/event_roles.h"
#include "profile/rewrite/read_input.h"
#include "profile/views.h"
#include "tools/cli/filter_flags.h"

namespace jfrw::cli {
namespace {

uint64_t KeyOfName(std::string_view name) {
  return 1 + format::SpanNameKey(name);
}

}  // namespace

absl::Status SpanChoice::Read(const rewrite::Input& input,
                              const profile::Filter& all) {
  const profile::Filter filter{all.spans, all.traces, all.min_nanos};
  const auto keep = [&](profile::TraceId trace,
                        const profile::OpenTrace::Span& span) {
    spans_.emplace(trace, span.id, span.has_ended ? 0 : KeyOfName(span.name));
  };
  profile::Builder builder({.spans = {.filter = filter, .on_kept = keep}});
  JFRW_RETURN_IF_ERROR(rewrite::ReadInput(input, [&](std::string_view bytes,
                                                     uint64_t offset) {
    return format::ReadChunk(
        bytes, offset, [&](const format::Chunk& chunk) { builder.Add(chunk); });
  }));
  const profile::Profile kept = std::move(builder).Finish();
  keeps_blocks_ = std::ranges::any_of(kept.views, [](const auto& view) {
    return view.name == profile::kNativeMemoryView && view.total.count > 0;
  });
  return CheckFilter(filter, kept, input.name);
}

rewrite::Options::EventTest SpanChoice::TestFor(
    const format::Type& type) const {
  if (rewrite::DescriptionBit(type.name) != 0 ||
      rewrite::IsBookkeeping(type.name) ||
      (keeps_blocks_ && type.name == profile::kFreeType))
    return nullptr;
  return [this, decoder = profile::ContextDecoder::For(type)](
             const format::ReadValue& event) {
    profile::EventContext in;
    return decoder && decoder->Decode(event, in) &&
           (spans_.contains({in.trace, in.span_id, 0}) ||
            spans_.contains({in.trace, in.span_id, KeyOfName(in.name)}));
  };
}

}  // namespace jfrw::cli
