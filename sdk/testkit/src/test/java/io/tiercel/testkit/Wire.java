package io.tiercel.testkit;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.net.Socket;
import java.net.SocketTimeoutException;

/** A bare connection to Redis, which shows what a client library would hide. */
final class Wire implements AutoCloseable {
    private static final int PATIENCE_MILLIS = 30_000;

    private final Socket socket;
    private final BufferedReader replies;

    Wire(int port) throws IOException {
        socket = new Socket();
        socket.connect(Loopback.address(port));
        socket.setSoTimeout(PATIENCE_MILLIS);
        replies = new BufferedReader(new InputStreamReader(socket.getInputStream(), UTF_8));
    }

    void send(String inlineCommand) throws IOException {
        socket.getOutputStream().write((inlineCommand + "\r\n").getBytes(UTF_8));
    }

    String readLine() throws IOException {
        return replies.readLine();
    }

    String call(String inlineCommand) throws IOException {
        send(inlineCommand);
        return readLine();
    }

    void assertSilent() throws IOException {
        socket.setSoTimeout(150);
        assertThatThrownBy(replies::read).isInstanceOf(SocketTimeoutException.class);
        socket.setSoTimeout(PATIENCE_MILLIS);
    }

    @Override
    public void close() throws IOException {
        socket.close();
    }
}
