#ifndef JFRW_JFR_FORMAT_READER_LAST_FLUSH_H_
#define JFRW_JFR_FORMAT_READER_LAST_FLUSH_H_

#include <string>
#include <string_view>

namespace jfrw::format {

// The start of a torn chunk, up to its last whole flush, with a header to
// match. Empty if there is no such flush. Only ReadChunk() can tell whether
// the records in it are valid.
std::string UpToLastFlush(std::string_view torn);

}  // namespace jfrw::format

#endif  // JFRW_JFR_FORMAT_READER_LAST_FLUSH_H_
