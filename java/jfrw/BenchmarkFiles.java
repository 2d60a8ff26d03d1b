package jfrw;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.nio.file.StandardCopyOption.REPLACE_EXISTING;

import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.net.URISyntaxException;
import java.nio.file.FileSystemNotFoundException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.Paths;
import java.security.CodeSource;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Collectors;

/** The files of one JMH benchmark, which the jfrw command joins and draws. */
final class BenchmarkFiles {
  private static final int MAX_NAME = 200;

  private final Path folder;
  private final String name;
  private final String command;

  /** {@code command} is null to look for it. */
  BenchmarkFiles(Path folder, String benchmarkId, String command) {
    this.folder = folder;
    this.name = fileName(benchmarkId);
    this.command = command != null ? command : findCommand();
  }

  /** Where the running fork records. */
  Path forkRecording() {
    return file(".fork.jfr");
  }

  /**
   * Keeps the recording of a fork, counted from 1. After the last, it joins them all and draws the
   * flame graph. Returns the lines to show, which tell of any failure.
   */
  String collect(int fork, boolean isLast) {
    StringBuilder report = new StringBuilder();
    try {
      if (fork == 1) {
        Files.deleteIfExists(file(".jfr"));
        Files.deleteIfExists(file(".html"));
      }
      Files.move(forkRecording(), isLast && fork == 1 ? file(".jfr") : kept(fork),
                 REPLACE_EXISTING);
      if (!isLast)
        return "";
      if (fork > 1)
        join(fork, report);
      report.append("Recording:   " + file(".jfr").toAbsolutePath() + "\n");
      run("flame", file(".jfr"), "-o", file(".html"));
      report.append("Flame graph: " + file(".html").toAbsolutePath() + "\n");
    } catch (IOException e) {
      report.append("No flame graph: " + e.getMessage() + "\n");
    }
    return report.toString();
  }

  private void join(int count, StringBuilder report) throws IOException {
    List<Path> parts = new ArrayList<>();
    for (int fork = 1; fork <= count; fork++) parts.add(kept(fork));
    List<Object> arguments = new ArrayList<>(parts);
    arguments.add("-o");
    arguments.add(file(".jfr"));
    try {
      run("merge", arguments.toArray());
    } catch (IOException e) {
      for (Path part : parts) report.append("Recording:   " + part.toAbsolutePath() + "\n");
      throw e;
    }
    for (Path part : parts) Files.delete(part);
  }

  private void run(String verb, Object... arguments) throws IOException {
    ProcessBuilder builder = new ProcessBuilder(command, verb).redirectErrorStream(true);
    for (Object argument : arguments) builder.command().add(argument.toString());
    Process process;
    try {
      process = builder.start();
    } catch (IOException e) {
      throw new IOException(
          "cannot run " + command + "; put jfrw on the PATH, or add the option jfrw=PATH", e);
    }
    process.getOutputStream().close();
    try (BufferedReader output =
             new BufferedReader(new InputStreamReader(process.getInputStream(), UTF_8))) {
      String text = output.lines().collect(Collectors.joining(" "));
      if (process.waitFor() != 0)
        throw new IOException("jfrw " + verb + " failed: " + text);
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new IOException("jfrw " + verb + " was interrupted", e);
    }
  }

  private Path kept(int fork) {
    return file(".fork-" + fork + ".jfr");
  }

  private Path file(String suffix) {
    return folder.resolve(name + suffix);
  }

  /** An id has the values of the parameters, which can be any text. A hash keeps those apart. */
  private static String fileName(String id) {
    String plain = id.replaceAll("[^A-Za-z0-9._-]", "_");
    if (plain.equals(id) && id.length() <= MAX_NAME)
      return id;
    return plain.substring(0, Math.min(plain.length(), MAX_NAME))
        + String.format("-%08x", id.hashCode());
  }

  /** The command of the tree that this jar is installed in, or else the one on the PATH. */
  private static String findCommand() {
    CodeSource source = BenchmarkFiles.class.getProtectionDomain().getCodeSource();
    try {
      Path jar = source == null ? null : Paths.get(source.getLocation().toURI());
      if (jar != null && jar.endsWith("share/java/jfrw.jar")) {
        Path installed = jar.resolveSibling("../../bin/jfrw");
        if (Files.isExecutable(installed))
          return installed.toString();
      }
    } catch (URISyntaxException | IllegalArgumentException | FileSystemNotFoundException e) {
      // The jar is not a plain file.
    }
    return "jfrw";
  }
}
