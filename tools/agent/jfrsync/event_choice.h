#ifndef JFRW_TOOLS_AGENT_JFRSYNC_EVENT_CHOICE_H_
#define JFRW_TOOLS_AGENT_JFRSYNC_EVENT_CHOICE_H_

#include <cstddef>
#include <set>
#include <string_view>

#include "profile/rewrite/rewriter.h"
#include "samplers/jvm/jfr/settings.h"
#include "session/options.h"

namespace jfrw::agent {

// Each event type that both recorders can write comes from one of them. It is
// dropped from the other's part too, since the JDK writes the events of all its
// recordings to the same chunks.
class EventChoice {
 public:
  static constexpr size_t kOwnInput = 0;  // The JDK's is the second.

  // Turns off in `settings` what the session's samplers replace.
  EventChoice(const session::Options& options, jvm::JfrSettings& settings);

  // Applies the choice, and masks the secrets in the JDK's events.
  rewrite::Options RewriteOptions() const;

 private:
  using Types = std::set<std::string_view>;

  Types dropped_from_own_;
  Types dropped_from_jdk_;
};

}  // namespace jfrw::agent

#endif  // JFRW_TOOLS_AGENT_JFRSYNC_EVENT_CHOICE_H_
