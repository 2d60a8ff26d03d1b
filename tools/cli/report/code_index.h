#ifndef JFRW_TOOLS_CLI_REPORT_CODE_INDEX_H_
#define JFRW_TOOLS_CLI_REPORT_CODE_INDEX_H_

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "profile/profile.h"
#include "tools/cli/report/table.h"

namespace jfrw::cli::report {

// The code of an event without a stack. Of CodeIndex's functions, only
// IsBefore() and RowOf() take it.
inline constexpr uint32_t kNoCode = UINT32_MAX;

// Numbers the pieces of code that have a row each: methods, or their lines if
// the profile was read with lines. Frames that differ only in how they ran are
// one piece.
class CodeIndex {
 public:
  using Code = uint32_t;

  explicit CodeIndex(const profile::Profile& profile);

  const profile::Profile& profile() const { return profile_; }
  size_t size() const { return pieces_.size(); }

  Code OfFrame(uint32_t frame) const { return by_frame_[frame]; }
  // Of the innermost frame of `method`, which `stack` must have.
  Code Find(const profile::Profile::Stack& stack, uint32_t method) const;

  uint32_t MethodOf(Code code) const { return pieces_[code].method; }
  int32_t LineOf(Code code) const { return pieces_[code].line; }
  // Whether it is the program's own, and not a runtime's or a known library's.
  // In a JVM, no native function is.
  bool IsApplication(Code code) const { return pieces_[code].is_application; }

  // An order that does not depend on how the file numbers its methods.
  bool IsBefore(Code a, Code b) const;
  // "java.util.HashMap.get", or "java.util.HashMap.get:557".
  std::string Name(Code code) const;
  // "HashMap.get".
  std::string SimpleName(Code code) const;
  Row RowOf(Code code) const;
  Rows HeaviestOf(const profile::Profile::Weights& by_code, const Scale& scale,
                  size_t limit) const;

 private:
  struct Piece {
    uint32_t method = 0;
    int32_t line = 0;
    bool is_application = false;
  };

  const profile::Profile& profile_;
  std::vector<Piece> pieces_;
  std::vector<Code> by_frame_;
};

}  // namespace jfrw::cli::report

#endif  // JFRW_TOOLS_CLI_REPORT_CODE_INDEX_H_
