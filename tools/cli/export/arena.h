#ifndef JFRW_TOOLS_CLI_EXPORT_ARENA_H_
#define JFRW_TOOLS_CLI_EXPORT_ARENA_H_

#include <memory>
#include <string_view>

#include "upb/base/string_view.h"
#include "upb/mem/arena.h"

namespace jfrw::cli {

// The memory of upb's messages and of their encoded bytes. Running out of it
// ends the command, as it does elsewhere, so upb's results need no check.
class Arena {
 public:
  Arena();

  upb_Arena* get() const { return arena_.get(); }

  // A message does not own its strings.
  upb_StringView Copy(std::string_view text) const;

 private:
  std::unique_ptr<upb_Arena, void (*)(upb_Arena*)> arena_;
};

}  // namespace jfrw::cli

#endif  // JFRW_TOOLS_CLI_EXPORT_ARENA_H_
