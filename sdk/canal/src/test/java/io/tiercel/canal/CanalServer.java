package io.tiercel.canal;

import com.alibaba.otter.canal.instance.manager.CanalInstanceWithManager;
import com.alibaba.otter.canal.instance.manager.model.Canal;
import com.alibaba.otter.canal.instance.manager.model.CanalParameter;
import com.alibaba.otter.canal.protocol.SecurityUtil;
import com.alibaba.otter.canal.server.embedded.CanalServerWithEmbedded;
import com.alibaba.otter.canal.server.netty.CanalServerWithNetty;
import io.tiercel.testkit.ChildJvm;
import io.tiercel.testkit.DatabaseServer;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.nio.charset.StandardCharsets;
import java.util.List;

/** A real Canal server on 127.0.0.1, in a JVM of its own. */
record CanalServer(ChildJvm jvm, int port) implements AutoCloseable {
    static final String DESTINATION = "shop";
    static final String USER = "consumer";
    static final String PASSWORD = "open sesame";

    static CanalServer start(DatabaseServer database) {
        ChildJvm jvm = ChildJvm.start(
                List.of(
                        "-Xmx256m",
                        "-XX:TieredStopAtLevel=1",
                        "-XX:+UseSerialGC",
                        "--sun-misc-unsafe-memory-access=allow",
                        "-Dorg.slf4j.simpleLogger.defaultLogLevel=warn"),
                CanalServer.class,
                String.valueOf(database.port()),
                database.user(),
                database.password());
        int port = Integer.parseInt(jvm.awaitLine("listening on ").replaceAll("\\D", ""));
        jvm.awaitLine("find start position successfully");
        return new CanalServer(jvm, port);
    }

    public static void main(String[] args) throws Exception {
        CanalParameter parameters = new CanalParameter();
        parameters.setIndexMode(CanalParameter.IndexMode.MEMORY);
        parameters.setDbAddresses(
                List.of(new InetSocketAddress(InetAddress.getLoopbackAddress(), Integer.parseInt(args[0]))));
        parameters.setDbUsername(args[1]);
        parameters.setDbPassword(args[2]);
        parameters.setSlaveId(1234L);
        parameters.setDetectingEnable(false);
        parameters.setParallel(true);
        Canal canal = new Canal();
        canal.setId(1L);
        canal.setName(DESTINATION);
        canal.setCanalParameter(parameters);

        CanalServerWithEmbedded server = CanalServerWithEmbedded.instance();
        server.setMetricsPort(0);
        server.setUser(USER);
        server.setPasswd(SecurityUtil.scrambleGenPass(PASSWORD.getBytes(StandardCharsets.UTF_8)));
        server.setCanalInstanceGenerator(destination -> new CanalInstanceWithManager(canal, ".*\\..*"));
        int port;
        try (ServerSocket portProbe = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
            port = portProbe.getLocalPort();
        }
        CanalServerWithNetty network = CanalServerWithNetty.instance();
        network.setIp("127.0.0.1");
        network.setPort(port);
        network.start();
        System.out.println("listening on " + port);
        server.start(DESTINATION);
    }

    @Override
    public void close() {
        jvm.close();
    }
}
