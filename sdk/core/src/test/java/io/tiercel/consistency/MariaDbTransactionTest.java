package io.tiercel.consistency;

import io.tiercel.testkit.DatabaseServer;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;

class MariaDbTransactionTest extends TransactionContract {
    private static DatabaseServer server;

    @BeforeAll
    static void startDatabase() {
        server = DatabaseServer.start();
    }

    @AfterAll
    static void stopDatabase() {
        server.close();
    }

    @Override
    Accounts getDatabase() {
        return new Accounts(server.jdbcUrl(), server.user(), server.password());
    }
}
