package io.tiercel;

import org.junit.jupiter.api.extension.RegisterExtension;

/** The fixture of a test that builds clients: they are closed after each test, and load from one fake table. */
public abstract class ClientTestBase {
    @RegisterExtension
    protected final ClientExtension clients = new ClientExtension();

    protected final FakeTable table = new FakeTable();
}
