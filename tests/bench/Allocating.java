/** Allocates {@code args[1]} MiB of small arrays at the end of a chain of {@code args[0]} calls. */
public final class Allocating {
  private static final Object[] SINK = new Object[16];

  private Allocating() {}

  private static int descend(int depth) {
    if (depth > 0) {
      return descend(depth - 1) + 1;
    }
    for (int i = 0; i < 256; i++) {
      SINK[i & 15] = new byte[240];
    }
    return 0;
  }

  public static void main(String[] args) {
    int depth = Integer.parseInt(args[0]);
    for (int i = Integer.parseInt(args[1]) * 16; i > 0; i--) {
      descend(depth);
    }
  }
}
