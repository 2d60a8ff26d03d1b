// What a recording tells of the JVM's arguments.

#include "samplers/jvm/secrets.h"

#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>

#include "absl/strings/match.h"
#include "tests/support/files.h"
#include "tests/support/readers.h"
#include "tests/workloads/java.h"

namespace jfrw::test {
namespace {

TEST_CASE("what looks secret in an argument is masked") {
  const auto [given, shown] = GENERATE(table<std::string, std::string>({
      {"-Ddb.password=a b=c", "-Ddb.password=***"},
      {"-Djavax.net.ssl.keyStorePassword=x",
       "-Djavax.net.ssl.keyStorePassword=***"},
      {"-DAWS_SECRET_ACCESS_KEY=x", "-DAWS_SECRET_ACCESS_KEY=***"},
      {"-Ddd.api-key=x", "-Ddd.api-key=***"},
      {"-Dheaders=Authorization=Bearer x", "-Dheaders=Authorization=***"},
      {R"(-Dconfig={"token": "x"})", R"(-Dconfig={"token":***)"},
      {"-Durl=jdbc:pg://h/d?user=u&password=x",
       "-Durl=jdbc:pg://h/d?user=u&password=***"},
      {"-Durl=amqp://u:p@/s@host/v", "-Durl=amqp://u:***@host/v"},
      {"-Durl=https://abc123@host/1", "-Durl=https://***@host/1"},
      {"-Du=jdbc:oracle:thin:u/p@//h", "-Du=jdbc:oracle:thin:u/***@//h"},
      {"-Did=eyJhbGciOiJIUzI1NiJ9.e30.x", "-Did=***"},
  }));
  CHECK(jvm::MaskArgument(given) == shown);
}

TEST_CASE("other arguments are left alone") {
  const std::string given = GENERATE(
      "-Xmx1g", "-XX:+UseG1GC", "-XX:MaxGCPauseMillis=20", "-Dtokenizer=fast",
      "-Djavax.net.ssl.keyStore=/etc/store.jks",
      "-Ddb.password=", "-Xbootclasspath/a:secret.jar:/lib/secrets:b.jar",
      "-Durl=https://host/@scope/name", "-Xlog:gc:file=gc.log", "");
  CHECK(jvm::MaskArgument(given) == given);
}

TEST_CASE("a secret in a command line ends at the next flag") {
  CHECK(jvm::MaskCommandLine("a.TokenServer 80 --password a b --port 1") ==
        "a.TokenServer 80 --password *** --port 1");
  CHECK(jvm::MaskCommandLine("Main -storepass -x --db.pwd=a b -v  c") ==
        "Main -storepass *** --db.pwd=*** -v  c");
}

TEST_CASE("a value is masked by its name, or as a command line") {
  CHECK(jvm::MaskValue("DB_PASSWORD", "a b") == "***");
  CHECK(jvm::MaskValue("TLS", "-----BEGIN EC PRIVATE KEY-----\nabc") == "***");
  CHECK(jvm::MaskValue("OPTS", "-Xmx1g -Dpass=a -b") == "-Xmx1g -Dpass=***");
  CHECK(jvm::MaskValue("", "run --token\n\ta -v") == "run --token *** -v");
  CHECK(jvm::MaskValue("URL", "amqp://u:p@host") == "amqp://u:***@host");
  CHECK(jvm::MaskValue("PATH", "/bin:/opt/a b\n") == "/bin:/opt/a b\n");
  CHECK(jvm::MaskValue("DB_PASSWORD", "").empty());
}

TEST_CASE("no secret reaches the recording, however it was passed") {
  const TempDir dir;
  WriteFile(dir.Path("args"), "-Ddb.password=hunter1 -Dregion=north");
  const std::string path = dir.Path("a.jfr");
  RunOrThrow(JavaCommand(17, {"@" + dir.Path("args"), AgentFlag("file=" + path),
                              "Console", "--token", "hunter2"}),
             {.env = {"JAVA_TOOL_OPTIONS=-Durl=redis://app:hunter3@cache"}});
  CHECK_FALSE(absl::StrContains(ReadFile(path), "hunter"));
  const ReadEvent jvm =
      ReadWith(Reader::kJdk17, path).OfType("jdk.JVMInformation").at(0);
  CHECK(absl::StrContains(jvm.Text("jvmArguments"),
                          "-Ddb.password=*** -Dregion=north"));
  CHECK(jvm.Text("javaArguments") == "Console --token ***");
}

}  // namespace

}  // namespace jfrw::test
