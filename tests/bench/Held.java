import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.Arrays;

/**
 * Runs the main class `args[0]` with the other arguments. When it exits, prints "held" and keeps
 * the JVM alive, to be measured, until stdin ends.
 */
public final class Held {
  private Held() {}

  private static void hold() {
    System.out.println("held");
    try {
      System.in.readAllBytes();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  public static void main(String[] args) throws ReflectiveOperationException {
    Runtime.getRuntime().addShutdownHook(new Thread(Held::hold));
    Object rest = Arrays.copyOfRange(args, 1, args.length);
    Class.forName(args[0]).getMethod("main", String[].class).invoke(null, rest);
  }
}
