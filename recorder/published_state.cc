#include "recorder/published_state.h"

#include <pthread.h>

#include <new>

#include "base/keep_errno.h"
#include "base/thread.h"

namespace jfrw::internal {
namespace {

// Lists that only grow, by the id of the thread that made each entry.
constexpr size_t kListCount = 1024;
constinit std::atomic<PublishedState*> lists[kListCount] = {};
// That of a forked child's first thread, whose id has changed.
constinit std::atomic<PublishedState*> inherited{nullptr};

pthread_key_t exit_key;
constinit std::atomic<bool> has_exit_key{false};

void Release(PublishedState& state) {
  state.context = {};
  state.has_identity.store(false);
  state.owner.store(0);
}

void OnThreadExit(void* state) {
  producer_state.published.store(nullptr);
  Release(*static_cast<PublishedState*>(state));
}

void AfterForkInChild() {
  PublishedState* const own = OwnPublishedState();
  for (const auto& list : lists) {
    for (PublishedState* state = list.load(); state; state = state->next) {
      if (state != own && state->owner.load() != 0) Release(*state);
    }
  }
  if (own != nullptr) own->owner.store(CurrentThreadId());
  inherited.store(own);
}

// A library that holds the static archive may be unloaded before its threads
// end.
[[gnu::destructor]] void DeleteExitKey() {
  if (has_exit_key.exchange(false)) pthread_key_delete(exit_key);
}

PublishedState* Take(pid_t self) {
  std::atomic<PublishedState*>& list = lists[self % kListCount];
  // An earlier thread with this id may have set something after its last
  // destructor.
  for (const pid_t wanted : {self, 0}) {
    for (PublishedState* state = list.load(); state; state = state->next) {
      pid_t owner = wanted;
      if (state->owner.compare_exchange_strong(owner, self)) return state;
    }
  }
  auto* const state = new (std::nothrow) PublishedState{.owner = self};
  if (state == nullptr) return nullptr;
  state->next = list.load();
  while (!list.compare_exchange_weak(state->next, state)) {
  }
  return state;
}

}  // namespace

PublishedState* ClaimPublishedStateSlowly() noexcept {
  const KeepErrno keep_errno;
  static constinit pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, [] {
    has_exit_key.store(pthread_key_create(&exit_key, OnThreadExit) == 0);
    pthread_atfork(nullptr, nullptr, AfterForkInChild);
  });
  PublishedState* const state = Take(CurrentThreadId());
  if (state == nullptr) return nullptr;
  state->context = {};
  state->has_identity.store(producer_state.identity.load() != nullptr);
  if (has_exit_key.load()) pthread_setspecific(exit_key, state);
  producer_state.published.store(state);
  return state;
}

const PublishedState* FindPublishedState(pid_t thread) noexcept {
  for (const PublishedState* state = lists[thread % kListCount].load(); state;
       state = state->next) {
    if (state->owner.load() == thread) return state;
  }
  const PublishedState* const state = inherited.load();
  return state != nullptr && state->owner.load() == thread ? state : nullptr;
}

}  // namespace jfrw::internal
