import java.io.File;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.Paths;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.zip.ZipEntry;
import java.util.zip.ZipFile;
import javax.tools.ToolProvider;

/**
 * Compiles part of this JDK's own XML library in the empty folder `args[0]`, on a thread called
 * "javac", and prints that thread's CPU time. `args[1]` selects packages by their prefix.
 * -Dsources=ZIP replaces the JDK's src.zip.
 */
public final class Javac {
  private Javac() {}

  private static List<String> extract(Path folder, String prefix) throws IOException {
    String home = System.getProperty("java.home");
    boolean modular = new File(home, "lib/modules").exists();
    List<String> arguments =
        new ArrayList<>(Arrays.asList("-nowarn", "-XDignore.symbol.file", "-d", folder.toString()));
    if (modular) {
      arguments.addAll(Arrays.asList("--patch-module", "java.xml=" + folder.resolve("java.xml")));
    }
    File own = new File(home, modular ? "lib/src.zip" : "../src.zip");
    try (ZipFile zip = new ZipFile(System.getProperty("sources", own.getPath()))) {
      for (ZipEntry entry : Collections.list(zip.entries())) {
        String name = entry.getName();
        if (name.startsWith((modular ? "java.xml/" : "") + prefix) && name.endsWith(".java")) {
          Path file = folder.resolve(name);
          Files.createDirectories(file.getParent());
          try (InputStream in = zip.getInputStream(entry)) {
            Files.copy(in, file);
          }
          arguments.add(file.toString());
        }
      }
    }
    return arguments;
  }

  public static void main(String[] args) throws IOException, InterruptedException {
    String[] arguments = extract(Paths.get(args[0]), args[1]).toArray(new String[0]);
    int[] status = {1};
    Thread thread = new Thread(() -> {
      status[0] = ToolProvider.getSystemJavaCompiler().run(null, null, null, arguments);
      System.out.println("cpu=" + Cpu.nanos());
    }, "javac");
    thread.start();
    thread.join();
    System.exit(status[0]);
  }
}
