package io.tiercel.testkit;

import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Chooses what runs Redis, and writes its command line. */
final class RedisLauncher {
    static final String READY = "Ready to accept connections";
    static final String NO_BINARY =
            "found no redis-server or valkey-server: install one, or name its binary in TIERCEL_REDIS_SERVER";

    /** No snapshot unless asked for, and no wait before a replica's first copy. */
    private static final List<String> DEFAULTS = List.of("--save", "", "--repl-diskless-sync", "no");

    /** These come last so that they win: the testkit reads the log and owns the process. */
    private static final List<String> FIXED = List.of("--loglevel", "notice", "--logfile", "", "--daemonize", "no");

    private RedisLauncher() {}

    /** A lone server, which can also run in Docker. */
    static ServerControl standalone(int port, List<String> extra) {
        if (binary().isPresent()) {
            return local(port, extra);
        }
        try {
            return new RedisContainer(port, arguments(List.of(), extra));
        } catch (NoClassDefFoundError e) {
            throw new IllegalStateException(
                    NO_BINARY + ", or add org.testcontainers:testcontainers to the class path to use Docker", e);
        }
    }

    static ServerControl local(int port, List<String> extra) {
        return process(Scratch.directory("redis-"), arguments(listenOn(port), extra), READY);
    }

    static ServerControl tls(int port, TlsCertificate certificate, List<String> extra) {
        List<String> base = new ArrayList<>(listenOn(0));
        base.addAll(List.of("--tls-port", String.valueOf(port), "--tls-auth-clients", "no"));
        base.addAll(List.of("--tls-cert-file", certificate.certificateFile().toString()));
        base.addAll(List.of("--tls-key-file", certificate.keyFile().toString()));
        base.addAll(List.of("--tls-ca-cert-file", certificate.authorityFile().toString()));
        return process(Scratch.directory("redis-"), arguments(base, extra), READY);
    }

    static ServerControl sentinel(int port, String configuration) {
        Path directory = Scratch.directory("sentinel-");
        Path file = Scratch.write(directory.resolve("sentinel.conf"), configuration);
        List<String> arguments = new ArrayList<>(List.of(file.toString(), "--sentinel"));
        arguments.addAll(listenOn(port));
        return process(directory, arguments, "+monitor master");
    }

    /** The value of {@code --requirepass}, given as one argument or as two. */
    static @Nullable String password(List<String> arguments) {
        String option = "--requirepass";
        String password = null;
        for (int i = 0; i < arguments.size(); i++) {
            if (arguments.get(i).equals(option) && i + 1 < arguments.size()) {
                password = arguments.get(i + 1);
            } else if (arguments.get(i).startsWith(option + " ")) {
                password = arguments.get(i).substring(option.length()).strip();
            }
        }
        return password;
    }

    private static List<String> listenOn(int port) {
        return List.of("--bind", Loopback.HOST, "--port", String.valueOf(port));
    }

    private static List<String> arguments(List<String> base, List<String> extra) {
        List<String> arguments = new ArrayList<>(DEFAULTS);
        arguments.addAll(base);
        String password = password(extra);
        if (password != null) {
            arguments.addAll(List.of("--masterauth", password));
        }
        arguments.addAll(extra);
        arguments.addAll(FIXED);
        return arguments;
    }

    /** The user's settings after those of a topology. */
    static List<String> settings(List<String> topology, String... extra) {
        if (extra.length > 0 && !extra[0].startsWith("--")) {
            throw new IllegalArgumentException("Redis settings are written as on its command line, each name"
                    + " beginning with two dashes: \"--maxmemory\", \"10mb\"");
        }
        List<String> settings = new ArrayList<>(topology);
        settings.addAll(List.of(extra));
        return settings;
    }

    private static ServerControl process(Path directory, List<String> arguments, String readyText) {
        List<String> command = new ArrayList<>(arguments);
        command.add(
                0,
                binary().orElseThrow(() -> new IllegalStateException(NO_BINARY)).toString());
        return new LocalServer(command, directory, readyText);
    }

    private static Optional<Path> binary() {
        return Programs.namedBy("TIERCEL_REDIS_SERVER")
                .or(() -> Programs.find("redis-server"))
                .or(() -> Programs.find("valkey-server"));
    }
}
