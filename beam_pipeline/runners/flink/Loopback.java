import static net.bytebuddy.matcher.ElementMatchers.named;
import static net.bytebuddy.matcher.ElementMatchers.takesArguments;

import java.io.File;
import java.net.InetSocketAddress;
import java.net.SocketAddress;
import net.bytebuddy.ByteBuddy;
import net.bytebuddy.implementation.MethodCall;
import org.apache.beam.vendor.grpc.v1p69p0.io.grpc.netty.NettyServerBuilder;

/**
 * Beam's gRPC servers listen on every interface, whatever host they are given, and run any job
 * that they are sent. This writes a copy of their builder in which forPort means loopback, to go
 * ahead of the original on the class path.
 */
public class Loopback {
  public static void main(String[] args) throws Exception {
    MethodCall address =
        MethodCall.construct(InetSocketAddress.class.getConstructor(String.class, int.class))
            .with("127.0.0.1")
            .withArgument(0);
    new ByteBuddy()
        .redefine(NettyServerBuilder.class)
        .method(named("forPort").and(takesArguments(int.class)))
        .intercept(
            MethodCall.invoke(NettyServerBuilder.class.getMethod("forAddress", SocketAddress.class))
                .withMethodCall(address))
        .make()
        .saveIn(new File(args[0]));
  }
}
