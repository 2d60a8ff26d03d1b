package jfrw.internal;

import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;

/**
 * Loads the agent that the jar carries. If the process turns out to have another copy, the new one
 * hands over to that and stays unused.
 */
public final class CarriedAgent {
  /** The copies of the agent know each other by this name. */
  private static final String LIBRARY = "libjfrw_agent.so";

  /** Why a copy that was loaded is of no use. It stays in memory, so no other is tried. */
  private static String refusal;

  private CarriedAgent() {}

  /** On return the agent is connected. */
  public static void loadUnlessConnected() {
    // A literal is one object in all class loaders, so copies of the jar load one at a time.
    synchronized ("jfrw: loading the agent") {
      if (!Agent.isConnected())
        Agent.askToConnect();
      if (!Agent.isConnected() && refusal == null)
        load();
      if (!Agent.isConnected())
        throw new IllegalStateException(refusal);
    }
  }

  private static void load() {
    String platform = AgentFolder.ofThisJvm();
    try (InputStream bytes = CarriedAgent.class.getResourceAsStream(platform + "/" + LIBRARY)) {
      if (bytes == null)
        throw new IllegalStateException("this jar has no agent for " + platform
                                        + ("; the one in //:release has those for Linux on amd64 "
                                           + "and aarch64, with glibc and musl"));
      Path folder = Files.createTempDirectory(
          "jfrw-",
          PosixFilePermissions.asFileAttribute(PosixFilePermissions.fromString("rwx------")));
      Path library = folder.resolve(LIBRARY).toAbsolutePath();
      try {
        Files.copy(bytes, library);
        Files.setPosixFilePermissions(library, PosixFilePermissions.fromString("r-x------"));
        System.load(library.toString());
        refusal = "the agent is loaded, but could not connect to this jar";
        Agent.askToConnect();
      } catch (IllegalStateException fromAgent) {
        refusal = fromAgent.getMessage();
      } finally {
        library.toFile().delete();
        folder.toFile().delete();
      }
    } catch (IOException | UnsatisfiedLinkError e) {
      throw new IllegalStateException(
          "cannot load the agent through " + System.getProperty("java.io.tmpdir") + " (" + e
              + "); set java.io.tmpdir to a "
              + "writable folder that allows programs, or start the JVM with -agentpath",
          e);
    }
  }
}
