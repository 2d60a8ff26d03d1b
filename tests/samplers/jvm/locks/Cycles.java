import com.sun.tools.attach.AgentInitializationException;
import com.sun.tools.attach.AgentLoadException;
import com.sun.tools.attach.VirtualMachine;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.lang.management.MemoryPoolMXBean;
import java.util.concurrent.locks.LockSupport;
import java.util.concurrent.locks.ReentrantLock;

/**
 * Starts and stops the agent in its own JVM, while threads contend. Arguments: AGENT OPTIONS, then
 * "cycle COUNT", or "exit MICROSECONDS" to exit that long after asking for a start.
 */
public final class Cycles {
  private static final ReentrantLock LOCK = new ReentrantLock(true);
  private static final Object MONITOR = new Object();

  private Cycles() {}

  private static void contend() {
    Threads.start("lock", 2, () -> {
      while (true) {
        LOCK.lock();
        Threads.pause(1000);
        LOCK.unlock();
      }
    });
    Threads.start("monitor", 2, () -> {
      while (true) {
        synchronized (MONITOR) {
          Threads.pause(1000);
        }
        Threads.pause(100);
      }
    });
  }

  private static long codeBytes() {
    long used = 0;
    for (MemoryPoolMXBean pool : ManagementFactory.getMemoryPoolMXBeans()) {
      used += pool.getName().startsWith("Code") ? pool.getUsage().getUsed() : 0;
    }
    return used;
  }

  private static void cycle(VirtualMachine self, String agent, String options, int count)
      throws Exception {
    codeBytes();
    long before = 0;
    for (int i = 1; i <= count; i++) {
      self.loadAgentPath(agent, options);
      for (int j = 0; j < 300; j++) { // Enough for the JVM to compile a wrapper.
        LockSupport.unpark(Thread.currentThread());
        LockSupport.park();
      }
      if (i == count) {
        Thread.sleep(500);
      }
      self.loadAgentPath(agent, "stop");
      if (i == 10) {
        before = codeBytes();
      }
    }
    long after = codeBytes();
    System.out.println("before=" + before + "\nafter=" + after);
  }

  public static void main(String[] args) throws Exception {
    contend();
    VirtualMachine self = VirtualMachine.attach(Long.toString(ProcessHandle.current().pid()));
    int number = Integer.parseInt(args[3]);
    if (args[2].equals("cycle")) {
      cycle(self, args[0], args[1], number);
      return;
    }
    self.loadAgentPath(args[0], "status");
    Threads.start("exit", () -> {
      Threads.pause(number);
      System.exit(0);
    });
    try {
      while (true) {
        self.loadAgentPath(args[0], args[1]);
        self.loadAgentPath(args[0], "stop");
      }
    } catch (AgentInitializationException | AgentLoadException | IOException e) {
      Thread.sleep(60_000); // The JVM is exiting.
      throw e;
    }
  }
}
