package io.tiercel.testkit;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.UUID;

/**
 * A private MariaDB on a free port of 127.0.0.1, with a row-format binlog, an empty database and a user who holds every
 * privilege. Where the environment variable {@code TIERCEL_MYSQL_SERVER} names a {@code mysqld} binary, it is that
 * MySQL instead, with GTIDs on. The JDBC driver is the caller's to add.
 */
public final class DatabaseServer implements AutoCloseable {
    private static final String NAME = "tiercel";

    /** Commits reach the operating system but are not forced to disk: quick, and safe against {@link #kill()}. */
    private static final List<String> SETTINGS = List.of(
            "--bind-address=" + Loopback.HOST,
            "--socket=db.sock",
            "--pid-file=db.pid",
            "--skip-name-resolve",
            "--server-id=1",
            "--log-bin=bin",
            "--binlog-format=ROW",
            "--sync-binlog=0",
            "--innodb-flush-log-at-trx-commit=2");

    private static final List<String> MYSQL_SETTINGS =
            List.of("--mysqlx=OFF", "--gtid-mode=ON", "--enforce-gtid-consistency=ON");

    private final int port;
    private final boolean mysql;
    private final String password = UUID.randomUUID().toString();
    private final ServerControl control;

    private DatabaseServer(int port, String[] extraArgs) {
        Optional<Path> mysqld = Programs.namedBy("TIERCEL_MYSQL_SERVER");
        this.port = port;
        this.mysql = mysqld.isPresent();
        Path program = mysqld.orElseGet(() -> mariadb("mariadbd"));
        String binary = program.toString();
        Path directory = Scratch.directory("db-");
        List<String> files = List.of(
                "--no-defaults",
                "--basedir=" + installation(program),
                "--datadir=" + directory.resolve("data"),
                "--tmpdir=" + directory);
        initialize(binary, files);

        List<String> command = new ArrayList<>(List.of(binary));
        command.addAll(files);
        command.addAll(SETTINGS);
        command.addAll(mysql ? MYSQL_SETTINGS : List.of());
        Path setUp = Scratch.write(directory.resolve("set-up.sql"), """
                SET sql_log_bin = 0;
                CREATE DATABASE tiercel CHARACTER SET utf8mb4;
                CREATE USER 'tiercel'@'%%' IDENTIFIED BY '%s';
                GRANT ALL ON *.* TO 'tiercel'@'%%' WITH GRANT OPTION;
                ALTER USER 'root'@'localhost' ACCOUNT LOCK;
                """.formatted(password));
        // Both servers refuse to run as root unless told to, and ignore --user for anyone else.
        command.addAll(List.of("--port=" + port, "--user=root", "--init-file=" + setUp));
        command.addAll(List.of(extraArgs));
        this.control = new LocalServer(command, directory, "ready for connections");
        control.startOrDiscard();
        // The file is read at every start, and a restart must not undo what a test has changed.
        Scratch.write(setUp, "DO 0;\n");
    }

    /**
     * Starts a new server and returns once it answers.
     *
     * @param extraArgs options as on the server's command line, such as {@code "--binlog-row-metadata=FULL"}; they
     *     override the testkit's own
     * @throws IllegalStateException if no server is installed, or it does not start
     */
    public static DatabaseServer start(String... extraArgs) {
        return Loopback.onFreePort(port -> new DatabaseServer(port, extraArgs));
    }

    private void initialize(String binary, List<String> files) {
        List<String> command = new ArrayList<>(files);
        command.add(0, mysql ? binary : mariadb("mariadb-install-db").toString());
        command.addAll(
                mysql
                        ? List.of("--initialize-insecure", "--user=root")
                        : List.of("--skip-test-db", "--skip-name-resolve"));
        ChildProcess.run(command);
    }

    /** A package that was only unpacked cannot find its own files. */
    private static Path installation(Path program) {
        try {
            return program.toRealPath().resolveSibling("..").normalize();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private static Path mariadb(String program) {
        return Programs.find(program)
                .orElseThrow(() -> new IllegalStateException(
                        "found no " + program + ": install MariaDB, or name a mysqld binary in TIERCEL_MYSQL_SERVER"));
    }

    /** The port on 127.0.0.1. It stays the same across restarts. */
    public int port() {
        return port;
    }

    /** A URL for MariaDB's driver, which serves MySQL too. It holds the database, the user and the password. */
    public String jdbcUrl() {
        return "jdbc:mariadb://" + Loopback.HOST + ":" + port + "/" + database() + "?user=" + user() + "&password="
                + password + "&allowPublicKeyRetrieval=true&sslMode=disable";
    }

    /** The name of the database that {@link #jdbcUrl()} selects. */
    public String database() {
        return NAME;
    }

    /** A user with every privilege, those for reading the binlog and for creating other users included. */
    public String user() {
        return NAME;
    }

    /** The user's password, which is random. */
    public String password() {
        return password;
    }

    /** Whether this is MySQL and not MariaDB, for the statements in which they differ. */
    public boolean isMysql() {
        return mysql;
    }

    /** Ends the process with SIGKILL, if it runs, and waits until it is gone. */
    public void kill() {
        control.kill();
    }

    /** Kills the server if it runs, and starts it on the same port with all committed data and its binlog. */
    public void restart() {
        control.kill();
        control.start();
    }

    /** Kills the server and deletes its files. Further calls do nothing. */
    @Override
    public void close() {
        control.discard();
    }
}
