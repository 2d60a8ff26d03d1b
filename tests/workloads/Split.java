/** Spends 50%, 30% and 20% of `args[0]` milliseconds in three methods, beside a sleeper. */
public final class Split {
  private Split() {}

  static void half(long unit) {
    Cpu.burn(5 * unit);
  }

  static void third(long unit) {
    Cpu.burn(3 * unit);
  }

  static void fifth(long unit) {
    Cpu.burn(2 * unit);
  }

  public static void main(String[] args) throws InterruptedException {
    long unit = Long.parseLong(args[0]) * 1_000_000 / 50;
    Thread worker = new Thread(() -> {
      for (int i = 0; i < 5; i++) {
        half(unit);
        third(unit);
        fifth(unit);
      }
    }, "worker with a long name \u00e9\ud83d\ude00");
    worker.start();
    worker.join();
  }
}
