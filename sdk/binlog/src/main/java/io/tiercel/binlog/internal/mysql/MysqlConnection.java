package io.tiercel.binlog.internal.mysql;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.github.shyiko.mysql.binlog.io.ByteArrayInputStream;
import com.github.shyiko.mysql.binlog.network.Authenticator;
import com.github.shyiko.mysql.binlog.network.ClientCapabilities;
import com.github.shyiko.mysql.binlog.network.ServerException;
import com.github.shyiko.mysql.binlog.network.protocol.ErrorPacket;
import com.github.shyiko.mysql.binlog.network.protocol.GreetingPacket;
import com.github.shyiko.mysql.binlog.network.protocol.PacketChannel;
import com.github.shyiko.mysql.binlog.network.protocol.command.Command;
import com.github.shyiko.mysql.binlog.network.protocol.command.QueryCommand;
import com.github.shyiko.mysql.binlog.network.protocol.command.SSLRequestCommand;
import java.io.Closeable;
import java.io.EOFException;
import java.io.IOException;
import java.net.Socket;
import java.net.SocketException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;
import java.util.function.Consumer;
import javax.net.ssl.SSLContext;
import javax.net.ssl.SSLParameters;
import javax.net.ssl.SSLSocket;

/**
 * An authenticated connection, for queries or for replication. It uses the connector's protocol classes but not its
 * {@code BinaryLogClient}, which swallows listener exceptions, skips events that it cannot decode, and cannot run
 * queries. This class throws every failure to the caller.
 */
final class MysqlConnection implements Closeable {
    private static final int MAX_PAYLOAD_BYTES = 0xFFFFFF;
    private static final byte OK_HEADER = 0;
    private static final byte EOF_HEADER = (byte) 0xFE;
    private static final byte ERROR_HEADER = (byte) 0xFF;
    private static final int MAX_EOF_PACKET_BYTES = 8;
    private static final int COM_QUIT = 1;

    private final Socket socket;
    private final PacketChannel channel;
    private final boolean mariaDb;

    private MysqlConnection(Endpoint endpoint, Socket socket) throws IOException {
        this.socket = socket;
        socket.setTcpNoDelay(true);
        setReadTimeout(endpoint.timeout());
        socket.connect(endpoint.address().resolve(), (int) endpoint.timeout().toMillis());
        channel = new PacketChannel(socket);
        GreetingPacket greeting = new GreetingPacket(throwIfError(channel.read()));
        mariaDb = greeting.getServerVersion().contains("MariaDB");
        SSLContext tls = endpoint.tls();
        if (tls != null) {
            startTls(endpoint, tls, greeting);
        }
        new Authenticator(greeting, channel, null, endpoint.user(), endpoint.password()).authenticate();
        channel.authenticationComplete();
        executeQuery("SET NAMES utf8mb4");
    }

    /**
     * Connects. {@code socketListener} receives the socket first, so that another thread can close it to unblock I/O.
     */
    static MysqlConnection open(Endpoint endpoint, Consumer<Closeable> socketListener) throws IOException {
        Socket socket = new Socket();
        try {
            socketListener.accept(socket);
            return new MysqlConnection(endpoint, socket);
        } catch (IOException | RuntimeException e) {
            socket.close();
            throw e;
        }
    }

    private void startTls(Endpoint endpoint, SSLContext tls, GreetingPacket greeting) throws IOException {
        if ((greeting.getServerCapabilities() & ClientCapabilities.SSL) == 0) {
            throw new IOException("the server does not offer TLS");
        }
        SSLRequestCommand request = new SSLRequestCommand();
        request.setCollation(greeting.getServerCollation());
        channel.write(request);
        channel.upgradeToSSL(
                plainSocket -> {
                    try {
                        SSLSocket tlsSocket = (SSLSocket) tls.getSocketFactory()
                                .createSocket(plainSocket, endpoint.address().host(), plainSocket.getPort(), true);
                        SSLParameters parameters = tlsSocket.getSSLParameters();
                        parameters.setEndpointIdentificationAlgorithm("HTTPS");
                        tlsSocket.setSSLParameters(parameters);
                        return tlsSocket;
                    } catch (IOException e) {
                        throw new SocketException("cannot start TLS: " + e);
                    }
                },
                null);
    }

    boolean isMariaDb() {
        return mariaDb;
    }

    void setReadTimeout(Duration timeout) throws IOException {
        socket.setSoTimeout((int) timeout.toMillis());
    }

    /** Encodes text as an SQL literal that is valid under any {@code sql_mode}. */
    static String toSqlLiteral(String text) {
        return "_utf8mb4 X'" + HexFormat.of().formatHex(text.getBytes(UTF_8)) + "'";
    }

    /** Runs ASCII SQL and returns its rows, with NULL as empty text. */
    List<List<String>> executeQuery(String sql) throws IOException {
        sendCommand(new QueryCommand(sql));
        List<List<String>> rows = new ArrayList<>();
        if (readMessage()[0] != OK_HEADER) {
            while (!isEofPacket(readMessage())) {
                // The columns' definitions are not needed.
            }
            for (byte[] packet = readMessage(); !isEofPacket(packet); packet = readMessage()) {
                rows.add(parseRow(new ByteArrayInputStream(packet)));
            }
        }
        return rows;
    }

    private static List<String> parseRow(ByteArrayInputStream row) throws IOException {
        List<String> cells = new ArrayList<>();
        while (row.available() > 0) {
            Number length = row.readPackedNumber();
            cells.add(length == null ? "" : new String(row.read(length.intValue()), UTF_8));
        }
        return cells;
    }

    static boolean isEofPacket(byte[] packet) {
        return packet[0] == EOF_HEADER && packet.length <= MAX_EOF_PACKET_BYTES;
    }

    void sendCommand(Command command) throws IOException {
        channel.write(command);
    }

    /** Reads the next message, reassembling its packets. {@link PacketChannel#read} fails at the 256th packet. */
    byte[] readMessage() throws IOException {
        ByteArrayInputStream input = channel.getInputStream();
        byte[] message = new byte[0];
        int length;
        try {
            do {
                length = input.readInteger(4) & MAX_PAYLOAD_BYTES;
                message = Arrays.copyOf(message, message.length + length);
                input.fill(message, message.length - length, length);
            } while (length == MAX_PAYLOAD_BYTES);
        } catch (EOFException e) {
            throw new EOFException("the server closed the connection");
        }
        return throwIfError(message);
    }

    private static byte[] throwIfError(byte[] message) throws IOException {
        if (message[0] == ERROR_HEADER) {
            ErrorPacket error = new ErrorPacket(Arrays.copyOfRange(message, 1, message.length));
            throw new ServerException(error.getErrorMessage(), error.getErrorCode(), error.getSqlState());
        }
        return message;
    }

    /** Returns whether unread bytes have arrived, decrypted or not. */
    boolean hasBufferedInput() throws IOException {
        return channel.getInputStream().available() > 0
                || (channel.isSSL() && socket.getInputStream().available() > 0);
    }

    /** Sends COM_QUIT first; otherwise the server logs an aborted connection. */
    @Override
    public void close() throws IOException {
        try (socket) {
            sendCommand(() -> new byte[] {COM_QUIT});
        } catch (IOException e) {
            // The connection had already failed, and the socket is closed.
        }
    }
}
