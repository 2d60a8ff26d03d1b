#include "tools/cli/record/request.h"

#include <utility>

#include "base/status.h"
#include "session/values.h"
#include "tools/cli/record/outputs.h"
#include "tools/cli/terminal.h"
#include "tools/control/channel.h"

namespace jfrw::cli {

using control::Message;

absl::StatusOr<Request> Request::Make(std::string options,
                                      const std::string& pattern, pid_t pid) {
  Request request;
  request.options_ = std::move(options);
  if (pattern.empty()) return request;
  JFRW_ASSIGN_OR_RETURN(const std::string path, ExpandOutput(pattern, pid));
  JFRW_ASSIGN_OR_RETURN(request.output_,
                        ClaimedFile::Create(path, session::HasTime(pattern)));
  return request;
}

absl::StatusOr<Reply> Request::Send(int socket) {
  Reply reply;
  if (output_) reply.path = output_->claim->path();
  control::Send(socket, Message::kRequest, options_ + '\0' + reply.path,
                output_ ? output_->file.descriptor() : -1);
  for (bool done = false; !done && !reply.ended;) {
    const std::optional<Message> message = control::Receive(socket);
    if (!message)
      return absl::AbortedError("the JVM did not answer; it may have exited");
    if (message->kind == Message::kRemark) Say(message->text);
    if (message->kind == Message::kRefused)
      return absl::FailedPreconditionError(message->text);
    reply.ended = message->kind == Message::kEnded;
    done = message->kind == Message::kDone;
    if (done) reply.answer = message->text;
  }
  if (!output_) return reply;
  JFRW_RETURN_IF_ERROR(output_->Publish());
  reply.file = internal::Descriptor(output_->file.descriptor());
  output_->file.Abandon();
  output_.reset();
  return reply;
}

}  // namespace jfrw::cli
