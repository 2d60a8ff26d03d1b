#include "tools/cli/export/gzip_writer.h"

#include <zlib.h>

#include <memory>
#include <string>
#include <string_view>

#include "base/status.h"

namespace jfrw::cli {

absl::Status WriteGzipped(absl::FunctionRef<absl::Status(ByteSink)> produce,
                          ByteSink write) {
  constexpr int kGzipWindowBits = 16 + MAX_WBITS;
  constexpr int kLevel = 3;  // Higher ones are slow on trace ids.
  z_stream stream{};
  if (deflateInit2(&stream, kLevel, Z_DEFLATED, kGzipWindowBits, MAX_MEM_LEVEL,
                   Z_DEFAULT_STRATEGY) != Z_OK)
    return absl::ResourceExhaustedError("no memory to compress the output");
  const std::unique_ptr<z_stream, int (*)(z_stream*)> end(&stream, deflateEnd);
  std::string buffer(size_t{64} << 10, '\0');
  const auto deflate_all = [&](std::string_view bytes, int flush) {
    stream.next_in = reinterpret_cast<Bytef*>(const_cast<char*>(bytes.data()));
    stream.avail_in = bytes.size();
    do {
      stream.next_out = reinterpret_cast<Bytef*>(buffer.data());
      stream.avail_out = buffer.size();
      deflate(&stream, flush);  // It fails only if it is misused.
      JFRW_RETURN_IF_ERROR(
          write({buffer.data(), buffer.size() - stream.avail_out}));
    } while (stream.avail_out == 0);
    return absl::OkStatus();
  };
  JFRW_RETURN_IF_ERROR(produce(
      [&](std::string_view bytes) { return deflate_all(bytes, Z_NO_FLUSH); }));
  return deflate_all("", Z_FINISH);
}

}  // namespace jfrw::cli
