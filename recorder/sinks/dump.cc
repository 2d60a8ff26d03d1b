#include "recorder/sinks/dump.h"

#include <sys/stat.h>

#include <cstdint>

#include "absl/strings/str_cat.h"
#include "base/status.h"

namespace jfrw::internal {
namespace {

bool IsSameFile(const std::string& one, const std::string& other) {
  struct stat a{};
  struct stat b{};
  return stat(one.c_str(), &a) == 0 && stat(other.c_str(), &b) == 0 &&
         a.st_dev == b.st_dev && a.st_ino == b.st_ino;
}

}  // namespace

absl::Status DumpSink(Sink& sink, const std::string& path, ZstdEffort effort,
                      FileSystem& files) {
  const SinkTraits traits = sink.traits();
  if (IsSameFile(path, traits.destination) || sink.Owns(path)) {
    return absl::InvalidArgumentError(
        absl::StrCat("cannot dump to ", Quote(path),
                     ": it is the recording's own output; give another path"));
  }
  JFRW_ASSIGN_OR_RETURN(const auto file, files.Create(path));
  uint64_t size = 0;
  const auto append = [&](std::string_view bytes) {
    size += bytes.size();
    return file->WriteAt(size - bytes.size(), bytes);
  };
  const auto source = [&](ByteConsumer consume) { return sink.Copy(consume); };
  if (traits.compressed == HasZstdName(path)) {
    JFRW_RETURN_IF_ERROR(source(append));
  } else if (traits.compressed) {
    JFRW_RETURN_IF_ERROR(Decompress(source, effort, append));
  } else {
    // The plan has no share for zstd here, so take the least.
    JFRW_RETURN_IF_ERROR(Compress(source, ZstdEffort{}, append));
  }
  JFRW_RETURN_IF_ERROR(file->Sync());
  return file->Publish();
}

}  // namespace jfrw::internal
