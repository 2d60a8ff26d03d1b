#include "tools/cli/push/gzip.h"

#include <zlib.h>

namespace jfrw::cli {

absl::StatusOr<std::string> Gzip(std::string_view bytes) {
  constexpr int kWithGzipHeader = 16;
  constexpr int kDefaultMemoryLevel = 8;
  z_stream stream{};
  int result = deflateInit2(&stream, Z_BEST_SPEED, Z_DEFLATED,
                            MAX_WBITS + kWithGzipHeader, kDefaultMemoryLevel,
                            Z_DEFAULT_STRATEGY);
  stream.next_in = reinterpret_cast<Bytef*>(const_cast<char*>(bytes.data()));
  stream.avail_in = bytes.size();
  std::string out;
  for (char piece[16 << 10]; result == Z_OK;) {
    stream.next_out = reinterpret_cast<Bytef*>(piece);
    stream.avail_out = sizeof piece;
    result = deflate(&stream, Z_FINISH);
    out.append(piece, sizeof piece - stream.avail_out);
  }
  deflateEnd(&stream);
  if (result != Z_STREAM_END) return absl::InternalError("cannot compress");
  return out;
}

}  // namespace jfrw::cli
