#include "tools/cli/push/command.h"

#include <csignal>
#include <filesystem>
#include <optional>
#include <string>
#include <system_error>

#include "absl/strings/str_cat.h"
#include "base/status.h"
#include "profile/profile.h"
#include "tools/cli/push/credentials.h"
#include "tools/cli/push/flags.h"
#include "tools/cli/push/follower.h"
#include "tools/cli/push/http_client.h"
#include "tools/cli/push/protocol.h"
#include "tools/cli/push/samples.h"
#include "tools/cli/push/sender.h"
#include "tools/cli/push/shutdown.h"
#include "tools/cli/push/uploader.h"
#include "tools/cli/terminal.h"

namespace jfrw::cli {
namespace {

using internal::Quote;

// With or without the protocol's path, a URL means the same.
Url Endpoint(Url url, const Protocol& protocol) {
  while (url.path.ends_with('/')) url.path.pop_back();
  if (!url.path.ends_with(protocol.path())) url.path += protocol.path();
  return url;
}

absl::Status SendInput(const std::string& input, Sender& sender) {
  JFRW_ASSIGN_OR_RETURN(const Samples samples,
                        Samples::OfInput(input, sender.layout()));
  if (samples.batches().empty()) {
    return absl::NotFoundError(
        absl::StrCat(Quote(input), " has no samples; it has ",
                     profile::ListEvents(samples.profile().event_counts)));
  }
  Progress progress;
  return sender.Send(samples, progress, [&] {
    ShowProgress(absl::StrCat("sent ", sender.totals().sent, " samples"));
  });
}

absl::StatusOr<int> Push(Arguments& arguments) {
  JFRW_ASSIGN_OR_RETURN(const PushFlags flags, PushFlags::Take(arguments));
  const bool keeps_place = flags.follows || !flags.state_folder.empty();
  std::error_code missing;
  const auto input = std::filesystem::status(flags.input, missing);
  if (keeps_place && !is_directory(input) &&
      (exists(input) || !flags.follows || flags.input == "-")) {
    return absl::InvalidArgumentError(
        "--follow and --state need a repository's folder, which " +
        Quote(flags.input) + " is not");
  }
  JFRW_ASSIGN_OR_RETURN(const auto protocol,
                        flags.is_otlp ? OtlpProtocol(flags.service)
                                      : PyroscopeProtocol(flags.service));
  const Url url = Endpoint(flags.url, *protocol);
  JFRW_ASSIGN_OR_RETURN(Credentials credentials,
                        Credentials::FromEnvironment(url));
  Shutdown shutdown;
  if (flags.follows) shutdown.CatchSignals();
  std::signal(SIGPIPE, SIG_IGN);  // A TLS library may write to a closed socket.
  JFRW_ASSIGN_OR_RETURN(
      const auto http, HttpClient::Create({flags.ca_file, flags.timeout,
                                           [&] { return shutdown.IsOver(); }}));
  std::optional<Follower> follower;
  Uploader uploader(
      {url, /*is_patient=*/flags.follows, [&] { follower->NoteRuns(); }},
      *protocol, *http, credentials, shutdown);
  Sender sender(*protocol, uploader);
  // Not the labels, which may change with a restart.
  follower.emplace(Follower::Options{flags.input, flags.state_folder,
                                     absl::StrCat(url.origin, url.path, "\n",
                                                  flags.service.name, "\n",
                                                  credentials.tenant(), "\n")},
                   sender, shutdown);

  const absl::Status status = flags.follows ? follower->Follow()
                              : keeps_place ? follower->CatchUp()
                                            : SendInput(flags.input, sender);
  const auto [uploads, sent, refused] = sender.totals();
  if (status.ok() || sent + refused > 0) {
    std::string summary = absl::StrCat("sent ", sent, " samples to ",
                                       url.origin, " in ", uploads, " uploads");
    if (refused > 0) absl::StrAppend(&summary, "; ", refused, " were refused");
    if (follower->lost_chunks() > 0)
      absl::StrAppend(&summary, "; chunks lost: ", follower->lost_chunks());
    Say(summary);
  }
  if (absl::IsCancelled(status)) {
    return absl::CancelledError(
        "stopped before all was sent; the next start goes on from here");
  }
  JFRW_RETURN_IF_ERROR(status);
  // A sidecar has reported its losses, and a supervisor can do nothing for
  // them.
  return !flags.follows && refused + follower->lost_chunks() > 0 ? 1 : 0;
}

}  // namespace

const Command kPush = {
    "push",
    "Send a recording or a repository to Pyroscope or an OTLP collector",
    R"(Usage: jfrw push FILE|REPOSITORY --url URL --service NAME [FLAGS]

Sends the samples of a recording from any writer. With --follow, it is a sidecar
that sends what is new in a repository until SIGTERM. It needs libcurl.so.4.

  --url URL          The server, with or without the format's path
  --service NAME     The service that the samples are of
  --label KEY=VALUE  A label for all of them. May be repeated
  --format jfr|otlp  Pyroscope's /ingest, the default, or OTLP/HTTP's
                     /v1development/profiles
  --follow           Keep sending, and remember the place across restarts
  --state DIR        Where to keep that place; by default, in the repository.
                     Without --follow, send only what is new and exit
  --ca-file FILE     Trust these certificates in place of the machine's
  --timeout T        Try again after a stall of this length. The default is 30s

Credentials come from JFRW_PUSH_TOKEN, or JFRW_PUSH_USER and JFRW_PUSH_PASSWORD,
and the tenant from JFRW_PUSH_TENANT. With _FILE appended, each names a file that
is read for every request. http_proxy, https_proxy and no_proxy apply.

Examples:
  jfrw push app.jfr --url http://localhost:4040 --service shop --label env=test
  jfrw push /var/lib/jfrw --follow --url https://profiles.example.com --service shop
  jfrw push app.jfr --format otlp --url http://localhost:4318 --service shop
)",
    Push};

}  // namespace jfrw::cli
