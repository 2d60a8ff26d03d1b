import java.nio.file.Files;
import java.nio.file.Paths;

/** Compiles over and over, in the folder `args[0]`, until it is killed. */
public final class Compiling {
  private Compiling() {}

  public static void main(String[] args) throws Exception {
    for (;;) {
      String folder = Files.createTempDirectory(Paths.get(args[0]), "javac").toString();
      Class.forName("Javac")
          .getMethod("main", String[].class)
          .invoke(null, (Object) new String[] {folder, "com/sun/org/apache/xpath"});
    }
  }
}
