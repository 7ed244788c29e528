package io.tiercel.cli;

import static java.util.stream.Collectors.joining;

import io.tiercel.internal.admin.CacheAdmin;
import io.tiercel.internal.admin.CacheAdmin.Address;
import io.tiercel.internal.admin.CacheAdmin.Credentials;
import io.tiercel.internal.admin.CacheAdmin.KeyStores;
import java.time.Duration;
import java.util.List;
import redis.clients.jedis.HostAndPort;

/** The connection options, merged with the address and the environment variables. */
record ConnectionSettings(Address address, Credentials sentinelCredentials, KeyStores keyStores, Duration timeout) {

    /** Opens no connection. The caller must close the result. */
    CacheAdmin createAdmin(KeySpace keys) {
        return new CacheAdmin(address, sentinelCredentials, keyStores, timeout, keys.prefix());
    }

    /** Returns the settings for database 0 of {@code host} alone, whatever its role. */
    ConnectionSettings forHost(HostAndPort host, Credentials hostCredentials) {
        Address single = new Address("standalone", List.of(host), "", 0, address.tls(), hostCredentials);
        return new ConnectionSettings(single, sentinelCredentials, keyStores, timeout);
    }

    ConnectionSettings withTopology(String mode, String masterName) {
        Address detected =
                new Address(mode, address.hosts(), masterName, address.database(), address.tls(), address.login());
        return new ConnectionSettings(detected, sentinelCredentials, keyStores, timeout);
    }

    ConnectionSettings withSentinelCredentials(Credentials newCredentials) {
        return new ConnectionSettings(address, newCredentials, keyStores, timeout);
    }

    /** Returns the hosts, and no credentials. */
    @Override
    public String toString() {
        return address.hosts().stream().map(HostAndPort::toString).collect(joining(","));
    }
}
