package io.tiercel.consistency;

import java.sql.SQLException;
import org.h2.tools.Server;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;

class H2TransactionTest extends TransactionContract {
    private static Server server;

    /** Over TCP, so that another JVM can reach it. */
    @BeforeAll
    static void startDatabase() throws SQLException {
        server = Server.createTcpServer("-tcpPort", "0", "-ifNotExists").start();
    }

    @AfterAll
    static void stopDatabase() {
        server.stop();
    }

    @Override
    Accounts getDatabase() {
        return new Accounts(
                "jdbc:h2:tcp://127.0.0.1:" + server.getPort() + "/mem:bank;DB_CLOSE_DELAY=-1", "bank", "bank");
    }
}
