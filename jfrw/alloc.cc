// The C ABI's allocation sampler. A jfrw_alloc_sampler is an AllocationSampler.

#include "jfrw/boundary.h"
#include "samplers/alloc/allocation_sampler.h"

namespace c = jfrw::c;

namespace {

jfrw::AllocationSampler* Unwrap(jfrw_alloc_sampler* sampler) {
  return reinterpret_cast<jfrw::AllocationSampler*>(sampler);
}

jfrw_result Refuse(jfrw_alloc_sampler* sampler, const char* problem) {
  if (sampler != nullptr) Unwrap(sampler)->CountMistake(problem);
  return JFRW_INVALID_ARGUMENT;
}

}  // namespace

jfrw_result jfrw_alloc_start(jfrw_recorder* recorder,
                             const jfrw_alloc_options* options,
                             jfrw_alloc_sampler** sampler, jfrw_error* error) {
  const auto start = [&] {
    *sampler = nullptr;
    JFRW_ASSIGN_OR_RETURN(const auto given,
                          c::Read(*options, "jfrw_alloc_options"));
    if ((given.flags & ~uint64_t{JFRW_ALLOC_LIVE}) != 0)
      return absl::InvalidArgumentError(
          "jfrw_alloc_options has an unknown flag");
    jfrw::AllocationSamplerOptions converted{.live = given.flags != 0};
    if (given.interval != 0) converted.interval = given.interval;
    if (given.release != nullptr) {
      converted.release = [given](uint64_t id) {
        given.release(given.release_context, id);
      };
    }
    JFRW_ASSIGN_OR_RETURN(auto started, jfrw::AllocationSampler::Start(
                                            *recorder->recorder, converted));
    *sampler = reinterpret_cast<jfrw_alloc_sampler*>(started.release());
    return absl::OkStatus();
  };
  return c::Call(error, start, recorder, options, sampler);
}

uint64_t jfrw_alloc_weigh(jfrw_alloc_sampler* sampler,
                          jfrw_alloc_counter* counter, size_t bytes) {
  if (counter == nullptr) {
    Refuse(sampler, "the counter is null");
    return 0;
  }
  jfrw::AllocationCounter converted;
  uint64_t weight = 0;
  if (sampler != nullptr) {
    converted = std::bit_cast<jfrw::AllocationCounter>(*counter);
    weight = Unwrap(sampler)->Weigh(converted, bytes);
  }
  *counter = std::bit_cast<jfrw_alloc_counter>(converted);
  return weight;
}

jfrw_result jfrw_alloc_record(jfrw_alloc_sampler* sampler, uint64_t weight,
                              const jfrw_alloc_info* info) {
  const auto given = info == nullptr ? std::nullopt : c::CopyIn(*info);
  if (!given) {
    return Refuse(
        sampler,
        "the info is null, or its `size` is not sizeof(jfrw_alloc_info)");
  }
  if (given->frames == nullptr && given->depth != 0)
    return Refuse(sampler, c::kDepthWithoutFrames);
  const bool is_recorded =
      sampler != nullptr &&
      Unwrap(sampler)->Record(weight,
                              {.id = given->id,
                               .size = given->bytes,
                               .class_name = c::Text(given->class_name),
                               .stack = c::Frames(given->frames, given->depth),
                               .thread = given->thread,
                               .context = c::Unwrap(given->context)});
  return is_recorded ? JFRW_OK : JFRW_NOT_RECORDED;
}

void jfrw_alloc_forget(jfrw_alloc_sampler* sampler, uint64_t id) {
  if (sampler != nullptr) Unwrap(sampler)->Freed(id);
}

jfrw_result jfrw_alloc_sweep(jfrw_alloc_sampler* sampler,
                             uint64_t (*update)(void*, uint64_t), void* context,
                             int64_t collected_at) {
  if (sampler == nullptr || update == nullptr)
    return Refuse(sampler, "the function that updates ids is null");
  Unwrap(sampler)->Sweep([&](uint64_t id) { return update(context, id); },
                         collected_at);
  return JFRW_OK;
}

void jfrw_alloc_stop(jfrw_alloc_sampler* sampler) {
  if (sampler != nullptr) Unwrap(sampler)->Stop();
}

void jfrw_alloc_free(jfrw_alloc_sampler* sampler) { delete Unwrap(sampler); }
