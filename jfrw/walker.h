#ifndef JFRW_JFRW_WALKER_H_
#define JFRW_JFRW_WALKER_H_

#include <memory>

#include "jfrw/boundary.h"
#include "samplers/stack_walker.h"

namespace jfrw::c {

// The walker of a sampler: the caller's `walk`, or if that is null the
// recorder's native one.
std::shared_ptr<StackWalker> MakeWalker(const jfrw_recorder& recorder,
                                        decltype(jfrw_cpu_options::walk) walk,
                                        void* context);

}  // namespace jfrw::c

#endif  // JFRW_JFRW_WALKER_H_
