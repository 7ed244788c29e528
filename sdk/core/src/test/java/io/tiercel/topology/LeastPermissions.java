package io.tiercel.topology;

import static io.tiercel.TestSupport.runCommands;
import static org.assertj.core.api.Assertions.assertThat;

import io.tiercel.CacheClientBuilder;
import io.tiercel.testkit.RedisServer;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/** The ACL user that the manual lists. */
final class LeastPermissions {
    private LeastPermissions() {}

    static void grantPermissions(List<RedisServer> servers) throws IOException {
        String manual = Files.readString(Path.of("../../docs/redis.md"));
        List<String> rules = new ArrayList<>(List.of(
                manual.replaceAll("(?s).*ACL SETUSER shop (.*?)\\s*```.*", "$1").split("\\s+")));
        rules.addAll(List.of(">secret", "~contract:*", "~strong:*"));
        runCommands(servers.get(0), admin -> {
            if (admin.aclCat("slow").contains("waitaof")) {
                rules.add("+waitaof");
            }
        });
        servers.forEach(server -> runCommands(server, admin -> admin.aclSetUser("shop", rules.toArray(String[]::new))));
    }

    static CacheClientBuilder logIn(CacheClientBuilder builder) {
        return builder.credentials("shop", "secret");
    }

    /** Redisson probes for a Cluster and for sharded channels, and tolerates the refusals. */
    static void assertNothingWasRefused(RedisServer server) {
        runCommands(
                server,
                admin -> assertThat(admin.aclLog())
                        .extracting(refusal -> refusal.getReason() + " " + refusal.getObject())
                        .allMatch(refusal -> refusal.matches("key test1|command pubsub.*")));
    }
}
