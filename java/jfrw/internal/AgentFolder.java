package jfrw.internal;

import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Paths;
import java.util.Collections;
import java.util.List;

/** Names the jar's folder with the agent for a JVM, such as Linux-amd64 or Linux-aarch64-musl. */
final class AgentFolder {
  private AgentFolder() {}

  static String ofThisJvm() {
    List<String> maps;
    try {
      // A path may hold any bytes, and this charset refuses none.
      maps = Files.readAllLines(Paths.get("/proc/self/maps"), StandardCharsets.ISO_8859_1);
    } catch (IOException | SecurityException e) {
      maps = Collections.emptyList();
    }
    return of(System.getProperty("os.name"), System.getProperty("os.arch"), maps);
  }

  /** {@code maps} has the lines of /proc/self/maps. */
  static String of(String system, String processor, List<String> maps) {
    return system + "-" + processor + (usesMusl(maps) ? "-musl" : "");
  }

  private static boolean usesMusl(List<String> maps) {
    boolean hasMusl = false;
    for (String line : maps) {
      String name = line.substring(line.lastIndexOf('/') + 1).replace(" (deleted)", "");
      // A JVM for glibc on Alpine also maps musl, for the libraries it finds there.
      if (name.equals("libc.so.6") || name.startsWith("libc-2."))
        return false;
      // Debian calls musl's file libc.so.
      hasMusl |= name.startsWith("ld-musl-") || name.equals("libc.so");
    }
    return hasMusl;
  }
}
