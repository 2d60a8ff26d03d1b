package jfrw.internal;

import java.util.ArrayList;
import java.util.List;

/** Prints the agent's folder for some processes, and how another processor is refused. */
public final class Folders {
  private Folders() {}

  private static void print(String name, String... paths) {
    List<String> maps = new ArrayList<>();
    for (String path : paths) maps.add("7f10a000-7f10b000 r-xp 00014000 fe:00 1234    " + path);
    System.out.println(name + ": " + AgentFolder.of("Linux", "aarch64", maps));
  }

  public static void main(String[] arguments) {
    print("Alpine", "/usr/lib/jvm/bin/java", "/lib/ld-musl-aarch64.so.1", "[stack]");
    print("Debian's musl", "/usr/lib/aarch64-linux-musl/libc.so");
    print("upgraded", "/usr/lib/aarch64-linux-musl/libc.so (deleted)");
    print("glibc on Alpine", "/lib/ld-musl-aarch64.so.1", "/usr/glibc-compat/lib/libc.so.6");
    print("old glibc", "/lib64/libc-2.17.so", "/lib/ld-musl-aarch64.so.1");
    print("no /proc");
    System.setProperty("os.arch", "s390x");
    try {
      jfrw.Profiler.execute("status");
    } catch (IllegalStateException e) {
      System.out.println(e.getMessage());
    }
  }
}
