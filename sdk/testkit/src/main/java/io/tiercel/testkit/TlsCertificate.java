package io.tiercel.testkit;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static java.util.stream.Collectors.joining;

import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.security.KeyStore;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Base64;
import java.util.List;
import javax.net.ssl.SSLContext;
import javax.net.ssl.TrustManagerFactory;
import redis.clients.jedis.SslOptions;
import redis.clients.jedis.SslVerifyMode;

/**
 * A server certificate signed by a throwaway authority. Making one takes about a second, so share it between tests. Its
 * files last until the JVM ends.
 */
public final class TlsCertificate {
    private static final String PASSWORD = "changeit";

    private final Path directory = Scratch.directory("tls-");

    private TlsCertificate() {}

    /** Makes a new authority, and a certificate that is valid for exactly these host names and IP addresses. */
    public static TlsCertificate forHosts(String... hosts) {
        if (hosts.length == 0) {
            throw new IllegalArgumentException("name at least one host, such as \"localhost\" or \"127.0.0.1\"");
        }
        String names = Arrays.stream(hosts)
                .map(host -> (host.matches("[0-9.]+|.*:.*") ? "ip:" : "dns:") + host)
                .collect(joining(","));
        TlsCertificate certificate = new TlsCertificate();
        certificate.generateKey("authority", "-ext", "bc:c");
        certificate.generateKey("server", "-signer", "authority", "-ext", "san=" + names);
        try {
            certificate.export();
        } catch (IOException | GeneralSecurityException e) {
            throw new IllegalStateException("cannot export the certificate that keytool made", e);
        }
        return certificate;
    }

    /** A PKCS12 file that holds only the authority's certificate. */
    public Path trustStore() {
        return directory.resolve("trust.p12");
    }

    /** The password of {@link #trustStore()}. */
    public String trustStorePassword() {
        return PASSWORD;
    }

    /** A context that trusts this authority and no other. */
    public SSLContext sslContext() {
        try {
            TrustManagerFactory trust = TrustManagerFactory.getInstance(TrustManagerFactory.getDefaultAlgorithm());
            trust.init(KeyStore.getInstance(trustStore().toFile(), PASSWORD.toCharArray()));
            SSLContext context = SSLContext.getInstance("TLS");
            context.init(null, trust.getTrustManagers(), null);
            return context;
        } catch (IOException | GeneralSecurityException e) {
            throw new IllegalStateException("cannot read " + trustStore(), e);
        }
    }

    /** The authority's certificate, in PEM. */
    public Path authorityFile() {
        return directory.resolve("authority.pem");
    }

    /** The server's certificate, in PEM. */
    public Path certificateFile() {
        return directory.resolve("server.pem");
    }

    /** The server's private key, in PEM. */
    public Path keyFile() {
        return directory.resolve("server-key.pem");
    }

    /** For the testkit's own connections, which must also reach a server that was given the wrong name on purpose. */
    SslOptions trustingAnyHostName() {
        return SslOptions.builder()
                .truststore(trustStore().toFile(), PASSWORD.toCharArray())
                .sslVerifyMode(SslVerifyMode.CA)
                .build();
    }

    private Path keyStore() {
        return directory.resolve("keys.p12");
    }

    private void generateKey(String alias, String... options) {
        List<String> command = new ArrayList<>(List.of(Programs.ofThisJdk("keytool"), "-genkeypair"));
        command.addAll(List.of("-keystore", keyStore().toString(), "-storepass", PASSWORD));
        command.addAll(List.of("-alias", alias, "-dname", "CN=Tiercel test " + alias, "-keyalg", "RSA"));
        command.addAll(List.of("-keysize", "2048", "-startdate", "-1d", "-validity", "30"));
        command.addAll(List.of(options));
        ChildProcess.run(command);
    }

    private void export() throws IOException, GeneralSecurityException {
        char[] password = PASSWORD.toCharArray();
        KeyStore keys = KeyStore.getInstance(keyStore().toFile(), password);
        writePem(
                authorityFile(), "CERTIFICATE", keys.getCertificate("authority").getEncoded());
        writePem(certificateFile(), "CERTIFICATE", keys.getCertificate("server").getEncoded());
        writePem(keyFile(), "PRIVATE KEY", keys.getKey("server", password).getEncoded());

        KeyStore trust = KeyStore.getInstance("PKCS12");
        trust.load(null, null);
        trust.setCertificateEntry("authority", keys.getCertificate("authority"));
        try (OutputStream file = Files.newOutputStream(trustStore())) {
            trust.store(file, password);
        }
    }

    private static void writePem(Path file, String label, byte[] der) {
        String body = Base64.getMimeEncoder(64, "\n".getBytes(US_ASCII)).encodeToString(der);
        Scratch.write(file, "-----BEGIN " + label + "-----\n" + body + "\n-----END " + label + "-----\n");
    }
}
