import java.util.function.LongUnaryOperator;

/** Redefines a class while "burner" runs it, which also throws its compiled code away. */
public final class Redefining {
  private static volatile boolean done;

  private Redefining() {}

  private static native int redefine(Class<?> type, byte[] bytes);

  public static void main(String[] args) throws Exception {
    System.load(args[0]);
    LongUnaryOperator shape = new Shapes().chain(1, 1);
    Thread burner = new Thread(() -> burn(shape), "burner");
    burner.start();
    int redefined = 0;
    for (int i = 0; i < 60; i++) {
      Thread.sleep(15);
      byte[] bytes = Shapes.bytes(1);
      // Another multiplier, so that the running method becomes obsolete. 5 tags a long.
      for (int at = 0; at + 8 < bytes.length; at++) {
        if (bytes[at] == 5 && bytes[at + 1] == 0 && bytes[at + 8] == 31) {
          bytes[at + 8] += (byte) i;
        }
      }
      redefined += redefine(shape.getClass(), bytes) == 0 ? 1 : 0;
      if (i % 10 == 0) {
        System.gc();
      }
    }
    done = true;
    burner.join();
    System.out.println("redefined=" + redefined);
  }

  private static void burn(LongUnaryOperator shape) {
    while (!done) {
      shape.applyAsLong(System.nanoTime() + 3_000_000);
    }
  }
}
