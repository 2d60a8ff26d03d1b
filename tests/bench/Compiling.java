import java.lang.reflect.Method;
import java.nio.file.Path;
import java.util.List;
import javax.tools.ToolProvider;

/** Compiles the sources of the workload Javac, in the folder `args[0]`, until it is killed. */
public final class Compiling {
  private Compiling() {}

  public static void main(String[] args) throws ReflectiveOperationException {
    Method extract = Class.forName("Javac").getDeclaredMethod("extract", Path.class, String.class);
    extract.setAccessible(true);
    List<?> words = (List<?>) extract.invoke(null, Path.of(args[0]), "com/sun/org/apache/xpath");
    String[] arguments = words.toArray(new String[0]);
    while (ToolProvider.getSystemJavaCompiler().run(null, null, null, arguments) == 0) {
    }
  }
}
