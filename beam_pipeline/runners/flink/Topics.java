import com.fasterxml.jackson.databind.ObjectMapper;
import java.util.List;
import java.util.Properties;
import java.util.concurrent.ExecutionException;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.common.config.ConfigResource;
import org.apache.kafka.common.errors.AuthorizationException;
import org.apache.kafka.common.serialization.ByteArraySerializer;

/**
 * Checks the topics of a stream. Standard input is a JSON list of them, the input first. It prints
 * a line for each that passes, which for the input is its timestamp type. At the first that fails
 * it prints the cause, and ends with status 1.
 */
public class Topics {
  public static class Topic {
    public String name;
    public Properties properties;
  }

  public static void main(String[] args) throws Exception {
    Topic[] topics = new ObjectMapper().readValue(System.in, Topic[].class);
    try {
      System.out.println(timestampType(topics[0]));
      for (int index = 1; index < topics.length; index++) {
        checkOutput(topics[index]);
        System.out.println("usable");
      }
    } catch (Exception error) {
      Throwable cause = error;
      while (cause.getCause() != null) {
        cause = cause.getCause();
      }
      System.out.println(cause.toString().lines().findFirst().orElse(""));
      System.exit(1);
    }
  }

  private static String timestampType(Topic topic) throws Exception {
    try (Admin admin = Admin.create(topic.properties)) {
      admin.describeTopics(List.of(topic.name)).allTopicNames().get();
      ConfigResource resource = new ConfigResource(ConfigResource.Type.TOPIC, topic.name);
      try {
        var configs = admin.describeConfigs(List.of(resource)).all().get();
        return configs.get(resource).get("message.timestamp.type").value();
      } catch (ExecutionException error) {
        // Reading a topic needs no right to see its settings.
        if (error.getCause() instanceof AuthorizationException) {
          return "unknown";
        }
        throw error;
      }
    }
  }

  /** As with a write, a broker that creates topics by itself does so now. */
  private static void checkOutput(Topic topic) {
    ByteArraySerializer bytes = new ByteArraySerializer();
    try (var producer = new KafkaProducer<>(topic.properties, bytes, bytes)) {
      producer.partitionsFor(topic.name);
    }
  }
}
