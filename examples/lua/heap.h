/* Samples what Lua allocates, and follows it until it is freed. */
#ifndef JFRW_EXAMPLES_LUA_HEAP_H_
#define JFRW_EXAMPLES_LUA_HEAP_H_

#include "jfrw/jfrw.h"

extern jfrw_alloc_sampler* heap_sampler;

/* Call these from the allocator. `kind` is Lua's type of a new object. The
 * first returns true if the sample needs CommitAllocations(). */
bool NoteAllocation(const void* block, size_t bytes, size_t kind);
void NoteRelease(const void* block);

/* Call it at a safepoint. */
void CommitAllocations(const jfrw_frame* frames, size_t depth);

#endif /* JFRW_EXAMPLES_LUA_HEAP_H_ */
