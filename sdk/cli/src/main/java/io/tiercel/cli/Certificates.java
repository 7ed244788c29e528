package io.tiercel.cli;

import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.security.KeyStore;
import java.security.cert.Certificate;
import java.security.cert.CertificateFactory;
import javax.net.ssl.KeyManagerFactory;
import javax.net.ssl.TrustManagerFactory;

/** Loads the files of {@code --cacert} and {@code --identity}. */
final class Certificates {
    private Certificates() {}

    static TrustManagerFactory loadTrustManagers(Path pemFile) {
        try (InputStream input = Files.newInputStream(pemFile)) {
            KeyStore store = KeyStore.getInstance("PKCS12");
            store.load(null, null);
            for (Certificate authority : CertificateFactory.getInstance("X.509").generateCertificates(input)) {
                store.setCertificateEntry("authority " + store.size(), authority);
            }
            if (store.size() == 0) {
                throw new IOException("the file contains no certificate");
            }
            TrustManagerFactory factory = TrustManagerFactory.getInstance(TrustManagerFactory.getDefaultAlgorithm());
            factory.init(store);
            return factory;
        } catch (IOException | GeneralSecurityException e) {
            throw new IllegalArgumentException(
                    "--cacert must name a readable file of PEM certificates: " + e.getMessage(), e);
        }
    }

    static KeyManagerFactory loadKeyManagers(Path pkcs12File, String password) {
        try {
            KeyManagerFactory factory = KeyManagerFactory.getInstance(KeyManagerFactory.getDefaultAlgorithm());
            factory.init(KeyStore.getInstance(pkcs12File.toFile(), password.toCharArray()), password.toCharArray());
            return factory;
        } catch (IOException | GeneralSecurityException e) {
            throw new IllegalArgumentException(
                    "--identity must name a PKCS12 file whose password is TIERCEL_IDENTITY_PASSWORD: " + e.getMessage(),
                    e);
        }
    }
}
