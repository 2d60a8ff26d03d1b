/** Loads 50,000 classes and prints "ready". Collects garbage once stdin ends. */
public final class Crowded {
  private static final Shapes LOADER = new Shapes();

  private Crowded() {}

  public static void main(String[] args) throws Exception {
    for (int i = 1; i <= 50_000; i++) {
      LOADER.define(i);
    }
    System.out.println("ready");
    while (System.in.read() >= 0) {
    }
    System.gc();
  }
}
