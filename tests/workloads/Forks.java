import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/**
 * Burns CPU, then runs the given number of child JVMs in turn, which burn too. As JMH's forks do,
 * they get this JVM's arguments and its environment.
 */
public final class Forks {
  private static final long BURN_NANOS = 100_000_000;

  private Forks() {}

  public static void main(String[] args) throws IOException, InterruptedException {
    if (args.length == 0) {
      Cpu.burn(BURN_NANOS);
    } else {
      parent(Integer.parseInt(args[0]));
    }
  }

  private static void parent(int forks) throws IOException, InterruptedException {
    Cpu.burn(BURN_NANOS);
    List<String> command = new ArrayList<>();
    command.add(System.getProperty("java.home") + "/bin/java");
    command.addAll(ManagementFactory.getRuntimeMXBean().getInputArguments());
    command.addAll(Arrays.asList("-cp", System.getProperty("java.class.path"), "Forks"));
    for (int i = 0; i < forks; i++) {
      if (new ProcessBuilder(command).inheritIO().start().waitFor() != 0) {
        System.exit(1);
      }
    }
  }
}
