import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.lang.invoke.MutableCallSite;
import java.util.function.LongUnaryOperator;
import java.util.zip.CRC32;

/**
 * Calls in every way that a JVM can. The test reads this file as the call graph: a line may call
 * the names that stand before a "(" on it, comments included. No method calls both another and that
 * one's callee, so a skipped frame makes an illegal edge. Methods named far* are never inlined.
 */
public final class Crossings implements LongUnaryOperator {
  private static final MethodType TYPE = MethodType.methodType(long.class, long.class);
  private static final MethodHandle[] HANDLES = {find("farHandled"), find("handled")};
  private static final MutableCallSite SITE = new MutableCallSite(HANDLES[0]);
  private static final MethodHandle THROUGH_SITE = SITE.dynamicInvoker();
  private static final Base[] SHAPES = {new First(), new Second(), new Third()};
  private static final Shape[] INTERFACES = SHAPES;
  private static final Failure FAILURE = new Failure();
  private final byte[] bytes = new byte[600];
  private final Object[] objects = new Object[64];
  private final CRC32 crc = new CRC32();
  private Object kept;

  interface Shape {
    long viaInterface(long x);
  }

  abstract static class Base implements Shape {
    abstract long viaClass(long x);
  }

  static final class First extends Base {
    public long viaInterface(long x) {
      return farLeaf(x) + 1;
    }

    public long viaClass(long x) {
      return leaf(x) + 2;
    }
  }

  static final class Second extends Base {
    public long viaInterface(long x) {
      return leaf(x) + 3;
    }

    public long viaClass(long x) {
      return farLeaf(x) + 4;
    }
  }

  static final class Third extends Base {
    public long viaInterface(long x) {
      return x + 5;
    }

    public long viaClass(long x) {
      return x + 6;
    }
  }

  static final class Failure extends RuntimeException {
    private static final long serialVersionUID = 1;
  }

  private static MethodHandle find(String name) {
    try {
      return MethodHandles.lookup().findStatic(Crossings.class, name, TYPE);
    } catch (ReflectiveOperationException e) {
      throw new AssertionError(e);
    }
  }

  static long leaf(long x) {
    return x * 6364136223846793005L + (x >>> 29);
  }

  static long farLeaf(long x) {
    return x * 31 + (x >>> 7);
  }

  static long farDispatch(long x) {
    for (int i = 0; i < 9; i++) {
      x = SHAPES[i % 3].viaClass(x);
      x = INTERFACES[i % 3].viaInterface(x);
    }
    return x;
  }

  static long outer(long x) {
    return middle(x) ^ 1;
  }

  static long middle(long x) {
    x = leaf(x);
    return farMany(x, 1, 2, 3, 4, 5, 6, 7, x);
  }

  // Some arguments go on the stack.
  static long farMany(long a, long b, long c, long d, long e, long f, long g, long h, long i) {
    return farLeaf(a + b + c + d + e + f + g + h) + i;
  }

  // Never compiled, so that the adapters stay in use.
  static long interpreted(long x) {
    x += (long) Math.sqrt(x & 0xFFFF);
    return farMany(x, 1, 2, 3, 4, 5, 6, 7, x);
  }

  static long farHandled(long x) {
    return leaf(x);
  }

  static long handled(long x) {
    return farLeaf(x);
  }

  static long farHandles(long x, int i) throws Throwable {
    x = (long) HANDLES[i & 1].invokeExact(x); // farHandled() handled()
    x = (long) THROUGH_SITE.invokeExact(x); // farHandled() handled()
    return retarget(x, i);
  }

  // Deoptimizes its callers while they are on the stack.
  static long retarget(long x, int i) {
    if (i % 30_000 == 29_999) {
      SITE.setTarget(HANDLES[i / 30_000 & 1 ^ 1]);
    }
    return x;
  }

  static long farCatch(long x, int i) {
    try {
      return farPass(x, i);
    } catch (Failure e) {
      return x + 1;
    }
  }

  static long farPass(long x, int i) {
    return farThrow(x, i) + 1;
  }

  static long farThrow(long x, int i) {
    if (i % 8 == 0) {
      throw FAILURE;
    }
    return x;
  }

  private long farCopy(int i) {
    System.arraycopy(bytes, 0, bytes, 8, 300 + i % 200);
    System.arraycopy(objects, 0, objects, 1, 40 + i % 20);
    return bytes[9];
  }

  private long farChecksum() {
    crc.update(bytes, 0, bytes.length);
    return crc.getValue();
  }

  private synchronized long farAllocate(int i) {
    kept = i % 16 == 0 ? new int[2][i & 3][1] : new long[i & 31];
    return kept == bytes ? 1 : 0;
  }

  static native long down(long x); // up()

  static long up(long x) {
    return outer(x);
  }

  static long farNative(long x) {
    return down(x);
  }

  private long farStep(long x, int i) throws Throwable {
    x = farDispatch(x);
    x = outer(x);
    x = interpreted(x);
    x = farHandles(x, i);
    x = farCatch(x, i);
    x += farCopy(i);
    x += farChecksum();
    x += farAllocate(i);
    return i % 4 == 0 ? farNative(x) : x;
  }

  // Called once, so only on-stack replacement compiles it.
  public long applyAsLong(long steps) {
    long x = 1;
    try {
      for (int i = 0; i < steps; i++) {
        x = farStep(x, i);
      }
    } catch (Throwable e) {
      throw new AssertionError(e);
    }
    return x;
  }
}
