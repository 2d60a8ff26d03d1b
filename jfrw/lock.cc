// The C ABI's lock sampler. A jfrw_lock_sampler is a LockSampler.

#include "jfrw/boundary.h"
#include "samplers/lock/lock_sampler.h"

namespace c = jfrw::c;

namespace {

jfrw::LockSampler* Unwrap(jfrw_lock_sampler* sampler) {
  return reinterpret_cast<jfrw::LockSampler*>(sampler);
}

}  // namespace

jfrw_result jfrw_lock_start(jfrw_recorder* recorder,
                            const jfrw_lock_options* options,
                            jfrw_lock_sampler** sampler, jfrw_error* error) {
  const auto start = [&] {
    *sampler = nullptr;
    JFRW_ASSIGN_OR_RETURN(const auto given,
                          c::Read(*options, "jfrw_lock_options"));
    jfrw::LockSamplerOptions converted;
    if (given.threshold_nanos != 0)
      converted.threshold = std::chrono::nanoseconds(given.threshold_nanos);
    JFRW_ASSIGN_OR_RETURN(
        auto started, jfrw::LockSampler::Start(*recorder->recorder, converted));
    *sampler = reinterpret_cast<jfrw_lock_sampler*>(started.release());
    return absl::OkStatus();
  };
  return c::Call(error, start, recorder, options, sampler);
}

int64_t jfrw_lock_begin(jfrw_lock_sampler* sampler) {
  return sampler == nullptr ? 0 : Unwrap(sampler)->Begin();
}

jfrw_result jfrw_lock_end(jfrw_lock_sampler* sampler, int64_t start,
                          const jfrw_lock_info* info) {
  const auto given = info == nullptr ? std::nullopt : c::CopyIn(*info);
  if (!given || (given->frames == nullptr && given->depth != 0)) {
    if (sampler != nullptr)
      Unwrap(sampler)->CountMistake(given ? c::kDepthWithoutFrames
                                          : "the info is null, or its `size` "
                                            "is not sizeof(jfrw_lock_info)");
    return JFRW_INVALID_ARGUMENT;
  }
  const auto wait = sampler == nullptr ? std::nullopt
                                       : Unwrap(sampler)->End(start, given->id);
  if (!wait) return JFRW_NOT_RECORDED;
  Unwrap(sampler)->Record(*wait,
                          {.id = given->id,
                           .class_name = c::Text(given->class_name),
                           .owner = given->owner,
                           .waiter = given->waiter,
                           .stack = c::Frames(given->frames, given->depth),
                           .context = c::Unwrap(given->context)});
  return JFRW_OK;
}

void jfrw_lock_stop(jfrw_lock_sampler* sampler) {
  if (sampler != nullptr) Unwrap(sampler)->Stop();
}

void jfrw_lock_free(jfrw_lock_sampler* sampler) { delete Unwrap(sampler); }
