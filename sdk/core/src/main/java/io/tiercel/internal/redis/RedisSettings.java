package io.tiercel.internal.redis;

import io.tiercel.api.CacheException;
import java.security.GeneralSecurityException;
import java.time.Duration;
import java.util.Arrays;
import javax.net.ssl.KeyManagerFactory;
import javax.net.ssl.SSLContext;
import javax.net.ssl.SSLParameters;
import javax.net.ssl.SSLSocketFactory;
import javax.net.ssl.TrustManagerFactory;
import org.jspecify.annotations.Nullable;
import redis.clients.jedis.ClientSetInfoConfig;
import redis.clients.jedis.DefaultJedisClientConfig;
import redis.clients.jedis.JedisClientConfig;

/** The connection settings that Jedis and Redisson share. */
public record RedisSettings(
        RedisUri uri,
        Duration timeout,
        @Nullable String sentinelUser,
        @Nullable String sentinelPassword,
        @Nullable TrustManagerFactory trustManagers,
        @Nullable KeyManagerFactory keyManagers) {

    @SuppressWarnings("deprecation") // SslOptions reads key stores from files; these are already loaded.
    JedisClientConfig createJedisConfig(@Nullable String user, @Nullable String password, int database) {
        DefaultJedisClientConfig.Builder config = DefaultJedisClientConfig.builder()
                .serverDefaultProtocol()
                .timeoutMillis(Math.clamp(timeout.toMillis(), 0, Integer.MAX_VALUE))
                .clientName("tiercel")
                .clientSetInfoConfig(ClientSetInfoConfig.DISABLED)
                .user(user)
                .password(password);
        if (uri.tls()) {
            SSLParameters sslParameters = new SSLParameters();
            sslParameters.setEndpointIdentificationAlgorithm("HTTPS");
            config.ssl(true).sslSocketFactory(createSocketFactory()).sslParameters(sslParameters);
        }
        return config.database(database).build();
    }

    private SSLSocketFactory createSocketFactory() {
        try {
            if (keyManagers == null && trustManagers == null) {
                return SSLContext.getDefault().getSocketFactory();
            }
            SSLContext context = SSLContext.getInstance("TLS");
            context.init(
                    keyManagers == null ? null : keyManagers.getKeyManagers(),
                    trustManagers == null ? null : trustManagers.getTrustManagers(),
                    null);
            return context.getSocketFactory();
        } catch (GeneralSecurityException e) {
            throw new CacheException("the SSLContext for Redis could not be initialized", e);
        }
    }

    /** Removes the passwords from a server's or a library's message. */
    public String redactSecrets(String message) {
        String redacted = message;
        for (String secret : Arrays.asList(uri.password(), sentinelPassword)) {
            redacted = secret == null ? redacted : redacted.replace(secret, "***");
        }
        return redacted;
    }

    @Override
    public String toString() {
        return uri.toString();
    }
}
