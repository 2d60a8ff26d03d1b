import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.util.Arrays;
import java.util.zip.CRC32;

/**
 * Plays each scene named in `args[1..]` on a thread of that name. `args[0]` is the JNI library.
 * Methods named far* are never inlined.
 */
public final class Scenes extends Thread {
  private static final long NANOS = 250_000_000;
  private static final MethodHandle TURN = findTurn();
  private static volatile Object kept;

  private Scenes(String name) {
    super(null, null, name, name.equals("overflow") ? 400 << 10 : 32 << 20);
  }

  /** Unless `nanos` is 0, prints the stack as JVMTI has it, and then uses that much CPU time. */
  private static native void witness(String scene, long nanos);

  /** Calls compare() from within the C library's qsort(). */
  private static native void sort();

  private static MethodHandle findTurn() {
    try {
      return MethodHandles.lookup().findVirtual(
          Scenes.class, "turn", MethodType.methodType(void.class, int.class, long.class));
    } catch (ReflectiveOperationException e) {
      throw new AssertionError(e);
    }
  }

  private void farDescend(int levels, long nanos) {
    Runnable next = () -> viaHandle(levels, nanos);
    next.run();
  }

  private void viaHandle(int levels, long nanos) {
    try {
      TURN.invokeExact(this, levels, nanos);
    } catch (Throwable e) {
      throw new AssertionError(e);
    }
  }

  private native void viaNative(int levels, long nanos);

  void turn(int levels, long nanos) {
    if (levels == 0) {
      small(nanos);
    } else if (levels % 2 == 0) {
      viaNative(levels - 1, nanos);
    } else {
      farDescend(levels - 1, nanos);
    }
  }

  private void small(long nanos) {
    witness(getName(), nanos);
  }

  private static long hot(long x) {
    x = (x ^ x >>> 30) * 0xBF58476D1CE4E5B9L;
    x = (x ^ x >>> 27) * 0x94D049BB133111EBL;
    x = (x ^ x >>> 31) * 0xBF58476D1CE4E5B9L;
    return (x ^ x >>> 29) * 0x94D049BB133111EBL;
  }

  private static long farLoop(long x, int rounds) {
    for (int i = 0; i < rounds; i++) {
      x = hot(x);
    }
    return x;
  }

  static int compare(int a, int b) {
    return Long.compare(farLoop(a, 100), farLoop(b, 100));
  }

  private static void farAllocate() {
    kept = new byte[8][8][8];
  }

  private static void farChecksum(byte[] bytes) {
    CRC32 crc = new CRC32();
    crc.update(bytes, 0, bytes.length);
    Cpu.sink = crc.getValue();
  }

  // The stack is `frames` deep from here on, in bottom().
  private static long dive(int frames) {
    return frames == 2 ? bottom() : dive(frames - 1) + 1;
  }

  private static long bottom() {
    long x = 1;
    for (int i = 0; i < 50_000_000; i++) {
      x = x * 6364136223846793005L + (x >>> 29);
    }
    return x;
  }

  private static long overflow(int unused) {
    try {
      return overflow(unused) + 1;
    } catch (StackOverflowError e) {
      long x = 1;
      for (int i = 0; i < 200_000; i++) {
        x = x * 6364136223846793005L + (x >>> 29);
      }
      return x;
    }
  }

  // Seldom reads the CPU clock, as Cpu.burn().
  private static void repeat(Runnable work) {
    long goal = Cpu.nanos() + NANOS;
    for (long left = NANOS; left > 0; left = goal - Cpu.nanos()) {
      for (long end = System.nanoTime() + left; System.nanoTime() < end;) {
        work.run();
      }
    }
  }

  @Override
  public void run() {
    byte[] bytes = new byte[1 << 16];
    switch (getName()) {
      case "cold":
        farDescend(4, NANOS);
        break;
      case "warm":
      case "hot":
        for (int i = getName().equals("hot") ? 20_000 : 400; i >= 0; i--) {
          farDescend(4, i == 0 ? NANOS : 0);
        }
        break;
      case "loop":
        for (int i = 0; i < 20_000; i++) {
          Cpu.sink = farLoop(i, 20);
        }
        repeat(() -> Cpu.sink = farLoop(Cpu.sink | 1, 200_000));
        break;
      case "sort":
        repeat(Scenes::sort);
        break;
      case "allocate":
        repeat(() -> {
          for (int i = 0; i < 1000; i++) {
            farAllocate();
          }
        });
        break;
      case "checksum":
        repeat(() -> {
          for (int i = 0; i < 100; i++) {
            farChecksum(bytes);
          }
        });
        break;
      case "collect":
        Object[] live = new Object[500_000];
        Arrays.setAll(live, i -> new int[1]);
        kept = live;
        for (int i = 0; i < 4; i++) {
          System.gc();
        }
        break;
      case "overflow":
        repeat(() -> Cpu.sink = overflow(0));
        break;
      default: // A depth, of which this frame is one.
        Cpu.sink = dive(Integer.parseInt(getName()) - 1);
    }
  }

  public static void main(String[] args) throws InterruptedException {
    System.load(args[0]);
    for (String name : Arrays.copyOfRange(args, 1, args.length)) {
      Scenes scene = new Scenes(name);
      scene.setUncaughtExceptionHandler((thread, e) -> {
        e.printStackTrace();
        System.exit(1);
      });
      scene.start();
      scene.join();
    }
  }
}
