#include "recorder/sinks/dump.h"

#include "absl/cleanup/cleanup.h"
#include "absl/strings/str_cat.h"
#include "base/descriptor_thread.h"
#include "base/path.h"
#include "base/status.h"

namespace jfrw::internal {

absl::Status CopyRecording(Sink& sink, bool is_compressed, bool compress,
                           ZstdEffort effort, ByteConsumer consume) {
  const auto source = [&](ByteConsumer each) { return sink.Copy(each); };
  if (is_compressed == compress) return source(consume);
  if (is_compressed) return Decompress(source, effort, consume);
  // The plan has no share for zstd here, so take the least.
  return Compress(source, ZstdEffort{}, consume);
}

absl::Status DumpSink(Sink& sink, const SinkTraits& traits, ZstdEffort effort,
                      const FileOutput& output, FileSystem& files) {
  const std::string& path = output.path;
  if (IsSameFile(path, traits.destination) || sink.Owns(path)) {
    return absl::InvalidArgumentError(
        absl::StrCat("cannot dump to ", Quote(path),
                     ": it is the recording's own output; give another path"));
  }
  JFRW_ASSIGN_OR_RETURN(const auto thread,
                        DescriptorThread::Start("jfrw-dump", output.fd));
  JFRW_ASSIGN_OR_RETURN(auto file, thread->Run([&] {
    return output.fd < 0 ? files.Create(path)
                         : GivenFile(thread->kept())->Create(path);
  }));
  const absl::Cleanup close = [&] { thread->Run([&] { file.reset(); }); };
  uint64_t size = 0;
  const auto append = [&](std::string_view bytes) {
    size += bytes.size();
    return thread->Run(
        [&] { return file->WriteAt(size - bytes.size(), bytes); });
  };
  JFRW_RETURN_IF_ERROR(CopyRecording(sink, traits.compressed, HasZstdName(path),
                                     effort, append));
  return thread->Run([&] {
    JFRW_RETURN_IF_ERROR(file->Sync());
    return file->Publish();
  });
}

}  // namespace jfrw::internal
