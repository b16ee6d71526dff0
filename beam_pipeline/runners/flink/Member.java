import java.io.IOException;
import java.util.Arrays;
import org.apache.beam.sdk.expansion.service.ExpansionService;
import org.apache.flink.runtime.entrypoint.StandaloneSessionClusterEntrypoint;
import org.apache.flink.runtime.taskexecutor.TaskManagerRunner;

/** One process of the cluster. It ends as soon as the launcher does, however that ends. */
public class Member {
  public static void main(String[] args) throws Exception {
    Thread tether = new Thread(Member::endWithLauncher);
    tether.setDaemon(true);
    tether.start();

    String[] rest = Arrays.copyOfRange(args, 1, args.length);
    switch (args[0]) {
      case "JobManager" -> StandaloneSessionClusterEntrypoint.main(rest);
      case "TaskManager" -> TaskManagerRunner.main(rest);
      case "JobServer" -> JobServer.main(rest);
      case "ExpansionService" -> ExpansionService.main(rest);
      default -> throw new IllegalArgumentException(args[0]);
    }
  }

  private static void endWithLauncher() {
    try {
      // The launcher holds the other end, and never writes to it.
      System.in.read();
    } catch (IOException closed) {
      // That is an end too.
    }
    System.exit(1);
  }
}
