#include "profile/rewrite/read_input.h"

#include <cstdint>
#include <string_view>

#include "absl/strings/str_cat.h"
#include "base/status.h"
#include "jfr_format/reader/chunk_reader.h"

namespace jfrw::rewrite {

absl::Status ReadInput(const Input& input, ChunkVisitor use) {
  absl::Status own;
  const absl::Status status =
      input.for_each_chunk([&](std::string_view bytes, uint64_t offset) {
        return own = internal::NoThrow([&]() -> absl::Status {
                 JFRW_ASSIGN_OR_RETURN(const uint64_t size,
                                       format::ChunkSize(bytes, offset));
                 if (size != bytes.size())
                   return format::DamageAt(offset, "a chunk's size is wrong");
                 try {
                   return use(bytes, offset);
                 } catch (const LimitExceeded& limit) {
                   return absl::UnimplementedError(
                       absl::StrCat("past a limit: ", limit.what));
                 }
               });
      });
  // A source that changed the message has named its file.
  if (!status.ok() && status != own) return status;
  if (!absl::IsDataLoss(own) && !absl::IsUnimplemented(own)) return own;
  return {own.code(),
          absl::StrCat(internal::Quote(input.name), " is ", own.message())};
}

}  // namespace jfrw::rewrite
