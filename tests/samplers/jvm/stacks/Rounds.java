import java.net.URL;
import java.net.URLClassLoader;
import java.util.function.LongUnaryOperator;

/**
 * Runs Crossings for `args[1]` ms of CPU time, `args[2]` steps at a time. Each round has a new copy
 * of the class, which starts in the interpreter again. `args[0]` is the JNI library.
 * With -Dsparse=true, only the agent's own timer samples it.
 */
public final class Rounds {
  private Rounds() {}

  private static native void bind(Class<?> crossings);

  /** Has the agent sample this thread far more often than the kernel's tick allows. */
  private static native void sampleDensely();

  public static void main(String[] args) throws Exception {
    System.load(args[0]);
    URL[] jar = {Rounds.class.getProtectionDomain().getCodeSource().getLocation()};
    if (!Boolean.getBoolean("sparse")) {
      sampleDensely();
    }
    long end = Cpu.nanos() + Long.parseLong(args[1]) * 1_000_000;
    while (Cpu.nanos() < end) {
      try (URLClassLoader loader = new URLClassLoader(jar, null)) {
        Class<?> type = loader.loadClass("Crossings");
        bind(type);
        LongUnaryOperator round = (LongUnaryOperator) type.getConstructor().newInstance();
        Cpu.sink = round.applyAsLong(Long.parseLong(args[2]));
      }
    }
  }
}
